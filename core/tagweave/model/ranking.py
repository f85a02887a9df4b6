"""From scores to the best few: filter first, then cut to n."""

from typing import Any, NamedTuple

import numpy as np

from tagweave.data.sparse import (
    Codes,
    Floats,
    Mask,
    Matrix,
    Scores,
    from_rows,
    row_lengths,
    row_of_entries,
)


class Suggestion(NamedTuple):
    """A tag, in its usual spelling, and its score."""

    tag: str
    score: float

    @property
    def new(self) -> bool:
        """Whether the tag does not exist yet, and was made from the query's own words."""
        return isinstance(self, NewTag)

    def to_dict(self) -> dict[str, Any]:
        """The suggestion as JSON has it. Only a new tag has the key `new`."""
        return self._asdict() | ({"new": True} if self.new else {})


class NewTag(Suggestion):
    __slots__ = ()


def top(
    scores: Scores,
    n: int,
    *,
    precedence: Codes | None = None,
    allowed: Mask | None = None,
    excluded: Matrix | None = None,
    min_score: float = 0.0,
) -> Matrix:
    """The `n` highest positive entries of each row, stored best first.

    Equal scores go to the earlier column, or to the one that `precedence` ranks earlier.
    Only `allowed` columns count, and none of the entries that `excluded` has.
    """
    height, width = scores.shape
    n = min(n, width)
    values: Any
    if isinstance(scores, np.ndarray):
        values = (scores if allowed is None else scores * allowed).ravel()
        pointers = np.arange(height + 1) * width
    else:
        values = scores.data if allowed is None else scores.data * allowed[scores.indices]
        pointers = scores.indptr.astype(np.int64)
    if excluded is None or excluded.nnz == 0:
        excluded, spare = None, 0
    else:
        spare = int(row_lengths(excluded).max())

    places = _contenders(values, pointers, n + spare)
    rows = np.searchsorted(pointers, places, side="right") - 1
    columns = places - rows * width if isinstance(scores, np.ndarray) else scores.indices[places]
    values = values[places].astype(float)
    keep = values >= min_score
    if excluded is not None:
        taken = row_of_entries(excluded).astype(np.int64) * width + excluded.indices
        keep &= ~np.isin(rows * width + columns, taken)
    rows, columns, values = rows[keep], columns[keep], values[keep]

    order = _order(rows, values, columns if precedence is None else precedence[columns], width)
    lengths = np.bincount(rows, minlength=height)
    rank = np.arange(len(rows)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    best = order[rank < n]
    return from_rows(values[best], columns[best], np.minimum(lengths, n), width)


def _order(rows: Codes, values: Floats, ties: Codes, width: int) -> Codes:
    """By row, then by falling value, then by `ties`, which are below `width`."""
    if len(values) < 500:
        return np.lexsort((ties, -values, rows))
    # Plain sorts of one key use SIMD, and three of them are several times quicker than lexsort.
    places = np.empty(len(values), np.int64)
    places[np.argsort(-values)] = np.arange(len(values))
    order = np.argsort(rows * len(values) + places)
    differs = (np.diff(values[order], prepend=0) != 0) | (np.diff(rows, prepend=0) != 0)
    return order[np.argsort(np.cumsum(differs) * width + ties[order])]


def _contenders(values: Floats, pointers: Codes, n: int) -> Codes:
    """The places of a few positive entries per row, among which its `n` best must be.

    A long row is cut into pieces. The n-th highest of their maxima cannot exceed the row's
    n-th best, and finding it is far cheaper than sorting or partitioning the row.
    """
    lengths = pointers[1:] - pointers[:-1]
    pieces = 4 * n
    if len(values) == 0 or (longest := int(lengths.max())) <= pieces:
        return np.flatnonzero(values > 0)
    tiny = np.finfo(values.dtype).tiny
    if len(lengths) == 1 and longest < 10_000:  # Too little to repay the cutting.
        return np.flatnonzero(values >= max(np.partition(values, -n)[-n], tiny))
    long = lengths > pieces
    cuts = pointers[:-1][long, None] + lengths[long, None] * np.arange(pieces + 1) // pieces
    maxima = np.maximum.reduceat(values[: cuts[-1, -1]], cuts.ravel()[:-1])
    maxima = np.resize(maxima, cuts.shape)[:, :-1]  # The last of each lies between two long rows.
    floors = np.full(len(lengths), tiny)
    floors[long] = np.maximum(np.partition(maxima, -n, axis=1)[:, -n], tiny)
    if len(values) == longest * len(lengths):
        return np.flatnonzero(values.reshape(-1, longest) >= floors[:, None])
    return np.flatnonzero(values >= np.repeat(floors, lengths))
