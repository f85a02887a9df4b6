"""The protocols that hold posts out. Ties in time are broken by the seed, never by file order."""

from collections.abc import Iterator

import attrs
import numpy as np
from attrs.validators import ge, gt, lt, optional

import tagweave as tw


def by_time(data: tw.Folksonomy, seed: int) -> tw.Codes:
    """The posts from newest to oldest, for a protocol that means nothing without times."""
    if not data.has_times:
        raise tw.DataError("these posts have no times; split them with leave_post_out or shuffled")
    return tw.newest_first(data, seed)


def first_of_each_user(data: tw.Folksonomy, order: tw.Codes) -> tw.Codes:
    """For each user who has more than one of the posts in `order`, the one that comes first."""
    _, firsts, posts = np.unique(data.user[order], return_index=True, return_counts=True)
    return order[firsts[posts > 1]]


@attrs.frozen(kw_only=True)
class LeavePostOut:
    """Hold out one random post of each user who has more than one, as the papers do.

    Args:
        seed: Decides which post is held out.
    """

    seed: int = attrs.field(default=0, validator=ge(0))

    def split(self, data: tw.Folksonomy) -> Iterator[tw.Fold]:
        order = np.random.default_rng(self.seed).permutation(len(data))
        yield tw.Fold.holding_out(data, first_of_each_user(data, order))


@attrs.frozen(kw_only=True)
class LeaveLastOut:
    """Hold out the newest post of each user who has more than one.

    Args:
        seed: Breaks ties in time.
    """

    seed: int = attrs.field(default=0, validator=ge(0))

    def split(self, data: tw.Folksonomy) -> Iterator[tw.Fold]:
        yield tw.Fold.holding_out(data, first_of_each_user(data, by_time(data, self.seed)))


@attrs.frozen(kw_only=True)
class _Share:
    share: float = attrs.field(default=0.1, validator=[gt(0), lt(1)])
    limit: int | None = attrs.field(default=None, validator=optional(ge(1)))
    seed: int = attrs.field(default=0, validator=ge(0))

    def _first(self, data: tw.Folksonomy, order: tw.Codes) -> tw.Fold:
        count = min(max(round(self.share * len(data)), 1), self.limit or len(data), len(data) - 1)
        return tw.Fold.holding_out(data, order[:count])


@attrs.frozen(kw_only=True)
class Temporal(_Share):
    """Hold out the newest of all posts.

    Args:
        share: The share of all posts to hold out.
        limit: The most posts to hold out.
        seed: Breaks ties in time.
    """

    def split(self, data: tw.Folksonomy) -> Iterator[tw.Fold]:
        yield self._first(data, by_time(data, self.seed))


@attrs.frozen(kw_only=True)
class Shuffled(_Share):
    """Hold out posts at random.

    Args:
        share: The share of all posts to hold out.
        limit: The most posts to hold out.
        seed: Decides which posts are held out.
    """

    def split(self, data: tw.Folksonomy) -> Iterator[tw.Fold]:
        yield self._first(data, np.random.default_rng(self.seed).permutation(len(data)))
