"""Over-relaxed Gauss–Seidel for w = damping · A w + (1 − damping) · p, on an undirected graph.

The unknown is y = w / degree, so that a node is the damped mean of its neighbours plus its own
preference. The system has a row for each node, then a row for each tag that reads its score off
the nodes, then two constant rows that stand for the uniform baselines of the user and the item.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from scipy import sparse

import tagweave as tw
from tagweave_plugins.compiled import arrays
from tagweave_plugins.walk.kernels import Inflow, System, first_sweep, sweep, write_out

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

    def scores(self, preferences: tw.Matrix, baselines: tw.Floats, tolerance: float) -> tw.Floats:
        """Queries × tags, for each query's preference less so much of the two `baselines`.

        Scores that are negative, or within the estimated error of zero, are zero.
        """
        tags = len(self.degrees) - len(self.place)
        scores = np.zeros((len(baselines), tags), np.float32 if tolerance >= 1e-4 else np.float64)
        lengths = tw.row_lengths(preferences)
        asked = np.flatnonzero(lengths)
        width = WIDTH if len(asked) > 2 else 1  # A block costs less than three queries alone.

        def solve(queries: tw.Codes) -> None:
            rows = preferences if len(queries) == len(lengths) else preferences[queries]
            block = rows, baselines[queries], width, tolerance
            solved = self._solve(*block, scores.dtype.type) or self._solve(*block, np.float64)
            assert solved is not None
            write_out(*solved, queries, scores)

        blocks = [asked[start : start + width] for start in range(0, len(asked), width)]
        list(tw.parallel(solve, blocks))
        return scores

    def _solve(
        self, preferences: tw.Matrix, baselines: tw.Floats, width: int, tolerance: float, dtype: Any
    ) -> tuple[tw.Floats, tw.Floats] | None:
        """Tags × lanes of scores, and each lane's error. None if float32 is too coarse."""
        damping, nodes, rows = self.damping, len(self.place), len(self.degrees)
        system = self._single if dtype is np.float32 else _arrays(self.system, self.degrees, dtype)
        y, lanes = _start(rows, -baselines, width, dtype), (0,) * width
        places = self.place[preferences.indices]
        sources = np.unique(places).astype(np.int64)
        inflow = Inflow(sources, np.zeros((len(sources), width), dtype))
        inflow.amounts[sources.searchsorted(places), tw.row_of_entries(preferences)] = (
            (1 - damping) * preferences.data / self.degrees[places]
        )
        none = Inflow(sources[:0], inflow.amounts)

        # The textbook factor suits the smoothest error, which hardly shows in the scores.
        relaxation = 1 + damping * (2 / (1 + math.sqrt(1 - damping**2)) - 1)
        # The error shrinks by damping² a sweep, or faster, so this covers all changes to come.
        remaining = max(1, damping**2 / (1 - damping**2))
        rounding = np.finfo(dtype).eps / (1 - damping) / 2 * inflow.amounts.any(axis=0)
        first_sweep(system, y, self.last_kind, self.opening, inflow, lanes)
        for _ in range(math.ceil(80 / (1 - damping))):
            moved = sweep(system, y, 0, nodes, relaxation, inflow, lanes)[0]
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
    def _single(self) -> System:
        return _arrays(self.system, self.degrees, np.float32)


def _arrays(system: tw.Matrix, degrees: tw.Floats, dtype: Any) -> System:
    return System(arrays(system, dtype), degrees.astype(dtype, copy=False))


def _start(rows: int, baselines: tw.Floats, width: int, dtype: Any) -> tw.Floats:
    """Zeros above the two constant rows, laid out so that no row straddles a cache line."""
    raw = np.zeros((rows + 2) * width * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    y = np.ndarray((rows + 2, width), dtype, raw, -raw.__array_interface__["data"][0] % _CACHE_LINE)
    y[rows:, : len(baselines)] = baselines.T
    return y


def _opening(system: tw.Matrix, degrees: tw.Floats, nodes: int) -> tw.Floats:
    y = _start(len(degrees), np.eye(2), WIDTH, np.float32)
    none = Inflow(np.zeros(0, np.int64), y[:0])
    sweep(_arrays(system, degrees, np.float32), y, 0, nodes, 1.0, none, (0,) * WIDTH)
    return y[:nodes, :2].copy()
