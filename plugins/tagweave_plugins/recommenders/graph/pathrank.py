"""PathRank: weight spreads outwards for a few hops, and never returns to where it has been."""

import attrs
import numpy as np
from attrs.validators import ge, gt, le, lt

import tagweave as tw


@attrs.frozen(eq=False)
class PathRankModel:
    """`step` is one damped hop, and `last_step` the part of it that ends on a node with a score."""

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
        front, scores = start, []
        for hop in range(1, self.hops + 1):
            reached[tw.row_of_entries(front), front.indices] = True
            front = front @ (self.step if hop < self.hops else self.last_step)
            front.data[reached[tw.row_of_entries(front), front.indices]] = 0
            front.eliminate_zeros()
            scores.append(front @ self.readout)
        return sum(scores[1:], start=scores[0])


@attrs.frozen(kw_only=True)
class PathRank:
    """FolkRank's spreading without swash-back or triangles: each node is reached only once.

    Weight travels `hops` steps from the user and from the resource, shrinking by `damping` at
    each. `balance` is the user's share of the mix.
    """

    weighting: tw.Weighting = tw.nested("weighting", "cooccurrence")
    hops: int = attrs.field(default=2, validator=[ge(1), le(10)])
    damping: float = attrs.field(default=0.7, validator=[gt(0), lt(1)])
    balance: float = attrs.field(default=0.5, validator=[ge(0), le(1)])

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> PathRankModel:
        graph = tw.build_graph(self.weighting.weigh(data, context))
        step = self.damping * tw.shares(graph.weights)
        is_read = tw.row_lengths(graph.readout) > 0
        last_step = tw.with_values(step, step.data * is_read[step.indices])
        last_step.eliminate_zeros()
        return PathRankModel(graph.nodes, step, last_step, graph.readout, self.hops, self.balance)
