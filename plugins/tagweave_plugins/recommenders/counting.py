"""Recommenders that count (Gemmell et al. 2009, section 3.1)."""

import attrs
import numpy as np

import tagweave as tw


@attrs.frozen(eq=False)
class PopularModel:
    shares: tw.Floats

    def score(self, queries: tw.Queries) -> tw.Scores:
        return np.broadcast_to(self.shares, queries.shape)


@attrs.frozen
class Popular:
    """The tags that are used most, whoever asks."""

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> PopularModel:
        return PopularModel(data.tag_use / data.tag_use.sum())


@attrs.frozen(eq=False)
class UserTagsModel:
    shares: tw.Matrix

    def score(self, queries: tw.Queries) -> tw.Scores:
        return queries.users @ self.shares


@attrs.frozen
class UserTags:
    """The tags that this user uses most."""

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> UserTagsModel:
        return UserTagsModel(tw.shares(data.user_tags))


@attrs.frozen(eq=False)
class ResourceTagsModel:
    shares: tw.Matrix

    def score(self, queries: tw.Queries) -> tw.Scores:
        return queries.resources @ self.shares


@attrs.frozen
class ResourceTags:
    """The tags that people gave this resource."""

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> ResourceTagsModel:
        return ResourceTagsModel(tw.shares(data.resource_tags))
