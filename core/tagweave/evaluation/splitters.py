"""The protocols that hold posts out. Ties in time are broken by the seed, never by file order."""

from collections.abc import Iterator
from typing import NamedTuple

import attrs
import numpy as np
from attrs.validators import ge, gt, lt, optional

from tagweave.contracts import Splitter
from tagweave.data.folksonomy import Folksonomy, first_of_each
from tagweave.errors import DataError
from tagweave.matrices import Codes, row_lengths


class Fold(NamedTuple):
    train: Folksonomy
    test: Folksonomy

    @classmethod
    def holding_out(cls, data: Folksonomy, posts: Codes) -> "Fold":
        held = np.zeros(len(data), bool)
        held[posts] = True
        return cls(data.subset(~held), data.subset(held))


def newest_first(data: Folksonomy, seed: int) -> Codes:
    """The posts from newest to oldest, with ties shuffled. Those without a time come last."""
    if not data.has_times:
        raise DataError("these posts have no times; split them with leave_post_out or shuffled")
    return np.lexsort((np.random.default_rng(seed).random(len(data)), -data.time))


def _first_of_each_user(data: Folksonomy, order: Codes) -> Fold:
    first = first_of_each(data.user, order, len(data.users))
    return Fold.holding_out(data, first[np.diff(data.user_posts.indptr) > 1])


@attrs.frozen(kw_only=True)
class LeavePostOut:
    """Hold out one random post of each user who has more than one, as the papers do."""

    seed: int = attrs.field(default=0, validator=ge(0))

    def split(self, data: Folksonomy) -> Iterator[Fold]:
        yield _first_of_each_user(data, np.random.default_rng(self.seed).permutation(len(data)))


@attrs.frozen(kw_only=True)
class LeaveLastOut:
    """Hold out the newest post of each user who has more than one."""

    seed: int = attrs.field(default=0, validator=ge(0))

    def split(self, data: Folksonomy) -> Iterator[Fold]:
        yield _first_of_each_user(data, newest_first(data, self.seed))


@attrs.frozen(kw_only=True)
class _Share:
    share: float = attrs.field(default=0.1, validator=[gt(0), lt(1)])
    limit: int | None = attrs.field(default=None, validator=optional(ge(1)))
    seed: int = attrs.field(default=0, validator=ge(0))

    def _first(self, data: Folksonomy, order: Codes) -> Fold:
        count = min(max(round(self.share * len(data)), 1), self.limit or len(data), len(data) - 1)
        return Fold.holding_out(data, order[:count])


@attrs.frozen(kw_only=True)
class Temporal(_Share):
    """Hold out the newest `share` of all posts, and no more than `limit` of them."""

    def split(self, data: Folksonomy) -> Iterator[Fold]:
        yield self._first(data, newest_first(data, self.seed))


@attrs.frozen(kw_only=True)
class Shuffled(_Share):
    """Hold out a random `share` of all posts, and no more than `limit` of them."""

    def split(self, data: Folksonomy) -> Iterator[Fold]:
        yield self._first(data, np.random.default_rng(self.seed).permutation(len(data)))


def default_splitter(data: Folksonomy) -> Splitter:
    """By time if most posts have one. Else by user, unless that would test next to nothing."""
    if np.isnan(data.time).mean() < 0.5:
        return Temporal(limit=5000)
    users = np.count_nonzero(row_lengths(data.user_posts) > 1)
    return Shuffled(limit=5000) if users < min(20, len(data) // 10) else LeavePostOut()
