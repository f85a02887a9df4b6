"""Logistic regression with a Gaussian prior on its weights."""

import numpy as np
from scipy.special import expit

import tagweave as tw

_MOST_STEPS, _LONGEST_STEP, _CLOSE_ENOUGH = 50, 1.5, 0.005


def most_probable_weights(
    features: tw.Floats,
    labels: tw.Mask,
    importance: tw.Floats,
    mean: tw.Floats,
    precision: tw.Floats,
) -> tw.Floats:
    """The weights that best fit the labels, each drawn towards its `mean` by its `precision`.

    This is Newton's method. With no examples, it returns `mean`.
    """
    features, weights = features.astype(float), mean.astype(float)
    for _ in range(_MOST_STEPS):
        chances = expit(features @ weights)
        gradient = features.T @ (importance * (labels - chances)) - precision * (weights - mean)
        curvature = (features.T * (importance * chances * (1 - chances))) @ features
        step = np.linalg.solve(curvature + np.diag(precision), gradient)
        length = np.abs(step).max()
        weights += step / max(length / _LONGEST_STEP, 1)
        if length < _CLOSE_ENOUGH:
            break
    return weights
