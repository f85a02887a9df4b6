"""What CSV files and workbooks have in common: a header, with columns of text under it."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd

import tagweave as tw
from tagweave_plugins.formats.guessing.names import fields_in
from tagweave_plugins.formats.guessing.resources import ROUNDED
from tagweave_plugins.formats.guessing.values import Table, filled, matching, notice_once

# The header is one of this many lines at the top.
HEADER_WITHIN = 50


def tell_skipped(source: tw.Source, lines: int) -> None:
    if lines:
        notice_once(source, f"skipped {lines} line{'s' * (lines > 1)} above the header")


def column_names(source: tw.Source, header: list[str]) -> list[str]:
    """Distinct names. Several columns of tags are numbered, and so are those with no name."""
    counts = Counter(header)
    for name, count in counts.items():
        if count > 1 and fields_in(source, [name]) - {"tags"}:
            raise tw.DataError(f"{source} has the column {name!r} twice")
    return [
        name if name and counts[name] == 1 else f"{name or 'column'} {place}"
        for place, name in enumerate(header, 1)
    ]


def table_under(
    source: tw.Source,
    header: list[str],
    columns: Iterable[tuple[pd.Series, tw.Mask]],
    index: pd.Index,
) -> Table:
    """The columns by their names. Each comes with a mask of the values that are surely text."""
    table = {}
    named = zip(column_names(source, header), header, columns, strict=True)
    for name, given, (column, surely_text) in named:
        if fields_in(source, [name]) & {"user", "resource"}:
            table[name] = _ids(source, column, ~surely_text, index)
        elif given or filled(column).any():
            table[name] = column
    return table


def _ids(source: tw.Source, column: pd.Series, bare: tw.Mask, index: pd.Index) -> pd.Series:
    """Undo, or else refuse, what another program did to ids that it took for numbers."""
    if (
        column.str.contains("E+", regex=False).any()
        and (rounded := matching(column, ROUNDED) & bare).any()
    ):
        place = int(rounded.argmax())
        raise tw.DataError(
            f"{source}, {index.name} {index[place]}: a spreadsheet has rounded the id "
            f"{column[place]!r}; save the file again with that column formatted as text"
        )
    floats = bare.all() and column.str.endswith(".0").any() and matching(column, r"\d+\.0|").all()
    return column.str.removesuffix(".0") if floats else column
