"""From a file or a DataFrame, through a reader, to posts or queries."""

import os
from collections.abc import Iterable, Mapping
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from tagweave.contracts import Reader
from tagweave.data.assembly import assemble
from tagweave.data.folksonomy import Folksonomy
from tagweave.data.rows import _name_by_text, check_posts, columns_of, keep_private, parse_rows
from tagweave.data.source import Source
from tagweave.data.values import Columns
from tagweave.errors import DataError, PluginError
from tagweave.registry.entries import registry
from tagweave.registry.specs import resolve, spec_of
from tagweave.runtime.progress import notice, progress

Readable: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Iterable[Mapping[str, Any]]


def read(
    data: Readable | Folksonomy, *, format: str | Reader | None = None, **options: Any
) -> Folksonomy:
    """Read posts from a path, a DataFrame or dicts. A Folksonomy is returned as it is.

    The reader is chosen from the path and its content unless `format` names one. The options are
    those of `Source`: `columns`, `tag_separator`, `day_first` and `skip_bad_rows`.
    """
    if isinstance(data, Folksonomy):
        return data
    source = _source(data, options)
    with progress(f"Reading {source}"):
        columns, untagged, _ = _parsed(source, _reader(source, format))
        if not columns["tags"]:
            found = f"no tags in its {_rows(untagged)}" if untagged else "no posts"
            raise DataError(f"{source} has {found}, so there is nothing to learn from")
        if untagged:
            notice(f"{source}: skipped {_rows(untagged)} without tags")
        return assemble(columns)


def read_queries(
    data: Readable, *, format: str | Reader | None = None, **options: Any
) -> pd.DataFrame:
    """Read rows as `read` does, but in their order, unmerged, and with or without tags."""
    source = _source(data, options | {"needs_tags": False, "as_queries": True})
    return pd.DataFrame(_parsed(source, _reader(source, format))[0])


class Items(NamedTuple):
    """A collection's `rows`, its `source`, and the name of the reader that knows its `format`."""

    source: Source
    format: str
    rows: pd.DataFrame


def read_items(data: Readable, *, format: str | Reader | None = None, **options: Any) -> Items:
    """Read every item of a collection, tagged or not, in order and unmerged.

    The rows are indexed by the positions that the format's `Editor` takes.
    """
    source = _source(data, options | {"needs_tags": False})
    with progress(f"Reading {source}"):
        reader = _reader(source, format)
        columns, _, keep = _parsed(source, reader)
    for place, resource in enumerate(columns["resource"]):
        if not resource and not _name_by_text(columns, place):
            columns["resource"][place] = ""
    rows = pd.DataFrame(columns, list(compress(range(len(keep)), keep)))
    return Items(source, spec_of(reader).partition("(")[0] if reader else "frame", rows)


def _source(data: Readable, options: dict[str, Any]) -> Source:
    if isinstance(data, str | os.PathLike):
        path = Path(data)
        if not path.exists():
            raise DataError(f"{path}: no such file or folder")
        return Source(path=path, **options)
    if isinstance(data, pd.DataFrame):
        return Source(frame=data, **options)
    records = list(data)
    if not all(isinstance(record, Mapping) for record in records):
        raise DataError("expected a path, a DataFrame or a list of dicts")
    return Source(frame=pd.DataFrame(list(map(dict, records)), dtype=object), **options)


def _reader(source: Source, format: str | Reader | None) -> Reader | None:
    try:
        return _recognise(source) if format is None else resolve("reader", format)
    except OSError as error:
        raise DataError(f"cannot read {source}: {error.strerror or error}") from error


def _parsed(source: Source, reader: Reader | None) -> tuple[Columns, int, list[bool]]:
    """The good rows, and how many were left out as posts because they have no tags."""
    try:
        frame = reader.read(source) if reader else pd.DataFrame(source.frame)
    except OSError as error:
        raise DataError(f"cannot read {source}: {error.strerror or error}") from error
    keep, index, table = [True] * len(frame), frame.index, columns_of(frame)
    del frame

    def reject(place: int, reason: str) -> None:
        source.reject(index[place], reason, str(index.name or "row"))
        keep[place] = False

    columns = parse_rows(table, len(keep), reject)
    untagged = check_posts(columns, keep, reject) if source.needs_tags else 0
    if source.rejected:
        first, why = next(iter(source.rejected.items()))
        bad = _rows(len(source.rejected))
        notice(f"{source}: skipped {bad} that could not be read, such as {first}: {why}")
    if not all(keep):
        if source.needs_tags:
            keep_private(columns, keep)
        columns = {name: list(compress(values, keep)) for name, values in columns.items()}
    return columns, untagged, keep


def _recognise(source: Source) -> Reader | None:
    """The reader that knows this source. A frame that none knows is taken to be native.

    Readers of general formats, which have `fallback = True`, are asked after all the others.
    """
    readers: list[Reader] = []
    broken = ""
    for name in registry().names("reader"):
        try:
            readers.append(resolve("reader", name))
        except PluginError as error:
            broken += f" (Note that {error}.)"
    for reader in sorted(readers, key=lambda reader: getattr(reader, "fallback", False)):
        if reader.recognises(source):
            return reader
    if source.frame is not None:
        return None
    formats = ", ".join(registry().names("reader"))
    raise DataError(f"{source} is in no known format; --format can name one of {formats}{broken}")


def _rows(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"
