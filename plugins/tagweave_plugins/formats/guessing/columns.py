"""From a table with anybody's column names and habits to one in the native fields."""

import functools
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import attrs
import numpy as np
import pandas as pd

import tagweave as tw
from tagweave_plugins.formats.guessing import dates, names, people, privacy, tags
from tagweave_plugins.formats.guessing.producers import UNKNOWN, Producer, producer_of
from tagweave_plugins.formats.guessing.resources import find_resources, mostly_distinct
from tagweave_plugins.formats.guessing.separators import NEVER
from tagweave_plugins.formats.guessing.values import (
    Table,
    as_column,
    changed,
    filled,
    first_filled,
    is_text,
    joined,
    key_of,
    matching,
    name_in,
    notice_once,
    objects,
    strings,
    texts,
)
from tagweave_plugins.formats.markup import text_of

# Every row gets every field, so without a limit a file could take the square of its size.
MAX_COLUMNS = 500

_DELETED = {"deleted", "isdeleted", "trashed", "istrashed", "deletedat", "deletiondate"}
_HTML = r"<br ?/?>|</(?:p|div|span|a|b|i|em|strong|li|h[1-6]|pre|code|blockquote|td)>|^<p>"
# The folders that a service gives to everyone, which say nothing about a bookmark.
_STOCK_FOLDERS = {"", "Unsorted", "Unorganized", "Unread", "Archive", "Starred"}
_USER_KEYS = ("id", "username", "login", "email", "name")


@attrs.frozen(eq=False)
class Guess:
    """A table's native `rows`, and what an editor must know to write their tags back.

    `kept` is each row's position in the table. The first of the `tag_columns` that is filled gives
    a row's tags, in this `notation`.
    """

    rows: pd.DataFrame
    kept: tw.Codes
    tag_columns: Table
    notation: tags.Notation


