"""CSV and its kin, as programs, spreadsheets and people write them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TypeAlias

import pandas as pd

import tagweave as tw
from tagweave_plugins.formats.files import File, lines_of
from tagweave_plugins.formats.guessing.columns import Table, fields_in
from tagweave_plugins.shared.spreadsheets import unguarded

_GUARDED = re.compile(rb"'\s*[=+\-@]")

_FLOAT = re.compile(r"\d+\.0")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d")
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50
_REREADINGS = 20
_LARGE = 1 << 20

# The header, the columns under it, and each row's line.
_Parsed: TypeAlias = tuple[list[str], list[list[str]], Sequence[int]]


def read_table(source: tw.Source, file: File) -> tuple[Table, pd.Index]:
    """The columns under a file's header, and the line on which each row starts."""
    # The module's own limit, which is the whole process's, is far below that of a text.
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    data = file.text().encode()
    top = list(islice(lines_of(data), _HEADER_WITHIN))
    delimiter, start = _find_header(source, top)
    if above := sum(bool(line.strip(f" \r\n{_DELIMITERS}")) for line in top[:start]):
        tw.notice(f"{source}: skipped {above} line{'s' * (above > 1)} above the header")
    plain = _plain_columns(data, delimiter) if len(data) > _LARGE and start == 0 else None
    header, columns, numbers = plain or _columns(source, file, data, delimiter, start)
    header = [unguarded(name.strip()) for name in header]
    guarded = _GUARDED.search(data)
    table = {
        name: list(map(unguarded, cells)) if guarded else cells
        for name, given, cells in zip(_column_names(source, header), header, columns, strict=True)
        if given or any(map(str.strip, cells))
    }
    index = file.index(numbers)
    for name in table:
        if fields_in(source, [name]) & {"user", "resource"}:
            table[name] = _ids(source, table[name], index, data)
    return table, index


def _ids(source: tw.Source, cells: list[str], index: pd.Index, data: bytes) -> list[str]:
    """Ids that another program has taken for numbers. One in quotation marks is text as it is."""
    rounded = next(filter(_ROUNDED.fullmatch, cells), None) if b"E+" in data else None
    if rounded and f'"{rounded}"'.encode() not in data:
        raise tw.DataError(
            f"{source}, {index.name} {index[cells.index(rounded)]}: a spreadsheet has rounded the "
            f"id {rounded!r}; save the file again with that column formatted as text"
        )
    first = next(filter(None, cells), "")
    if all(map(_FLOAT.fullmatch, filter(None, cells))) and f'"{first}"'.encode() not in data:
        return [cell.removesuffix(".0") for cell in cells]
    return cells


def _columns(source: tw.Source, file: File, data: bytes, delimiter: str, start: int) -> _Parsed:
    # A quotation mark left open on the last line runs into the extra one, and so shows.
    lines = [*lines_of(data), "\n"]
    records = _records(source, file, lines, delimiter, start)
    _, header = next(records, (0, []))
    named = max((place for place, name in enumerate(header, 1) if name.strip()), default=0)
    width, numbers, cells = len(header), [], []
    for number, row in records:
        if not (row and row[0].strip()) and not "".join(row).strip():
            # Among queries a row of empty cells is one more query. A blank line never is.
            if not source.as_queries or not lines[number - 1].strip(" \r\n"):
                continue
            row = [""] * width
        if len(row) != width:
            if len(row) < named or "".join(row[width:]).strip():
                source.reject(number, _wrong_width(len(row), named, delimiter), file.unit())
                continue
            row = (row + [""] * width)[:width]
        numbers.append(number)
        cells += row
    return header, [cells[place::width] for place in range(width)], numbers


