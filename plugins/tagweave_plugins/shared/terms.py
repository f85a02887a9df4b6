"""The choice between Tf-Idf and plain counts of words, which Landia et al. 2012 compare."""

from typing import Literal

import attrs
from attrs.validators import in_

import tagweave as tw

Terms = Literal["tfidf", "tf"]


@attrs.frozen(kw_only=True, slots=False)
class WeighsTerms(tw.ReadsText):
    """The base of components that can read text with or without Idf.

    Args:
        terms: How a word is weighted: by its Tf-Idf, or with `tf` by its count alone.
    """

    terms: Terms = attrs.field(default="tfidf", validator=in_(("tfidf", "tf")))

    def documents(self, context: tw.Context) -> tw.Documents:
        documents = super().documents(context)
        if self.terms == "tfidf":
            return documents
        idf, vectors = documents.tfidf.idf, documents.resource_words
        flat = attrs.evolve(documents.tfidf, idf=(idf > 0).astype(float))
        counts = tw.with_values(vectors, vectors.data / idf[vectors.indices])
        return tw.Documents(flat, flat.weigh(counts))