def table_of(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Table:
    return {name: [row[place] for row in rows] for place, name in enumerate(names)}


def table_of_records(records: Sequence[dict[str, Any]]) -> Table:
    fields = dict.fromkeys(chain.from_iterable(records))
    check_width(len(fields))
    return {name: as_column([record.get(name) for record in records]) for name in fields}


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise tw.DataError(f"the rows have more than the limit of {MAX_COLUMNS:,} different fields")


def native(
    source: tw.Source, table: Table, index: pd.Index, separator: str | None = None
) -> pd.DataFrame:
    """The table as a reader returns it. `separator` is given by a format that has its own."""
    return guess(source, table, index, separator).rows


def guess(source: tw.Source, table: Table, index: pd.Index, separator: str | None = None) -> Guess:
    """Settle what each of a table's columns means."""
    producer = producer_of(table)
    is_native = "resource" in table or (source.frame is not None and "tags" in table)
    others, kept = _posts(source, table, len(index), producer, is_native)
    index = index[kept]
    markers = "" if "resource" in table else _markers(producer, others)

    found = names.take_mapped(source, others)
    names.take(others, producer.ignored.split())
    private = privacy.take_private(others, found.pop("private", {}), found.pop("public", {}))
    for field, keys in producer.columns.items():
        if field not in found and (columns := names.take(others, keys.split())):
            found[field] = columns
    found |= {f: c for f in names.KEYS if f not in found and (c := names.take_field(others, f))}
    fields = {f: _field(f, c, producer, is_native) for f, c in found.items() if c}
    if private is not None:
        fields["private"] = private
    if "time" in fields:
        _settle_times(source, fields, found["time"], others, index, is_native)

    @functools.cache
    def resources(row_per_post: bool) -> tuple[pd.Series, str | None]:
        if "resource" in fields:
            return fields["resource"], None
        return find_resources(source, fields, others, row_per_post=row_per_post)

    tag_columns = found.get("tags", {})
    notation = tags.Notation(producer.separator or ",")
    if tag_columns:
        notation = tags.notation_of(
            source,
            fields["tags"],
            producer.separator if separator is None else separator,
            singular=key_of(next(iter(tag_columns))) in names.SINGLE_TAGS,
            spaces_possible=lambda: mostly_distinct(fields.get("user"), resources(True)[0]),
        )
        notation = attrs.evolve(notation, markers=markers)
        fields["tags"] = tags.tag_lists(fields["tags"], notation)
    if "resource" not in found and (fields or others):
        fields["resource"], main = resources(notation.separator != NEVER)
        (fields if main == "url" else others).pop(main or "", None)
    if not tag_columns and (
        numbered := [n for n in others if names.NUMBERED_TAG.fullmatch(key_of(n))]
    ):
        tag_columns, notation = {n: others.pop(n) for n in numbered}, tags.Notation(NEVER)
        fields["tags"] = as_column(list(zip(*map(objects, tag_columns.values()), strict=True)))
    _add_folders(source, fields, others)
    if "tags" not in fields and source.needs_tags and table and len(index):
        raise tw.DataError(
            f"{source} has no tags: its columns are {', '.join(list(table)[:20])}. "
            "If one of them holds the tags, name it with --column tags=COLUMN"
        )
    if "user" not in found and not source.as_queries:
        suspects = {
            n: c for n, c in others.items() if producer is UNKNOWN or n == people.FILE_COLUMN
        }
        hides = private is not None and bool(private.astype(bool).any())
        people.check_one_person(source, suspects, private=hides, native=is_native)
    others.pop(people.FILE_COLUMN, None)

    extra = {f"other_{n}" if n in fields or n in found else n: c for n, c in others.items()}
    columns = {n: pd.Series(c, dtype=c.dtype, copy=False) for n, c in (fields | extra).items()}
    rows = pd.DataFrame(columns, pd.RangeIndex(len(index)), copy=False).set_axis(index)
    return Guess(rows, kept, tag_columns, notation)


def _posts(
    source: tw.Source, table: Table, length: int, producer: Producer, is_native: bool
) -> tuple[Table, tw.Codes]:
    """The table without its binary columns and the rows that are no posts, and the rows kept."""
    columns = {name: as_column(values) for name, values in table.items()}
    columns = {
        name: column
        for name, column in columns.items()
        if key_of(name) in names.FIELD_OF or name in source.columns.values() or not _binary(column)
    }
    keep = producer.prepare(columns) if producer.prepare else np.ones(length, bool)
    for name, column in columns.items():
        if key_of(name) in _DELETED and not is_native:
            said = texts(column).str.lower()
            keep = keep & ~matching(said, r"true|t|yes|y|1|[12]\d{3}\D.*|\d{9,}|\d\d?[./].*\d{4}.*")
    if source.as_queries or keep.all():
        return columns, np.arange(length, dtype=np.int32)
    notice_once(source, f"left out {length - keep.sum():,} of its rows as deleted or not posts")
    return {n: as_column(c[keep]) for n, c in columns.items()}, np.flatnonzero(keep).astype(
        np.int32
    )


def _binary(column: pd.Series) -> bool:
    return column.dtype == object and not {bytes, memoryview}.isdisjoint(map(type, objects(column)))


def _markers(producer: Producer, table: Table) -> str:
    repeated = [
        texts(table[name]) for name in table if key_of(name) == producer.marker_column != ""
    ]
    states = [re.escape(state) for column in repeated for state in column.unique()[:100]]
    return "|".join(filter(None, [tags.MARKERS, producer.markers, *states]))


def _field(field: str, columns: Table, producer: Producer, is_native: bool) -> pd.Series:
    """One column for a field, from the one or more that give it."""
    if field in ("title", "description") and (absent := producer.no_text) is not None:
        columns = {
            name: as_column([None if value == absent else value for value in objects(column)])
            for name, column in columns.items()
        }
    if field == "description":
        shown = (c if is_native and n == field else _without_html(c) for n, c in columns.items())
        return joined(shown, "\n")
    column = first_filled(columns.values())
    if field == "user" and column.dtype == object:
        return as_column([name_in(value, _USER_KEYS) for value in objects(column)])
    return column


def _without_html(column: pd.Series) -> pd.Series:
    return changed(column, strings(column).str.contains(_HTML).to_numpy(bool), text_of)


def _settle_times(
    source: tw.Source,
    fields: Table,
    columns: Table,
    others: Table,
    index: pd.Index,
    is_native: bool,
) -> None:
    column = fields["time"]
    if "time" not in columns and column.dtype.kind != "M" and not is_text(column):
        # As text, numbers may be years or serials. Under the name `time` they are epoch times.
        column = texts(column)
    first = next((value for value in column if not tw.is_blank(value)), "")
    if re.fullmatch(r"\s*\d\d?:\d\d.*", str(first)) and (
        days := names.take(others, ["date", "day"])
    ):
        column = joined([first_filled(days.values()), column], " ")
    times = dates.settle_times(source, column, index)
    fields["time"] = as_column(times) if isinstance(times, list) else times
    if is_native and "time" not in columns and dates.has_no_date(times):
        # Beside the native fields, `date="spring"` is only one more column.
        del fields["time"]
        others |= columns


def _add_folders(source: tw.Source, fields: Table, others: Table) -> None:
    """With `--folders`, add the names in a column of folders to the tags."""
    folders = next((c for n, c in others.items() if key_of(n) in ("folder", "folders")), None)
    if folders is None or not (source.folders or source.needs_tags):
        return
    paths = [p if isinstance(p, list) else str(p or "").split("/") for p in objects(folders)]
    named = [
        [n for part in path if (n := str(part).strip()) not in _STOCK_FOLDERS] for path in paths
    ]
    if source.folders:
        fields["tags"] = (
            tags.united(fields["tags"], named) if "tags" in fields else as_column(named)
        )
    elif any(named) and not ("tags" in fields and filled(fields["tags"]).any()):
        raise tw.DataError(
            f"{source} has no tags in its {len(folders):,} rows, so there is nothing to learn "
            "from; --folders reads its folders as tags"
        )
