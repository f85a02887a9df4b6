"""The metrics. Every test post counts, and an empty answer scores 0."""

from __future__ import annotations

import attrs
import numpy as np

from tagweave.matrices import Codes, Floats, Mask


@attrs.frozen(eq=False)
class Outcomes:
    """For each query: which of its first k suggestions are `hits` (queries × k), how many of
    those k were `returned`, and how many tags are `relevant`, counting any unseen in training.
    """

    hits: Mask
    returned: Codes
    relevant: Codes

    @property
    def k(self) -> int:
        return int(self.hits.shape[1])

    @property
    def found(self) -> Floats:
        """Each query's number of hits."""
        return np.asarray(self.hits.sum(axis=1), float)

    @property
    def ranks(self) -> Floats:
        """1, 2, …, k."""
        return np.arange(1.0, self.k + 1)

    def at(self, k: int) -> Outcomes:
        """The outcomes had only the first `k` tags been suggested."""
        return Outcomes(self.hits[:, :k], np.minimum(self.returned, k), self.relevant)


class Mean:
    """The base of a metric that is the mean of one value per query."""

    def aggregate(self, means: Floats) -> Floats:
        return means[..., 0]


@attrs.frozen
class Precision(Mean):
    """Hits, divided by k."""

    def measure(self, outcomes: Outcomes) -> Floats:
        return outcomes.found / outcomes.k


@attrs.frozen
class PrecisionReturned(Mean):
    """Hits, divided by the number of tags returned, as Gemmell et al. have it."""

    def measure(self, outcomes: Outcomes) -> Floats:
        return outcomes.found / np.maximum(outcomes.returned, 1)


@attrs.frozen
class Recall(Mean):
    """Hits, divided by the number of true tags."""

    def measure(self, outcomes: Outcomes) -> Floats:
        return outcomes.found / outcomes.relevant


@attrs.frozen
class F1:
    """The harmonic mean of mean precision and mean recall, as in the ECML PKDD 2009 challenge."""

    def measure(self, outcomes: Outcomes) -> Floats:
        return np.column_stack([Precision().measure(outcomes), Recall().measure(outcomes)])

    def aggregate(self, means: Floats) -> Floats:
        precision, recall = means[..., 0], means[..., 1]
        return np.asarray(2 * precision * recall / np.maximum(precision + recall, 1e-300))


@attrs.frozen
class Ndcg(Mean):
    """Discounted binary gains, against an ideal list of min(k, true tags)."""

    def measure(self, outcomes: Outcomes) -> Floats:
        gains = 1 / np.log2(outcomes.ranks + 1)
        ideal = np.cumsum(gains)[np.minimum(outcomes.relevant, outcomes.k) - 1]
        return np.asarray(np.cumsum(outcomes.hits * gains, axis=1)[:, -1] / ideal)


@attrs.frozen
class AveragePrecision(Mean):
    """The precisions at each hit, summed and divided by min(k, true tags)."""

    def measure(self, outcomes: Outcomes) -> Floats:
        precisions = outcomes.hits * np.cumsum(outcomes.hits, axis=1) / outcomes.ranks
        return np.asarray(precisions.sum(axis=1) / np.minimum(outcomes.relevant, outcomes.k))


@attrs.frozen
class ReciprocalRank(Mean):
    """One over the rank of the first hit."""

    def measure(self, outcomes: Outcomes) -> Floats:
        return np.asarray((outcomes.hits / outcomes.ranks).max(axis=1))


@attrs.frozen
class Coverage(Mean):
    """The share of test posts that get any suggestion."""

    def measure(self, outcomes: Outcomes) -> Floats:
        return (outcomes.returned > 0).astype(float)
