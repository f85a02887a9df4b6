"""Logistic regression with a Gaussian prior on its weights."""

import numpy as np

import tagweave as tw

_MOST_STEPS, _LONGEST_STEP, _CLOSE_ENOUGH = 50, 1.5, 0.005


def expit(odds: tw.Floats) -> tw.Floats:
    """Probabilities from log-odds. scipy's takes longer to import than a model takes to load."""
    return np.asarray(np.exp(-np.logaddexp(0, -odds)))


def most_probable_weights(
    features: tw.Floats,
    labels: tw.Mask,
    *,
    mean: tw.Floats,
    precision: tw.Floats,
    importance: tw.Floats | float = 1.0,
    offsets: tw.Floats | float = 0.0,
) -> tw.Floats:
    """The weights that best fit the labels, each drawn towards its `mean` by its `precision`.

    The `offsets` are added to the log-odds. This is Newton's method. With no examples, it returns
    `mean`.
    """
    features, weights = features.astype(float), mean.astype(float)
    for _ in range(_MOST_STEPS):
        chances = expit(offsets + features @ weights)
        gradient = features.T @ (importance * (labels - chances)) - precision * (weights - mean)
        scaled = features * np.sqrt(importance * chances * (1 - chances))[:, None]
        step = np.linalg.solve(scaled.T @ scaled + np.diag(precision), gradient)
        length = np.abs(step).max()
        weights += step / max(length / _LONGEST_STEP, 1)
        if length < _CLOSE_ENOUGH:
            break
    return weights
