"""3Layers (Seitlinger et al. 2013), in the form of Kowald et al. 2015, which can forget tags."""

import attrs
import numpy as np
from attrs.validators import ge, le

import tagweave as tw
from tagweave_plugins.recommenders.topics.gibbs import UsesTopics
from tagweave_plugins.shared.rows import row_products
from tagweave_plugins.shared.uses import first_and_latest_use


@attrs.frozen(eq=False)
class ThreeLayersModel:
    """`topics` has a unit vector for each resource. `last_use` is users × tags, and each entry is
    1 + the number of the user's latest post with the tag.
    """

    topics: tw.Matrix
    user_posts: tw.Matrix
    resource: tw.Codes
    post_tags: tw.Matrix
    last_use: tw.Matrix
    time: tw.Floats
    resource_tags: tw.Matrix
    decay: float
    balance: float

    def score(self, queries: tw.Queries) -> tw.Scores:
        posts = tw.pick_rows(self.user_posts, np.where(queries.resource >= 0, queries.user, -1))
        asked = queries.resource.repeat(tw.row_lengths(posts))
        cosines = row_products(self.topics, asked, self.topics, self.resource[posts.indices])
        recalled = tw.with_values(posts, cosines**3) @ self.post_tags

        last = tw.pick_rows(self.last_use, queries.user)
        ages = queries.time.repeat(tw.row_lengths(last)) - self.time[last.data - 1]
        # fmax makes an unknown age zero, so that without any times nothing is forgotten.
        retained = tw.with_values(last, np.log1p((np.fmax(ages, 0) + 1) ** -self.decay))
        own = tw.shares(recalled.multiply(retained))
        others = tw.pick_rows(self.resource_tags, queries.resource)
        return self.balance * own + (1 - self.balance) * others


@attrs.frozen(kw_only=True)
class ThreeLayers(UsesTopics):
    """The tags of the user's posts whose topics are like this resource's, and the resource's tags.

    Args:
        topics: How many topics there are.
        decay: How fast a tag is forgotten after its latest use. 0 gives the paper's 3L, and 0.5
            its 3LT for tags.
        balance: The user's share of the score; the resource has the rest.
    """

    topics: int = attrs.field(default=100, validator=[ge(1), le(5000)])
    decay: float = attrs.field(default=0.0, validator=[ge(0), le(5)])
    balance: float = attrs.field(default=0.5, validator=[ge(0), le(1)])

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> ThreeLayersModel:
        _, latest = first_and_latest_use(data)
        return ThreeLayersModel(
            topics=tw.unit_rows(self.topics_of("resources", context).document_topics),
            user_posts=data.user_posts,
            resource=data.resource,
            post_tags=data.post_tags,
            last_use=tw.with_values(data.user_tags, latest + 1),
            time=data.assumed_time,
            resource_tags=tw.shares(data.resource_tags),
            decay=self.decay,
            balance=self.balance,
        )
