"""Small questions about the names and values of a table's columns."""

import re
import reprlib
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from types import NoneType
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow

import tagweave as tw

# Columns by their names. A reader may give each as a list, and `as_column` makes it a Series.
Table: TypeAlias = dict[str, Any]

TEXT_LISTS = pyarrow.large_list(pyarrow.large_string())


def words_of(name: str) -> list[str]:
    """The words of a column's name, in lower case and without accents."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    bare = re.sub(r"[\u0300-\u036f]", "", tw.normalize("NFKD", spaced))
    return re.findall(r"[^\W_]+", bare.casefold())


def key_of(name: str) -> str:
    """What `userId`, `user_id` and `User ID` have in common."""
    return name if name.isascii() and name.isalpha() and name.islower() else "".join(words_of(name))


def notice_once(source: tw.Source, message: str) -> None:
    """Tell the user something about a source, though an editor may read it several times."""
    if (notice_once, message) not in source.memo:
        source.memo[notice_once, message] = True
        tw.notice(f"{source}: {message}")


def as_column(values: Any) -> pd.Series:
    """The values as a Series that is numbered from 0. Text, and lists of it, are held in Arrow."""
    if isinstance(values, pyarrow.Array | pyarrow.ChunkedArray):
        dtype = pd.ArrowDtype(TEXT_LISTS) if values.type == TEXT_LISTS else "str"
        return pd.Series(pd.array(values, dtype), copy=False)
    if isinstance(values, pd.Series):
        if is_text(values) or is_text_lists(values) or values.dtype.kind in "Mbiuf":
            return values.set_axis(pd.RangeIndex(len(values)))
        values = values.to_numpy(object)
    kinds = set(map(type, values)) - {NoneType}
    try:
        if kinds <= {str}:
            return as_column(pyarrow.array(values, pyarrow.large_string()))
        if kinds == {list} and set(map(type, chain.from_iterable(filter(None, values)))) <= {str}:
            return as_column(pyarrow.array(values, TEXT_LISTS))
    except UnicodeError:
        pass  # The core refuses such text, and names its row.
    return pd.Series(np.fromiter(values, object, len(values)), dtype=object, copy=False)


def concatenated(parts: Sequence[tuple[Table, int]]) -> Table:
    """The rows of several tables, each given with its length. A column that one lacks is blank."""
    if len(parts) == 1:
        return parts[0][0]
    joined = {}
    for name in dict.fromkeys(name for table, _ in parts for name in table):
        columns = [as_column(table.get(name, [None] * length)) for table, length in parts]
        if len({column.dtype for column in columns}) == 1:
            joined[name] = pd.concat(columns, ignore_index=True)
        else:
            joined[name] = as_column(list(chain.from_iterable(map(objects, columns))))
    return joined


def is_text(column: pd.Series) -> bool:
    return bool(column.dtype == "str")


def is_text_lists(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.ArrowDtype) and column.dtype.pyarrow_dtype == TEXT_LISTS


def objects(column: pd.Series) -> list[Any]:
    """The values as Python objects. Missing text is None."""
    if is_text(column) or is_text_lists(column):
        return list(pyarrow.array(column).to_pylist())
    return list(column.to_numpy(object).tolist())


def strings(column: pd.Series) -> pd.Series:
    """The values that are text, without the space around them. All others are empty."""
    if is_text(column):
        return column.fillna("").str.strip()
    return texts(as_column([v if isinstance(v, str) else None for v in objects(column)]))


def texts(column: pd.Series) -> pd.Series:
    """Every value as text, without the space around it. A blank one is empty."""
    return strings(column if is_text(column) else as_column(list(map(_text, objects(column)))))


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return ", ".join(_text(i) if isinstance(i, str) else reprlib.repr(i) for i in items)
    whole = isinstance(value, float) and value.is_integer()
    return "" if tw.is_blank(value) else str(int(value) if whole else value)


def filled(column: pd.Series) -> tw.Mask:
    """Which values are not blank."""
    return np.asarray(texts(column) != "")


def matching(column: pd.Series, pattern: str) -> tw.Mask:
    """Which values of a column of text match a pattern as a whole."""
    return column.str.fullmatch(f"(?:{pattern})").to_numpy(bool)


def replaced(column: pd.Series, rows: tw.Mask, new: Iterable[Any]) -> pd.Series:
    """The column with new values in some rows."""
    if not rows.any():
        return column
    values = objects(column)
    for place, value in zip(np.flatnonzero(rows).tolist(), new, strict=True):
        values[place] = value
    return as_column(values)


def changed(column: pd.Series, rows: tw.Mask, change: Callable[[Any], Any]) -> pd.Series:
    """The column after a change to the values in some rows."""
    return replaced(column, rows, map(change, objects(column[rows]))) if rows.any() else column


def first_filled(columns: Iterable[pd.Series]) -> pd.Series:
    """For each row, the first of its values in these columns that is not blank."""
    first, *others = columns
    for other in others:
        blank = ~filled(first)
        first = replaced(first, blank, objects(other[blank]))
    return first


def joined(columns: Iterable[pd.Series], between: str) -> pd.Series:
    """For each row, those of its values in these columns that are not blank, as one text."""
    first, *others = columns
    for other in map(texts, others):
        first = texts(first)
        first = (first + between + other).where((first != "") & (other != ""), first + other)
    return first


def name_in(value: Any, keys: Sequence[str]) -> Any:
    """What an object such as `{"id": 7, "name": "jazz"}` has under the first of these keys."""
    if isinstance(value, dict):
        return next((value[key] for key in keys if value.get(key) is not None), value)
    return value
