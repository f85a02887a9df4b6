"""Products of chosen pairs of sparse rows, which scipy lacks."""

import numpy as np

import tagweave as tw
from tagweave_plugins.shared.compiled import Rows, arrays, kernel, slots


def row_products(left: tw.Matrix, a: tw.Codes, right: tw.Matrix, b: tw.Codes) -> tw.Floats:
    """left[a[i]] · right[b[i]], for each i. It is quick where `a` comes in runs."""
    for rows, matrix in (a, left), (b, right):
        if len(rows) != len(a) or (len(a) and not 0 <= rows.min() <= rows.max() < matrix.shape[0]):
            raise IndexError("no such row")
    products, slot = np.empty(len(a)), slots(max(left.shape[1], right.shape[1]))
    _products(arrays(left, right.dtype), a, arrays(right, right.dtype), b, slot, products)
    return products


@kernel
def _products(
    left: Rows, a: tw.Codes, right: Rows, b: tw.Codes, slot: tw.Codes, products: tw.Floats
) -> None:
    """A column's `slot` is one more than its place among the entries of `left`."""
    for i in range(len(a)):
        own = range(left.pointers[a[i]], left.pointers[a[i] + 1])
        if i == 0 or a[i] != a[i - 1]:
            for entry in own:
                slot[left.columns[entry]] = entry + 1
        product = 0.0
        for entry in range(right.pointers[b[i]], right.pointers[b[i] + 1]):
            place = slot[right.columns[entry]]
            if place:
                product += np.float64(right.values[entry]) * left.values[place - 1]
        products[i] = product
        if i + 1 == len(a) or a[i] != a[i + 1]:
            for entry in own:
                slot[left.columns[entry]] = 0
