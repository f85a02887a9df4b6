"""What the report's figures show."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tagweave_plugins.experiments.analysis.comparison import (
    Comparison,
    precision_kind,
    sweep_metrics,
    written,
)
from tagweave_plugins.experiments.analysis.statistics import direction
from tagweave_plugins.experiments.report.drawing import (
    Legend,
    Picture,
    logarithmic,
    new_axes,
    picture,
    styled,
    wrapped,
)
from tagweave_plugins.experiments.report.tables import LEVEL
from tagweave_plugins.experiments.report.text import metric_title


def pictures(comparison: Comparison, legend: Legend) -> list[Picture]:
    """The figures of one dataset."""
    with styled():
        drawings = _accuracy, _curves, _sweeps, _thresholds, _times
        return [one for draw in drawings for one in draw(comparison, legend)]


def learning_curves(comparisons: Sequence[Comparison], legend: Legend) -> list[Picture]:
    """For each dataset that has sizes, the main metric against the number of training posts."""
    curves: dict[str, dict[int, pd.DataFrame]] = {}
    for one in comparisons:
        if point := one.curve_point:
            curves.setdefault(point.dataset, {})[point.training_posts] = one.estimate()
    with styled():
        return [_learning_curve(name, sizes, legend) for name, sizes in curves.items()]


def _learning_curve(dataset: str, sizes: dict[int, pd.DataFrame], legend: Legend) -> Picture:
    rows = pd.concat(sizes, names=["size"]).reset_index()
    metric = metric_title(rows["metric"].iloc[0])
    axes = legend.axes(list(rows["recommender"].unique()), "Training posts", metric)
    for label, curve in rows.sort_values("size").groupby("recommender"):
        look = legend.looks[str(label)]
        axes.plot(curve["size"], curve["value"], **look)
        axes.fill_between(curve["size"], curve["low"], curve["high"], fc=look["color"], alpha=0.15)
    logarithmic(axes)
    caption = f"{dataset}: {metric} against the number of training posts, with 95% intervals."
    return picture(f"{dataset} learning curve", caption, axes)


def _accuracy(comparison: Comparison, legend: Legend) -> Iterator[Picture]:
    rows, metric = comparison.estimate().loc[comparison.ranked], metric_title(comparison.metrics[0])
    axes = _rows_of_intervals(rows[["value", "low", "high"]], legend, metric, filled=rows.index)
    yield picture("accuracy", f"{metric} with 95% bootstrap intervals.", axes)
    if rows["p_holm"].notna().any():
        spans = rows[["difference", "difference_low", "difference_high"]]
        significant = rows.index[rows["p_holm"] < LEVEL]
        axes = _rows_of_intervals(spans, legend, f"Difference in {metric}", filled=significant)
        axes.axvline(0, color="black", linewidth=0.7, linestyle="--")
        caption = (
            f"Paired differences from {legend.names(comparison.baseline)}, filled where "
            f"p < {LEVEL} after Holm's correction."
        )
        yield picture("differences", caption, axes)


def _rows_of_intervals(spans: pd.DataFrame, legend: Legend, xlabel: str, filled: Any) -> Axes:
    """A row for each recommender, from columns of a value and the two ends of its interval."""
    names = [wrapped(legend.names(label), 22) for label in spans.index]
    heights = np.array([0.09 + 0.135 * (name.count("\n") + 1) for name in names])
    middles = np.cumsum(heights) - heights / 2
    axes = new_axes(0.55 + heights.sum(), xlabel)
    axes.set_yticks(middles, names)
    axes.set_ylim(heights.sum(), 0)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=4)
    for y, (label, value, low, high) in zip(middles, spans.itertuples(), strict=True):
        look: Any = legend.looks[label] | ({} if label in filled else {"mfc": "white"})
        axes.plot([low, high], [y, y], color=look["color"], linewidth=1.2)
        axes.plot(value, y, **look, markersize=4.8)
    return axes


def _lines(rows: pd.DataFrame, x: str, y: str, legend: Legend, xlabel: str, ylabel: str) -> Axes:
    axes = legend.axes(list(rows["recommender"].unique()), xlabel, ylabel)
    for label, curve in rows.groupby("recommender", sort=False):
        axes.plot(curve[x], curve[y], **legend.looks[str(label)])
    return axes


def _curves(comparison: Comparison, legend: Legend) -> Iterator[Picture]:
    precision = precision_kind(comparison.metrics)
    axes = _lines(comparison.curves, "recall", precision, legend, "Recall", "Precision")
    caption = "Precision against recall, for 1 to 10 tags."
    caption += " Precision divides by the number of tags returned." * (precision != "precision")
    yield picture("curves", caption, axes)
    axes = _lines(comparison.curves, "n", "recall", legend, "Tags suggested", "Recall")
    axes.set_xticks(range(1, 11))
    yield picture("recall", "Recall against the number of tags suggested.", axes)


def _thresholds(comparison: Comparison, legend: Legend) -> Iterator[Picture]:
    if len(rows := comparison.thresholds):
        axes = _lines(rows, "share_tagged", "precision", legend, "Share tagged", "Precision")
        caption = (
            "Precision against the share of test posts that keep a tag, as the threshold falls."
        )
        yield picture("thresholds", caption, axes)


def _sweeps(comparison: Comparison, legend: Legend) -> Iterator[Picture]:
    """For each tuned parameter and drawn metric, a figure of all the recommenders that have it."""
    if (sweeps := comparison.sweeps).empty:
        return
    metrics = list(dict.fromkeys(sweep_metrics(comparison.metrics)))
    grouped = sweeps.groupby(["recommender", sweeps["point"].map(repr).rename("key")], sort=False)
    points = grouped.agg({"point": "first", "chosen": "any"} | dict.fromkeys(metrics, "mean"))
    points = points.reset_index().sort_values(metrics[0], ascending=direction(metrics[0]) < 0)
    for name in dict.fromkeys(name for point in sweeps["point"] for name in point):
        own = points[[name in point for point in points["point"]]]
        labels = [label for label in comparison.labels if label in set(own["recommender"])]
        for metric in metrics:
            axes = legend.axes(labels, "α" if name == "alpha" else name, metric_title(metric))
            placed = own.assign(x=_positions(axes, [point[name] for point in own["point"]]))
            for label in labels:
                rows = placed[placed["recommender"] == label]
                _sweep(axes, rows, metric, legend.looks[label], label in comparison.searched)
            caption = f"{metric_title(metric)} against {name}, on validation posts. Rings mark "
            caption += "what was chosen for any seed or fold."
            if any(len(point) > 1 for point in own["point"]):
                caption += " The other parameters are at the best that was tried for each value."
            yield picture(f"sweep {name} {metric}", caption, axes)


def _sweep(axes: Axes, rows: pd.DataFrame, metric: str, look: Any, scattered: bool) -> None:
    """One recommender's points, which come best first."""
    best = rows.drop_duplicates("x").sort_values("x")
    chosen = best[best["x"].isin(rows.loc[rows["chosen"], "x"])]
    axes.plot(best["x"], best[metric], **look | ({"linestyle": "none"} if scattered else {}))
    axes.plot(chosen["x"], chosen[metric], "o", ms=8, mfc="none", mec=look["color"])


