"""Tag co-occurrence (Sigurbjörnsson and van Zwol 2008)."""

import attrs
import numpy as np
from attrs.validators import ge

import tagweave as tw
from tagweave_plugins.recommenders.counting import most_used_tags
from tagweave_plugins.shared.products import product, top_of_product


@attrs.frozen(eq=False)
class CooccurringModel:
    """`companions[j, t]` is the share of the posts with tag j that also have t."""

    companions: tw.Matrix
    resource_shares: tw.Matrix

    def score(self, queries: tw.Queries) -> tw.Scores:
        seeds = tw.pick_rows(self.resource_shares, queries.resource)
        if queries.chosen.nnz:
            undecided = tw.row_sums(queries.chosen) == 0
            seeds = tw.shares(queries.chosen) + tw.scale_rows(seeds, undecided)
        return product(seeds, self.companions)


@attrs.frozen(kw_only=True)
class Cooccurring:
    """The tags that go with those already chosen, or else with the resource's.

    Args:
        k: How many of its most frequent companions each tag keeps, and how many of its most
            frequent tags each resource keeps.
    """

    k: int = attrs.field(default=100, validator=ge(1))

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> CooccurringModel:
        # A post keeps one more, since no tag is its own companion.
        tags = most_used_tags(data.post_tags, data, self.k + 1)
        itself = tw.one_hot(np.arange(len(data.tags)), len(data.tags))
        best = top_of_product(data.tag_posts, tags, self.k, data.tag_precedence, itself)
        companions = tw.scale_rows(best, tw.reciprocal(data.tag_use))
        seeds = tw.top(tw.shares(data.resource_tags), self.k, precedence=data.tag_precedence)
        return CooccurringModel(companions, seeds)
