"""The writers of new files, whose posts read back as the same posts."""

import csv
import gzip
import io
import os
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any, ClassVar, cast

import attrs
import numpy as np
import orjson
import pandas as pd

import tagweave as tw
from tagweave_plugins.shared.spreadsheets import guarded

_BATCH = 10_000


def write(rows: pd.DataFrame, path: str | os.PathLike[str], *, private: bool = False) -> None:
    """Write rows, whole or not at all, in the format that the suffix names. `.gz` may follow it.

    A new file can be read by its owner alone if it is `private` or has a row that is.
    """
    writer, zipped = writer_for(path), Path(path).suffix.lower() == ".gz"
    private = private or ("private" in rows and bool(rows["private"].any()))
    with (
        tw.atomic_write(path, private=private) as file,
        gzip.GzipFile("", "wb", 6, file, mtime=0) if zipped else nullcontext(file) as stream,
    ):
        writer.write(rows, cast(IO[bytes], stream))


def writer_for(path: str | os.PathLike[str]) -> tw.Writer:
    """The installed writer with the longest suffix that the file's name ends in."""
    writers: dict[str, tw.Writer] = {}
    broken = ""
    for name in tw.names_of("writer"):
        try:
            writer = tw.resolve("writer", name)
        except tw.PluginError as error:
            broken += f" (Note that {error}.)"
        else:
            writers = dict.fromkeys(writer.suffixes, writer) | writers
    name = Path(path).name.lower().removesuffix(".gz")
    if fitting := [suffix for suffix in writers if name.endswith(suffix.lower())]:
        return writers[max(fitting, key=len)]
    suffixes = ", ".join(sorted(writers))
    raise tw.SpecError(f"cannot write {path}: its name must end in one of {suffixes}{broken}")


@attrs.frozen
class JsonLinesWriter:
    """One JSON object per line."""

    suffixes: ClassVar[tuple[str, ...]] = (".jsonl", ".ndjson")

    def write(self, rows: pd.DataFrame, file: IO[bytes]) -> None:
        names = list(map(str, rows.columns))
        for row in _plain_rows(rows):
            file.write(_json(dict(zip(names, row, strict=True))) + b"\n")


@attrs.frozen
class CsvWriter:
    """CSV that is safe to open in a spreadsheet. A list is written as JSON."""

    suffixes: ClassVar[tuple[str, ...]] = (".csv",)
    delimiter: ClassVar[str] = ","

    def write(self, rows: pd.DataFrame, file: IO[bytes]) -> None:
        # Excel takes a file for UTF-8 only if it has the byte-order mark.
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")
        writer = csv.writer(text, delimiter=self.delimiter, quoting=csv.QUOTE_ALL)
        writer.writerow(map(_cell, rows.columns))
        writer.writerows(map(_cell, row) for row in _plain_rows(rows))
        text.detach()


@attrs.frozen
class TsvWriter(CsvWriter):
    """Like `csv`, with tabs between the cells."""

    suffixes: ClassVar[tuple[str, ...]] = (".tsv",)
    delimiter: ClassVar[str] = "\t"


@attrs.frozen
class ParquetWriter:
    """A Parquet table."""

    suffixes: ClassVar[tuple[str, ...]] = (".parquet",)

    def write(self, rows: pd.DataFrame, file: IO[bytes]) -> None:
        # Given a file that has a name, pandas would open it anew.
        file.write(rows.to_parquet(index=False))


def _plain_rows(rows: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(rows), _BATCH):
        batch = rows.iloc[start : start + _BATCH]
        yield from zip(*(_plain(column) for _, column in batch.items()), strict=True)


def _plain(column: pd.Series) -> list[Any]:
    """The values as JSON has them: times in ISO 8601, and None where one is missing."""
    if column.dtype.kind == "M":
        moments = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy()
        values = [t.replace(".000000", "") for t in np.datetime_as_string(moments, "us", "UTC")]
    else:
        values = column.tolist()
    for place in np.flatnonzero(column.isna()):
        values[place] = None
    return values


def _json(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return guarded(value)
    # A tag may hold any separator, so a list of them is written as JSON.
    return "" if value is None else _json(value).decode()
