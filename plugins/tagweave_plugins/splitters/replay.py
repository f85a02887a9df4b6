"""The protocol that follows a live site: fit, serve for a while, and fit again."""

from collections.abc import Iterator

import attrs
import numpy as np
from attrs.validators import ge, gt, le, lt, optional

import tagweave as tw

MOST_FOLDS = 1_000


@attrs.frozen(kw_only=True)
class Replay:
    """Walk forward through the newest `share` of the posts, refitting at intervals.

    Those posts are cut into `folds` runs of equal size, or into periods of so many `days` where
    that is given. Each is answered by a model fitted on all that came before it.
    """

    share: float = attrs.field(default=0.2, validator=[gt(0), lt(1)])
    folds: int = attrs.field(default=5, validator=[ge(1), le(MOST_FOLDS)])
    days: float | None = attrs.field(default=None, validator=optional(ge(1e-6)))
    seed: int = attrs.field(default=0, validator=ge(0))

    def split(self, data: tw.Folksonomy) -> Iterator[tw.Fold]:
        order = tw.newest_first(data, self.seed)[::-1]
        untimed = np.count_nonzero(np.isnan(data.time))
        start = max(len(data) - max(round(self.share * len(data)), 1), int(untimed), 1)
        for test in self._runs(order[start:], data.time):
            yield tw.Fold(data.subset(order[:start]), data.subset(test))
            start += len(test)

    def _runs(self, posts: tw.Codes, time: tw.Floats) -> list[tw.Codes]:
        if self.days is None:
            return [run for run in np.array_split(posts, self.folds) if len(run)]
        period = (time[posts] - time[posts[:1]]) // (self.days * 86_400)
        runs = np.split(posts, np.flatnonzero(np.diff(period)) + 1)
        if len(runs) > MOST_FOLDS:
            raise tw.SpecError(
                f"replay would refit {len(runs):,} times, and {MOST_FOLDS:,} is the most; "
                "give more days or a smaller share"
            )
        return runs
