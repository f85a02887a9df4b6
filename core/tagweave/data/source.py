"""What is to be read, and how."""

from collections.abc import Hashable, Mapping
from pathlib import Path

import attrs
import pandas as pd

from tagweave.errors import DataError


@attrs.frozen(eq=False, kw_only=True)
class Source:
    """A `path` or a `frame`, with the user's instructions for reading it.

    `columns` maps native fields to the source's own names. `day_first` settles dates such as
    01/02/2024. `needs_tags` is false where the rows are queries. A reader passes each row that it
    cannot read to `reject`.
    """

    path: Path | None = None
    frame: pd.DataFrame | None = None
    columns: Mapping[str, str] = attrs.field(factory=dict)
    tag_separator: str | None = None
    day_first: bool | None = None
    skip_bad_rows: bool = False
    needs_tags: bool = True
    rejected: dict[str, str] = attrs.field(factory=dict, init=False)

    def __str__(self) -> str:
        return str(self.path or "the table")

    def reject(self, place: Hashable, reason: str, unit: str = "line") -> None:
        """Stop at a bad row, or count it and return if bad rows are to be skipped."""
        if not self.skip_bad_rows:
            advice = "; --skip-bad-rows goes on without such rows" if self.path else ""
            raise DataError(f"{self}, {unit} {place}: {reason}{advice}")
        self.rejected.setdefault(f"{unit} {place}", reason)
