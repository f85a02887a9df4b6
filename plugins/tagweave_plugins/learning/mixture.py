"""The prior and a collection's own trees together, so that one gives way to the other smoothly."""

from __future__ import annotations

from collections import defaultdict

import attrs

import tagweave as tw
from tagweave_plugins.learning.ranker import Ranker


@attrs.frozen(eq=False)
class Mixture:
    """A weighted mean of two rankers' probabilities. `shares` has the prior's weight per tag."""

    prior: Ranker
    own: Ranker
    shares: tw.Floats

    def score(self, queries: tw.Queries) -> tw.Scores:
        return tw.total(
            tw.with_values(chances, chances.data * weights)
            for _, chances, weights in self._weighted(queries)
        )

    def explain(self, queries: tw.Queries) -> dict[str, tw.Scores]:
        parts = defaultdict(list)
        for ranker, _, weights in self._weighted(queries):
            for name, part in ranker.explain(queries).items():
                parts[name].append(tw.with_values(part, part.data * weights))
        return {name: tw.total(of_name) for name, of_name in parts.items()}

    def _weighted(self, queries: tw.Queries) -> list[tuple[Ranker, tw.Matrix, tw.Floats]]:
        """Each ranker, its probabilities, and the weight of each of their entries.

        Which tags from beyond a shortlist are scored depends on the filters. So that the filters
        change no probability, such a score counts only for a tag that is on neither shortlist.
        """
        prior, beyond_prior = self.prior.chances(queries)
        own, beyond_own = self.own.chances(queries)
        of_prior = self.shares[prior.indices] * ~beyond_prior
        counted = tw.values_at(tw.with_values(prior, of_prior), tw.row_of_entries(own), own.indices)
        of_own = (1 - self.shares[own.indices]) * ~(beyond_own & (counted > 0))
        return [(self.prior, prior, of_prior), (self.own, own, of_own)]
