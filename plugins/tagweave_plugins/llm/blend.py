"""One probability for each tag, from a recommender's and from a language model's opinion.

It is a logistic regression, fitted on held-out items. Cross-validation on those items tells whether
the language model helps at all.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.learning.regression import expit, most_probable_weights
from tagweave_plugins.llm.matching import Opinion

# One item's tags, each with its probability.
Chances: TypeAlias = dict[str, float]

MOST_HELD_OUT = 200
# With fewer held-out items than this, cross-validation would turn most good models away.
_LEAST_HELD_OUT = 5
_FOLDS = 10
# To count, a gain must be this share of the squared error. A test of significance would turn good
# models away on small collections, and a useless one that passes by luck gets little weight.
_LEAST_GAIN = 0.01
# A recommender's lower probabilities tell nothing more about a tag that the language model names.
_LEAST_CHANCE, _LEAST_STATED = 0.003, 0.02

# Each feature's weight before any item is held out, and how firmly it is held there.
_PRIOR = {
    "not named": (-1.5, 1.0),
    "not named: the recommender's log-odds": (0.9, 10.0),
    "named": (0.0, 1.0),
    "named: the recommender's log-odds": (0.15, 10.0),
    "named: the stated log-odds": (0.9, 10.0),
    "named: the log of its place": (0.0, 10.0),
    "named: the log of its uses": (0.0, 30.0),
    "named: it is new": (0.0, 2.0),
}
_MEANS, _PRECISIONS = np.array(list(_PRIOR.values())).T


class Case(NamedTuple):
    """A held-out item: what each of the two said, and the identities of its true tags."""

    chances: Chances
    opinion: Opinion
    truth: set[str]


@attrs.frozen(eq=False)
class Blend:
    weights: tw.Floats = _MEANS

    @classmethod
    def of(cls, cases: Sequence[Case]) -> Blend:
        if not cases:
            return cls()
        tables = [_table(case.chances, case.opinion) for case in cases]
        right = [
            tw.tag_key(tag) in case.truth
            for case, (tags, _) in zip(cases, tables, strict=True)
            for tag in tags
        ]
        features = np.vstack([features for _, features in tables])
        labels = np.array(right, bool)
        return cls(most_probable_weights(features, labels, mean=_MEANS, precision=_PRECISIONS))

    def chances(self, chances: Chances, opinion: Opinion) -> Chances:
        """The probability of each tag that either of the two proposes."""
        tags, features = _table(chances, opinion)
        return dict(zip(tags, expit(features @ self.weights).tolist(), strict=True))


class Verdict(NamedTuple):
    """The `blend`, or None if the language model did not help, and a sentence that says so.

    `blended` has each held-out item's chances, by a blend that was fitted without that item.
    """

    blend: Blend | None
    blended: list[Chances]
    sentence: str


def judge(model: str, cases: Sequence[Case]) -> Verdict:
    """Measure what a language model adds, against a recommender that is recalibrated alike."""
    blended = _cross_validated(cases)
    if len(cases) < _LEAST_HELD_OUT:
        sentence = f"There are too few tagged items to measure {model} on, so it is taken on trust."
        return Verdict(Blend.of(cases), blended, sentence)
    alone = _cross_validated([case._replace(opinion={}) for case in cases])
    before, after = (_squared_error(answers, cases) for answers in (alone, blended))
    measured = f"on {len(cases):,} held-out items"
    if after >= (1 - _LEAST_GAIN) * before:
        sentence = f"{model} did not help {measured}, so it is asked no more."
        return Verdict(None, [case.chances for case in cases], sentence)
    hits = (_first_is_right(answers, cases) for answers in (blended, alone))
    rates = "the first tag was right for {:.0%} with it, and for {:.0%} without".format(*hits)
    return Verdict(Blend.of(cases), blended, f"{model} helped {measured}: {rates}.")


def least_sure(scores: Sequence[Iterable[float]], share: float) -> list[int]:
    """The places of this share of some items: those that leave the most to be gained.

    By the sum of its squares, an item's honest probabilities lower its expected squared error.
    """
    sureness = [sum(score**2 for score in of_item) for of_item in scores]
    return sorted(np.argsort(sureness, kind="stable")[: math.ceil(share * len(scores))].tolist())


def _table(chances: Chances, opinion: Opinion) -> tuple[list[str], tw.Floats]:
    """The tags, and a row of the features in `_PRIOR` for each."""
    others = [tag for tag in chances if tag not in opinion]
    features = np.zeros((len(others) + len(opinion), len(_PRIOR)))
    features[: len(others), 0] = 1
    features[: len(others), 1] = _log_odds([chances[tag] for tag in others], 1e-9)
    votes = opinion.values()
    features[len(others) :, 2:] = np.column_stack(
        [
            np.ones(len(votes)),
            _log_odds([chances.get(tag, 0) for tag in opinion], _LEAST_CHANCE),
            _log_odds([vote.chance for vote in votes], _LEAST_STATED),
            np.log1p([vote.place for vote in votes]),
            np.log1p([vote.use for vote in votes]),
            [vote.is_new for vote in votes],
        ]
    )
    return [*others, *opinion], features


def _log_odds(chances: list[float], least: float) -> tw.Floats:
    clipped = np.clip(np.array(chances, float), least, 1 - least)
    return np.asarray(np.log(clipped / (1 - clipped)))


def _cross_validated(cases: Sequence[Case]) -> list[Chances]:
    blends = [
        Blend.of([case for place, case in enumerate(cases) if place % _FOLDS != fold])
        for fold in range(_FOLDS)
    ]
    return [
        blends[place % _FOLDS].chances(case.chances, case.opinion)
        for place, case in enumerate(cases)
    ]


def _squared_error(answers: list[Chances], cases: Sequence[Case]) -> float:
    """The Brier score over all items and tags. A tag that is not proposed has the probability 0."""
    return sum(
        len(case.truth)
        + sum(p * p - 2 * p * (tw.tag_key(tag) in case.truth) for tag, p in chances.items())
        for chances, case in zip(answers, cases, strict=True)
    )


def _first_is_right(answers: list[Chances], cases: Sequence[Case]) -> float:
    firsts = [max(chances, key=chances.__getitem__, default="") for chances in answers]
    pairs = zip(firsts, cases, strict=True)
    return float(np.mean([tw.tag_key(tag) in case.truth for tag, case in pairs]))
