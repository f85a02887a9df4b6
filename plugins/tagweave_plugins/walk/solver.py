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
from tagweave_plugins.compiled import Rows, arrays, kernel
from tagweave_plugins.walk.lanes import add_scaled, load, max_scaled, store

WIDTH = 32
_CACHE_LINE = 64
_RUN = np.uint64(512)


@attrs.frozen(eq=False)
class Walk:
    """A graph's linear system. `place` is each node's row, and `degrees` each row's degree."""

    system: tw.Matrix
    place: tw.Codes
    degrees: tw.Floats
    damping: float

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
        return cls(system, place, np.append(nodes.degrees[order], np.ones(tags)), damping)

    def __attrs_post_init__(self) -> None:
        rows = len(self.degrees)
        fits = self.system.shape == (rows, rows + 2) and len(self.place) <= rows
        if not (fits and 0 < self.damping < 1):
            raise ValueError("the parts of this walk do not fit together")

    def scores(self, preferences: tw.Matrix, baselines: tw.Floats, tolerance: float) -> tw.Floats:
        """Queries × tags, for each query's preference less so much of the two `baselines`.

        Scores that are negative, or within the estimated error of zero, are zero.
        """
        tags = len(self.degrees) - len(self.place)
        scores = np.zeros((len(baselines), tags), np.float32 if tolerance >= 1e-4 else np.float64)
        lengths = tw.row_lengths(preferences)
        asked = np.flatnonzero(lengths)
        # A block costs about as much as four queries alone.
        width = WIDTH if len(asked) > 4 else 1

        def solve(queries: tw.Codes) -> None:
            rows = preferences if len(queries) == len(lengths) else preferences[queries]
            block = rows, baselines[queries], width, tolerance
            solved = self._solve(*block, scores.dtype.type) or self._solve(*block, np.float64)
            assert solved is not None
            _write_out(*solved, queries, scores)

        blocks = [asked[start : start + width] for start in range(0, len(asked), width)]
        list(tw.parallel(solve, blocks))
        return scores

    def _solve(
        self, preferences: tw.Matrix, baselines: tw.Floats, width: int, tolerance: float, dtype: Any
    ) -> tuple[tw.Floats, tw.Floats] | None:
        """Tags × lanes of scores, and each lane's error. None if float32 is too coarse."""
        damping, nodes, rows = self.damping, len(self.place), len(self.degrees)
        system = self._single if dtype is np.float32 else (arrays(self.system), self.degrees)
        y = _aligned_zeros(rows + 2, width, dtype)
        y[rows:, : len(baselines)] = -baselines.T
        sources, slot = np.unique(self.place[preferences.indices], return_inverse=True)
        inflow = np.zeros((len(sources), width), dtype)
        inflow[slot, tw.row_of_entries(preferences)] = (
            (1 - damping) * preferences.data / self.degrees[sources[slot]]
        )
        sources, lanes = sources.astype(np.int64), (0,) * width

        # The textbook factor suits the smoothest error, which hardly shows in the scores, and
        # over-relaxing the first sweep would only overshoot at the query's own nodes.
        relaxation, later = 1.0, 1 + damping * (2 / (1 + math.sqrt(1 - damping**2)) - 1)
        # Each sweep shrinks the error by damping² or more, so this bounds all changes to come.
        remaining = max(1, damping**2 / (1 - damping**2))
        rounding = np.finfo(dtype).eps / (1 - damping) / 2 * (inflow != 0).any(axis=0)
        for _ in range(math.ceil(80 / (1 - damping))):
            moved = _sweep(system, y, 0, nodes, relaxation, sources, inflow, lanes)[0]
            change, best = _sweep(system, y, nodes, rows, 1.0, sources[:0], inflow, lanes)
            # A score may stand still by chance, so the movement of the nodes counts too.
            error = np.maximum(change, moved / 8) * remaining
            settled = 2 * (error + rounding) <= tolerance * best
            if (settled | (error <= rounding)).all():
                break
            relaxation = later
        if dtype is np.float32 and not settled.all():
            return None
        return y[nodes:rows], error + rounding

    @cached_property
    def _single(self) -> tuple[Rows, tw.Floats]:
        return arrays(self.system, np.float32), self.degrees.astype(np.float32)


def _aligned_zeros(rows: int, width: int, dtype: Any) -> tw.Floats:
    size = rows * width * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.__array_interface__["data"][0] % _CACHE_LINE
    return np.ndarray((rows, width), dtype, raw, start)


@kernel
def _sweep(
    system: tuple[Rows, tw.Floats],
    y: tw.Floats,
    start: int,
    stop: int,
    relaxation: float,
    sources: tw.Codes,
    inflow: tw.Floats,
    lanes: tuple[int, ...],
) -> tw.Floats:
    """Update some rows in place. Gives each lane's largest change of weight, and largest value."""
    (pointers, neighbours, weights), degrees = system
    peaks = np.zeros((2, len(lanes)), y.dtype)
    zero = change = best = load(peaks, 0, lanes)
    source = 0
    for row in range(start, stop):
        total = zero
        if source < len(sources) and sources[source] == row:
            total = load(inflow, source, lanes)
            source += 1
        first, last = np.uint64(pointers[row]), np.uint64(pointers[row + 1])
        while first < last:
            # In runs, or a hub's sum would grow until each further term is lost in rounding.
            run, end = zero, min(first + _RUN, last)
            for entry in range(first, end):
                run = add_scaled(run, weights[entry], load(y, neighbours[entry], lanes))
            total, first = add_scaled(total, 1, run), end
        old = load(y, row, lanes)
        step = add_scaled(total, -1, old)
        store(y, row, add_scaled(old, relaxation, step))
        change = max_scaled(max_scaled(change, degrees[row], step), -degrees[row], step)
        best = max_scaled(best, 1, total)
    store(peaks, 0, change)
    store(peaks, 1, best)
    return peaks


@kernel
def _write_out(solved: tw.Floats, errors: tw.Floats, queries: tw.Codes, scores: tw.Floats) -> None:
    """Turn lanes into rows, a tile of tags at a time so that the reads stay in cache."""
    for start in range(0, len(solved), 128):
        tile = solved[start : start + 128]
        for lane, query in enumerate(queries):
            row, error = scores[query, start : start + 128], errors[lane]
            for tag in range(len(tile)):
                row[tag] = tile[tag, lane] if tile[tag, lane] > error else 0
