"""What is to be read, and how."""

import re
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import attrs
import pandas as pd

from tagweave.errors import DataError, SpecError

URL = re.compile(r"[a-z][a-z0-9+]+://")


@attrs.frozen(eq=False, kw_only=True)
class Source:
    """A `path`, a `frame` or a database's `url`, with the user's instructions for reading it.

    A reader passes each row that it cannot read to `reject`.

    Args:
        columns: Maps native fields to the source's own names.
        tag_separator: What stands between the tags in a cell.
        day_first: Settles dates such as 01/02/2024.
        skip_bad_rows: Count the rows that cannot be read, and go on.
        encoding: The encoding of text files that have no byte-order mark.
        folders: Read the folders that an item stands in as tags.
        sheet: The name of a workbook's sheet.
        sql: The query that gives a database's rows.
        output: A file that the caller will write. It is refused if it turns out to be read too.
        needs_tags: False where the rows are wanted even if none has a tag.
        as_queries: True where each row is a query, which gets an answer even if it is empty.
        memo: What several readers derive from one source, such as the list of its files.
    """

    path: Path | None = None
    frame: pd.DataFrame | None = None
    url: str | None = attrs.field(default=None, repr=False)
    columns: Mapping[str, str] = attrs.field(factory=dict)
    tag_separator: str | None = None
    day_first: bool | None = None
    skip_bad_rows: bool = False
    encoding: str | None = attrs.field(default=None)
    folders: bool = False
    sheet: str | None = None
    sql: str | None = None
    output: Path | None = None
    needs_tags: bool = True
    as_queries: bool = False
    rejected: dict[str, str] = attrs.field(factory=dict, init=False)
    memo: dict[Any, Any] = attrs.field(factory=dict, init=False, repr=False)

    @encoding.validator
    def _is_known(self, _: object, name: str | None) -> None:
        try:
            "a".encode(name or "utf-8")
        except (LookupError, ValueError):
            known = "utf-8, windows-1252, windows-1251, shift_jis or gb18030"
            raise SpecError(f"unknown encoding {name!r}; give one such as {known}") from None

    def __str__(self) -> str:
        if self.url:
            # A password may stand before the host, or among the options after it.
            return re.sub(r"(?s)(?<=://)[^=]*@|(?<=://)[^/@]*:.*@|\?.*", "", self.url)
        return str(self.path or "the table")

    def reject(self, place: Hashable, reason: str, unit: str = "line") -> None:
        """Stop at a bad row, or count it and return if bad rows are to be skipped."""
        if not self.skip_bad_rows:
            advice = "; --skip-bad-rows goes on without such rows" if self.frame is None else ""
            raise DataError(f"{self}, {unit} {place}: {reason}{advice}")
        self.rejected.setdefault(f"{unit} {place}", reason)
