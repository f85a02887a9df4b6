"""Whether scores can be read as probabilities."""

from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import ge, le

import tagweave as tw


@attrs.frozen(kw_only=True)
class CalibrationError:
    """The expected calibration error of the suggestions' scores. Lower is better.

    The suggestions are binned by score, with scores above 1 taken as 1. The error is the gap
    between a bin's mean score and its share of hits, averaged with the bins' sizes as weights.

    Args:
        bins: How many bins of equal width lie between 0 and 1.
    """

    lower_is_better: ClassVar[bool] = True

    bins: int = attrs.field(default=10, validator=[ge(1), le(100)])

    def measure(self, outcomes: tw.Outcomes) -> tw.Floats:
        scores = np.minimum(outcomes.scores, 1)
        bin_of = np.digitize(scores, np.arange(1, self.bins) / self.bins)
        excess = scores - outcomes.hits
        gaps = [excess.sum(axis=1, where=bin_of == place) for place in range(self.bins)]
        return np.column_stack([*gaps, outcomes.returned])

    def aggregate(self, means: tw.Floats) -> tw.Floats:
        gaps, returned = means[..., :-1], means[..., -1]
        return np.asarray(np.abs(gaps).sum(axis=-1) / np.where(returned > 0, returned, np.nan))
