"""The tags of the most similar texts."""

from typing import Literal

import attrs
import numpy as np
from attrs.validators import ge, in_, optional

import tagweave as tw
from tagweave_plugins.shared.rows import row_products, tails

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
        posts = tw.pick_rows(self.user_posts, queries.user)
        rows, resources = tw.row_of_entries(posts), self.resource[posts.indices]
        posts.data = row_products(vectors, rows, self.resource_words, resources)
        return vote(posts, self.k, self.post_tags)


@attrs.frozen(kw_only=True)
class ContentKnn(tw.ReadsText):
    """The tags of the `k` most similar texts, `among` everyone's posts or the user's own.

    Among everyone's, a word leads only to the 1,000 resources with it that were posted last.
    Among the user's own, `last` keeps to that many of their newest posts.
    """

    k: int = attrs.field(default=30, validator=ge(1))
    among: Literal["everyone", "own"] = attrs.field(
        default="everyone", validator=in_(("everyone", "own"))
    )
    last: int | None = attrs.field(default=None, validator=optional(ge(1)))

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> EveryonesModel | OwnModel:
        documents = self.documents(context)
        tfidf, vectors = documents.tfidf, documents.directions
        if self.among == "own":
            posts = tails(data.user_posts, self.last)
            return OwnModel(tfidf, vectors, data.resource, posts, data.post_tags, self.k)
        last_post = np.zeros(len(data.resources), int)
        np.maximum.at(last_post, data.resource, np.arange(len(data)))
        by_age = np.argsort(last_post, kind="stable")
        index = tails(vectors[by_age].T.tocsr(), _RESOURCES_PER_WORD)
        index, by_age = index[:, ::-1], by_age[::-1]  # Of equally near texts, the newer wins.
        return EveryonesModel(tfidf, index, tags_per_post(data)[by_age], self.k)
