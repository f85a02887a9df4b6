"""Products of sparse matrices: a quick one for queries, and one in bounded memory for fitting."""

import numpy as np

import tagweave as tw
from tagweave_plugins.shared.compiled import Rows, arrays, kernel

_ROWS_PER_BLOCK = 512


def top_of_product(
    left: tw.Matrix,
    right: tw.Matrix,
    k: int,
    precedence: tw.Codes | None = None,
    excluded: tw.Matrix | None = None,
) -> tw.Matrix:
    """`tw.top` of `left @ right`, which is never held whole."""
    # Joining the blocks at the end would hold the result twice. Unused room costs nothing.
    reach = tw.row_lengths(left).astype(np.int64) * tw.row_lengths(right).max(initial=0)
    room = np.minimum(reach, min(k, right.shape[1])).sum()
    values, columns, stored = np.empty(room), np.empty(room, np.int32), 0
    lengths = np.zeros(left.shape[0], np.int32)
    for start in range(0, left.shape[0], _ROWS_PER_BLOCK):
        rows = slice(start, start + _ROWS_PER_BLOCK)
        left_out = None if excluded is None else excluded[rows]
        best = tw.top(left[rows] @ right, k, precedence=precedence, excluded=left_out)
        entries = slice(stored, stored := stored + best.nnz)
        values[entries], columns[entries] = best.data, best.indices
        lengths[rows] = tw.row_lengths(best)
    return tw.from_rows(values[:stored], columns[:stored], lengths, right.shape[1])


def product(left: tw.Matrix, right: tw.Matrix) -> tw.Matrix:
    """`left @ right`, without scipy's checks, which take most of the time for a single row."""
    if left.shape[1] != right.shape[0]:
        raise ValueError(f"cannot multiply the shapes {left.shape} and {right.shape}")
    width = right.shape[1]
    return tw.from_rows(*_product(arrays(left), arrays(right, right.dtype), width), width)


@kernel
def _product(left: Rows, right: Rows, width: int) -> tuple[tw.Floats, tw.Codes, tw.Codes]:
    """Gustavson's algorithm: each row is summed in a dense array, and its entries are gathered."""
    lengths, most = np.zeros(len(left.pointers) - 1, np.int32), 0
    for row in range(len(lengths)):
        reached = 0
        for inner in left.columns[left.pointers[row] : left.pointers[row + 1]]:
            reached += int(right.pointers[inner + 1]) - int(right.pointers[inner])
        most += min(reached, width)

    values, columns, stored = np.empty(most), np.empty(most + 1, np.int32), 0
    sums, is_reached = np.zeros(width), np.zeros(width, np.bool_)
    for row in range(len(lengths)):
        start = stored
        for entry in range(left.pointers[row], left.pointers[row + 1]):
            inner, factor = left.columns[entry], left.values[entry]
            for place in range(right.pointers[inner], right.pointers[inner + 1]):
                column = right.columns[place]
                sums[column] += factor * right.values[place]
                columns[stored] = column
                stored += not is_reached[column]
                is_reached[column] = True
        for place in range(start, stored):
            values[place] = sums[columns[place]]
            sums[columns[place]], is_reached[columns[place]] = 0, False
        lengths[row] = stored - start
    return values[:stored], columns[:stored], lengths