def _positions(axes: Axes, values: list[Any]) -> list[float]:
    """Numbers stand at their values, and anything else in a row, by name."""
    if all(type(value) in (int, float) for value in values):
        if 0 < 30 * min(values) <= max(values):
            logarithmic(axes)
        return values
    codes, names = pd.factorize(np.array([written(value) for value in values]), sort=True)
    axes.set_xticks(range(len(names)), [wrapped(name, 40 // len(names) + 2) for name in names])
    return list(codes)


def _times(comparison: Comparison, legend: Legend) -> Iterator[Picture]:
    queries, metric = (
        len(comparison.answers) / comparison.seeds,
        metric_title(comparison.metrics[0]),
    )
    rows = comparison.estimate()[["value"]].reset_index()
    rows["fit"] = [result.fit_seconds for result in comparison.results]
    rows["query"] = [1000 * result.query_seconds / queries for result in comparison.results]
    if len(rows := rows.dropna()):
        for name, unit, what in (
            ("fit", "Seconds to fit", "the time to fit, without tuning"),
            ("query", "Milliseconds per query", "the time to answer a query, in batches"),
        ):
            logarithmic(axes := _lines(rows, name, "value", legend, unit, metric))
            yield picture(f"{name} time", f"{metric} against {what}.", axes)
