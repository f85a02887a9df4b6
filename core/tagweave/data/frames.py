"""A reader's rows, passed through the strict parser into compact columns.

Only one batch of rows at a time is held as Python objects. Text is kept in pandas' string arrays.
"""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from tagweave.data import values
from tagweave.data.rows import columns_of, missing_id, name_by_text, parse_rows
from tagweave.data.sparse import Mask
from tagweave.data.tag_lists import TagLists
from tagweave.data.values import Reject
from tagweave.errors import DataError

# The native columns and any others. `tags` is a TagLists, and every other one an array.
Arrays: TypeAlias = dict[str, Any]

_BATCH = 20_000
_DTYPES = {"time": float, "private": object}


def parse_frame(frame: pd.DataFrame, reject: Reject, *, as_queries: bool) -> Arrays:
    """Parse every value. Unless the rows are queries, one without a resource is named by text."""
    if frame.columns.has_duplicates:
        raise DataError(f"the column {frame.columns[frame.columns.duplicated()][0]!r} occurs twice")
    others = frame.drop(columns="tags") if "tags" in frame else frame
    parts: dict[str, list[Any]] = {name: [] for name in values.NATIVE}
    for start in range(0, max(len(frame), 1), _BATCH):
        batch = others.iloc[start : start + _BATCH]
        given = columns_of(batch)
        columns = parse_rows(given, len(batch), _from(start, reject))
        if not as_queries:
            name_by_text(columns)
        del columns["tags"]
        for name, parsed in columns.items():
            # Text that was already clean is shared with the frame, and not copied.
            dtype = _DTYPES.get(name, "str")
            clean = name in batch and batch[name].dtype == dtype == "str" and parsed == given[name]
            parts.setdefault(name, []).append(
                batch[name] if clean else pd.Series(parsed, None, dtype)
            )
    tags = _parse_tags(frame["tags"], reject) if "tags" in frame else TagLists.of([[]] * len(frame))
    return {name: tags if name == "tags" else _joined(name, part) for name, part in parts.items()}


def _from(start: int, reject: Reject) -> Reject:
    return lambda place, reason: reject(start + place, reason)


def _joined(name: str, parts: list[pd.Series]) -> Any:
    column = parts[0] if len(parts) == 1 else pd.concat(parts, ignore_index=True)
    return column.to_numpy() if name in _DTYPES else column.array


def _parse_tags(column: pd.Series, reject: Reject) -> TagLists:
    """Parse the lists of tags. In an Arrow column of them, each distinct tag is parsed once."""
    if not (isinstance(column.dtype, pd.ArrowDtype) and column.dtype.type is list):
        return TagLists.of(values.parse_column("tags", column.tolist(), reject))
    lengths = column.list.len().to_numpy(np.int32, na_value=0)
    codes, distinct = column.list.flatten().array.factorize(use_na_sentinel=False)
    codes, row = codes.astype(np.int32), np.repeat(np.arange(len(column), dtype=np.int32), lengths)
    is_bad = np.zeros(len(distinct), bool)
    alone = [[tag] for tag in np.asarray(distinct, object).tolist()]
    parsed = values.parse_column("tags", alone, lambda code, _: is_bad.put(code, True))
    refused = lengths > values.MAX_TAGS
    refused[row[is_bad[codes]]] = True
    for place in np.flatnonzero(refused):
        values.parse_column("tags", [column.iloc[place]], _from(int(place), reject))

    is_tag = np.fromiter(map(bool, parsed), bool, len(parsed))
    kept = is_tag[codes]
    return TagLists(
        names=[tags[0] for tags in parsed if tags],
        codes=(np.cumsum(is_tag, dtype=np.int32) - 1)[codes[kept]],
        lengths=(lengths - np.bincount(row[~kept], minlength=len(column))).astype(np.int32),
    )


def check_ids(columns: Arrays, reject: Reject) -> None:
    """Reject the tagged rows that lack a resource, or that lack a user where others have one."""
    user, resource, tagged = columns["user"], columns["resource"], columns["tags"].lengths > 0
    has_users = bool((tagged & (user != "")).any())
    for place in np.flatnonzero(tagged & ((resource == "") | (has_users & (user == "")))).tolist():
        reject(place, str(missing_id(user[place], resource[place], has_users)))


def private_after_dropping(columns: Arrays, keep: Mask) -> Any:
    """The `private` column, in which a private row that is left out still hides its whole post."""
    private = columns["private"]
    if not (dropped := private.astype(bool) & ~keep).any():
        return private
    posts = pd.MultiIndex.from_arrays([columns["user"], columns["resource"]])
    return np.where(posts.isin(posts[dropped]), True, private)


def to_frame(columns: Arrays, index: Any = None) -> pd.DataFrame:
    """The parsed rows as a DataFrame, in which the tags are lists."""
    tags = np.fromiter(columns["tags"].tolist(), object)
    return pd.DataFrame(columns | {"tags": tags}, index)
