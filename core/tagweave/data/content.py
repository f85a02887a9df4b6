"""The text of posts, and any other columns that came with them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

import attrs
import numpy as np
import pandas as pd

from tagweave.data.names import Vocabulary
from tagweave.data.sparse import Codes, Mask, Matrix, from_rows
from tagweave.data.text import Analyzer, url_text
from tagweave.errors import DataError, unknown

TEXT_FIELDS = ("title", "description")
DEFAULT_FIELDS = (*TEXT_FIELDS, "url")


def joined(fields: Iterable[str], column: Callable[[str], Sequence[str]]) -> list[str]:
    """Each row's text in these fields. `url` comes from that column, or else from the resource."""

    def texts(name: str) -> Iterable[str]:
        if name != "url":
            return column(name)
        pairs = zip(column("url"), column("resource"), strict=True)
        return [url_text(url or resource) for url, resource in pairs]

    return ["\n".join(filter(None, parts)) for parts in zip(*map(texts, fields), strict=True)]


def count_words(documents: Sequence[list[str]], words: Vocabulary) -> Matrix:
    """Documents × words. Words outside the vocabulary are left out."""
    return _counts(words.codes(chain.from_iterable(documents)), documents, len(words))


def _counts(codes: Codes, documents: Sequence[list[str]], width: int) -> Matrix:
    known = codes >= 0
    rows = np.repeat(np.arange(len(documents)), list(map(len, documents)))[known]
    lengths = np.bincount(rows, minlength=len(documents))
    counts = from_rows(np.ones(len(rows), np.float32), codes[known], lengths, width)
    counts.sum_duplicates()
    return counts


@attrs.frozen(eq=False)
class Content:
    """Some `rows` of a table of text, which also has each row's `resource`.

    Subsets share the table and the `memo`, so that each text is analysed or embedded once, however
    often it is fitted on. The memo is only for what depends on a single text, and on no other post.
    """

    _table: pd.DataFrame
    _rows: Codes
    memo: dict[Any, Any] = attrs.field(factory=dict, repr=False)

    @classmethod
    def of(cls, table: pd.DataFrame) -> Content:
        return cls(table.reset_index(drop=True), np.arange(len(table), dtype=np.int32))

    @property
    def fields(self) -> list[str]:
        return [name for name in self._table.columns if name != "resource"]

    def take(self, rows: Codes | Mask) -> Content:
        return attrs.evolve(self, rows=self._rows[rows])

    def to_frame(self) -> pd.DataFrame:
        return self._table.take(self._rows).reset_index(drop=True)

    def column(self, name: str) -> list[str]:
        """One field of each post, empty where there is none."""
        if name in self._table:
            return list(self._table[name].array.take(self._rows).tolist())
        if name in DEFAULT_FIELDS:
            return [""] * len(self._rows)
        raise DataError(unknown("content field", name, {*DEFAULT_FIELDS, *self.fields}))

    def texts(self, fields: Iterable[str] = DEFAULT_FIELDS) -> list[str]:
        """The text of each post in these fields."""
        return joined(fields, self.column)

    def has(self, fields: Iterable[str]) -> Mask:
        """Which posts have something in any of these columns."""
        present = np.zeros(len(self._rows), bool)
        for name in set(fields) & set(self.fields):
            present |= (self._table[name].array.take(self._rows) != "").astype(bool)
        return present

    def word_counts(self, fields: tuple[str, ...], analyzer: Analyzer) -> tuple[Vocabulary, Matrix]:
        """The words, and posts × words. A subset has its parent's words, some with no use."""
        key = "word counts", fields, type(analyzer), repr(analyzer)
        if key not in self.memo:
            self.memo[key] = self._analyse(fields, analyzer)
        words, counts = self.memo[key]
        return words, counts[self._rows]

    def _analyse(self, fields: tuple[str, ...], analyzer: Analyzer) -> tuple[Vocabulary, Matrix]:
        texts, text_of_row = Vocabulary.of(Content.of(self._table).texts(fields))
        documents = [analyzer.words(text) for text in texts.names.tolist()]
        words, codes = Vocabulary.of(list(chain.from_iterable(documents)))
        return words, _counts(codes, documents, len(words))[text_of_row]
