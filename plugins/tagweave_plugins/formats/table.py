"""Tables: CSV and TSV, Parquet, and DataFrames."""

from typing import ClassVar

import attrs
import pandas as pd

import tagweave as tw
from tagweave_plugins.formats.files import File, first_part, parts_of, read_parts
from tagweave_plugins.formats.guessing.columns import Table, fields_in, native

_WORKBOOKS = (".xlsx", ".xls", ".xlsm", ".ods", ".numbers")
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ARCHIVES = (".7z", ".rar", ".zst", ".zip", ".tar", ".tgz")


@attrs.frozen
class Csv:
    """CSV, TSV and the like, with a header and one row per post or per tag."""

    fallback: ClassVar[bool] = True

    def recognises(self, source: tw.Source) -> bool:
        # It also takes what no reader can use, so as to say why: several files, or a workbook.
        return source.path is not None and (
            not parts_of(source) or first_part(source, lambda file: _is_csv(source, file))
        )

    def read(self, source: tw.Source) -> pd.DataFrame:
        return read_parts(source, _read_csv)


def _is_csv(source: tw.Source, file: File) -> bool:
    from tagweave_plugins.formats.delimited import has_header

    named = file.name.endswith((".csv", ".tsv", ".tab", *_WORKBOOKS, *_ARCHIVES))
    return named or not file.head or has_header(source, file)


def _read_csv(source: tw.Source, file: File) -> pd.DataFrame:
    from tagweave_plugins.formats.delimited import read_table

    if file.name.endswith(_ARCHIVES):
        raise tw.DataError(f"cannot read inside {file.path}; unpack it first")
    if file.name.endswith(_WORKBOOKS) or file.read(4) in _WORKBOOK_STARTS:
        raise tw.DataError(f"{source} is a workbook; save the sheet as CSV, and read that")
    return native(source, *read_table(source, file))


@attrs.frozen
class Parquet:
    """A Parquet table, with one row per post or per tag."""

    def recognises(self, source: tw.Source) -> bool:
        return first_part(source, lambda f: f.name.endswith(".parquet") or f.read(4) == b"PAR1")

    def read(self, source: tw.Source) -> pd.DataFrame:
        return read_parts(source, _read_parquet)


def _read_parquet(source: tw.Source, file: File) -> pd.DataFrame:
    import pyarrow
    from pyarrow import parquet

    try:
        stored = parquet.ParquetFile(pyarrow.BufferReader(file.read())).read()
        table = {
            name: column.to_pandas().array
            if pyarrow.types.is_timestamp(column.type)
            else column.to_pylist()
            for name, column in zip(_distinct(stored.column_names), stored.columns, strict=True)
            if not name.startswith("__index_level_")
        }
    except (pyarrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise tw.DataError(f"{file.path} is damaged: {error}") from error
    return native(source, table, file.index(range(1, len(stored) + 1), "row"))


@attrs.frozen
class Frame:
    """A pandas DataFrame or a list of dicts, with one row per post or per tag."""

    fallback: ClassVar[bool] = True

    def recognises(self, source: tw.Source) -> bool:
        return source.frame is not None

    def read(self, source: tw.Source) -> pd.DataFrame:
        if source.frame is None:
            raise tw.DataError(f"{source} is a file, and the frame reader takes a DataFrame")
        frame = source.frame
        levels = [n for n in frame.index.names if n is not None and n not in frame.columns]
        if levels := [name for name in levels if fields_in(source, [str(name)])]:
            frame = frame.reset_index(levels)
        names = _distinct(list(map(str, frame.columns)))
        table: Table = {
            name: column.array if column.dtype.kind == "M" else column.tolist()
            for name, (_, column) in zip(names, frame.items(), strict=True)
        }
        return native(source, table, frame.index)


def _distinct(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise tw.DataError(f"the column {max(names, key=names.count)!r} occurs twice")
    return names
