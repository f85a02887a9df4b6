"""The report's figures, as SVG. A recommender has the same colour and marker in all of them."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from tagweave_plugins.experiments.comparison import Comparison
from tagweave_plugins.experiments.grids import written
from tagweave_plugins.experiments.report.tables import LEVEL
from tagweave_plugins.experiments.report.text import metric_title, one_line

Looks: TypeAlias = Mapping[str, dict[str, Any]]

# Paul Tol's muted and vibrant colours, which readers with colour blindness can tell apart.
_COLOURS = (
    "#0077BB", "#EE7733", "#117733", "#CC3311", "#33BBEE", "#AA4499", "#999933", "#332288",
    "#44AA99", "#CC6677", "#882255",
)  # fmt: skip
_MARKERS = "os^DvP<X>h"
_WIDTH = 7.0  # Inches: the full width of a two-column paper.
_STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 8.5,
    "grid.color": "#e8e8e8",
    "grid.linewidth": 0.5,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.4,
    "svg.fonttype": "none",
    "svg.hashsalt": "tagweave",
    "text.parse_math": False,
}


class Picture(NamedTuple):
    name: str
    caption: str
    svg: bytes


def looks_of(comparisons: Sequence[Comparison]) -> Looks:
    """A colour and a marker for each recommender. The baseline is black and dashed."""
    labels = dict.fromkeys(label for one in comparisons for label in one.labels)
    baselines = {one.baseline for one in comparisons}
    looks = {
        label: {"color": _COLOURS[n % len(_COLOURS)], "marker": _MARKERS[n % len(_MARKERS)]}
        for n, label in enumerate(label for label in labels if label not in baselines)
    }
    black = {"color": "black", "marker": "o", "linestyle": "--", "mfc": "white", "zorder": 3}
    return looks | dict.fromkeys(baselines, black)


def pictures(comparison: Comparison, looks: Looks) -> list[Picture]:
    with _styled():
        return [
            _accuracy(comparison, looks),
            _curves(comparison, looks),
            *_sweeps(comparison, looks),
            _times(comparison, looks),
        ]


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # Text stays text in the SVG, so the reader's fonts supply what matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def _accuracy(comparison: Comparison, looks: Looks) -> Picture:
    rows = comparison.estimate().sort_values("value", kind="stable")
    paired = bool(rows["p_holm"].notna().any())
    names = [_wrapped(label, 44) for label in rows.index]
    line = 0.07 + 0.13 * max(name.count("\n") + 1 for name in names)
    figure = Figure((_WIDTH, 0.6 + line * len(rows)), layout="constrained")
    left, *rest = figure.subplots(1, 1 + paired, sharey=True, squeeze=False)[0]
    metric = metric_title(comparison.metrics[0])
    left.set(xlabel=one_line(metric), ylim=(-0.6, len(rows) - 0.4))
    left.set_yticks(range(len(rows)), names)
    caption = f"{metric} with 95% bootstrap intervals."
    for y, (label, row) in enumerate(rows.iterrows()):
        _interval(left, y, row["value"], (row["low"], row["high"]), looks[str(label)])
    for right in rest:
        right.axvline(0, color="black", linewidth=0.7, linestyle="--")
        right.set_xlabel(_wrapped(f"Difference from {comparison.baseline}", 44))
        for y, (label, row) in enumerate(rows.iterrows()):
            look = looks[str(label)] | ({} if row["p_holm"] < LEVEL else {"mfc": "white"})
            span = row["difference_low"], row["difference_high"]
            _interval(right, y, row["difference"], span, look)
        caption += f" Right: paired differences, filled where p < {LEVEL} after Holm's correction."
    for axes in figure.axes:
        axes.tick_params(axis="y", length=0)
    return _picture("accuracy", caption, figure)


def _interval(axes: Axes, y: int, value: float, span: Sequence[float], look: Any) -> None:
    axes.plot(span, [y, y], color=look["color"], linewidth=1.2)
    axes.plot(value, y, **look, markersize=4.8)


def _curves(comparison: Comparison, looks: Looks) -> Picture:
    figure, (left, right) = _with_legend(comparison.labels, looks, panels=2)
    returned = any(name.startswith("precision_returned") for name in comparison.metrics)
    for label, curve in comparison.curves.groupby("recommender", sort=False):
        precision = curve["precision_returned" if returned else "precision"]
        left.plot(curve["recall"], precision, **looks[str(label)])
        right.plot(curve["n"], curve["recall"], **looks[str(label)])
    left.set(xlabel="Recall", ylabel="Precision")
    right.set(xlabel="N, the number of tags suggested", ylabel="Recall@N", xticks=range(1, 11))
    caption = "Left: precision against recall, for 1 to 10 tags. Right: recall@N."
    if returned:
        caption += " Precision divides by the number of tags returned."
    return _picture("curves", caption, figure)


def _sweeps(comparison: Comparison, looks: Looks) -> Iterator[Picture]:
    """A figure for each parameter that was tuned, shared by the recommenders that have it."""
    if comparison.sweeps.empty:
        return
    metric = metric_title(comparison.metrics[0])
    sweeps = comparison.sweeps.assign(key=comparison.sweeps["point"].map(repr))
    points = sweeps.groupby(["recommender", "key"], sort=False, as_index=False).agg(
        point=("point", "first"), value=("value", "mean"), chosen=("chosen", "any")
    )
    for name in dict.fromkeys(name for point in points["point"] for name in point):
        own = points[[name in point for point in points["point"]]]
        values = [point[name] for point in own["point"]]
        figure, (axes,) = _with_legend(list(own["recommender"].unique()), looks, height=2.2)
        best = own.assign(x=_positions(axes, values)).groupby(["recommender", "x"])
        for label, curve in best[["value", "chosen"]].max().reset_index("x").groupby(level=0):
            look, chosen = looks[str(label)], curve[curve["chosen"]]
            axes.plot(curve["x"], curve["value"], **look)
            axes.plot(chosen["x"], chosen["value"], "o", ms=8, mfc="none", mec=look["color"])
        axes.set(xlabel=one_line(name), ylabel=one_line(f"{metric} on validation posts"))
        caption = f"Tuning {name} on posts held out of the training data. Rings mark what was "
        caption += "chosen for any seed or fold."
        if any(len(point) > 1 for point in own["point"]):
            caption += " Each point is the best over the grid's other parameters."
        yield _picture(f"sweep-{name}", caption, figure)


def _positions(axes: Axes, values: list[Any]) -> list[float]:
    """Numbers stand at their values, and anything else in a row, by name."""
    if all(type(value) in (int, float) for value in values):
        if 0 < 30 * min(values) <= max(values):
            _logarithmic(axes)
        return values
    codes, names = pd.factorize(np.array([written(value) for value in values]))
    axes.set_xticks(range(len(names)), [_wrapped(name, 90 // len(names) + 4) for name in names])
    return list(codes)


def _times(comparison: Comparison, looks: Looks) -> Picture:
    figure, (left, right) = _with_legend(comparison.labels, looks, panels=2, height=2.2)
    queries = len(comparison.answers) / comparison.seeds
    for result, value in zip(comparison.results, comparison.estimate()["value"], strict=True):
        look: Any = looks[result.label] | {"markersize": 5.5}
        left.plot(result.fit_seconds, value, **look)
        right.plot(1000 * result.query_seconds / queries, value, **look)
    metric = metric_title(comparison.metrics[0])
    left.set(xlabel="Seconds to fit", ylabel=one_line(metric))
    right.set(xlabel="Milliseconds per query, in batches")
    for axes in left, right:
        _logarithmic(axes)
    return _picture("time", f"{metric} against wall-clock time, without tuning.", figure)


def _logarithmic(axes: Axes) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    if high < 3 * low:
        axes.set_xlim(low / 2, high * 2)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    # The usual labels are mathtext, which is switched off.
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def _with_legend(
    labels: list[str], looks: Looks, panels: int = 1, height: float = 2.8
) -> tuple[Figure, list[Axes]]:
    names = [_wrapped(label, 56) for label in labels]
    lines = [line for name in names for line in name.split("\n")]
    columns = min(max(120 // (max(map(len, lines), default=0) + 8), 1), 5)
    tallest = max(name.count("\n") + 1 for name in names)
    rows = -(-len(names) // columns) * tallest
    figure = Figure((_WIDTH, height + 0.17 * rows), layout="constrained")
    handles = [Line2D([], [], **looks[label]) for label in labels]
    figure.legend(handles, names, loc="outside lower center", ncols=columns)
    return figure, list(figure.subplots(1, panels, squeeze=False)[0])


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(one_line(text), width, max_lines=3, placeholder=" …")


def _picture(name: str, caption: str, figure: Figure) -> Picture:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return Picture(name, caption, svg.getvalue())
