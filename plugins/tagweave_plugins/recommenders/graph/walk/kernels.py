"""The solver's inner loops. Their arrays have a row for each node, and a lane for each query."""

import functools
from typing import NamedTuple

import numpy as np

import tagweave as tw
from tagweave_plugins.recommenders.graph.walk.lanes import add_scaled, load, max_scaled, store
from tagweave_plugins.shared.compiled import Rows, kernel

# Sums of eight edges do not wait for each other, so the processor works on several at once.
_EIGHT, _RUN = np.uint64(8), np.uint64(2048)


class Restart(NamedTuple):
    """The weight that queries put on their own nodes: those `rows`, sorted, and the `amounts`."""

    rows: tw.Codes
    amounts: tw.Floats


@functools.partial(kernel, reorder=False)
def sweep(
    matrix: Rows,
    source: tw.Floats,
    target: tw.Floats,
    relaxation: float,
    restart: Restart,
    lanes: tuple[int, ...],
) -> tw.Floats:
    """Move `target` to `matrix @ source + restart`, row by row. The two may be one array.

    The result has three rows of lanes: the sum of the changes, the largest change, and the
    largest value.
    """
    pointers, neighbours, weights = matrix
    summary = np.zeros((3, len(lanes)), target.dtype)
    zero = moved = change = best = load(summary, 0, lanes)
    restarted = 0
    for row in range(len(pointers) - 1):
        total = zero
        if restarted < len(restart.rows) and restart.rows[restarted] == row:
            total = load(restart.amounts, restarted, lanes)
            restarted += 1
        first, last = np.uint64(pointers[row]), np.uint64(pointers[row + 1])
        while last - first >= _EIGHT:
            # In runs, or a hub's sum would grow until each further term is lost in rounding.
            run, end = zero, min(first + _RUN, last)
            while end - first >= _EIGHT:
                eight = zero
                for offset in range(8):
                    at = first + np.uint64(offset)
                    eight = add_scaled(eight, weights[at], load(source, neighbours[at], lanes))
                run, first = add_scaled(run, 1, eight), first + _EIGHT
            total = add_scaled(total, 1, run)
        for entry in range(first, last):
            total = add_scaled(total, weights[entry], load(source, neighbours[entry], lanes))
        step = add_scaled(total, -1, load(target, row, lanes))
        store(target, row, add_scaled(total, relaxation - 1, step))
        size = max_scaled(step, -1, step)
        moved, change = add_scaled(moved, 1, size), max_scaled(change, 1, size)
        best = max_scaled(best, 1, total)
    store(summary, 0, moved)
    store(summary, 1, change)
    store(summary, 2, best)
    return summary


@kernel
def first_sweep(
    outgoing: Rows,
    weights: tw.Floats,
    last_kind: int,
    baselines: tw.Floats,
    restart: Restart,
    lanes: tuple[int, ...],
) -> None:
    """Do what `sweep` would do to weights of zero, at a fraction of the cost.

    The few nodes that the queries reach push their weight to later rows. Then the two `baselines`
    are added, each as a first sweep leaves it, times its factor in the last two rows of `weights`.
    """
    pointers, neighbours, shares = outgoing
    reached = np.zeros(len(baselines), np.bool_)
    for place, row in enumerate(restart.rows):
        store(weights, row, load(restart.amounts, place, lanes))
        reached[row] = True
    for row in range(last_kind):
        if reached[row]:
            value = load(weights, row, lanes)
            for entry in range(pointers[row], pointers[row + 1]):
                other = neighbours[entry]
                if other > row:
                    pushed = add_scaled(load(weights, other, lanes), shares[entry], value)
                    store(weights, other, pushed)
                    reached[other] = True
    users, items = load(weights, len(weights) - 2, lanes), load(weights, len(weights) - 1, lanes)
    for row in range(len(baselines)):
        partly = add_scaled(load(weights, row, lanes), baselines[row, 0], users)
        store(weights, row, add_scaled(partly, baselines[row, 1], items))


@kernel
def write_out(solved: tw.Floats, errors: tw.Floats, queries: tw.Codes, scores: tw.Floats) -> None:
    """Copy each lane to its query's row of `scores`, as zero where it is not above its error.

    The tags are taken a tile at a time, so that the reads stay in cache.
    """
    for start in range(0, len(solved), 128):
        tile = solved[start : start + 128]
        for lane, query in enumerate(queries):
            row, error = scores[query, start : start + 128], errors[lane]
            for tag in range(len(tile)):
                row[tag] = tile[tag, lane] if tile[tag, lane] > error else 0
