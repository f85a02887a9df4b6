"""The weights of words in Landia et al. 2012: in a text, with or without Idf, and for a tag."""

from typing import Literal

import attrs
from attrs.validators import in_

import tagweave as tw

_MOST_PAIRS, _TAGS_KEPT = 100_000, 100


@attrs.frozen(kw_only=True, slots=False)
class WeighsTerms(tw.ReadsText):
    """The base of components that can read text with or without Idf.

    Args:
        terms: How a word is weighted: by its Tf-Idf, or with `tf` by its count alone.
    """

    terms: Literal["tfidf", "tf"] = attrs.field(default="tfidf", validator=in_(("tfidf", "tf")))

    def documents(self, context: tw.Context) -> tw.Documents:
        documents = super().documents(context)
        if self.terms == "tfidf":
            return documents
        flat = attrs.evolve(documents.tfidf, idf=(documents.tfidf.idf > 0).astype(float))
        return attrs.evolve(documents, tfidf=flat)


def word_tags(documents: tw.Documents, data: tw.Folksonomy) -> tw.Matrix:
    """WT, words × tags: the word's weight in a resource, summed over the posts with the tag.

    A resource with very many pairs of a word and a tag counts only for its most used tags, or
    time and memory would grow with the square of a post's size.
    """
    words, tags = documents.resource_words, data.resource_tags
    large = tw.row_lengths(words).astype(float) * tw.row_lengths(tags) > _MOST_PAIRS
    if large.any():
        in_large = tw.scale_rows(tags, large.astype(float))
        tags = tags - in_large + tw.top(in_large, _TAGS_KEPT, precedence=data.tag_precedence)
    return words.T.tocsr() @ tags
