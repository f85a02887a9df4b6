"""Item-based filtering among the topics of latent semantic analysis (Deerwester et al. 1990)."""

import attrs
import numpy as np
from attrs.validators import ge, optional
from scipy.sparse import csr_array
from scipy.sparse.linalg import aslinearoperator

import tagweave as tw
from tagweave_plugins.shared.rows import row_products, tails

_MOST_TAGS = 4000
_ITERATIONS, _SPARE_DIMENSIONS = 3, 10


@attrs.frozen(eq=False)
class TopicKnnModel:
    """`profiles @ tag_topics` is each resource's unit vector of topics, which is never stored."""

    profiles: tw.Matrix
    tag_topics: tw.Floats
    resource: tw.Codes
    user_posts: tw.Matrix
    post_tags: tw.Matrix
    k: int

    def score(self, queries: tw.Queries) -> tw.Scores:
        topics = tw.pick_rows(self.profiles, queries.resource) @ self.tag_topics
        affinities = csr_array(topics @ self.tag_topics.T)
        posts = tw.pick_rows(self.user_posts, queries.user)
        rows, resources = tw.row_of_entries(posts), self.resource[posts.indices]
        cosines = row_products(affinities, rows, self.profiles, resources).round(9)
        nearest = tw.top(tw.with_values(posts, cosines), self.k)
        return tw.with_values(nearest, nearest.data**4 / self.k) @ self.post_tags


@attrs.frozen(kw_only=True)
class TopicKnn:
    """The tags that this user gave to the `k` resources whose topics are most like this one's.

    The topics come from which tags share resources, so two resources can be alike with no tag in
    common.

    Args:
        k: How many neighbours vote.
        topics: How many topics there are.
        last: If given, only so many of the user's newest posts are looked at.
    """

    k: int = attrs.field(default=30, validator=ge(1))
    topics: int = attrs.field(default=64, validator=ge(1))
    last: int | None = attrs.field(default=None, validator=optional(ge(1)))

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> TopicKnnModel:
        most_used = np.argsort(data.tag_precedence)[:_MOST_TAGS]
        counts = data.resource_tags[:, most_used].sqrt()
        tags = tw.unit_rows(counts.T.tocsr())
        topics = _factors(tags, self.topics, context.random("topic_knn"))
        topics = tw.scale_rows(topics, _inverse_lengths(topics))
        profiles = tw.scale_rows(counts, _inverse_lengths(counts @ topics))
        posts = tails(data.user_posts, self.last)
        return TopicKnnModel(profiles, topics, data.resource, posts, data.post_tags, self.k)


def _factors(tags: tw.Matrix, count: int, random: np.random.Generator) -> tw.Floats:
    """Short rows with nearly the products of these, by subspace iteration (Halko et al. 2011)."""
    # The cosines are never formed, since one post with many tags would make them dense.
    by_resource = tags.T.tocsr()
    cosines = aslinearoperator(by_resource.T) @ aslinearoperator(by_resource)
    basis = random.standard_normal((cosines.shape[0], count + _SPARE_DIMENSIONS))
    for _ in range(_ITERATIONS):
        basis = np.linalg.qr(cosines @ (cosines @ basis)).Q
    values, vectors = np.linalg.eigh(basis.T @ (cosines @ basis))
    return np.asarray(basis @ vectors * np.sqrt(values.clip(min=0)))[:, -count:]


def _inverse_lengths(rows: tw.Floats) -> tw.Floats:
    """Zero for a row that is only rounding error, as of a tag that no topic covers."""
    return tw.reciprocal(np.sqrt(np.einsum("ij,ij->i", rows, rows).round(12)))
