"""From scores to the best few: filter first, then cut to n."""

import numbers
from collections.abc import Iterable
from typing import Any, NamedTuple

import attrs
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
from tagweave.data.text import tag_key
from tagweave.data.values import tags
from tagweave.errors import SpecError, unknown


class Suggestion(NamedTuple):
    """A tag, in its most used spelling, and its score."""

    tag: str
    score: float


def _keys(names: Iterable[str] | None) -> frozenset[str] | None:
    if isinstance(names, str) or not isinstance(names, Iterable | None):
        raise SpecError(f"allow and deny take a list of tags, not {names!r}")
    return None if names is None else frozenset(tag_key(n) for name in names for n in tags([name]))


@attrs.frozen(kw_only=True)
class Filters:
    """Which tags an answer may hold, and how many."""

    n: int = 5
    min_score: float = 0.0
    allow: frozenset[str] | None = attrs.field(default=None, converter=_keys)
    deny: frozenset[str] | None = attrs.field(default=None, converter=_keys)

    @classmethod
    def of(cls, **given: Any) -> "Filters":
        for name in given.keys() - attrs.fields_dict(cls):
            raise SpecError(unknown("filter", name, attrs.fields_dict(cls)))
        return cls(**given)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.n, int | np.integer) or self.n < 1:
            raise SpecError(f"n must be a whole number, 1 or more, not {self.n!r}")
        if not (isinstance(self.min_score, numbers.Real) and self.min_score >= 0):
            raise SpecError(f"min_score must be 0 or more, not {self.min_score!r}")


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
