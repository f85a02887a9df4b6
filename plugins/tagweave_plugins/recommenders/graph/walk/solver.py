"""Over-relaxed Gauss–Seidel for w = damping · A w + (1 − damping) · p, on an undirected graph.

The unknown is y = w / degree, so that a node is the damped mean of its neighbours plus its own
preference. The system has a row for each node, then a row for each tag that reads its score off
the nodes, then two constant rows that stand for the uniform baselines of the user and the item.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from scipy import sparse

import tagweave as tw
from tagweave_plugins.recommenders.graph.walk.kernels import (
    Inflow,
    System,
    first_sweep,
    sweep,
    write_out,
)
from tagweave_plugins.shared.compiled import arrays

WIDTH = 32
_CACHE_LINE = 64


@attrs.frozen(eq=False)
class Walk:
    """A graph's linear system. `place` is each node's row, and `degrees` each row's degree.

    The last kind of node starts at the row `last_kind`. For `opening`, see `first_sweep`.
    """

    system: tw.Matrix
    place: tw.Codes
    degrees: tw.Floats
    damping: float
    last_kind: int
    opening: tw.Floats

    @classmethod
    def on(cls, graph: tw.Graph, damping: float) -> Walk:
        nodes, weights = graph.nodes, graph.weights
        size, tags = graph.readout.shape
        # Within a kind, rows of equal length come together and the hubs share cache lines.
        kinds = np.repeat(np.arange(len(nodes.spans)), [b - a for a, b in nodes.spans.values()])
        order = np.lexsort((tw.row_lengths(weights), kinds))
        place = np.argsort(order).astype(np.int32)

        def renumbered(rows: tw.Matrix) -> tw.Matrix:
            return tw.from_rows(rows.data, place[rows.indices], tw.row_lengths(rows), size + tags)

        inverse = tw.reciprocal(nodes.degrees)
        uniform = sparse.vstack([nodes.uniform(nodes.user.kind), nodes.uniform(nodes.item.kind)])
        baselines = tw.scale_rows(uniform.T.tocsr(), (1 - damping) * inverse)
        steps = tw.scale_rows(weights, damping * inverse)
        readout = tw.scale_rows(graph.readout, nodes.degrees).T.tocsr()
        blocks = [
            [renumbered(steps[order]), baselines[order]],
            [renumbered(readout), sparse.csr_array((tags, 2))],
        ]
        system = sparse.csr_array(sparse.block_array(blocks, format="csr"))
        degrees = np.append(nodes.degrees[order], np.ones(tags))
        last_kind = max(start for start, _ in nodes.spans.values())
        return cls(system, place, degrees, damping, last_kind, _opening(system, degrees, size))

    def __attrs_post_init__(self) -> None:
        # The kernels check no index, and these parts may come from a stranger's file.
        (rows,), (nodes,) = self.degrees.shape, self.place.shape
        shapes = self.system.shape == (rows, rows + 2) and self.opening.shape == (nodes, 2)
        ranges = (
            self.last_kind <= nodes <= rows and 0 <= self.place.min() <= self.place.max() < nodes
        )
        if not (shapes and ranges and 0 < self.damping < 1):
            raise ValueError("the parts of this walk do not fit together")

    def scores(self, ends: Sequence[tw.Matrix], differential: bool, tolerance: float) -> tw.Floats:
        """Queries × tags, for the preferences (queries × nodes) of the user and of the item.

        Scores that are negative, or within the estimated error of zero, are zero.
        """
        count, tags = ends[0].shape[0], len(self.degrees) - len(self.place)
        dtype: Any = np.float32 if tolerance >= 1e-4 else np.float64
        scores: tw.Floats = np.zeros((count, tags), dtype)
        asked = np.flatnonzero(tw.row_lengths(ends[0]) + tw.row_lengths(ends[1]))
        width = WIDTH if len(asked) > 2 else 1  # A block costs less than three queries alone.

        def solve(queries: tw.Codes) -> None:
            own = ends if len(queries) == count else [end[queries] for end in ends]
            block = own, differential, width, tolerance
            solved = self._solve(*block, dtype) or self._solve(*block, np.float64)
            assert solved is not None
            write_out(*solved, queries, scores)

        list(tw.parallel(solve, [asked[n : n + width] for n in range(0, len(asked), width)]))
        return scores

    def _solve(
        self,
        ends: Sequence[tw.Matrix],
        differential: bool,
        width: int,
        tolerance: float,
        dtype: Any,
    ) -> tuple[tw.Floats, tw.Floats] | None:
        """Tags × lanes of scores, and each lane's error. None if float32 is too coarse."""
        damping, nodes, rows = self.damping, len(self.place), len(self.degrees)
        system = self._single if dtype is np.float32 else _arrays(self.system, self.degrees, dtype)
        y, lanes = _zeros(rows + 2, width, dtype), (0,) * width
        places = [self.place[end.indices] for end in ends]
        sources = np.unique(np.concatenate(places, dtype=np.int64))
        inflow = Inflow(sources, np.zeros((len(sources), width), dtype))
        none = Inflow(sources[:0], inflow.amounts)
        # The walk is linear, so one solve gives all four terms. An unknown end has no weight.
        for end, place, baseline in zip(ends, places, y[rows:], strict=True):
            lane, amounts = tw.row_of_entries(end), (1 - damping) * end.data / self.degrees[place]
            inflow.amounts[sources.searchsorted(place), lane] += amounts
            baseline -= np.bincount(lane, end.data, width) * differential

        # The textbook factor suits the smoothest error, which hardly shows in the scores.
        relaxation = 1 + damping * (2 / (1 + math.sqrt(1 - damping**2)) - 1)
        # The error shrinks by damping² a sweep, or faster, so this covers all changes to come.
        remaining = max(1, damping**2 / (1 - damping**2))
        rounding = np.finfo(dtype).eps * self._cancelled * inflow.amounts.any(axis=0)
        first_sweep(system, y, self.last_kind, self.opening, inflow, lanes)
        for done in range(math.ceil(80 / (1 - damping))):
            moved = sweep(system, y, 0, nodes, relaxation, inflow, lanes)[0]
            if done < 2:  # Too early to be worth a look at the scores.
                continue
            change, best = sweep(system, y, nodes, rows, 1.0, none, lanes)
            # A score may stand still by chance, so the movement of the nodes counts too.
            error = np.maximum(change, moved / 8) * remaining
            settled = 2 * (error + rounding) <= tolerance * best
            if (settled | (error <= rounding)).all():
                break
        if dtype is np.float32 and not settled.all():
            return None
        return y[nodes:rows], error + rounding

    @cached_property
    def _cancelled(self) -> float:
        """How large the terms may be whose difference is a score, which sets its rounding error."""
        nodes = len(self.place)
        at_rest = tw.row_sums(self.system[nodes:]).max() / self.degrees[:nodes].sum()
        return float(min(8 * at_rest, 1) / (1 - self.damping) / 2)

    @cached_property
    def _single(self) -> System:
        return _arrays(self.system, self.degrees, np.float32)


def _arrays(system: tw.Matrix, degrees: tw.Floats, dtype: Any) -> System:
    return System(arrays(system, dtype), degrees.astype(dtype, copy=False))


def _zeros(rows: int, width: int, dtype: Any) -> tw.Floats:
    """Laid out so that no row straddles a cache line."""
    raw = np.zeros(rows * width * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray((rows, width), dtype, raw, -raw.__array_interface__["data"][0] % _CACHE_LINE)


def _opening(system: tw.Matrix, degrees: tw.Floats, nodes: int) -> tw.Floats:
    y = _zeros(len(degrees) + 2, WIDTH, np.float32)
    y[-2:, :2] = np.eye(2)
    none = Inflow(np.zeros(0, np.int64), y[:0])
    sweep(_arrays(system, degrees, np.float32), y, 0, nodes, 1.0, none, (0,) * WIDTH)
    return y[:nodes, :2].copy()
