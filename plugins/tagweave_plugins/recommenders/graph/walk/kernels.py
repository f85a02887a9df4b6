"""The solver's inner loops. Each row of `y` has one lane per query."""

import functools
from typing import NamedTuple

import numpy as np

import tagweave as tw
from tagweave_plugins.recommenders.graph.walk.lanes import add_scaled, load, max_scaled, store
from tagweave_plugins.shared.compiled import Rows, kernel

# Sums of eight edges do not wait for each other, so the processor works on several at once.
_EIGHT, _RUN = np.uint64(8), np.uint64(2048)


class System(NamedTuple):
    rows: Rows
    degrees: tw.Floats


class Inflow(NamedTuple):
    """The queries' own preferences: the sorted rows that have any, and their `amounts` by lane."""

    rows: tw.Codes
    amounts: tw.Floats


@functools.partial(kernel, reorder=False)
def sweep(
    system: System,
    y: tw.Floats,
    start: int,
    stop: int,
    relaxation: float,
    inflow: Inflow,
    lanes: tuple[int, ...],
) -> tw.Floats:
    """Update some rows in place. Gives each lane's largest change of weight, and largest value."""
    (pointers, neighbours, weights), degrees = system
    peaks = np.zeros((2, len(lanes)), y.dtype)
    zero = change = best = load(peaks, 0, lanes)
    source = 0
    for row in range(start, stop):
        total = zero
        if source < len(inflow.rows) and inflow.rows[source] == row:
            total = load(inflow.amounts, source, lanes)
            source += 1
        first, last = np.uint64(pointers[row]), np.uint64(pointers[row + 1])
        while last - first >= _EIGHT:
            # In runs, or a hub's sum would grow until each further term is lost in rounding.
            run, end = zero, min(first + _RUN, last)
            while end - first >= _EIGHT:
                eight = zero
                for offset in range(8):
                    at = first + np.uint64(offset)
                    eight = add_scaled(eight, weights[at], load(y, neighbours[at], lanes))
                run, first = add_scaled(run, 1, eight), first + _EIGHT
            total = add_scaled(total, 1, run)
        for entry in range(first, last):
            total = add_scaled(total, weights[entry], load(y, neighbours[entry], lanes))
        old = load(y, row, lanes)
        step = add_scaled(total, -1, old)
        store(y, row, add_scaled(old, relaxation, step))
        change = max_scaled(max_scaled(change, degrees[row], step), -degrees[row], step)
        best = max_scaled(best, 1, total)
    store(peaks, 0, change)
    store(peaks, 1, best)
    return peaks


@kernel
def first_sweep(
    system: System,
    y: tw.Floats,
    last_kind: int,
    opening: tw.Floats,
    inflow: Inflow,
    lanes: tuple[int, ...],
) -> None:
    """What `sweep` would make of zeros, at a fraction of the cost.

    The few nodes that the queries reach push their weight to later rows. Then comes the
    `opening`, which is what a first sweep makes of each of the two baselines.
    """
    (pointers, neighbours, weights), degrees = system
    nodes = len(opening)
    reached = np.zeros(nodes, np.bool_)
    for source, row in enumerate(inflow.rows):
        store(y, row, load(inflow.amounts, source, lanes))
        reached[row] = True
    for row in range(last_kind):
        if reached[row]:
            value = load(y, row, lanes)
            for entry in range(pointers[row], pointers[row + 1]):
                other = neighbours[entry]
                if row < other < nodes:
                    back = weights[entry] * degrees[row] / degrees[other]
                    store(y, other, add_scaled(load(y, other, lanes), back, value))
                    reached[other] = True
    users, items = load(y, len(y) - 2, lanes), load(y, len(y) - 1, lanes)
    for row in range(nodes):
        partly = add_scaled(load(y, row, lanes), opening[row, 0], users)
        store(y, row, add_scaled(partly, opening[row, 1], items))


@kernel
def write_out(solved: tw.Floats, errors: tw.Floats, queries: tw.Codes, scores: tw.Floats) -> None:
    """Turn lanes into rows, a tile of tags at a time so that the reads stay in cache."""
    for start in range(0, len(solved), 128):
        tile = solved[start : start + 128]
        for lane, query in enumerate(queries):
            row, error = scores[query, start : start + 128], errors[lane]
            for tag in range(len(tile)):
                row[tag] = tile[tag, lane] if tile[tag, lane] > error else 0
