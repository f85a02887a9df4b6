"""The protocols that hold posts out. Ties in time are broken by the seed, never by file order."""

from collections.abc import Iterator

import attrs
import numpy as np
from attrs.validators import ge, gt, lt, optional

import tagweave as tw


def _first_of_each_user(data: tw.Folksonomy, order: tw.Codes) -> tw.Fold:
    users, firsts = np.unique(data.user[order], return_index=True)
    has_several = tw.row_lengths(data.user_posts)[users] > 1
    return tw.Fold.holding_out(data, order[firsts[has_several]])


@attrs.frozen(kw_only=True)
class LeavePostOut:
    """Hold out one random post of each user who has more than one, as the papers do."""

    seed: int = attrs.field(default=0, validator=ge(0))

    def split(self, data: tw.Folksonomy) -> Iterator[tw.Fold]:
        yield _first_of_each_user(data, np.random.default_rng(self.seed).permutation(len(data)))


@attrs.frozen(kw_only=True)
class LeaveLastOut:
    """Hold out the newest post of each user who has more than one."""

    seed: int = attrs.field(default=0, validator=ge(0))

    def split(self, data: tw.Folksonomy) -> Iterator[tw.Fold]:
        yield _first_of_each_user(data, tw.newest_first(data, self.seed))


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
    """Hold out the newest `share` of all posts, and no more than `limit` of them."""

    def split(self, data: tw.Folksonomy) -> Iterator[tw.Fold]:
        yield self._first(data, tw.newest_first(data, self.seed))


@attrs.frozen(kw_only=True)
class Shuffled(_Share):
    """Hold out a random `share` of all posts, and no more than `limit` of them."""

    def split(self, data: tw.Folksonomy) -> Iterator[tw.Fold]:
        yield self._first(data, np.random.default_rng(self.seed).permutation(len(data)))
