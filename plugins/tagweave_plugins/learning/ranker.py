"""From a table of candidates' features to their probabilities."""

from __future__ import annotations

from typing import ClassVar

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.learning.base_models import BaseModels, Table
from tagweave_plugins.learning.candidates import BEYOND
from tagweave_plugins.learning.chosen_tags import chosen_tag_features
from tagweave_plugins.learning.correction import Correction
from tagweave_plugins.learning.forest import Forest
from tagweave_plugins.learning.regression import expit
from tagweave_plugins.learning.slopes import Slopes


def starting_odds(ranks: tw.Codes) -> tw.Floats:
    """The log-odds from which the trees start, so that with little data the fused order stands."""
    return -1.5 * np.log1p(ranks)


@attrs.frozen(eq=False)
class Ranker:
    """Gives each candidate the probability that it is right.

    The `forest` and any `slopes` give its log-odds, and the `correction` fits those to one
    collection. The `chosen_tag_forest` adjusts them where some tags are chosen already.
    """

    probabilities: ClassVar[bool] = True

    base: BaseModels
    forest: Forest
    slopes: Slopes | None = None
    chosen_tag_forest: Forest | None = None
    correction: Correction | None = None

    def score(self, queries: tw.Queries) -> tw.Matrix:
        return self._ranked(queries)[0]

    def chances(self, queries: tw.Queries) -> tuple[tw.Matrix, tw.Mask]:
        """The probabilities, and which of their entries come from beyond the shortlist."""
        chances, table = self._ranked(queries)
        return chances, table.ranks[: chances.nnz] == BEYOND

    def explain(self, queries: tw.Queries) -> dict[str, tw.Matrix]:
        """Each probability, shared among the signals that raised it by how far they did."""
        chances, table = self._ranked(queries)
        moved = self.forest.contributions(table.features)
        if self.slopes:
            moved += self.slopes.contributions(table.features)
        if self.correction:
            by_members = self.correction.by_members(self.base, table, self.odds(table))
            self.base.member_columns(moved)[:] += by_members
        own = slice(chances.nnz)
        return self.base.attribute(queries, chances, table.features[own], moved[own])

    def odds(self, table: Table) -> tw.Floats:
        """The log-odds of each candidate, before any correction."""
        odds = starting_odds(table.ranks) + self.forest.predict(table.features)
        return odds + self.slopes.predict(table.features) if self.slopes else odds

    def _ranked(self, queries: tw.Queries) -> tuple[tw.Matrix, Table]:
        """The probabilities, and a table whose first rows are those of their entries."""
        if self.slopes:  # They would carry a trend on, far beyond the gaps in time that they saw.
            queries = self.base.history.within_reach(queries, self.slopes.highest)
        table = self.base.table(queries.twice() if queries.chosen.nnz else queries)
        odds = self.odds(table)
        if self.correction:
            odds = self.correction.apply(self.base, table, odds)
        lengths = tw.row_lengths(table.candidates)[: len(queries)]
        own = slice(lengths.sum())
        found = tw.from_rows(odds[own], table.candidates.indices[own], lengths, queries.shape[1])
        if queries.chosen.nnz:
            self._heed_chosen_tags(queries, found, table, odds)
        found.data = _below_the_shortlist(found, table.ranks[own] == BEYOND, expit(found.data))
        return found, table

    def _heed_chosen_tags(
        self, queries: tw.Queries, found: tw.Matrix, table: Table, odds: tw.Floats
    ) -> None:
        """Adjust the log-odds in `found`. The table has each query again, with no tag chosen."""
        rows, tags = tw.row_of_entries(table.candidates), table.candidates.indices
        pairs = rows % len(queries) * np.int64(queries.shape[1]) + tags
        again = np.flatnonzero((rows >= len(queries)) & (table.ranks < BEYOND))
        _, here, there = np.intersect1d(pairs[: found.nnz], pairs[again], True, True)
        # The trees saw few queries with chosen tags, so their view without those counts too.
        found.data[here] = (found.data[here] + odds[again[there]]) / 2
        if self.chosen_tag_forest:
            begun = tw.row_lengths(queries.chosen)[rows[: found.nnz]] > 0
            features = chosen_tag_features(self.base.history, queries, found)[begun]
            found.data[begun] += self.chosen_tag_forest.predict(features)


def _below_the_shortlist(
    candidates: tw.Matrix, is_beyond: tw.Mask, chances: tw.Floats
) -> tw.Floats:
    """Squeeze the chances of tags from beyond a query's shortlist under the least that is on it.

    So asking for more tags, or for fewer, never changes which come first.
    """
    rows, least = tw.row_of_entries(candidates), np.ones(candidates.shape[0])
    np.minimum.at(least, rows[~is_beyond], chances[~is_beyond])
    return np.where(is_beyond, 1 / (1 / chances + 1 / least[rows]), chances)
