"""FolkRank (Hotho et al. 2006), and the variants of Landia et al. 2012."""

import attrs
from attrs.validators import ge, gt, le

import tagweave as tw
from tagweave_plugins.recommenders.graph.walk import Walk
from tagweave_plugins.weightings.landia import Adapted, Content, PostNodes


@attrs.frozen(eq=False)
class FolkRankModel:
    nodes: tw.Nodes
    walk: Walk
    balance: float
    differential: bool
    tolerance: float

    def score(self, queries: tw.Queries) -> tw.Scores:
        user = self.nodes.place(self.nodes.user, queries, self.balance)
        item = self.nodes.place(self.nodes.item, queries, 1 - self.balance)
        return self.walk.scores([user, item], self.differential, self.tolerance)


@attrs.frozen(kw_only=True, slots=False)
class _Spreading:
    damping: float = attrs.field(default=0.7, validator=[gt(0), le(0.99)])
    balance: float = attrs.field(default=0.5, validator=[ge(0), le(1)])
    differential: bool = True
    tolerance: float = attrs.field(default=1e-3, validator=[ge(1e-10), le(0.1)])

    def _fit(self, weighting: tw.Weighting, context: tw.Context) -> FolkRankModel:
        graph = tw.build_graph(weighting.weigh(context.data, context))
        walk = Walk.on(graph, self.damping)
        return FolkRankModel(graph.nodes, walk, self.balance, self.differential, self.tolerance)


@attrs.frozen(kw_only=True)
class FolkRank(_Spreading):
    """Personalised PageRank from the user and the resource, less what anyone's would be.

    `damping` is the share of weight that moves on at each step, and `balance` the user's share of
    the preference. Without `differential`, nothing is subtracted. Each score is within
    `tolerance` of the exact one, relative to the query's best.
    """

    weighting: tw.Weighting = tw.nested("weighting", "cooccurrence")

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> FolkRankModel:
        return self._fit(self.weighting, context)


@attrs.frozen(kw_only=True)
class FolkRank2(_Spreading):
    """FolkRank with the adapted weighting, in which a post's size does not count."""

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> FolkRankModel:
        return self._fit(Adapted(), context)


@attrs.frozen(kw_only=True)
class PostRank(_Spreading):
    """FolkRank with the post_nodes weighting, which has a node for each post."""

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> FolkRankModel:
        return self._fit(PostNodes(), context)


@attrs.frozen(kw_only=True)
class ContentFolkRank(_Spreading, tw.ReadsText):
    """FolkRank with the content weighting, in which words stand where resources stood."""

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> FolkRankModel:
        return self._fit(Content(fields=self.fields, analyzer=self.analyzer), context)
