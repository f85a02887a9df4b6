"""Gauss–Seidel iteration for w = damping · A w + (1 − damping) · p.

Only each edge's share of its node's weight enters the system, so the scale of the weights does not
matter. Every query is first estimated, in single precision. Where that cannot reach the tolerance,
as when the best score is tiny, the query is solved again with a proven bound on the error.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from scipy import sparse

import tagweave as tw
from tagweave_plugins.recommenders.graph.walk.kernels import Restart, first_sweep, sweep, write_out
from tagweave_plugins.shared.compiled import Rows, arrays

WIDTH = 32
_CACHE_LINE = 64
_FINEST_ESTIMATE = 1e-4
_MOST_UNEQUAL = 1e12


@attrs.frozen(eq=False)
class Walk:
    """A graph's linear system, with the nodes in the order in which they are updated.

    Args:
        steps: A row for each node, with the damped share of its weight that goes to each other
            node. Two more rows hold (1 − damping) · p for the baselines of the user and the item.
        readout: Tags × nodes.
        place: The row of each of the graph's nodes.
        last_kind: The row at which the last kind of node starts.
        damping: The share of weight that moves on at each step.
        one_way: Whether the graph is directed, or its weights so unequal that it might as well be.
        baseline_size: About how large a baseline's score can be, which sets the rounding error.
    """

    steps: tw.Matrix
    readout: tw.Matrix
    place: tw.Codes
    last_kind: int
    damping: float
    one_way: bool
    baseline_size: float

    @classmethod
    def on(cls, graph: tw.Graph, damping: float) -> Walk:
        nodes = graph.nodes
        # Within a kind, rows of equal length come together and the hubs share cache lines.
        kinds = np.repeat(np.arange(len(nodes.spans)), [b - a for a, b in nodes.spans.values()])
        order = np.lexsort((tw.row_lengths(graph.weights), kinds))
        place = np.argsort(order).astype(np.int32)
        baselines = [(1 - damping) * nodes.uniform(end.kind) for end in (nodes.user, nodes.item)]
        moves = graph.transitions[order]
        moves.data *= damping
        steps = sparse.vstack([moves, *baselines], format="csr")
        steps = tw.from_rows(steps.data, place[steps.indices], tw.row_lengths(steps), len(place))
        last_kind = max(start for start, _ in nodes.spans.values())
        least, most = graph.weights.data.min(initial=np.inf), graph.weights.data.max(initial=0)
        one_way = graph.directed or bool(least < most / _MOST_UNEQUAL)
        readout = graph.readout[order].T.tocsr()
        size = readout.data.max(initial=0)
        if not one_way and most > 0:  # Then a long walk visits each node by its degree.
            visits = nodes.degrees[order] / most
            size = min(8 * (readout @ (visits / visits.sum())).max(initial=0), size)
        return cls(steps, readout, place, last_kind, damping, one_way, float(size))

    def __attrs_post_init__(self) -> None:
        # The kernels check no index, and these parts may come from a stranger's file.
        (nodes,) = self.place.shape
        shapes = self.steps.shape == (nodes + 2, nodes) and self.readout.shape[1] == nodes
        ranges = self.last_kind <= nodes and 0 <= self.place.min() <= self.place.max() < nodes
        if not (shapes and ranges and 0 < self.damping < 1):
            raise ValueError("the parts of this walk do not fit together")

    def scores(self, ends: Sequence[tw.Matrix], differential: bool, tolerance: float) -> tw.Floats:
        """Queries × tags, for the preferences (queries × nodes) of the user and of the item.

        Scores that are negative, or within the solver's error of zero, are zero.
        """
        totals = np.array([tw.row_sums(end) for end in ends])
        scores: tw.Floats = np.zeros((totals.shape[1], self.readout.shape[0]), np.float32)
        unsolved: tw.Mask = totals.sum(axis=0) > 0

        def block(queries: tw.Codes, width: int, dtype: Any) -> tuple[Restart, tw.Floats]:
            """The queries' preferences, and how much of each baseline is subtracted, by lane."""
            subtracted = np.zeros((2, width))
            subtracted[:, : len(queries)] = totals[:, queries] * differential
            own = [tw.pick_rows(end, queries) for end in ends]
            return self._restart(own, width, dtype), subtracted

        def estimate(queries: tw.Codes, width: int) -> None:
            solved, errors, settled = self._estimate(*block(queries, width, np.float32), tolerance)
            write_out(solved, errors, queries, scores)
            unsolved[queries] = ~settled[: len(queries)]

        def converge(queries: tw.Codes, width: int) -> None:
            restart, subtracted = block(queries, width, np.float64)
            # A difference that is only the rounding of two equal walks must not become a score.
            floor = self._baseline_scores @ subtracted * (1 + 1e-13 / (1 - self.damping))
            solved = self._converge(restart, np.zeros_like(subtracted), floor, tolerance)
            scores[queries] = np.maximum(solved - floor, 0).T[: len(queries)]

        if tolerance >= _FINEST_ESTIMATE:
            _in_blocks(estimate, np.flatnonzero(unsolved))
        if unsolved.any():
            scores = scores.astype(np.float64)
            _in_blocks(converge, np.flatnonzero(unsolved))
        return scores

    def _restart(self, ends: Sequence[tw.Matrix], width: int, dtype: Any) -> Restart:
        places = [self.place[end.indices] for end in ends]
        rows = np.unique(np.concatenate(places, dtype=np.int64))
        amounts = np.zeros((len(rows), width), dtype)
        for end, place in zip(ends, places, strict=True):
            cells = rows.searchsorted(place), tw.row_of_entries(end)
            np.add.at(amounts, cells, (1 - self.damping) * end.data)
        return Restart(rows, amounts)

    def _estimate(
        self, restart: Restart, subtracted: tw.Floats, tolerance: float
    ) -> tuple[tw.Floats, tw.Floats, tw.Mask]:
        """Tags × lanes of scores, each lane's estimated error, and whether that is small enough."""
        damping, (incoming, readout) = self.damping, self._single
        # The walk is linear, so one solve gives the query's walk less the baselines'.
        weights, scores, lanes = self._start(-subtracted, np.float32)
        if self.one_way:
            # Over-relaxation may diverge here, and the error may shrink by only damping a sweep.
            relaxation, remaining = 1.0, damping / (1 - damping)
        else:
            # The textbook factor suits the smoothest error, which hardly shows in the scores.
            relaxation = 1 + damping * (2 / (1 + math.sqrt(1 - damping**2)) - 1)
            remaining = max(1, damping**2 / (1 - damping**2))
        rounding = self._rounding * restart.amounts.any(axis=0)
        first_sweep(arrays(self.steps), weights, self.last_kind, self._swept_once, restart, lanes)
        for done in range(math.ceil(20 / (1 - damping))):
            moved, most, _ = sweep(incoming, weights, weights, relaxation, restart, lanes)
            if done < 2:  # Too early to be worth a look at the scores.
                continue
            _, change, best = sweep(readout, weights, scores, 1.0, _no_restart(scores), lanes)
            # A score may stand still by chance, so the movement of the nodes counts too. Along
            # one-way edges, all of that movement may yet arrive at one tag.
            with np.errstate(over="ignore", invalid="ignore"):
                drift = (moved if self.one_way else most / 8).astype(float) * self._gain
                error = np.maximum(change, drift) * remaining
                settled = (2 * (error + rounding) <= tolerance * best) & np.isfinite(best + moved)
            if (settled | ~(error > rounding)).all():
                break
        return scores, error + rounding, settled

    def _converge(
        self, restart: Restart, baselines: tw.Floats, floor: tw.Floats, tolerance: float
    ) -> tw.Floats:
        """Tags × lanes of a walk, within `tolerance` of the most by which it exceeds `floor`.

        No term is negative, so the weights rise steadily until rounding stops them, and even the
        smallest is then right to nearly every digit. All that is still to come is at most
        damping / (1 − damping) times the last sweep's rise.
        """
        damping, (incoming, readout) = self.damping, self._double
        weights, scores, lanes = self._start(baselines, np.float64)
        for _ in range(math.ceil(800 / (1 - damping))):  # By then any term has underflowed.
            moved = sweep(incoming, weights, weights, 1.0, restart, lanes)[0]
            sweep(readout, weights, scores, 1.0, _no_restart(scores), lanes)
            best = (scores - floor).max(axis=0, initial=0)
            if (moved * self._gain * damping <= (1 - damping) * tolerance / 2 * best).all():
                break
        return scores

    def _start(
        self, baselines: tw.Floats, dtype: Any
    ) -> tuple[tw.Floats, tw.Floats, tuple[int, ...]]:
        """Zero weights with the baselines' factors below them, zero scores, and the lanes."""
        width = baselines.shape[1]
        weights = _zeros(self.steps.shape[0], width, dtype)
        weights[-2:] = baselines
        return weights, _zeros(self.readout.shape[0], width, dtype), (0,) * width

    @cached_property
    def _baseline_scores(self) -> tw.Floats:
        """Tags × 2: the scores of the two baselines, as exact as double precision allows."""
        nothing = _no_restart(np.zeros((0, 1)))
        walks = [self._converge(nothing, one[:, None], np.zeros(1), 0) for one in np.eye(2)]
        return np.hstack(walks)

    @cached_property
    def _swept_once(self) -> tw.Floats:
        """Nodes × 2: the weights of the two baselines after one sweep."""
        weights, _, lanes = self._start(np.eye(2, WIDTH), np.float32)
        sweep(self._single[0], weights, weights, 1.0, _no_restart(weights), lanes)
        return weights[:-2, :2].copy()

    @cached_property
    def _gain(self) -> float:
        """The most that one unit of weight on a node adds to a score."""
        return float(self.readout.data.max(initial=0))

    @cached_property
    def _rounding(self) -> float:
        """An estimate's rounding error, which grows with the baselines that cancel in it."""
        single = np.finfo(np.float32)
        cancelled = self.baseline_size / (1 - self.damping) / 2
        return float(single.eps) * cancelled + float(single.tiny) * max(self._gain, 1)

    @cached_property
    def _single(self) -> tuple[Rows, Rows]:
        return self._system(np.float32)

    @cached_property
    def _double(self) -> tuple[Rows, Rows]:
        return self._system(np.float64)

    def _system(self, dtype: Any) -> tuple[Rows, Rows]:
        """The edges that enter each node, and the readout."""
        with np.errstate(over="ignore"):  # An estimate that overflows does not settle.
            steps = tw.with_values(self.steps, self.steps.data.astype(dtype, copy=False))
            return arrays(steps.T.tocsr(), dtype), arrays(self.readout, dtype)


def _in_blocks(solve: Callable[[tw.Codes, int], None], queries: tw.Codes) -> None:
    width = WIDTH if len(queries) > 2 else 1  # A block costs less than three queries alone.
    blocks = [queries[start : start + width] for start in range(0, len(queries), width)]
    list(tw.parallel(lambda block: solve(block, width), blocks))


def _no_restart(like: tw.Floats) -> Restart:
    return Restart(np.zeros(0, np.int64), like[:0])


def _zeros(rows: int, width: int, dtype: Any) -> tw.Floats:
    """Laid out so that no row straddles a cache line."""
    raw = np.zeros(rows * width * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray((rows, width), dtype, raw, -raw.__array_interface__["data"][0] % _CACHE_LINE)
