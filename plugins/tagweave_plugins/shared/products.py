"""Products of sparse matrices, of which only each row's best entries may be wanted."""

import functools
from collections.abc import Sequence

import numpy as np

import tagweave as tw
from tagweave_plugins.shared.compiled import Rows, arrays, kernel, signed, slots, subroutine

# Room that is never written to takes no memory, so this much is not worth counting out.
_FREE_ROOM = 100_000
_BY_COLUMN = np.zeros(0, np.int32)
_NOTHING = arrays(tw.from_rows([], [], [], 0), np.float32)


def product(left: tw.Matrix, right: tw.Matrix) -> tw.Matrix:
    """`left @ right`, without scipy's checks, which take most of the time for a single row."""
    return top_of_product(left, right, 0)


def top_of_product(
    left: tw.Matrix,
    right: tw.Matrix,
    k: int,
    precedence: tw.Codes = _BY_COLUMN,
    excluded: tw.Matrix | None = None,
) -> tw.Matrix:
    """`tw.top` of `left @ right`, which is never held whole. With `k=0`, every entry is kept."""
    (height, inner), width = left.shape, right.shape[1]
    fits = len(precedence) in (0, width) and (excluded is None or excluded.shape == (height, width))
    if inner != right.shape[0] or not fits:
        raise ValueError(f"cannot multiply the shapes {left.shape} and {right.shape}")
    if k < 0:
        raise ValueError(f"cannot keep the best {k} entries")
    if len(left.data) == 0:
        return tw.from_rows(left.data, left.indices, np.zeros(height, np.int32), width)
    k = min(k, width)
    room = height * (k or width) + width
    if room > _FREE_ROOM:
        room = min(room, reach(left, right))
    out = Rows(np.zeros(height + 1, np.int32), np.empty(room, np.int32), np.empty(room))
    left_out = _NOTHING if excluded is None else arrays(excluded, np.float32)
    _product(arrays(left), arrays(right, right.dtype), k, precedence, left_out, slots(width), out)
    pointers, columns, values = out
    stored = pointers[-1]
    return tw.from_rows(values[:stored], columns[:stored], pointers[1:] - pointers[:-1], width)


def top_of_rows(matrix: tw.Matrix, k: int, precedence: tw.Codes = _BY_COLUMN) -> tw.Matrix:
    """`tw.top` in single precision, which is several times as fast."""
    return top_of_product(gather(matrix.shape[0]), single(matrix), k, precedence)


@functools.lru_cache(16)
def gather(height: int, parts: int = 1) -> tw.Matrix:
    """The matrix whose product with some stacked `parts` is their sum. It is not to be changed."""
    rows = np.arange(parts * height).reshape(parts, height).T.ravel()
    return tw.from_rows(np.ones(len(rows)), rows, np.full(height, parts), len(rows))


def reach(left: tw.Matrix, right: tw.Matrix) -> int:
    """How many multiplications `left @ right` takes, and so the most entries that it can have."""
    return int((right.indptr[1:][left.indices] - right.indptr[left.indices]).sum())


def stacked(parts: Sequence[tw.Scores]) -> tw.Matrix:
    """Sparse or dense matrices one above the other, as a sparse one in single precision."""
    values, columns, lengths = [], [], []
    for part in parts:
        if isinstance(part, np.ndarray):
            values.append(part.ravel())
            columns.append(np.tile(np.arange(part.shape[1], dtype=np.int32), len(part)))
            lengths.append(np.full(len(part), part.shape[1]))
        else:
            values.append(part.data)
            columns.append(part.indices)
            lengths.append(tw.row_lengths(part))
    data = np.concatenate(values, dtype=np.float32)
    return tw.from_rows(data, np.concatenate(columns), np.concatenate(lengths), parts[0].shape[1])


def single(matrix: tw.Matrix) -> tw.Matrix:
    """The matrix in single precision, in which a model takes a third less memory."""
    if matrix.dtype == np.float32:
        return matrix
    return tw.with_values(matrix, matrix.data.astype(np.float32))


@kernel
def _product(
    left: Rows, right: Rows, k: int, precedence: tw.Codes, excluded: Rows, slot: tw.Codes, out: Rows
) -> None:
    """Gustavson's algorithm. A column's `slot` is one more than its place in the result."""
    pointers, columns, values = out
    for row in range(len(pointers) - 1):
        start = stop = np.uint32(pointers[row])
        for entry in range(left.pointers[row], left.pointers[row + 1]):
            inner, factor = left.columns[entry], left.values[entry]
            for other in range(right.pointers[inner], right.pointers[inner + 1]):
                column = right.columns[other]
                if slot[column] == 0:
                    columns[stop], values[stop] = column, 0
                    slot[column] = stop = np.uint32(stop + 1)
                values[np.uint32(slot[column] - 1)] += factor * right.values[other]
        if len(excluded.columns):
            for entry in range(excluded.pointers[row], excluded.pointers[row + 1]):
                if slot[excluded.columns[entry]]:
                    values[slot[excluded.columns[entry]] - 1] = 0
        for place in range(start, stop):
            slot[np.uint32(columns[place])] = 0
        pointers[row + 1] = (
            _keep_best(out, signed(start), signed(stop), k, precedence) if k else stop
        )


@subroutine
def _keep_best(rows: Rows, start: int, stop: int, k: int, precedence: tw.Codes) -> int:
    """Move the `k` highest positive entries to the start, best first, and give where they end.

    They are gathered in a heap that has the worst of them on top.
    """
    _, columns, values = rows
    size = min(k, stop - start)
    for node in range(size // 2 - 1, -1, -1):
        _sink(rows, start, size, node, precedence)
    for place in range(start + size, stop):
        if values[place] >= values[start] and _is_worse(rows, start, place, precedence):
            columns[start], values[start] = columns[place], values[place]
            _sink(rows, start, size, signed(0), precedence)
    for last in range(size - 1, 0, -1):
        _swap(rows, start, start + last)
        _sink(rows, start, last, signed(0), precedence)
    while size and not values[start + size - 1] > 0:
        size -= 1
    return start + size


@subroutine
def _sink(rows: Rows, start: int, size: int, node: int, precedence: tw.Codes) -> None:
    while 2 * node + 1 < size:
        child = 2 * node + 1
        if child + 1 < size and _is_worse(rows, start + child + 1, start + child, precedence):
            child += 1
        if not _is_worse(rows, start + child, start + node, precedence):
            return
        _swap(rows, start + child, start + node)
        node = child


@subroutine
def _is_worse(rows: Rows, a: int, b: int, precedence: tw.Codes) -> bool:
    _, columns, values = rows
    if values[a] != values[b]:
        return bool(values[a] < values[b])
    if len(precedence):
        return bool(precedence[columns[a]] > precedence[columns[b]])
    return bool(columns[a] > columns[b])


@subroutine
def _swap(rows: Rows, a: int, b: int) -> None:
    _, columns, values = rows
    columns[a], columns[b], values[a], values[b] = columns[b], columns[a], values[b], values[a]
