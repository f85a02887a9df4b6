"""Metrics of accuracy. Every test post counts, and an empty answer scores 0."""

import attrs
import numpy as np

import tagweave as tw


@attrs.frozen
class Precision(tw.Mean):
    """Hits, divided by k."""

    def measure(self, outcomes: tw.Outcomes) -> tw.Floats:
        return outcomes.found / outcomes.k


@attrs.frozen
class PrecisionReturned(tw.Mean):
    """Hits, divided by the number of tags returned, as Gemmell et al. have it."""

    def measure(self, outcomes: tw.Outcomes) -> tw.Floats:
        return outcomes.found / np.maximum(outcomes.returned, 1)


@attrs.frozen
class Recall(tw.Mean):
    """Hits, divided by the number of true tags."""

    def measure(self, outcomes: tw.Outcomes) -> tw.Floats:
        return outcomes.found / outcomes.relevant


@attrs.frozen
class F1:
    """The harmonic mean of mean precision and mean recall, as in the ECML PKDD 2009 challenge."""

    def measure(self, outcomes: tw.Outcomes) -> tw.Floats:
        return np.column_stack([Precision().measure(outcomes), Recall().measure(outcomes)])

    def aggregate(self, means: tw.Floats) -> tw.Floats:
        precision, recall = means[..., 0], means[..., 1]
        return np.asarray(2 * precision * recall / np.maximum(precision + recall, 1e-300))


@attrs.frozen
class Ndcg(tw.Mean):
    """Discounted binary gains, against an ideal list of min(k, true tags)."""

    def measure(self, outcomes: tw.Outcomes) -> tw.Floats:
        gains = 1 / np.log2(outcomes.ranks + 1)
        ideal = np.cumsum(gains)[np.minimum(outcomes.relevant, outcomes.k) - 1]
        return np.asarray(np.cumsum(outcomes.hits * gains, axis=1)[:, -1] / ideal)


@attrs.frozen
class AveragePrecision(tw.Mean):
    """The precisions at each hit, summed and divided by min(k, true tags)."""

    def measure(self, outcomes: tw.Outcomes) -> tw.Floats:
        precisions = outcomes.hits * np.cumsum(outcomes.hits, axis=1) / outcomes.ranks
        return np.asarray(precisions.sum(axis=1) / np.minimum(outcomes.relevant, outcomes.k))


@attrs.frozen
class ReciprocalRank(tw.Mean):
    """One over the rank of the first hit."""

    def measure(self, outcomes: tw.Outcomes) -> tw.Floats:
        return np.asarray((outcomes.hits / outcomes.ranks).max(axis=1))


@attrs.frozen
class Coverage(tw.Mean):
    """The share of test posts that get any suggestion."""

    def measure(self, outcomes: tw.Outcomes) -> tw.Floats:
        return (outcomes.returned > 0).astype(float)
