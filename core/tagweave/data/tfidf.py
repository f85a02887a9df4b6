"""The Tf-Idf document model of Landia et al. 2012."""

from functools import cached_property

import attrs
import numpy as np

from tagweave.data.folksonomy import Folksonomy
from tagweave.data.names import Vocabulary
from tagweave.data.queries import Queries
from tagweave.data.sparse import (
    Floats,
    Matrix,
    pick_rows,
    row_lengths,
    shares,
    unit_rows,
    with_values,
)
from tagweave.data.text import Analyzer


@attrs.frozen(eq=False)
class TfIdfModel:
    """Turns the text of queries into vectors over `words`. A word without a use has idf 0."""

    fields: tuple[str, ...]
    analyzer: Analyzer
    words: Vocabulary
    idf: Floats

    def weigh(self, counts: Matrix) -> Matrix:
        """Counts of words as Tf-Idf, each row scaled to sum to 1."""
        weights = with_values(counts, counts.data * self.idf[counts.indices])
        weights.eliminate_zeros()
        return shares(weights)

    def vectors(self, queries: Queries) -> Matrix:
        """Queries × words."""
        if self not in queries.memo:
            counts = queries.word_counts(self.fields, self.analyzer, self.words)
            queries.memo[self] = self.weigh(counts)
        return queries.memo[self]

    def directions(self, queries: Queries) -> Matrix:
        """Queries × words as √count · idf, at length 1, which suits cosines and classifiers."""
        if (self, "directions") not in queries.memo:
            counts = queries.word_counts(self.fields, self.analyzer, self.words)
            queries.memo[self, "directions"] = _directions(counts, self.idf)
        return queries.memo[self, "directions"]


def _directions(counts: Matrix, idf: Floats) -> Matrix:
    return unit_rows(with_values(counts, np.sqrt(counts.data) * idf[counts.indices]))


@attrs.frozen(eq=False)
class Documents:
    """How often each training resource has each word, and the model that weighs those counts."""

    tfidf: TfIdfModel
    counts: Matrix

    @classmethod
    def of(cls, data: Folksonomy, fields: tuple[str, ...], analyzer: Analyzer) -> "Documents":
        words, post_words = data.content.word_counts(fields, analyzer)
        counts = pick_rows(post_words, data.describing_post)
        documents = np.count_nonzero(row_lengths(counts))
        frequency = np.bincount(counts.indices, minlength=len(words))
        idf = (np.log((1 + documents) / (1 + frequency)) + 1) * (frequency > 0)
        return cls(TfIdfModel(fields, analyzer, words, idf), counts)

    @cached_property
    def resource_words(self) -> Matrix:
        """Resources × words, weighted as by `TfIdfModel.vectors`."""
        return self.tfidf.weigh(self.counts)

    @cached_property
    def directions(self) -> Matrix:
        """Resources × words in single precision, weighted as by `TfIdfModel.directions`."""
        directions = _directions(self.counts, self.tfidf.idf)
        directions.data = directions.data.astype(np.float32)
        return directions
