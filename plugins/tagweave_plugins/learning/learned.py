"""A hybrid that learns how to weigh its members."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np
from attrs.validators import ge, le

import tagweave as tw
from tagweave_plugins.learning import rehearsal
from tagweave_plugins.learning.candidates import FEATURES_PER_MEMBER, nominate, opinions, stacked
from tagweave_plugins.learning.company import company
from tagweave_plugins.learning.forest import Forest
from tagweave_plugins.learning.history import SIGNALS, History

FEWEST_POSTS = 200
# With more posts than this, the members of only one fold are held in memory at a time.
LARGE = 300_000
_BATCH = 256
_GUIDE_TREES, _FEWEST_GUIDED_HITS = 60, 200
_AGREEMENT = "the members' agreement"


class _Table(NamedTuple):
    """Candidates (queries × tags), and for each its features and its rank in its query.

    The `guided` ones are of queries with chosen tags, and `company` has a row for each of those.
    """

    candidates: tw.Matrix
    features: tw.Floats
    ranks: tw.Codes
    guided: tw.Mask
    company: tw.Floats


@attrs.frozen(eq=False)
class Panel:
    """The fitted members, and the history of the same posts."""

    members: tuple[tw.Scorer, ...]
    history: History

    def table(self, queries: tw.Queries) -> _Table:
        scores = stacked([tw.score(member, queries) for member in self.members])
        candidates = nominate(scores, queries)
        rows = tw.row_of_entries(candidates)
        ranks = np.arange(candidates.nnz) - candidates.indptr[rows]
        agreement = [candidates.data, ranks, tw.row_lengths(queries.chosen)[rows]]
        columns = [
            opinions(scores, candidates, len(self.members)),
            self.history.features(queries, candidates),
            np.transpose(agreement),
        ]
        guided = agreement[-1] > 0
        beside = company(queries, candidates)[guided] if guided.any() else np.zeros((0, 6), "f4")
        return _Table(candidates, np.hstack(columns, dtype=np.float32), ranks, guided, beside)


def _prior(ranks: tw.Codes) -> tw.Floats:
    """The log-odds from which the trees start, so that with little data the fused order stands."""
    return -1.5 * np.log1p(ranks)


@attrs.frozen(eq=False)
class LearnedModel:
    """The `guide` is a small second forest, which corrects the odds where tags are chosen."""

    names: tuple[str, ...]
    panel: Panel
    forest: Forest
    guide: Forest | None

    def score(self, queries: tw.Queries) -> tw.Scores:
        return self._judged(queries)[0]

    def _judged(self, queries: tw.Queries) -> tuple[tw.Matrix, tw.Floats]:
        """The candidates' probabilities, and their features."""
        table = self.panel.table(queries.twice() if queries.chosen.nnz else queries)
        odds = _prior(table.ranks) + self.forest.predict(table.features)
        lengths = tw.row_lengths(table.candidates)[: len(queries)]
        rows, tags = tw.row_of_entries(table.candidates), table.candidates.indices
        own = lengths.sum()
        if queries.chosen.nnz:
            # The trees saw few queries with chosen tags, so their view without those counts too.
            pairs = rows % len(queries) * np.int64(queries.shape[1]) + tags
            _, here, there = np.intersect1d(pairs[:own], pairs[own:], True, return_indices=True)
            odds[here] = (odds[here] + odds[own + there]) / 2
            odds[table.guided] += self.guide.predict(table.company) if self.guide else 0
        chances = 1 / (1 + np.exp(-odds[:own]))
        return tw.from_rows(chances, tags[:own], lengths, queries.shape[1]), table.features[:own]

    def explain(self, queries: tw.Queries) -> dict[str, tw.Scores]:
        """Each probability, shared among the signals that raised it by how far they did."""
        chances, features = self._judged(queries)
        widths = dict.fromkeys(self.names, FEATURES_PER_MEMBER)
        widths |= {signal: len(features) for signal, features in SIGNALS.items()} | {_AGREEMENT: 3}
        starts = np.cumsum([0, *widths.values()])[:-1]
        moved = self.forest.contributions(features)
        raised = np.add.reduceat(moved, starts, axis=1).clip(min=0)
        # A signal that said nothing of a tag may still have moved it, but is not behind it.
        members, rows = len(self.names), tw.row_of_entries(chances)
        raised[:, :members] *= features[:, starts[:members]] > 0
        raised[:, members:-1] *= self.panel.history.has_input(queries)[rows]
        raised[:, -1] += raised.sum(axis=1) == 0
        parts = raised * (chances.data / raised.sum(axis=1))[:, None]
        return {n: tw.with_values(chances, p) for n, p in zip(widths, parts.T, strict=True)}


@attrs.frozen
class Learned:
    """Ranks the best tags of other recommenders with boosted trees. Its scores are probabilities.

    It grows its `trees` on `folds` sets of posts that it holds out of its training data, with the
    members fitted without them. With under 200 posts it is a plain hybrid of its members.
    """

    members: tuple[tw.Recommender, ...] = attrs.field(converter=tw.members)
    folds: int = attrs.field(default=8, kw_only=True, validator=[ge(1), le(100)])
    trees: int = attrs.field(default=300, kw_only=True, validator=[ge(1), le(10_000)])

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> LearnedModel | tw.Scorer:
        if len(data) < FEWEST_POSTS:
            return context.fit(tw.Hybrid(self.members))
        # First on everything, so that the folds find each text analysed or embedded.
        panel = self._panel(context)
        random = context.random("learned")
        folds = zip(
            rehearsal.folds(data, self.folds, random), random.spawn(self.folds), strict=False
        )
        tables = []
        each = map if len(data) > LARGE else tw.parallel
        with tw.progress("Rehearsing on held-out posts", self.folds) as advance:
            for examples in each(lambda fold: list(self._examples(context, *fold)), folds):
                tables += examples
                advance(1)
        features, ranks, guided, beside, labels = map(np.concatenate, zip(*tables, strict=True))
        if labels.all() or not labels.any():
            return context.fit(tw.Hybrid(self.members))

        # Most low-ranked misses are left out, and the offsets undo that bias in the odds.
        kept_share = np.minimum(max(2, 1e6 / len(labels)) / (ranks + 1), 1)
        keep = labels | (random.random(len(labels)) < kept_share)
        offsets = _prior(ranks) - np.log(kept_share)
        seed = int(random.integers(2**31))
        forest = Forest.grow(features[keep], labels[keep], offsets[keep], self.trees, seed)
        guide = None
        if labels[guided].sum() >= _FEWEST_GUIDED_HITS:
            odds = _prior(ranks[guided]) + forest.predict(features[guided])
            guide = Forest.grow(beside, labels[guided], odds, _GUIDE_TREES, seed)
        return LearnedModel(tw.labels(self.members), panel, forest, guide)

    def _panel(self, context: tw.Context) -> Panel:
        return Panel(tuple(map(context.fit, self.members)), History(context.data))

    def _examples(
        self, context: tw.Context, fold: tw.Fold, random: np.random.Generator
    ) -> Iterator[tuple[Any, ...]]:
        panel = self._panel(context.on(fold.train))
        questions = rehearsal.questions(fold.test, random)
        for start in range(0, len(questions), _BATCH):
            rows = questions[start : start + _BATCH]
            truth = tw.Queries.of([{"tags": tags} for tags in rows["truth"]], fold.train).chosen
            table = panel.table(tw.Queries.of(rows.drop(columns="truth"), fold.train))
            pairs = tw.row_of_entries(table.candidates), table.candidates.indices
            yield *table[1:], tw.values_at(truth, *pairs) > 0
