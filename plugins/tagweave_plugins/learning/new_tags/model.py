"""The chance that a phrase of a query becomes a new tag.

It is a logistic regression. Its weights start from a prior that was fitted on other collections,
and move towards what this collection did with the phrases of its own newest posts.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cached_property
from importlib import resources
from typing import NamedTuple

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.learning.new_tags.habits import Habits
from tagweave_plugins.learning.new_tags.lexicon import Lexicon
from tagweave_plugins.learning.new_tags.phrases import Text, texts_of
from tagweave_plugins.learning.new_tags.replay import Replay, replay_newest
from tagweave_plugins.learning.regression import expit, most_probable_weights
from tagweave_plugins.shared.spelling import NearCopies

# How firmly the prior holds each weight, and the constant, which sets the overall rate.
_PRECISION, _PRECISION_OF_CONSTANT = 6.0, 3.0
# A post counts half as much as one that came this many posts later.
_HALF_LIFE = 200
# The regression overrates its best phrases, so a chance p is lowered to p / (1 + _DOUBT * p).
_DOUBT = 0.4
_LEAST_CHANCE, _MOST_TAGS = 0.01, 20


def read_prior() -> dict[str, float]:
    """Each feature's weight before any post. tests/benchmarks/new_tags.py fits them."""
    weights: dict[str, float] = json.loads(
        (resources.files(__package__) / "prior.json").read_bytes()
    )
    return weights


class _Learned(NamedTuple):
    replay: Replay
    weights: tw.Floats
    habits: Habits


@attrs.frozen(eq=False)
class NewTagsModel:
    """It learns when it is first asked, so it costs nothing where nobody wants new tags."""

    data: tw.Folksonomy
    language: str

    def new_tags(self, queries: tw.Queries) -> list[dict[str, float]]:
        """For each query, the probability of each tag that its own text suggests, best first."""
        return [
            self._propose(text, chosen) if any(text) else {}
            for text, chosen in zip(texts_of(queries), queries.column("tags"), strict=True)
        ]

    def is_new(self, tag: str) -> bool:
        """Whether this is neither a tag or alias of the collection, nor a near-copy of one."""
        return not self._existing.of(tag)

    def _propose(self, text: Text, chosen: Sequence[str]) -> dict[str, float]:
        replay, weights, habits = self._learned
        phrases, features = replay.candidates(text)
        chances = expit(features @ weights)
        chances /= 1 + _DOUBT * chances
        spelled = []
        for place in np.flatnonzero(chances >= _LEAST_CHANCE):
            tag, share = habits.spell(phrases[place])
            spelled.append((float(chances[place] * share), tag))
        proposed: dict[str, float] = {}
        taken = NearCopies(chosen, self.language)
        for chance, tag in sorted(spelled, reverse=True)[:_MOST_TAGS]:
            if chance >= _LEAST_CHANCE and self.is_new(tag) and not taken.of(tag):
                proposed[tag] = chance
                taken.add(tag)
        return proposed

    @cached_property
    def _existing(self) -> NearCopies:
        data = self.data
        aliases = [alias for aliases in data.tag_aliases for alias in aliases]
        return NearCopies([*data.labels[data.suggestible], *aliases], self.language)

    @cached_property
    def _learned(self) -> _Learned:
        replay, examples = replay_newest(self.data, Lexicon(self.language))
        prior = read_prior()
        age = examples.post.max(initial=0) - examples.post
        weights = most_probable_weights(
            examples.features,
            examples.coined,
            importance=0.5 ** (age / _HALF_LIFE),
            mean=np.array([prior[name] for name in replay.names]),
            precision=np.where(
                np.equal(replay.names, "constant"), _PRECISION_OF_CONSTANT, _PRECISION
            ),
        )
        tags = self.data.labels[self.data.suggestible].tolist()
        return _Learned(replay, weights, Habits.of(tags, replay.joined))


@attrs.frozen(kw_only=True)
class NewTags:
    """Proposes tags that the collection does not have yet.

    Args:
        language: The language of the text, by its English name in lower case.
    """

    language: str = "english"

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> NewTagsModel:
        return NewTagsModel(data, self.language)
