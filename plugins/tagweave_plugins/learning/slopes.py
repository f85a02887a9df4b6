"""The part of a candidate's log-odds that changes smoothly with each of its features.

Trees need many steps to follow a slope. Started from this regression, far fewer do as well.
"""

from __future__ import annotations

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.learning.regression import most_probable_weights

_MOST_EXAMPLES = 25_000
_PRECISION = 30.0


@attrs.frozen(eq=False)
class Slopes:
    """A logistic regression on the features, each capped at the `highest` that it was fitted on."""

    highest: tw.Floats
    centres: tw.Floats
    weights: tw.Floats
    intercept: float

    @classmethod
    def fit(cls, features: tw.Floats, labels: tw.Mask, offsets: tw.Floats) -> Slopes:
        some = slice(None, None, len(labels) // _MOST_EXAMPLES + 1)
        highest = features[some].max(axis=0).clip(min=0)
        terms = _terms(features[some], highest)
        centres, scales = terms.mean(axis=0, dtype=float), 1 / (terms.std(axis=0) + 0.01)
        standard = np.column_stack([np.ones(len(terms)), (terms - centres) * scales])
        zeros = np.zeros(standard.shape[1])
        weights = most_probable_weights(
            standard, labels[some], offsets=offsets[some], mean=zeros, precision=zeros + _PRECISION
        )
        return cls(highest, centres, weights[1:] * scales, float(weights[0]))

    def predict(self, features: tw.Floats) -> tw.Floats:
        return np.asarray(self.intercept + self.contributions(features).sum(axis=1))

    def contributions(self, features: tw.Floats) -> tw.Floats:
        """Rows × features: how far each feature moves the log-odds from those of a mean row."""
        return np.asarray((_terms(features, self.highest) - self.centres) * self.weights)


def _terms(features: tw.Floats, highest: tw.Floats) -> tw.Floats:
    """This spreads out the smallest shares, and draws in the largest counts."""
    return np.asarray(np.log1p(np.sqrt(np.minimum(np.maximum(features, 0), highest))))
