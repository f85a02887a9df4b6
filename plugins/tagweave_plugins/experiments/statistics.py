"""Bootstrap intervals and paired tests for results on the same test posts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

import tagweave as tw

RESAMPLES = 5_000
FEWEST_USERS = 30
FEWEST_UNITS = 10
_AT_A_TIME = 250
_ENDS = (0.025, 0.975)


def units(answers: pd.DataFrame) -> tuple[str, tw.Codes]:
    """What is resampled, and the unit of each answer.

    One user's posts are not independent, so the unit is the user, or the post where users are
    few. Either way, a post that several seeds held out stays in one unit.
    """
    if answers["user"].nunique() >= FEWEST_USERS:
        return "users", answers.groupby("user").ngroup().to_numpy()
    return "posts", answers.groupby(["user", "resource"]).ngroup().to_numpy()


def estimates(
    results: Sequence[tw.Result], metrics: Sequence[str], baseline: str | None, rows: tw.Mask
) -> pd.DataFrame:
    """Each result's metrics on some rows of its answers, with 95% percentile intervals.

    Beside them go the differences from the result labelled `baseline`, and their two-sided
    p-values before and after Holm's correction within the metric.
    """
    labels = [result.label for result in results]
    parts = [np.stack([r.components(name)[rows] for r in results], axis=1) for name in metrics]
    drawn = _resampled_means(parts, units(results[0].answers[rows])[1])
    frames = []
    for name, part, means in zip(metrics, parts, drawn, strict=True):
        metric, _ = tw.metric_at(name)
        value, draws = metric.aggregate(part.mean(axis=0)), metric.aggregate(means)
        frame = pd.DataFrame({"recommender": labels, "metric": name, "value": value})
        frame["low"], frame["high"] = np.quantile(draws, _ENDS, axis=0)
        base = labels.index(baseline) if baseline in labels else None
        frames.append(frame.join(_against(base, value, draws)))
    return pd.concat(frames, ignore_index=True)


def _resampled_means(parts: list[tw.Floats], unit: tw.Codes) -> list[tw.Floats]:
    """The mean row of each part in each resample. All parts see the same draws."""
    count = int(unit.max()) + 1
    if count < FEWEST_UNITS:
        return [np.full((1, *part.shape[1:]), np.nan) for part in parts]
    columns = [part.reshape(len(unit), -1) for part in parts]
    members: sparse.csc_array = tw.one_hot(unit, count).T
    totals = members @ np.column_stack([*columns, np.ones(len(unit))])
    random = np.random.default_rng(0)
    sums = []
    for _ in range(RESAMPLES // _AT_A_TIME):
        picks = random.integers(count, size=(_AT_A_TIME, count))
        sums.append(np.array([np.bincount(row, minlength=count) for row in picks]) @ totals)
    *means, sizes = np.hsplit(np.vstack(sums), np.cumsum([c.shape[1] for c in columns]))
    return [(m / sizes).reshape(-1, *p.shape[1:]) for m, p in zip(means, parts, strict=True)]


def _against(base: int | None, value: tw.Floats, draws: tw.Floats) -> pd.DataFrame:
    names = ["difference", "difference_low", "difference_high", "p", "p_holm"]
    if base is None:
        return pd.DataFrame(columns=names, dtype=float)
    others = np.flatnonzero(np.arange(len(value)) != base)
    # Rounded, so that the order of a sum cannot make equal results differ.
    gains = (draws[:, others] - draws[:, [base]]).round(12)
    rarer = np.minimum((gains <= 0).sum(axis=0), (gains >= 0).sum(axis=0))
    p = np.where(np.isnan(gains[0]), np.nan, np.minimum(2 * (rarer + 1) / (len(gains) + 1), 1))
    columns = value[others] - value[base], *np.quantile(gains, _ENDS, axis=0), p, holm(p)
    return pd.DataFrame(dict(zip(names, columns, strict=True)), index=others)


def holm(p: tw.Floats) -> tw.Floats:
    """The p-values of a family of tests, adjusted by Holm's step-down method."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
