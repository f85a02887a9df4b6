"""The one strict parser of a post, a query and an id. It guesses nothing."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import compress, islice
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from tagweave.data.content import TEXT_FIELDS
from tagweave.data.values import Columns, parse, text
from tagweave.errors import DataError

Rows: TypeAlias = pd.DataFrame | Iterable[Mapping[str, Any]]
Reject: TypeAlias = Callable[[int, str], None]


def parse_id(value: Any) -> str:
    """A user's or a resource's id, as posts and queries have it. No id gives the empty text."""
    try:
        return text(value)
    except ValueError as error:
        raise DataError(f"an id {error}") from None


def parse_posts(rows: Rows) -> list[dict[str, Any]]:
    """Check rows in the native fields, and give each in its canonical form, unmerged.

    Every post comes back with a `resource` and at least one tag. Its `user` is empty, its `time`
    NaN and its `private` None where the row does not say.
    """

    def reject(place: int, reason: str) -> None:
        raise DataError(f"post {place + 1}: {reason}")

    columns = parse_rows(*next(_tables(rows, None), ({}, 0)), reject)
    keep = [True] * len(columns["tags"])
    if check_posts(columns, keep, reject):
        reject(keep.index(False), "a post needs a tag")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def parse_rows(table: Columns, length: int, reject: Reject) -> Columns:
    """Parse every value. A row that has a `url` and no `resource` is known by that URL."""
    columns = parse(table, length, reject)
    if "url" in columns:
        pairs = zip(columns["resource"], columns["url"], strict=True)
        columns["resource"] = [resource or url for resource, url in pairs]
    return columns


def check_posts(columns: Columns, keep: list[bool], reject: Reject) -> int:
    """Leave out the rows without tags, and count them. Reject those without a user or resource."""
    untagged, has_users = 0, any(compress(columns["user"], columns["tags"]))
    rows = zip(columns["user"], columns["resource"], columns["tags"], strict=True)
    for place, (user, resource, tags) in enumerate(rows):
        if not tags:
            untagged += keep[place]
            keep[place] = False
        elif has_users and not user:
            reject(place, "there is no user, though other rows have one")
        elif not resource and not _name_by_text(columns, place):
            reject(place, "there is no resource, and no text to know it by")
    return untagged


def keep_private(columns: Columns, keep: list[bool]) -> None:
    """A private row that is left out still makes the other rows of its post private."""
    user, resource, private = columns["user"], columns["resource"], columns["private"]
    dropped = [place for place in compress(range(len(keep)), private) if not keep[place]]
    for place in dropped:
        if not resource[place]:
            _name_by_text(columns, place)
    if hidden := {(user[place], resource[place]) for place in dropped}:
        rows = zip(user, resource, private, strict=True)
        columns["private"] = [(u, r) in hidden or flag for u, r, flag in rows]


def _name_by_text(columns: Columns, place: int) -> bool:
    """Give a row that has text but no resource an id, the same for the same text."""
    texts = [columns[name][place] if name in columns else "" for name in TEXT_FIELDS]
    digest = hashlib.sha256("\n".join(texts).encode()).hexdigest()
    columns["resource"][place] = f"text-{digest[:20]}"
    return any(texts)


def batches(rows: Rows, size: int | None) -> Iterator[Columns]:
    """Parse queries `size` at a time, or all at once."""
    done = 0

    def reject(place: int, reason: str) -> None:
        raise DataError(f"query {done + place + 1}: {reason}")

    for table, length in _tables(rows, size):
        yield parse_rows(table, length, reject)
        done += length


def _tables(rows: Rows, size: int | None) -> Iterator[tuple[Columns, int]]:
    if isinstance(rows, pd.DataFrame):
        step = size or max(len(rows), 1)
        for start in range(0, len(rows), step):
            part = rows.iloc[start : start + step]
            yield columns_of(part), len(part)
        return
    remaining = iter(rows if isinstance(rows, Iterable) else [rows])
    while records := list(islice(remaining, size)):
        if not all(isinstance(record, Mapping) for record in records):
            raise DataError("expected a DataFrame, or a list of dicts with the native fields")
        names = dict.fromkeys(name for record in records for name in record)
        yield {name: [record.get(name) for record in records] for name in names}, len(records)


def columns_of(frame: pd.DataFrame) -> Columns:
    """A frame's columns as lists, with its times as seconds."""
    if frame.columns.has_duplicates:
        raise DataError(f"the column {frame.columns[frame.columns.duplicated()][0]!r} occurs twice")
    columns = {}
    for name, column in frame.items():
        if name == "time" and pd.api.types.is_datetime64_any_dtype(column):
            moments = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy("M8[us]")
            column = pd.Series((moments - np.datetime64(0, "us")) / np.timedelta64(1, "s"))
        columns[str(name)] = column.tolist()
    return columns
