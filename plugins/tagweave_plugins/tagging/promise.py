"""The promise of precision: which proposals can be written so that enough of them are right.

Proposals for held-out items show how often a tag of each score is right. A logistic curve through
them gives every new proposal a chance, and a lower bound on that chance.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np
from scipy.special import expit, logit

import tagweave as tw

# The margin is this many standard errors, which is a one-sided confidence of 90%.
_STANDARD_ERRORS = 1.28
# However many items were held out, habits drift. This standard error of the log-odds allows for it.
_DRIFT = 0.06
# The standard deviation of the prior on each coefficient, which keeps a fit to few items finite.
_PRIOR = 2.5
_NEWTON_STEPS = 30


class Proposals(NamedTuple):
    """Each proposed tag's `score`, and whether it is the `best` for an item that has no tag."""

    score: tw.Floats
    best: tw.Mask

    @classmethod
    def of(cls, answers: Sequence[Sequence[tw.Suggestion]]) -> Proposals:
        """From the suggestions for each of some untagged items, best first."""
        scores = [score for answer in answers for _, score in answer]
        best = [rank == 0 for answer in answers for rank in range(len(answer))]
        return cls(np.array(scores, float), np.array(best, bool))


class Choice(NamedTuple):
    """Which proposals to write, their lowest score, and the share expected to be right."""

    chosen: tw.Mask
    threshold: float | None
    expected: float | None


@attrs.frozen(eq=False)
class Calibration:
    """The rising `scores` of proposals for held-out `items`, and how often each is right.

    `likely` is the estimate of that chance, and `cautious` is the estimate less its margin.
    """

    items: int
    scores: tw.Floats
    likely: tw.Floats
    cautious: tw.Floats

    @classmethod
    def of(cls, proposals: Proposals, right: tw.Mask) -> Calibration:
        items = int(proposals.best.sum())
        if not items:
            return cls(0, np.zeros(1), np.zeros(1), np.zeros(1))
        # The long tail of hopeless proposals would bend the curve where it matters.
        rising = np.argsort(proposals.score, kind="stable")
        further = rising[~proposals.best[rising]]
        used = rising[~np.isin(rising, further[:-items])]
        odds, errors = _log_odds(_features(proposals.score[used]), right[used])
        margins = _STANDARD_ERRORS * np.hypot(errors, _DRIFT)
        # The margin is widest at the ends, but a higher score is no worse than a lower one.
        curves = (np.maximum.accumulate(expit(curve)) for curve in (odds, odds - margins))
        return cls(items, proposals.score[used], *curves)

    def chances(self, scores: tw.Floats) -> tw.Floats:
        """The cautious chance of each score. One below all that were tested has none."""
        return np.asarray(np.interp(scores, self.scores, self.cautious, left=0))

    def choose(self, proposals: Proposals, precision: float) -> Choice:
        """The proposals that tag the most items, while their chances average `precision`.

        An item's best tag may be less likely than that, since surer ones make up for it. Any
        further tag must reach it alone, as it would otherwise cost another item its only tag.
        """
        chances = self.chances(proposals.score)
        eligible = (chances > 0) & (proposals.best | (chances >= precision))
        # Proposals with equal scores stand or fall together.
        levels, level = np.unique(-proposals.score[eligible], return_inverse=True)
        surplus = np.cumsum(np.bincount(level, chances[eligible] - precision, len(levels)))
        if not (surplus >= 0).any():
            return Choice(np.zeros(len(chances), bool), None, None)
        threshold = float(-levels[surplus >= 0][-1])
        chosen = eligible & (proposals.score >= threshold)
        expected = np.interp(proposals.score[chosen], self.scores, self.likely).mean()
        return Choice(chosen, threshold, float(expected))

    def lowest_score(self, precision: float) -> float:
        """The lowest score at which a tag is by itself as likely as `precision`."""
        return float(self.scores[self.likely >= precision].min(initial=np.inf))

    def highest_promise(self, proposals: Proposals) -> float:
        """The highest precision, in steps of 0.05, at which a tenth of the items get a tag."""
        chances = np.sort(self.chances(proposals.score[proposals.best]))[::-1]
        surest = chances[: math.ceil(len(chances) / 10)]
        return math.floor(20 * surest.mean()) / 20 if len(surest) else 0.0


def _features(scores: tw.Floats) -> tw.Floats:
    """A constant, each score's standardised log-odds (its log if any exceeds 1), and their square.

    The square lets the curve level off, where even the highest scores are often wrong.
    """
    stretched = np.log(scores) if scores.max() > 1 else logit(scores.clip(max=0.999))
    standard = (stretched - stretched.mean()) / max(stretched.std(), 1e-6)
    return np.column_stack([np.ones(len(scores)), standard, (standard**2 - 1) / 2])


def _log_odds(features: tw.Floats, right: tw.Mask) -> tuple[tw.Floats, tw.Floats]:
    """Each row's log-odds by Bayesian logistic regression, and their standard errors."""
    coefficients, prior = np.zeros(features.shape[1]), np.eye(features.shape[1]) / _PRIOR**2
    for _ in range(_NEWTON_STEPS):
        chances = expit(features @ coefficients)
        covariance = np.linalg.inv((features.T * chances * (1 - chances)) @ features + prior)
        gradient = features.T @ (right - chances) - prior @ coefficients
        step = covariance @ gradient
        coefficients += step / max(np.abs(step).max(), 1)  # A long step may overshoot.
    return features @ coefficients, np.sqrt((features @ covariance * features).sum(axis=1))
