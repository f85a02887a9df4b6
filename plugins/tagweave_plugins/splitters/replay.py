"""The protocol that follows a live site: fit, serve for a while, and fit again."""

from collections.abc import Iterator

import attrs
import numpy as np
from attrs.validators import ge, gt, le, lt, optional

import tagweave as tw
from tagweave_plugins.splitters.holdout import by_time

MOST_FOLDS = 1_000


@attrs.frozen(kw_only=True)
class Replay:
    """Walk forward through the newest `share` of the posts, refitting at intervals.

    Those posts are cut into `folds` stretches of equal size, or into periods of so many `days`
    where that is given. Each is answered by a model fitted on all that came before it.

    Args:
        share: The share of all posts that is asked about.
        folds: How many times to refit, if `days` is not given.
        days: How long each model serves before the next refit.
        seed: Breaks ties in time.
    """

    share: float = attrs.field(default=0.2, validator=[gt(0), lt(1)])
    folds: int = attrs.field(default=5, validator=[ge(1), le(MOST_FOLDS)])
    days: float | None = attrs.field(default=None, validator=optional(ge(1e-6)))
    seed: int = attrs.field(default=0, validator=ge(0))

    def split(self, data: tw.Folksonomy) -> Iterator[tw.Fold]:
        order = by_time(data, self.seed)[::-1]
        untimed = np.count_nonzero(np.isnan(data.time))
        start = max(len(data) - max(round(self.share * len(data)), 1), int(untimed), 1)
        for test in self._stretches(order[start:], data.time):
            yield tw.Fold(data.subset(order[:start]), data.subset(test))
            start += len(test)

    def _stretches(self, posts: tw.Codes, time: tw.Floats) -> list[tw.Codes]:
        if self.days is None:
            return [part for part in np.array_split(posts, self.folds) if len(part)]
        period = (time[posts] - time[posts[:1]]) // (self.days * 86_400)
        stretches = np.split(posts, np.flatnonzero(np.diff(period)) + 1)
        if len(stretches) > MOST_FOLDS:
            raise tw.SpecError(
                f"replay would refit {len(stretches):,} times, and {MOST_FOLDS:,} is the most; "
                "give more days or a smaller share"
            )
        return stretches
