"""Recommenders that count (Gemmell et al. 2009, section 3.1)."""

import attrs
import numpy as np
from attrs.validators import ge, optional

import tagweave as tw

_LEAST_KEPT = 100


def most_used_tags(counts: tw.Matrix, data: tw.Folksonomy, wanted: int) -> tw.Matrix:
    """Each row's most used tags: as many as are `wanted`, and at least a hundred.

    A product with this grows in proportion to the size of a post, and not with its square.
    """
    most = max(wanted, _LEAST_KEPT)
    if tw.row_lengths(counts).max(initial=0) <= most:
        return counts
    return tw.top(counts, most, precedence=data.tag_precedence).astype(counts.dtype)


def resource_shares(resource_tags: tw.Matrix, queries: tw.Queries, k: int = 0) -> tw.Matrix:
    """Queries × tags: each tag's share of the resource's assignments. Any `k` keeps the best."""
    counts = tw.pick_rows(resource_tags, queries.resource)
    shares = tw.shares(counts) if counts.nnz else counts
    if 0 < k < shares.nnz:
        return tw.top(shares, k, precedence=queries.data.tag_precedence)
    return shares


@attrs.frozen(eq=False)
class PopularModel:
    shares: tw.Scores

    def score(self, queries: tw.Queries) -> tw.Scores:
        if isinstance(self.shares, np.ndarray):
            return np.broadcast_to(self.shares, queries.shape)
        return tw.pick_rows(self.shares, np.zeros(len(queries), int))


@attrs.frozen(kw_only=True)
class Popular:
    """The tags that are used most, whoever asks.

    Args:
        k: How many tags get a score, which is quicker than all of them.
    """

    k: int | None = attrs.field(default=None, validator=optional(ge(1)))

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> PopularModel:
        shares = data.tag_use[None] / data.tag_use.sum()
        return PopularModel(tw.top(shares, self.k) if self.k else shares)


@attrs.frozen(eq=False)
class UserTagsModel:
    user_tags: tw.Matrix

    def score(self, queries: tw.Queries) -> tw.Scores:
        return tw.shares(tw.pick_rows(self.user_tags, queries.user))


@attrs.frozen
class UserTags:
    """The tags that this user uses most."""

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> UserTagsModel:
        return UserTagsModel(data.user_tags)


@attrs.frozen(eq=False)
class ResourceTagsModel:
    resource_tags: tw.Matrix

    def score(self, queries: tw.Queries) -> tw.Scores:
        return resource_shares(self.resource_tags, queries)


@attrs.frozen
class ResourceTags:
    """The tags that people gave this resource."""

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> ResourceTagsModel:
        return ResourceTagsModel(data.resource_tags)
