"""A logistic regression that fits ready-made log-odds to one collection.

It has so few weights, and they are held so close to where they start, that a handful of held-out
posts can set them. It is also how members that the trees never saw get a say.
"""

from __future__ import annotations

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.learning.base_models import BaseModels, Table
from tagweave_plugins.learning.candidates import BEYOND
from tagweave_plugins.learning.regression import expit, most_probable_weights

# The weights are for four terms that calibrate, and then one for each member.
_CALIBRATION_TERMS = 4
# How far a weight is expected to move from its start: the deviations of a Gaussian prior.
_CALIBRATION_SPREAD = (0.2, 0.05, 0.6, 1.0)
_KNOWN_SPREAD, _EXTRA_SPREAD = 0.1, 0.25
_EXTRA_WEIGHT = 0.5


@attrs.frozen(eq=False)
class Correction:
    """The `weights` of the terms, and the `spreads` within which each is expected to move."""

    weights: tw.Floats
    spreads: tw.Floats

    @classmethod
    def initial(cls, known: int, extra: int) -> Correction:
        """It leaves the `known` members as the trees weigh them, and heeds the `extra` ones."""
        start = np.repeat(
            [0, _EXTRA_WEIGHT / max(extra, 1) ** 0.5], [_CALIBRATION_TERMS + known, extra]
        )
        spreads = np.repeat([_KNOWN_SPREAD, _EXTRA_SPREAD], [known, extra])
        return cls(start, np.append(_CALIBRATION_SPREAD, spreads))

    def fitted(self, terms: tw.Floats, odds: tw.Floats, labels: tw.Mask) -> Correction:
        """The most probable weights, given examples and these weights as the prior."""
        weights = most_probable_weights(
            terms, labels, offsets=odds, mean=self.weights, precision=self.spreads**-2
        )
        return attrs.evolve(self, weights=weights)

    def apply(self, base: BaseModels, table: Table, odds: tw.Floats) -> tw.Floats:
        return np.asarray(odds + terms_of(base, table, odds) @ self.weights)

    def by_members(self, base: BaseModels, table: Table, odds: tw.Floats) -> tw.Floats:
        """Candidates × members: how far each member's term moves the log-odds."""
        return (terms_of(base, table, odds) * self.weights)[:, _CALIBRATION_TERMS:]


def terms_of(base: BaseModels, table: Table, odds: tw.Floats) -> tw.Floats:
    """Candidates × terms. A member's term is its score, standardised over the query's shortlist.

    The centre is the mean under the current probabilities, so that a member moves probability
    between a query's tags and adds next to none.
    """
    scores, chances = base.member_columns(table.features, feature=1), expit(odds)
    rows, listed = tw.row_of_entries(table.candidates), table.ranks < BEYOND

    def mean(values: tw.Floats, weights: tw.Floats) -> tw.Floats:
        lengths = tw.row_lengths(table.candidates)
        by_query = tw.from_rows(weights, np.arange(len(rows)), lengths, len(rows))
        return np.asarray(tw.shares(by_query) @ values)[rows]

    deviation = np.sqrt(mean((scores - mean(scores, listed * 1.0)) ** 2, listed * 1.0))
    standard = (scores - mean(scores, listed * chances)) / (deviation + 0.1)
    is_unused = base.history.data.tag_use[table.candidates.indices] == 0
    return np.column_stack([np.ones(len(rows)), odds + 3, chances, is_unused, standard])
