"""CSV and its kin, as programs, spreadsheets and people write them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import pandas as pd

import tagweave as tw
from tagweave_plugins.readers.columns import Table, fields_in, table_of
from tagweave_plugins.readers.files import File

# What a spreadsheet would take for a formula. An apostrophe before it keeps it text, and one that
# was there already gets another, so that the reader can always take one off.
FORMULA = re.compile(r"'*[=+\-@]")
_GUARDED = re.compile(r"'[=+\-@]")

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50


def read_table(source: tw.Source, file: File) -> tuple[Table, pd.Index]:
    """The columns under a file's header, and the line on which each row starts."""
    # The module's own limit, which is the whole process's, is far below that of a text.
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    lines = file.lines()
    delimiter, start = _find_header(source, lines)
    records = _records(source, file, lines, delimiter, start)
    header = [_unguarded(name.strip()) for name in next(records, (0, []))[1]]
    named = max((place for place, name in enumerate(header, 1) if name), default=0)
    width, numbers, rows = len(header), [], []
    for number, row in records:
        if not (row and row[0].strip()) and not "".join(row).strip():
            # Among queries a row of empty cells is one more query. A blank line never is.
            if source.needs_tags or lines[number - 1].strip(" \r\n") == "":
                continue
            row = [""] * width
        if len(row) != width:
            if len(row) < named or "".join(row[width:]).strip():
                source.reject(number, _wrong_width(len(row), named, delimiter), file.unit())
                continue
            row += [""] * (width - len(row))
        numbers.append(number)
        rows.append(row)
    if above := sum(bool(line.strip(f" \r\n{_DELIMITERS}")) for line in lines[:start]):
        tw.notice(f"{source}: skipped {above} line{'s' * (above > 1)} above the header")
    del lines, records
    table = table_of(_column_names(source, header), rows)
    for name, given in zip(list(table), header, strict=True):
        together = "".join(table[name])
        if not given and not together.strip():
            del table[name]
        elif _GUARDED.search(together):
            table[name] = list(map(_unguarded, table[name]))
    return table, file.index(numbers)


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
        ((len(fields), "tags" in fields, -place, cells), delimiter, place)
        for fields, cells, delimiter, place in _headers(source, lines)
    )
    best = max(ranked, key=lambda way: way[0], default=None)
    return best[1:] if best else (",", len(lines))


def _records(
    source: tw.Source, file: File, lines: list[str], delimiter: str, done: int
) -> Iterator[tuple[int, list[str]]]:
    """The rows after `done` lines. A quote that is left open spoils its own line and no other."""
    while done < len(lines):
        start, rest = done, map(lines.__getitem__, range(done, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True)
        for row in reader:
            end = start + reader.line_num
            if end > done + 1 and not _well_quoted(lines[done:end], delimiter):
                done += 1
                source.reject(done, "a quotation mark is not closed", file.unit())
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


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
