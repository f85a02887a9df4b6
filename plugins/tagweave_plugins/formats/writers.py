"""Posts as files in the native fields, which read back as the same posts."""

import csv
import gzip
import io
import os
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import orjson
import pandas as pd

import tagweave as tw
from tagweave_plugins.shared.spreadsheets import guarded

Writer: TypeAlias = Callable[[pd.DataFrame, Any], None]


def write(posts: tw.Folksonomy, path: str | os.PathLike[str]) -> None:
    """Write one row per post, in the format that the path's suffix names, gzipped after `.gz`.

    A new file that has private posts can be read by its owner alone.
    """
    writer, zipped = writer_for(Path(path)), Path(path).suffix.lower() == ".gz"
    with (
        tw.atomic_write(path, private=bool(posts.private.any())) as file,
        gzip.GzipFile("", "wb", 6, file, mtime=0) if zipped else nullcontext(file) as stream,
    ):
        writer(posts.to_frame(), stream)


def writer_for(path: Path) -> Writer:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in _WRITERS:
        raise tw.SpecError(f"cannot write {path}: its name must end in {', '.join(_WRITERS)}")
    return _WRITERS[suffix]


def _rows(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """The rows as plain values, with times in ISO 8601."""
    moments = frame["time"].dt.tz_localize(None).to_numpy()
    times = np.datetime_as_string(moments, "us", "UTC").tolist()
    spelled = ["" if time == "NaT" else time.replace(".000000", "") for time in times]
    return zip(*(spelled if n == "time" else frame[n].tolist() for n in frame), strict=True)


def _write_jsonl(frame: pd.DataFrame, file: Any) -> None:
    names = list(frame.columns)
    for place, row in enumerate(_rows(frame)):
        # The first row has every field, so that one which is empty throughout is not lost.
        record = {name: value for name, value in zip(names, row, strict=True) if value or not place}
        file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))


def _write_csv(frame: pd.DataFrame, file: Any, delimiter: str = ",") -> None:
    # Excel takes a file for UTF-8 only if it has the byte-order mark.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL)
    writer.writerow(map(_cell, frame.columns))
    writer.writerows(map(_cell, row) for row in _rows(frame))
    text.detach()


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        # A tag may hold any separator, so the tags are written as a JSON list.
        return orjson.dumps(value).decode()
    return guarded(value)


def _write_parquet(frame: pd.DataFrame, file: Any) -> None:
    # Given a file that has a name, pandas would open it anew.
    file.write(frame.to_parquet(index=False))


_WRITERS: dict[str, Writer] = {
    ".jsonl": _write_jsonl,
    ".csv": _write_csv,
    ".tsv": partial(_write_csv, delimiter="\t"),
    ".parquet": _write_parquet,
}
