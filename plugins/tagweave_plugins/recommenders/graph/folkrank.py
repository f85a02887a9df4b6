"""FolkRank (Hotho et al. 2006), and the variants of Landia et al. 2012."""

import attrs
from attrs.validators import ge, gt, le

import tagweave as tw
from tagweave_plugins.recommenders.graph.balance import Balance, check_balance, user_share
from tagweave_plugins.recommenders.graph.walk import Walk
from tagweave_plugins.shared.terms import WeighsTerms
from tagweave_plugins.weightings.landia import Adapted, Content, PostNodes


@attrs.frozen(eq=False)
class FolkRankModel:
    nodes: tw.Nodes
    walk: Walk
    user_share: float
    item_share: float
    differential: bool
    tolerance: float

    def score(self, queries: tw.Queries) -> tw.Scores:
        user = self.nodes.place(self.nodes.user, queries, self.user_share)
        item = self.nodes.place(self.nodes.item, queries, self.item_share)
        return self.walk.scores([user, item], self.differential, self.tolerance)


@attrs.frozen(kw_only=True, slots=False)
class _Spreading:
    """The parameters of FolkRank and its variants.

    Args:
        damping: The share of a node's weight that moves on at each step.
        balance: The user's share of the preference; the resource has the rest. `sizes` makes it
            the number of users over the number of users and resources.
        differential: Whether the walk from all users and all resources alike is subtracted.
        tolerance: How far a score may be from the exact one, as a share of the query's best.
    """

    damping: float = attrs.field(default=0.7, validator=[gt(0), le(0.99)])
    balance: Balance = attrs.field(default=0.5, validator=check_balance)
    differential: bool = True
    tolerance: float = attrs.field(default=1e-3, validator=[ge(1e-10), le(0.1)])

    def _fit(self, weighting: tw.Weighting, context: tw.Context) -> FolkRankModel:
        graph = tw.build_graph(weighting.weigh(context.data, context))
        nodes, walk = graph.nodes, Walk.on(graph, self.damping)
        balance = user_share(self.balance, nodes)
        # The walk from a kind's only node, such as the one user, is its baseline, and they cancel.
        user, item = (
            0.0 if self.differential and len(nodes.of_kind(end.kind)) == 1 else share
            for end, share in [(nodes.user, balance), (nodes.item, 1 - balance)]
        )
        return FolkRankModel(nodes, walk, user, item, self.differential, self.tolerance)


@attrs.frozen(kw_only=True)
class FolkRank(_Spreading):
    """Personalised PageRank from the user and the resource, less what anyone's would be.

    Args:
        weighting: What turns the posts into a graph.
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
class ContentFolkRank(_Spreading, WeighsTerms):
    """FolkRank with the content weighting, in which words stand where resources stood."""

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> FolkRankModel:
        content = Content(fields=self.fields, analyzer=self.analyzer, terms=self.terms)
        return self._fit(content, context)
