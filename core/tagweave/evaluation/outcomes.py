"""What a metric is given to measure."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import attrs
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tagweave.data.folksonomy import Folksonomy
from tagweave.data.queries import Queries
from tagweave.data.sparse import Codes, Floats, Mask
from tagweave.data.text import tag_key
from tagweave.errors import DataError
from tagweave.evaluation.folds import Fold


@attrs.frozen(eq=False)
class Outcomes:
    """The first k suggestions for the test posts of one fold, and the truth.

    `suggested`, `scores` and `hits` are queries × k, best first. Where a query got fewer than k
    tags, they hold "", 0 and False. `truth` has each query's true tags, including any that were
    never seen in training. Tags are given by their identities, as in `train.tags`.
    """

    suggested: NDArray[np.object_]
    scores: Floats
    hits: Mask
    truth: tuple[frozenset[str], ...]
    _fold: Fold | None

    @classmethod
    def of(cls, answers: pd.DataFrame, k: int, fold: Fold | None) -> Outcomes:
        truths, rankings = answers["tags"].tolist(), answers["suggested"].tolist()
        key = {tag: tag_key(tag) for tag in set().union(*truths, *rankings)}
        truth = tuple(frozenset(key[tag] for tag in tags) for tags in truths)
        keys = [[key[tag] for tag in tags] for tags in rankings]
        hits = [[tag in true for tag in tags] for tags, true in zip(keys, truth, strict=True)]
        scores: Any = answers.get("scores", [[]] * len(keys))
        arrays = (
            _padded(keys, k, "", object),
            _padded(scores, k, 0, float),
            _padded(hits, k, 0, bool),
        )
        return cls(*arrays, truth, fold)

    def at(self, k: int) -> Outcomes:
        """The outcomes had only the first `k` tags been suggested."""
        arrays = self.suggested[:, :k], self.scores[:, :k], self.hits[:, :k]
        return Outcomes(*arrays, self.truth, self._fold)

    @property
    def k(self) -> int:
        return int(self.hits.shape[1])

    @property
    def ranks(self) -> Floats:
        """1, 2, …, k."""
        return np.arange(1.0, self.k + 1)

    @property
    def found(self) -> Floats:
        """Each query's number of hits."""
        return np.asarray(self.hits.sum(axis=1), float)

    @property
    def returned(self) -> Codes:
        """Each query's number of suggestions."""
        return np.asarray((self.suggested != "").sum(axis=1))

    @property
    def relevant(self) -> Codes:
        """Each query's number of true tags."""
        return np.array(list(map(len, self.truth)))

    @property
    def train(self) -> Folksonomy:
        """The training posts. A tag that none of them has may be named, with a `tag_use` of 0."""
        return self._known_fold().train

    @cached_property
    def queries(self) -> Queries:
        """The test posts as they were asked, without their tags, in the codes of `train`."""
        return Queries.of(self._known_fold().test.to_frame().drop(columns="tags"), self.train)

    @cached_property
    def codes(self) -> Codes:
        """Queries × k: each suggestion's code in `train.tags`, or -1 for none or a new tag."""
        return self.train.tags.codes(self.suggested.ravel().tolist()).reshape(self.hits.shape)

    def lookup(self, per_tag: Any, missing: float = 0.0) -> Floats:
        """Queries × k: each suggestion's value in an array over `train.tags`, or `missing`."""
        return np.asarray(np.append(per_tag, missing)[self.codes], float)

    def _known_fold(self) -> Fold:
        if self._fold is None:
            raise DataError("this result was made without its folds, which the metric needs")
        return self._fold


def _padded(rows: Any, width: int, filler: Any, dtype: type) -> NDArray[Any]:
    array: NDArray[Any] = np.full((len(rows), width), filler, dtype)
    for place, row in enumerate(rows):
        array[place, : len(row)] = row[:width]
    array.flags.writeable = False  # Every metric reads the same arrays.
    return array


class Mean:
    """The base of a metric that is the mean of one value per query."""

    def aggregate(self, means: Floats) -> Floats:
        return means[..., 0]
