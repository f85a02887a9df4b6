"""Two operations on sparse rows that scipy lacks."""

import numpy as np

import tagweave as tw
from tagweave_plugins.shared.compiled import Rows, arrays, kernel


def tails(matrix: tw.Matrix, most: int | None) -> tw.Matrix:
    """Each row's last `most` entries. Where the columns are posts, those are the newest."""
    lengths = tw.row_lengths(matrix)
    if most is None or most >= lengths.max(initial=0):
        return matrix
    keep = matrix.indptr[1:].repeat(lengths) - np.arange(matrix.nnz) <= most
    entries = matrix.data[keep], matrix.indices[keep]
    return tw.from_rows(*entries, np.minimum(lengths, most), matrix.shape[1])


def row_products(left: tw.Matrix, a: tw.Codes, right: tw.Matrix, b: tw.Codes) -> tw.Floats:
    """left[a[i]] · right[b[i]], for each i. It is quick where `a` comes in runs."""
    for rows, matrix in (a, left), (b, right):
        if len(rows) != len(a) or (len(a) and not 0 <= rows.min() <= rows.max() < matrix.shape[0]):
            raise IndexError("no such row")
    spread = np.zeros(max(left.shape[1], right.shape[1]))
    return _products(arrays(left), a, arrays(right), b, spread)


@kernel
def _products(left: Rows, a: tw.Codes, right: Rows, b: tw.Codes, spread: tw.Floats) -> tw.Floats:
    products = np.zeros(len(a))
    for i in range(len(a)):
        own = range(left.pointers[a[i]], left.pointers[a[i] + 1])
        if i == 0 or a[i] != a[i - 1]:
            for entry in own:
                spread[left.columns[entry]] = left.values[entry]
        product = 0.0
        for entry in range(right.pointers[b[i]], right.pointers[b[i] + 1]):
            product += right.values[entry] * spread[right.columns[entry]]
        products[i] = product
        if i + 1 == len(a) or a[i] != a[i + 1]:
            for entry in own:
                spread[left.columns[entry]] = 0.0
    return products
