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
            queries.memo[self, "directions"] = _directions(self.vectors(queries), self.idf)
        return queries.memo[self, "directions"]


def _directions(vectors: Matrix, idf: Floats) -> Matrix:
    return unit_rows(with_values(vectors, np.sqrt(vectors.data * idf[vectors.indices])))


@attrs.frozen(eq=False)
class Documents:
    """The training resources as vectors (resources × words), and the model that made them."""

    tfidf: TfIdfModel
    resource_words: Matrix

    @classmethod
    def of(cls, data: Folksonomy, fields: tuple[str, ...], analyzer: Analyzer) -> "Documents":
        words, post_words = data.content.word_counts(fields, analyzer)
        counts = pick_rows(post_words, data.describing_post)
        documents = np.count_nonzero(row_lengths(counts))
        frequency = np.bincount(counts.indices, minlength=len(words))
        idf = (np.log((1 + documents) / (1 + frequency)) + 1) * (frequency > 0)
        tfidf = TfIdfModel(fields, analyzer, words, idf)
        return cls(tfidf, tfidf.weigh(counts))

    @cached_property
    def directions(self) -> Matrix:
        """Resources × words, weighted as by `TfIdfModel.directions`."""
        return _directions(self.resource_words, self.tfidf.idf)
