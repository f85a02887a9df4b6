"""Dense vectors in one byte a number, and the exhaustive search among them."""

from __future__ import annotations

import attrs
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import vstack

import tagweave as tw
from tagweave_plugins.shared.blas import one_blas_thread
from tagweave_plugins.shared.compiled import kernel

_ROWS_PER_BLOCK, _PRODUCTS_PER_BLOCK = 1024, 16_000_000
# From this many queries on, it pays to turn the bytes back into floats for BLAS.
_FEWEST_QUERIES_FOR_BLAS = 4


@attrs.frozen(eq=False)
class Vectors:
    """Each vector is a row of `steps` times its scale.

    One query's search takes as long as the vectors take to come from memory, so a quarter of
    the bytes is nearly four times as fast.
    """

    steps: NDArray[np.int8]
    scales: tw.Floats

    @classmethod
    def of(cls, vectors: tw.Floats) -> Vectors:
        steps, scales = np.empty(vectors.shape, np.int8), np.empty(len(vectors), np.float32)
        for rows in _blocks(len(vectors), _ROWS_PER_BLOCK):
            scales[rows] = np.abs(vectors[rows]).max(axis=1) / 127
            steps[rows] = np.rint(vectors[rows] * tw.reciprocal(scales[rows])[:, None])
        return cls(steps, scales)

    def products(self, queries: tw.Floats) -> tw.Floats:
        """Queries × vectors: their dot products."""
        if queries.shape[1] != self.steps.shape[1]:
            raise ValueError(f"cannot compare the shapes {queries.shape} and {self.steps.shape}")
        products = np.empty((len(queries), len(self.steps)), np.float32)
        if len(queries) < _FEWEST_QUERIES_FOR_BLAS:
            _fill(products, queries, self.steps)
        else:
            with one_blas_thread():
                for rows in _blocks(len(self.steps), _ROWS_PER_BLOCK):
                    np.matmul(queries, self.steps[rows].astype(np.float32).T, products[:, rows])
        products *= self.scales
        return products

    def nearest(self, queries: tw.Floats, k: int) -> tw.Matrix:
        """`tw.top` of the products, which are never held whole."""
        blocks = _blocks(len(queries), _PRODUCTS_PER_BLOCK // (len(self.steps) + 1) + 1)
        if len(blocks) <= 1:
            return tw.top(self.products(queries), k)
        return vstack([tw.top(self.products(queries[rows]), k) for rows in blocks], "csr")


def _blocks(length: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, length, size)]


@kernel
def _fill(products: tw.Floats, queries: tw.Floats, steps: NDArray[np.int8]) -> None:
    for row in range(len(steps)):
        for query in range(len(queries)):
            total = np.float32(0)
            for dimension in range(steps.shape[1]):
                total += queries[query, dimension] * np.float32(steps[row, dimension])
            products[query, row] = total
