"""The Tf-Idf document model of Landia et al. 2012."""

from collections.abc import Iterable
from functools import cached_property

import attrs
import numpy as np

from tagweave.context import Context
from tagweave.contracts import Analyzer
from tagweave.data.content import DEFAULT_FIELDS
from tagweave.data.folksonomy import Folksonomy
from tagweave.data.queries import Queries
from tagweave.data.vocabulary import Vocabulary
from tagweave.matrices import Floats, Matrix, one_hot, row_lengths, shares, unit_rows, with_values
from tagweave.specs import nested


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

    @cached_property
    def directions(self) -> Matrix:
        """Resources × words, weighted as by `TfIdfModel.directions`."""
        return _directions(self.resource_words, self.tfidf.idf)


def _names(fields: str | Iterable[str]) -> tuple[str, ...]:
    return (fields,) if isinstance(fields, str) else tuple(fields)


@attrs.frozen(kw_only=True, slots=False)
class ReadsText:
    """The base of components that read text: which `fields`, through which `analyzer`."""

    fields: tuple[str, ...] = attrs.field(
        default=DEFAULT_FIELDS, converter=_names, validator=attrs.validators.min_len(1)
    )
    analyzer: Analyzer = nested("analyzer", "standard")

    def documents(self, context: Context) -> Documents:
        """The Tf-Idf of the context's resources, computed once for all who ask alike."""
        return context.fit(_TfIdf(fields=self.fields, analyzer=self.analyzer))


@attrs.frozen(kw_only=True)
class _TfIdf(ReadsText):
    def fit(self, data: Folksonomy, context: Context) -> Documents:
        words, post_words = data.content.word_counts(self.fields, self.analyzer)
        counts = one_hot(data.describing_post, len(data)) @ post_words
        documents = np.count_nonzero(row_lengths(counts))
        frequency = np.bincount(counts.indices, minlength=len(words))
        idf = (np.log((1 + documents) / (1 + frequency)) + 1) * (frequency > 0)
        tfidf = TfIdfModel(self.fields, self.analyzer, words, idf)
        return Documents(tfidf, tfidf.weigh(counts))
