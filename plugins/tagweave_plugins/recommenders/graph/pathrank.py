"""PathRank: weight spreads outwards for a few hops, and never returns to where it has been."""

from functools import cached_property

import attrs
import numpy as np
from attrs.validators import ge, gt, le, lt

import tagweave as tw
from tagweave_plugins.recommenders.graph.balance import Balance, check_balance, user_share


@attrs.frozen(eq=False)
class PathRankModel:
    """`step` moves weight one hop. `last_step` has only its edges to nodes that give a score."""

    nodes: tw.Nodes
    step: tw.Matrix
    last_step: tw.Matrix
    readout: tw.Matrix
    hops: int
    balance: float

    def score(self, queries: tw.Queries) -> tw.Scores:
        user = self._spread(self.nodes.place(self.nodes.user, queries, self.balance))
        item = self._spread(self.nodes.place(self.nodes.item, queries, 1 - self.balance))
        return user + item

    def _spread(self, start: tw.Matrix) -> tw.Matrix:
        reached = np.zeros(start.shape, bool)
        front, ends, scores = start, _pattern(start), []
        for hop in range(1, self.hops + 1):
            # The edges decide what is reached, since a weight that arrives may underflow to zero.
            ends = ends if hop == 1 else ends @ self._edges
            reached[tw.row_of_entries(ends), ends.indices] = True
            front = front @ (self.step if hop < self.hops else self.last_step)
            front.data[reached[tw.row_of_entries(front), front.indices]] = 0
            front.eliminate_zeros()
            scores.append(front @ self.readout)
        return sum(scores[1:], start=scores[0])

    @cached_property
    def _edges(self) -> tw.Matrix:
        return _pattern(self.step)


def _pattern(matrix: tw.Matrix) -> tw.Matrix:
    return tw.with_values(matrix, np.ones(matrix.nnz, bool))


@attrs.frozen(kw_only=True)
class PathRank:
    """FolkRank's spreading without swash-back or triangles: each node is reached only once.

    Args:
        weighting: What turns the posts into a graph.
        hops: How many steps weight travels from the user and from the resource.
        damping: The share of a node's weight that moves on at each step.
        balance: The user's share of the preference; the resource has the rest. `sizes` makes it
            the number of users over the number of users and resources.
    """

    weighting: tw.Weighting = tw.nested("weighting", "cooccurrence")
    hops: int = attrs.field(default=2, validator=[ge(1), le(10)])
    damping: float = attrs.field(default=0.7, validator=[gt(0), lt(1)])
    balance: Balance = attrs.field(default=0.5, validator=check_balance)

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> PathRankModel:
        graph = tw.build_graph(self.weighting.weigh(data, context))
        step = self.damping * graph.transitions
        is_read = tw.row_lengths(graph.readout) > 0
        last_step = tw.with_values(step, step.data * is_read[step.indices])
        last_step.eliminate_zeros()
        balance = user_share(self.balance, graph.nodes)
        return PathRankModel(graph.nodes, step, last_step, graph.readout, self.hops, balance)
