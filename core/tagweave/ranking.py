"""From scores to the best few: filter first, then cut to n."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import attrs
import numpy as np

from tagweave.data.cells import tag_key, tags
from tagweave.errors import SpecError
from tagweave.matrices import Codes, Floats, Mask, Matrix, Scores, from_rows, row_of_entries


class Suggestion(NamedTuple):
    """A tag, in its most used spelling, and its score."""

    tag: str
    score: float


def _keys(names: Iterable[str] | None) -> frozenset[str] | None:
    if isinstance(names, str):
        raise SpecError(f"allow and deny take a list of tags, not the text {names!r}")
    return None if names is None else frozenset(tag_key(n) for name in names for n in tags([name]))


@attrs.frozen(kw_only=True)
class Filters:
    """Which tags an answer may hold, and how many."""

    n: int = 5
    min_score: float = 0.0
    allow: frozenset[str] | None = attrs.field(default=None, converter=_keys)
    deny: frozenset[str] | None = attrs.field(default=None, converter=_keys)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.n, int | np.integer) or self.n < 1:
            raise SpecError(f"n must be a whole number, 1 or more, not {self.n!r}")
        if not self.min_score >= 0:
            raise SpecError(f"min_score must be 0 or more, not {self.min_score!r}")


def top(
    scores: Scores,
    n: int,
    *,
    ties: Floats | None = None,
    allowed: Mask | None = None,
    excluded: Matrix | None = None,
    min_score: float = 0.0,
) -> Matrix:
    """The `n` highest positive entries of each row, stored best first.

    Equal scores go to the column with the higher value in `ties`, then to the earlier column.
    Only `allowed` columns count, and none of the entries that `excluded` has.
    """
    height, width = scores.shape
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
        spare = int(np.diff(excluded.indptr).max())

    places = _contenders(values, pointers, n + spare)
    rows = np.searchsorted(pointers, places, side="right") - 1
    columns = places - rows * width if isinstance(scores, np.ndarray) else scores.indices[places]
    values = values[places].astype(float)
    keep = values >= min_score
    if excluded is not None:
        taken = row_of_entries(excluded).astype(np.int64) * width + excluded.indices
        keep &= ~np.isin(rows * width + columns, taken)
    rows, columns, values = rows[keep], columns[keep], values[keep]

    order = np.lexsort((columns, *(() if ties is None else (-ties[columns],)), -values, rows))
    lengths = np.bincount(rows, minlength=height)
    rank = np.arange(len(rows)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    best = order[rank < n]
    return from_rows(values[best], columns[best], np.minimum(lengths, min(n, width)), width)


def _contenders(values: Floats, pointers: Codes, n: int) -> Codes:
    """The places of a few positive entries per row, among which its `n` best must be.

    A long row is cut into pieces. The n-th highest of their maxima cannot exceed the row's
    n-th best, and finding it is far cheaper than sorting or partitioning the row.
    """
    lengths = np.diff(pointers)
    pieces = 4 * n
    if len(values) == 0 or (longest := int(lengths.max())) <= pieces:
        return np.flatnonzero(values > 0)
    long = lengths > pieces
    starts = pointers[:-1, None] + lengths[:, None] * np.arange(pieces) // pieces
    filled = lengths > 0
    maxima = np.zeros(starts.shape, values.dtype)
    maxima[filled] = np.maximum.reduceat(values, starts[filled].ravel()).reshape(-1, pieces)
    floors = np.maximum(np.partition(maxima, -n, axis=1)[:, -n] * long, np.finfo(values.dtype).tiny)
    if len(values) == longest * len(lengths):
        return np.flatnonzero(values.reshape(-1, longest) >= floors[:, None])
    return np.flatnonzero(values >= np.repeat(floors, lengths))
