"""The protocol that measures a collection's first days."""

from collections.abc import Iterator

import attrs
import numpy as np
from attrs.validators import ge, le

import tagweave as tw
from tagweave_plugins.splitters.replay import MOST_FOLDS


@attrs.frozen(kw_only=True)
class ColdStart:
    """Train on a few consecutive posts and ask about the next ones, at several places in time.

    The windows are evenly spaced: the first starts at the oldest post, and the last ends at the
    newest. Posts without a time count as the oldest, in random order.

    Args:
        posts: How many posts each window trains on.
        windows: How many windows there are, each of them a fold.
        test: How many of the following posts each window asks about.
        seed: Breaks ties in time.
    """

    posts: int = attrs.field(default=30, validator=ge(1))
    windows: int = attrs.field(default=8, validator=[ge(1), le(MOST_FOLDS)])
    test: int = attrs.field(default=50, validator=ge(1))
    seed: int = attrs.field(default=0, validator=ge(0))

    def split(self, data: tw.Folksonomy) -> Iterator[tw.Fold]:
        order = tw.newest_first(data, self.seed)[::-1]
        last_start = max(len(data) - self.posts - self.test, 0)
        for start in np.unique(np.linspace(0, last_start, self.windows).astype(int)):
            window = order[start : start + self.posts + self.test]
            yield tw.Fold(data.subset(window[: self.posts]), data.subset(window[self.posts :]))
