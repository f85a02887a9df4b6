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
    return tw.top(counts, max(wanted, _LEAST_KEPT), precedence=data.tag_precedence)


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
    shares: tw.Matrix

    def score(self, queries: tw.Queries) -> tw.Scores:
        return tw.pick_rows(self.shares, queries.user)


@attrs.frozen
class UserTags:
    """The tags that this user uses most."""

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> UserTagsModel:
        return UserTagsModel(tw.shares(data.user_tags))


@attrs.frozen(eq=False)
class ResourceTagsModel:
    shares: tw.Matrix

    def score(self, queries: tw.Queries) -> tw.Scores:
        return tw.pick_rows(self.shares, queries.resource)


@attrs.frozen
class ResourceTags:
    """The tags that people gave this resource."""

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> ResourceTagsModel:
        return ResourceTagsModel(tw.shares(data.resource_tags))
