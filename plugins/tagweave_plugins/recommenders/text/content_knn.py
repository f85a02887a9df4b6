"""The tags of the most similar texts."""

from typing import Literal

import attrs
import numpy as np
from attrs.validators import ge, in_, optional

import tagweave as tw
from tagweave_plugins.shared.products import product, single, top_of_product, top_of_rows
from tagweave_plugins.shared.rows import row_products

_RESOURCES_PER_WORD = 1000


def vote(nearest: tw.Matrix, k: int, tags: tw.Matrix) -> tw.Matrix:
    """The tags of each query's `k` nearest, by the square of their similarity."""
    return product(tw.with_values(nearest, nearest.data**2 / k), tags)


def tags_per_post(data: tw.Folksonomy) -> tw.Matrix:
    """Resources × tags: the share of the resource's posts that have the tag."""
    return single(tw.scale_rows(data.resource_tags, tw.reciprocal(data.resource_use)))


def query_vectors(tfidf: tw.TfIdfModel, queries: tw.Queries) -> tw.Matrix:
    """Queries × words as √count · idf, at length 1 if the words unseen in training are counted.

    Those count as the rarest words do. Without them, a text on another subject would seem to be
    all about the one word of it that is known.
    """
    key = tfidf, "with unseen words"
    if key not in queries.memo:
        counts = queries.word_counts(tfidf.fields, tfidf.analyzer, tfidf.words)
        idf, rows = tfidf.idf[counts.indices], tw.row_of_entries(counts)
        words = np.array([len(text) for text in queries.words(tfidf.fields, tfidf.analyzer)])
        unseen = words - np.bincount(rows, counts.data * (idf > 0), len(queries))
        weights = np.sqrt(counts.data) * idf
        rarest = np.log1p(len(queries.data)) + 1
        lengths = np.sqrt(np.bincount(rows, weights**2, len(queries)) + unseen * rarest**2)
        queries.memo[key] = tw.with_values(counts, (weights / lengths[rows]).astype(np.float32))
    return queries.memo[key]


@attrs.frozen(eq=False)
class EveryonesModel:
    """`age` ranks the resources by their last post. Of equally near texts, the newer wins."""

    tfidf: tw.TfIdfModel
    word_resources: tw.Matrix
    age: tw.Codes
    resource_tags: tw.Matrix
    k: int

    def score(self, queries: tw.Queries) -> tw.Scores:
        vectors = query_vectors(self.tfidf, queries)
        nearest = top_of_product(vectors, self.word_resources, self.k, self.age)
        # However many posts a resource has, it votes once.
        nearest.data /= np.sqrt(queries.data.resource_use[nearest.indices])
        return vote(nearest, self.k, self.resource_tags)


@attrs.frozen(eq=False)
class OwnModel:
    tfidf: tw.TfIdfModel
    resource_words: tw.Matrix
    resource: tw.Codes
    user_posts: tw.Matrix
    post_tags: tw.Matrix
    k: int
    last: int | None

    def score(self, queries: tw.Queries) -> tw.Scores:
        vectors = query_vectors(self.tfidf, queries)
        posts = tw.pick_rows(self.user_posts, queries.user, self.last)
        rows, resources = tw.row_of_entries(posts), self.resource[posts.indices]
        posts.data = row_products(vectors, rows, self.resource_words, resources)
        return vote(top_of_rows(posts, self.k), self.k, self.post_tags)


@attrs.frozen(kw_only=True)
class ContentKnn(tw.ReadsText):
    """The tags of the most similar texts.

    Args:
        k: How many similar texts vote.
        among: Whether to search everyone's posts or the user's own. Among everyone's, a word
            leads only to the 1,000 resources with it that were posted last.
        last: How many of the user's newest posts are searched, with `among=own`.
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
            posts = data.user_posts
            return OwnModel(tfidf, vectors, data.resource, posts, data.post_tags, self.k, self.last)
        last_post = np.zeros(len(data.resources), int)
        np.maximum.at(last_post, data.resource, np.arange(len(data)))
        oldest_first = np.argsort(last_post, kind="stable").astype(np.int32)
        index = vectors[oldest_first].T.tocsr()
        index = tw.pick_rows(index, np.arange(index.shape[0]), last=_RESOURCES_PER_WORD)
        index = tw.from_rows(
            index.data, oldest_first[index.indices], tw.row_lengths(index), index.shape[1]
        )
        age = np.empty_like(oldest_first)
        age[oldest_first[::-1]] = np.arange(len(age))
        return EveryonesModel(tfidf, index, age, data.resource_tags, self.k)
