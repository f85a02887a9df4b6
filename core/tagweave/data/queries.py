"""A batch of requests for tags, in the codes of the data that a model was fitted on."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from tagweave.data.content import DEFAULT_FIELDS, TEXT_FIELDS, count_words, joined
from tagweave.data.filters import Filters
from tagweave.data.folksonomy import Folksonomy
from tagweave.data.names import Vocabulary
from tagweave.data.rows import Rows, batches
from tagweave.data.sparse import Codes, Floats, Mask, Matrix, one_hot
from tagweave.data.text import Analyzer
from tagweave.data.values import NATIVE, Columns, parse


@attrs.frozen(eq=False)
class Queries:
    """Parsed rows, seen through `data`. A user or resource with no post there has the code -1.

    `memo` is for what several models derive from the same batch, such as its Tf-Idf.
    """

    _columns: Columns
    data: Folksonomy
    filters: Filters = attrs.field(factory=Filters)
    _borrows_text: bool = True
    memo: dict[Any, Any] = attrs.field(factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, rows: Rows, data: Folksonomy) -> Queries:
        """All of these rows, a DataFrame or dicts in the native fields, as one batch."""
        return cls(next(batches(rows, None), parse({}, 0)), data)

    def __len__(self) -> int:
        return len(self._columns["user"])

    def take(self, rows: list[int], data: Folksonomy) -> Queries:
        """Some of these queries, seen through other data."""
        columns = {name: [values[row] for row in rows] for name, values in self._columns.items()}
        return attrs.evolve(self, columns=columns, data=data)

    def twice(self) -> Queries:
        """These queries, and then each again as it stood before any tag was chosen."""
        columns = {name: values * 2 for name, values in self._columns.items()}
        columns["tags"] = self._columns["tags"] + [[]] * len(self)
        return attrs.evolve(self, columns=columns)

    def at(self, times: Floats) -> Queries:
        """These queries, as if they were asked at other times."""
        return attrs.evolve(self, columns=self._columns | {"time": times.tolist()})

    def with_own_text(self) -> Queries:
        """These queries, of which none takes text from an earlier post of its resource."""
        return attrs.evolve(self, borrows_text=False)

    @property
    def n(self) -> int:
        """How many tags are wanted for each query. Only a scorer that shortlists needs to know."""
        return min(self.filters.n, len(self.data.tags))

    @cached_property
    def allowed(self) -> Mask | None:
        """Which tags the filters let pass, or None if all. The core applies this in any case."""
        return self.filters.allowed(self.data)

    @cached_property
    def shape(self) -> tuple[int, int]:
        """The shape of these queries' scores: queries × tags."""
        return len(self), len(self.data.tags)

    @cached_property
    def user(self) -> Codes:
        return _known(self.data.users.codes(self._columns["user"]), self.data.user_use)

    @cached_property
    def resource(self) -> Codes:
        codes = self.data.resources.codes(self._columns["resource"])
        return _known(codes, self.data.resource_use)

    @cached_property
    def users(self) -> Matrix:
        """Queries × users, so that `queries.users @ matrix` picks each query's row."""
        return one_hot(self.user, len(self.data.users))

    @cached_property
    def resources(self) -> Matrix:
        """Queries × resources, so that `queries.resources @ matrix` picks each query's row."""
        return one_hot(self.resource, len(self.data.resources))

    @cached_property
    def chosen(self) -> Matrix:
        """Queries × tags: 1 for the tags that are already chosen."""
        if not any(self._columns["tags"]):
            return one_hot(np.full(len(self), -1), len(self.data.tags))
        keys = [sorted(set(map(self.data.vocabulary.key, tags))) for tags in self._columns["tags"]]
        return count_words(keys, self.data.tags)

    @cached_property
    def time(self) -> Floats:
        """Seconds since 1970. A query without a time comes one second after the newest post."""
        given = np.array(self._columns["time"], float)
        following = self.data.time[-1] + 1 if self.data.has_times else np.nan
        return np.where(np.isnan(given), following, given)

    def texts(self, fields: Iterable[str] = DEFAULT_FIELDS) -> list[str]:
        """Each query's text in these fields."""
        return list(joined(fields, self.column))

    def words(self, fields: tuple[str, ...], analyzer: Analyzer) -> list[list[str]]:
        """Each query's words in these fields, in order, whether or not training saw them."""
        key = fields, type(analyzer), repr(analyzer)
        if key not in self.memo:
            self.memo[key] = [analyzer.words(text) for text in self.texts(fields)]
        words: list[list[str]] = self.memo[key]
        return words

    def word_counts(self, fields: tuple[str, ...], analyzer: Analyzer, words: Vocabulary) -> Matrix:
        """Queries × `words`: how often each occurs in these fields."""
        return count_words(self.words(fields, analyzer), words)

    def column(self, name: str) -> list[str]:
        """One field of each query. A query without text takes what it lacks from its resource."""
        values = list(self._columns.get(name, [""] * len(self)))
        if name not in NATIVE and len(self._without_text) and name in self.data.content.fields:
            posts = self.data.describing_post[self.resource[self._without_text]]
            known = self.data.content.take(posts).column(name)
            for place, value in zip(self._without_text, known, strict=True):
                values[place] = values[place] or value
        return values

    @cached_property
    def _without_text(self) -> Codes:
        bare = (self.resource >= 0) & self._borrows_text
        for name in set(TEXT_FIELDS) & set(self._columns):
            bare &= np.array([not text for text in self._columns[name]], bool)
        return np.flatnonzero(bare)


def _known(codes: Codes, posts: Codes) -> Codes:
    if len(posts):
        codes[posts[codes] == 0] = -1
    return codes