def _plain_columns(data: bytes, delimiter: str) -> _Parsed | None:
    """What `_columns` gives, several times as fast, if each line is one good row. Else None."""
    import pyarrow
    from pyarrow import csv as arrow

    # Arrow would keep a quotation mark that follows a space, and miss one left open at the end.
    if b' "' in data and re.search(rf'(?m)(^|[{delimiter}]) +"'.encode(), data):
        return None
    if data[data.rfind(b"\n", 0, -1) + 1 :].count(b'"') % 2:
        return None
    width = len(next(csv.reader(lines_of(data), delimiter=delimiter)))
    names = list(map(str, range(width)))
    try:
        table = arrow.read_csv(
            pyarrow.BufferReader(data),
            arrow.ReadOptions(column_names=names, use_threads=False),
            arrow.ParseOptions(
                delimiter=delimiter, ignore_empty_lines=False, newlines_in_values=True
            ),
            arrow.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.string())),
        )
    except pyarrow.ArrowInvalid:
        return None
    lines = data.count(b"\n") + (not data.endswith(b"\n"))
    if len(table) != lines or data.count(b"\r") != data.count(b"\r\n"):
        return None
    columns = [column.to_numpy().tolist() for column in table.columns]
    if not any(all(map(str.strip, cells)) for cells in columns):
        return None
    return [cells.pop(0) for cells in columns], columns, range(2, lines + 1)


def has_header(source: tw.Source, file: File) -> bool:
    """Whether some line near the top names two or more fields."""
    return any(len(fields) > 1 for fields, *_ in _headers(source, file.head.splitlines()))


def _headers(source: tw.Source, lines: list[str]) -> Iterator[tuple[set[str], int, str, int]]:
    """Each way to read a line near the top as the header: fields, cells, delimiter and place."""
    filled = ((place, line) for place, line in enumerate(lines) if line.strip())
    for place, line in islice(filled, _HEADER_WITHIN):
        for delimiter in _DELIMITERS:
            names = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
            yield fields_in(source, names), len(names), delimiter, place


def _find_header(source: tw.Source, lines: list[str]) -> tuple[str, int]:
    """The first line that names the most fields, and the delimiter with which it does."""
    ranked = (
        ((len(fields), -place, cells), delimiter, place)
        for fields, cells, delimiter, place in _headers(source, lines)
    )
    best = max(ranked, key=lambda way: way[0], default=None)
    return best[1:] if best else (",", len(lines))


def _records(
    source: tw.Source, file: File, lines: list[str], delimiter: str, done: int
) -> Iterator[tuple[int, list[str]]]:
    """The rows after `done` lines. A quote that is left open spoils its own line and no other."""
    patience = _REREADINGS * len(lines)
    while done < len(lines):
        start, rest = done, map(lines.__getitem__, range(done, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True)
        for row in reader:
            end = start + reader.line_num
            if end > done + 1 and not _well_quoted(lines[done:end], delimiter):
                done += 1
                source.reject(done, "a quotation mark is not closed", file.unit())
                if (patience := patience - (end - done)) < 0:
                    raise tw.DataError(f"{source} has too many unclosed quotation marks to go on")
                break
            yield done + 1, row
            done = end


def _well_quoted(lines: list[str], delimiter: str) -> bool:
    try:
        trimmed = [*lines[:-1], lines[-1].rstrip()]
        list(csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _wrong_width(cells: int, columns: int, delimiter: str) -> str:
    advice = f" (a cell with {delimiter!r} in it needs quotation marks)" if cells > columns else ""
    return f"{cells} cell{'s' * (cells > 1)} where the header has {columns}{advice}"


def _column_names(source: tw.Source, header: list[str]) -> list[str]:
    """Distinct names. Several columns of tags are numbered, and so are those with no name."""
    counts = Counter(header)
    for name, count in counts.items():
        if count > 1 and fields_in(source, [name]) - {"tags"}:
            raise tw.DataError(f"{source} has the column {name!r} twice")
    return [
        name if name and counts[name] == 1 else f"{name or 'column'} {place}"
        for place, name in enumerate(header, 1)
    ]
