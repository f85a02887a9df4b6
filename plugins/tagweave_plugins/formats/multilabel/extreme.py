"""The reader of the Extreme Classification Repository's files, and of LIBSVM's."""

import re

import attrs
import pandas as pd

import tagweave as tw
from tagweave_plugins.formats.common.items import Item, rows_of
from tagweave_plugins.formats.multilabel.resources import with_resources
from tagweave_plugins.formats.sources.listing import (
    first_part,
    required_parts,
)
from tagweave_plugins.formats.sources.opening import File
from tagweave_plugins.shared.feature_text import FEATURE, FIELD, NUMBER

_COUNTS = re.compile(r"\s*(\d{1,18})\s+\d+\s+\d+\s*")
_EXTREME_ROW = re.compile(rf"\s*+(\d+(?:, ?\d+)*+(?!\S))?((?:\s*+\d+:{NUMBER}(?!\S))*+)\s*")


@attrs.frozen
class Extreme:
    """The Extreme Classification Repository's lines: `label,label feature:value feature:value`.

    A first line gives the numbers of rows, features and labels. LIBSVM's files have none.
    """

    def recognises(self, source: tw.Source) -> bool:
        return first_part(source, _starts_as_extreme)

    def read(self, source: tw.Source) -> pd.DataFrame:
        parts = (with_resources(_extreme_items(source, file)) for file in required_parts(source))
        return rows_of(source, [item for part in parts for item in part], fixed_tags=True)


def _starts_as_extreme(file: File) -> bool:
    """Whether the first line is the counts or a row with features, and features follow."""
    first = file.head.splitlines()[0] if file.head else ""
    starts_well = _COUNTS.fullmatch(first) or (":" in first and _EXTREME_ROW.fullmatch(first))
    return bool(starts_well and FEATURE.search(file.head))


def _extreme_items(source: tw.Source, file: File) -> list[Item]:
    items, promised, rows, number = [], None, 0, 0
    for number, line in file.numbered():
        if not rows and promised is None and (counts := _COUNTS.fullmatch(line)):
            promised, header = int(counts[1]), number
            continue
        rows += 1
        if row := _EXTREME_ROW.fullmatch(line):
            record = {"tags": re.findall(r"\d+", row[1] or ""), FIELD: row[2]}
            items.append(Item(file=file, line=number, record=record))
        else:
            source.reject(number, "expected a row such as 3,17 0:1 42:0.5", file.unit())
    # A blank line may be a row with neither labels nor features.
    if promised is not None and not rows <= promised <= number - header:
        source.reject(header, f"it promises {promised:,} rows, but {rows:,} follow", file.unit())
    return items
