"""What a minimum score buys in precision, and what it costs in posts that get no tag."""

import numpy as np
import pandas as pd

import tagweave as tw

TAGS = 5  # As many as `suggest` gives by default.


def thresholds(result: tw.Result) -> pd.DataFrame:
    """A row per `threshold`, for those of each post's first five suggestions that reach it.

    `precision` is the share of them that are right, and `share_tagged` the share of the test posts
    that keep at least one. A threshold that no suggestion reaches has no row.
    """
    parts = [outcomes.at(TAGS) for outcomes in result.outcomes]
    scores, hits = np.vstack([p.scores for p in parts]), np.vstack([p.hits for p in parts])
    rows = []
    for threshold in _levels(scores[:, 0]):
        kept = (scores >= threshold) & (scores > 0)
        if kept.any():
            rows.append((threshold, hits[kept].mean(), kept.any(axis=1).mean()))
    return pd.DataFrame(rows, columns=["threshold", "precision", "share_tagged"], dtype=float)


def _levels(best: tw.Floats) -> list[float]:
    """Tenths for scores that could be probabilities, and otherwise the best scores' deciles."""
    tenths, best = np.arange(10) / 10, best[best > 0]
    if len(best) == 0 or 0.5 <= best.max() <= 1:
        return list(tenths)
    return sorted({0.0, *(float(f"{score:.2g}") for score in np.quantile(best, tenths[1:]))})
