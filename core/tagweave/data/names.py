"""Names and their integer codes."""

from __future__ import annotations

import functools
from bisect import bisect_left
from collections.abc import Collection, Iterable
from typing import Any

import attrs
import numpy as np
import pandas as pd

from tagweave.data.sparse import Codes, Mask

# One bisection takes about as long as putting this many names in a dict.
_NAMES_PER_SEARCH = 200


@attrs.frozen(eq=False)
class Vocabulary:
    """Distinct names in sorted order. A name's code is its place, so no code depends on rows."""

    names: pd.Index

    @classmethod
    def of(cls, values: Any) -> tuple[Vocabulary, Codes]:
        """The vocabulary of some texts, and the code of each."""
        codes, names = pd.array(values, dtype="str").factorize()
        order = names.argsort()
        places = np.empty(len(order), np.int32)
        places[order] = np.arange(len(order))
        return cls(pd.Index(names[order])), places[codes]

    def __len__(self) -> int:
        return len(self.names)

    def codes(self, names: Iterable[str]) -> Codes:
        """The code of each name, or -1 where it is unknown."""
        return np.fromiter(map(self._codes.__getitem__, names), np.int32)

    def mask(self, names: Collection[str]) -> Mask:
        """Which of the vocabulary's names are among these."""
        found = np.zeros(len(self) + 1, bool)  # The code -1 lands in the spare last place.
        if names:
            found[self.codes(names)] = True
        return found[:-1]

    def used(self, codes: Codes, also: Mask | bool = False) -> tuple[Vocabulary, Codes]:
        """Only the names that occur in `codes` or in the mask `also`, and the codes renumbered."""
        present = (np.bincount(codes, minlength=len(self)) > 0) | also
        if present.all():
            return self, codes
        return Vocabulary(self.names[present]), (np.cumsum(present, dtype=np.int32) - 1)[codes]

    @functools.cached_property
    def _codes(self) -> _Codes:
        return _Codes(self.names.array)


class _Codes(dict[str, int]):
    """Each name's code, by bisection until that has cost as much as filling the dict would.

    So one query never waits for an index of millions of resources, and many queries get one.
    """

    def __init__(self, names: Any = ()) -> None:
        self.names, self.searches_left = names, len(names) // _NAMES_PER_SEARCH

    def __missing__(self, name: str) -> int:
        if self.searches_left > 0:
            self.searches_left -= 1
            place = bisect_left(self.names, name)
            return place if place < len(self.names) and self.names[place] == name else -1
        if len(self) < len(self.names):
            self.update(zip(self.names.tolist(), range(len(self.names)), strict=True))
        return self.get(name, -1)
