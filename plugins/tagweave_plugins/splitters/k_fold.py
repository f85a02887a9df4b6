"""Cross-validation."""

from collections.abc import Iterator

import attrs
import numpy as np
from attrs.validators import ge, le

import tagweave as tw
from tagweave_plugins.splitters.replay import MOST_FOLDS


@attrs.frozen(kw_only=True)
class KFold:
    """Deal the posts at random into equal parts, and hold out each part in turn.

    Args:
        folds: How many parts there are.
        seed: Decides which post goes where.
    """

    folds: int = attrs.field(default=5, validator=[ge(2), le(MOST_FOLDS)])
    seed: int = attrs.field(default=0, validator=ge(0))

    def split(self, data: tw.Folksonomy) -> Iterator[tw.Fold]:
        order = np.random.default_rng(self.seed).permutation(len(data))
        for part in np.array_split(order, self.folds):
            yield tw.Fold.holding_out(data, part)
