"""Try an idea without packaging it: define it, compare it with the field, and write a report.

Run it with a file of posts, or with no argument for synthetic ones. It writes report.html.
"""

import sys

import attrs

import tagweave as tw
from tagweave_plugins.synthetic import generate


@attrs.frozen(eq=False)
class RelatedTagsModel:
    resource_shares: tw.Matrix
    related: tw.Matrix

    def score(self, queries: tw.Queries) -> tw.Scores:
        return queries.resources @ self.resource_shares @ self.related


@tw.register
@attrs.frozen
class RelatedTags:
    """The tags that share posts with this resource's tags."""

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> RelatedTagsModel:
        together = data.post_tags.T.tocsr() @ data.post_tags
        return RelatedTagsModel(tw.shares(data.resource_tags), tw.shares(together))


results = tw.evaluate(
    sys.argv[1] if sys.argv[1:] else generate(2_000),
    ["resource_tags", "related_tags", "hybrid(related_tags, user_tags)", "folkrank"],
)
print(results)
results.report("report.html", dataset=sys.argv[1] if sys.argv[1:] else "Synthetic posts")
