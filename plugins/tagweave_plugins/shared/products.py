"""The product of sparse matrices, for the path of a single query."""

import numpy as np

import tagweave as tw
from tagweave_plugins.shared.compiled import Rows, arrays, kernel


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
