"""The tags of the most similar texts."""

from typing import Literal

import attrs
import numpy as np
from attrs.validators import ge, in_

import tagweave as tw
from tagweave_plugins.products import row_products

_RESOURCES_PER_WORD = 1000


def vote(similarities: tw.Scores, k: int, tags: tw.Matrix) -> tw.Matrix:
    """The tags of each query's `k` nearest, by the square of their similarity."""
    nearest = tw.top(similarities, k)
    return tw.with_values(nearest, nearest.data**2 / k) @ tags


def tags_per_post(data: tw.Folksonomy) -> tw.Matrix:
    """Resources × tags: the share of the resource's posts that have the tag."""
    return tw.scale_rows(data.resource_tags, tw.reciprocal(tw.row_lengths(data.resource_posts)))


@attrs.frozen(eq=False)
class EveryonesModel:
    tfidf: tw.TfIdfModel
    word_resources: tw.Matrix
    resource_tags: tw.Matrix
    k: int

    def score(self, queries: tw.Queries) -> tw.Scores:
        vectors = self.tfidf.directions(queries)
        return vote(vectors @ self.word_resources, self.k, self.resource_tags)


@attrs.frozen(eq=False)
class OwnModel:
    tfidf: tw.TfIdfModel
    resource_words: tw.Matrix
    resource: tw.Codes
    user_posts: tw.Matrix
    post_tags: tw.Matrix
    k: int

    def score(self, queries: tw.Queries) -> tw.Scores:
        vectors = self.tfidf.directions(queries)
        posts = queries.users @ self.user_posts
        rows, resources = tw.row_of_entries(posts), self.resource[posts.indices]
        posts.data = row_products(vectors, rows, self.resource_words, resources)
        return vote(posts, self.k, self.post_tags)


@attrs.frozen(kw_only=True)
class ContentKnn(tw.ReadsText):
    """The tags of the `k` most similar texts, `among` everyone's posts or the user's own.

    Among everyone's, a word leads only to the 1,000 resources with it that were posted last.
    """

    k: int = attrs.field(default=30, validator=ge(1))
    among: Literal["everyone", "own"] = attrs.field(
        default="everyone", validator=in_(("everyone", "own"))
    )

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> EveryonesModel | OwnModel:
        documents = self.documents(context)
        tfidf, vectors = documents.tfidf, documents.directions
        if self.among == "own":
            return OwnModel(tfidf, vectors, data.resource, data.user_posts, data.post_tags, self.k)
        last_post = np.zeros(len(data.resources), int)
        np.maximum.at(last_post, data.resource, np.arange(len(data)))
        newest_first = np.argsort(-last_post, kind="stable")
        index = vectors[newest_first].T.tocsr()
        index.data[
            np.arange(index.nnz) - index.indptr[tw.row_of_entries(index)] >= _RESOURCES_PER_WORD
        ] = 0
        index.eliminate_zeros()
        return EveryonesModel(tfidf, index, tags_per_post(data)[newest_first], self.k)
