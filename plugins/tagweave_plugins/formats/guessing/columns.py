"""From a table with anybody's column names and habits to one in the native fields."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

import tagweave as tw
from tagweave_plugins.formats.guessing import privacy, separators
from tagweave_plugins.formats.guessing.dates import settle_times
from tagweave_plugins.formats.guessing.values import key_of

Table: TypeAlias = dict[str, Any]
Separator: TypeAlias = str | Callable[[set[str]], str] | None

# Every row gets every field, so without a limit a file could take the square of its size.
MAX_COLUMNS = 500

# Each field's usual names, the likeliest first.
_NAMES = {
    "user": "user userid username uid",
    "url": "url href link uri",
    "resource": "resource resourceid item itemid movieid artistid bookid productid articleid "
    "documentid docid",
    "tags": "tags tag keywords keyword tagnames tagname taglist labels label hashtags manualtags",
    "time": "time timestamp datetime created createdat createdon creationdate datecreated added "
    "addedat addedon dateadded timeadded adddate saved savedat postedat date ts",
    "title": "title name headline subject",
    "description": "description note notes excerpt abstract abstractnote summary extended body "
    "text content",
}
_KEYS = {field: names.split() for field, names in _NAMES.items()}
_FIELD_OF = {key: field for field, keys in _KEYS.items() for key in keys}
# These name a resource only where neither a likelier column nor a URL does.
_OTHER_IDS = ["doi", "isbn", "path", "filename", "file", "document", "article", "movie", "id"]
_SINGLE_TAGS = {"tag", "keyword", "tagname", "label"}
_PEOPLE = {"owner", "ownerid", "member", "account", "login", "person", "createdby", "postedby"}
_NUMBERED_TAG = re.compile(r"(tag|keyword|label)s?\d+")
_CLOCK = re.compile(r"\s*\d\d?:\d\d.*")
# Exports that are known by their columns, and what they put between tags.
_EXPORTS = [({"url", "timeadded", "status"}, "|"), ({"url", "excerpt", "folder"}, ",")]


def fields_in(source: tw.Source, names: Iterable[str]) -> set[str]:
    """The native fields that columns of these names would give."""
    fields = _FIELD_OF | {key_of(name): field for field, name in source.columns.items()}
    keys = [key_of(name) for name in names if len(name) < 200]
    found = {fields[key] for key in keys if key in fields}
    found |= {"tags" for key in keys if _NUMBERED_TAG.fullmatch(key)}
    return found | {"private" for key in keys if privacy.is_flag(key)}


def table_of(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Table:
    return {name: [row[place] for row in rows] for place, name in enumerate(names)}


def table_of_records(records: Sequence[dict[str, Any]]) -> Table:
    names = dict.fromkeys(chain.from_iterable(records))
    if len(names) > MAX_COLUMNS:
        raise tw.DataError(f"the rows have more than the limit of {MAX_COLUMNS:,} different fields")
    return {name: [record.get(name) for record in records] for name in names}


def native(
    source: tw.Source, table: Table, index: pd.Index, separator: Separator = None
) -> pd.DataFrame:
    """The table as a reader returns it. `separator` is given by a format that has its own."""
    names, rest = list(table), dict(table)
    found = _take_named(source, rest)
    private = privacy.take_private(rest, found.pop("private", {}), found.pop("public", {}))
    for field, keys in _KEYS.items():
        if field not in found and (columns := _take(rest, keys, every=field == "description")):
            found[field] = columns
    if "resource" not in found and "url" not in found and (ids := _take(rest, _OTHER_IDS)):
        found["resource"] = ids

    fields = {f: _first_filled(c.values()) for f, c in found.items() if f != "description"}
    if "description" in found:
        fields["description"] = _joined(found["description"].values(), "\n")
    if "url" in fields:
        by_id = [fields["resource"], fields["url"]] if "resource" in fields else [fields.pop("url")]
        fields["resource"] = _first_filled(by_id)
    if "time" in fields:
        times = _with_day(_as_written(found["time"], fields["time"]), rest)
        fields["time"] = settle_times(source, times, index) if isinstance(times, list) else times
    if "tags" in fields:
        rule = _separator(source, names, found["tags"], fields) if separator is None else separator
        fields["tags"] = separators.split_tags(source, fields["tags"], rule)
    elif numbered := [name for name in rest if _NUMBERED_TAG.fullmatch(key_of(name))]:
        fields["tags"] = list(zip(*map(rest.pop, numbered), strict=True))
    elif source.needs_tags and names and len(index):
        raise tw.DataError(
            f"{source} has no tags: its columns are {', '.join(names[:20])}. "
            "If one of them holds the tags, name it with --column tags=COLUMN"
        )
    if private is not None:
        fields["private"] = private
    if "user" not in fields and (person := next((n for n in rest if key_of(n) in _PEOPLE), None)):
        tw.notice(f"{source}: read as one person's; if not, give --column user={person}")
    others = {f"other_{name}" if name in fields else name: cells for name, cells in rest.items()}
    arrays = {name: _array(cells) for name, cells in (fields | others).items()}
    return pd.DataFrame(
        {n: pd.Series(a, index, a.dtype, copy=False) for n, a in arrays.items()}, index
    )


def _array(cells: Any) -> Any:
    return np.fromiter(cells, object, len(cells)) if isinstance(cells, list) else cells


def _take_named(source: tw.Source, table: Table) -> dict[str, Table]:
    """Take out the columns that the user has mapped to fields."""
    found = {}
    for field, wanted in source.columns.items():
        names = [wanted] if wanted in table else [n for n in table if key_of(n) == key_of(wanted)]
        if names:
            known = privacy.is_flag(field) or key_of(field) in _FIELD_OF
            found[_field(field) if known else field] = {name: table[name] for name in names}
        elif table:
            raise tw.DataError(f"{source}: {tw.unknown('column', wanted, table)}")
    for name in {name for columns in found.values() for name in columns}:
        del table[name]
    return found


def _field(name: str) -> str:
    """The field that the user means, though they may call it `item` or `shared`."""
    if privacy.is_flag(name):
        return "public" if privacy.means_public(name) else "private"
    return _FIELD_OF[key_of(name)]


def _take(table: Table, keys: list[str], every: bool = False) -> Table:
    """Take out the columns with the likeliest of these names or, if that is none, with `every`."""
    present = {name: key for name in table if (key := key_of(name)) in keys}
    best = min(present.values(), key=keys.index, default=None)
    every = every and best != keys[0]
    return {name: table.pop(name) for name, key in present.items() if every or key == best}


def _first_filled(columns: Iterable[Any]) -> Any:
    first, *others = columns
    for other in others:
        first = [b if tw.is_blank(a) else a for a, b in zip(first, other, strict=True)]
    return first


def _joined(columns: Iterable[Any], between: str) -> Any:
    first, *others = columns
    if not others:
        return first
    rows = zip(first, *others, strict=True)
    return [between.join(str(cell) for cell in row if not tw.is_blank(cell)) for row in rows]


def _as_written(columns: Table, cells: Any) -> Any:
    """Numbers as text, so that they may be years or serials. Under `time` they are epoch times."""
    if "time" in columns or not isinstance(cells, list):
        return cells
    numeric = (int, float, np.number)
    return [str(cell).removesuffix(".0") if isinstance(cell, numeric) else cell for cell in cells]


def _with_day(cells: Any, rest: Table) -> Any:
    """Join times of day to the column that has their dates."""
    first = next((cell for cell in cells if not tw.is_blank(cell)), None)
    if _CLOCK.fullmatch(str(first)) and (days := _take(rest, ["date", "day"])):
        return _joined([_first_filled(days.values()), cells], " ")
    return cells


def _separator(
    source: tw.Source, names: list[str], tags: Table, fields: Table
) -> str | Callable[[set[str]], str]:
    def one_row_per_post() -> bool:
        ids = [map(str, fields[field]) for field in ("user", "resource") if field in fields]
        rows = len(fields["tags"])
        return "resource" not in fields or len(set(zip(*ids, strict=True))) > 0.8 * rows

    keys = set(map(key_of, names))
    for marks, separator in _EXPORTS:
        if marks <= keys:
            return separator
    if key_of(next(iter(tags))) in _SINGLE_TAGS:
        return separators.of_single_tags
    return partial(separators.of_tag_lists, source, spaces_possible=one_row_per_post)
