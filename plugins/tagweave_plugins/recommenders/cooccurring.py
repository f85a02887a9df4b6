"""Tag co-occurrence (Sigurbjörnsson and van Zwol 2008)."""

import attrs
import numpy as np
from attrs.validators import ge

import tagweave as tw
from tagweave_plugins.recommenders.counting import most_used_tags, resource_shares
from tagweave_plugins.shared.products import product, single, top_of_product


@attrs.frozen(eq=False)
class CooccurringModel:
    """`companions[j, t]` is the share of the posts with tag j that also have t."""

    companions: tw.Matrix
    resource_tags: tw.Matrix
    k: int

    def seeds(self, queries: tw.Queries) -> tw.Matrix:
        return resource_shares(self.resource_tags, queries, self.k)

    def score(self, queries: tw.Queries) -> tw.Scores:
        seeds = self.seeds(queries)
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
        best.data /= data.tag_use.repeat(tw.row_lengths(best))
        return CooccurringModel(single(best), data.resource_tags, self.k)
