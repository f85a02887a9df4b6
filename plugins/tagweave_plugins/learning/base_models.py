"""The fitted members of a learned hybrid, and the table of features that they give."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.learning.candidates import (
    FEATURES_PER_MEMBER,
    MEMBER_FEATURES,
    Candidates,
    extended,
    member_features,
    shortlist,
)
from tagweave_plugins.learning.history import HISTORY_FEATURES, SIGNALS, History
from tagweave_plugins.recommenders.text.names import Mention
from tagweave_plugins.shared.products import stacked

_AGREEMENT, _NAME = "the members' agreement", "the tag's name"
_AGREEMENT_FEATURES = ("votes", "rank", "chosen_tags")


class Table(NamedTuple):
    """The candidates (queries × tags), and for each entry its rank and its features."""

    candidates: tw.Matrix
    ranks: tw.Codes
    features: tw.Floats


@attrs.frozen(eq=False)
class BaseModels:
    """Named members, the history of the same posts, and any fixed features of the tags.

    A member that is None has nothing to say on this data, and only keeps its columns. The members'
    columns come last, so that adding a member moves no other column.
    """

    names: tuple[str, ...]
    members: tuple[tw.Scorer | Mention | None, ...]
    history: History
    tag_features: tw.Floats
    tag_feature_names: tuple[str, ...] = ()

    def feature_names(self) -> tuple[str, ...]:
        """The name of each column of a table."""
        of_members = [f"{member}: {name}" for member in self.names for name in MEMBER_FEATURES]
        return (*HISTORY_FEATURES, *_AGREEMENT_FEATURES, *self.tag_feature_names, *of_members)

    def table(self, queries: tw.Queries) -> Table:
        """The features of each query's shortlist, and of more tags if the filters need them."""
        scores = self._scores(queries)
        return self._table(queries, scores, extended(shortlist(scores, queries), scores, queries))

    def examples(
        self, batches: Iterable[tuple[tw.Queries, tw.Matrix]]
    ) -> Iterator[tuple[tw.Queries, Table, tw.Mask]]:
        """For each batch of held-out queries: its shortlists' table, and which rows are right."""

        def example(batch: tuple[tw.Queries, tw.Matrix]) -> tuple[tw.Queries, Table, tw.Mask]:
            queries, truth = batch
            scores = self._scores(queries)
            table = self._table(queries, scores, shortlist(scores, queries))
            pairs = tw.row_of_entries(table.candidates), table.candidates.indices
            return queries, table, tw.values_at(truth, *pairs) > 0

        return tw.parallel(example, batches)

    def member_columns(self, features: tw.Floats, feature: int = 0) -> tw.Floats:
        """Candidates × members: one of the three features that each member gives."""
        start = features.shape[1] - FEATURES_PER_MEMBER * len(self.members)
        return features[:, start + feature :: FEATURES_PER_MEMBER]

    def attribute(
        self, queries: tw.Queries, chances: tw.Matrix, features: tw.Floats, moved: tw.Floats
    ) -> dict[str, tw.Matrix]:
        """Share each probability among the signals, by how far their features `moved` it up."""
        widths = {signal: len(columns) for signal, columns in SIGNALS.items()}
        widths |= {_AGREEMENT: len(_AGREEMENT_FEATURES), _NAME: self.tag_features.shape[1]}
        widths |= dict.fromkeys(self.names, FEATURES_PER_MEMBER)
        signal = np.arange(len(widths)).repeat(list(widths.values()))
        raised = (moved @ np.eye(len(widths))[signal]).clip(min=0)
        # A signal that said nothing of a tag may still have moved it, but is not behind it.
        raised[:, : len(SIGNALS)] *= self.history.has_input(queries, chances)
        raised[:, -len(self.members) :] *= self.member_columns(features) > 0
        raised[:, len(SIGNALS)] += raised.sum(axis=1) == 0
        parts = raised * (chances.data / raised.sum(axis=1))[:, None]
        return {n: tw.with_values(chances, p) for n, p in zip(widths, parts.T, strict=True)}

    def _scores(self, queries: tw.Queries) -> tw.Matrix:
        return stacked([_score(member, queries) for member in self.members])

    def _table(self, queries: tw.Queries, scores: tw.Matrix, candidates: Candidates) -> Table:
        votes, ranks = candidates
        chosen = tw.row_lengths(queries.chosen).repeat(tw.row_lengths(votes))
        columns = [
            self.history.features(queries, votes),
            np.transpose([votes.data, ranks, chosen]),
            self.tag_features[votes.indices],
            member_features(scores, votes, len(self.members)),
        ]
        return Table(votes, ranks, np.concatenate(columns, axis=1, dtype=np.float32))


def _score(member: tw.Scorer | None, queries: tw.Queries) -> tw.Scores:
    if member is None:
        return tw.one_hot(np.full(len(queries), -1), queries.shape[1])
    return tw.score(member, queries)
