"""GIRPTM (Zhang, Tang and Zhang 2012), in the form that Trattner et al. 2016 evaluate."""

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.recommenders.counting import resource_shares
from tagweave_plugins.shared.uses import first_and_latest_use


@attrs.frozen(eq=False)
class GirptmModel:
    user_tags: tw.Matrix
    resource_tags: tw.Matrix

    def score(self, queries: tw.Queries) -> tw.Scores:
        own = tw.pick_rows(self.user_tags, queries.user)
        return own + resource_shares(self.resource_tags, queries)


@attrs.frozen(kw_only=True)
class Girptm:
    """The user's tags, weighted by their first and latest use, plus the resource's tags."""

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> GirptmModel:
        # Time is counted in the user's posts. The next post has age 1, and the newest has age 2.
        posts, age = data.user_posts, np.empty(len(data))
        ends = posts.indptr[1:].repeat(tw.row_lengths(posts))
        age[posts.indices] = ends - np.arange(len(data)) + 1
        first, latest = (np.log(age[post]) for post in first_and_latest_use(data))
        shares = tw.shares(data.user_tags)
        own = tw.with_values(shares, (shares.data * first * latest**-first).astype(np.float32))
        return GirptmModel(own, data.resource_tags)
