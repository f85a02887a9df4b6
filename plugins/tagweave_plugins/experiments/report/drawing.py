"""What all figures share. A recommender has the same colour and marker in each of them."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import attrs
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from tagweave_plugins.experiments.report.names import Names
from tagweave_plugins.experiments.report.text import one_line

# Paul Tol's muted and vibrant colours, which readers with colour blindness can tell apart.
_COLOURS = (
    "#0077BB", "#EE7733", "#117733", "#CC3311", "#33BBEE", "#AA4499", "#999933", "#332288",
    "#44AA99", "#CC6677", "#882255",
)  # fmt: skip
_MARKERS = "os^DvP<X>h"
_WIDTH = 3.4  # Inches: one column of a two-column paper, which is also legible on a phone.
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
    "legend.columnspacing": 1.2,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.labelspacing": 0.3,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.4,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.fonttype": "none",
    "svg.hashsalt": "tagweave",
    "text.parse_math": False,
}


class Picture(NamedTuple):
    name: str
    caption: str
    svg: bytes
    pdf: bytes


@attrs.frozen
class Legend:
    """Each recommender's name and look. The baseline is black and dashed."""

    names: Names
    looks: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, labels: Sequence[str], baseline: str | None) -> "Legend":
        looks = {
            label: {"color": _COLOURS[n % len(_COLOURS)], "marker": _MARKERS[n % len(_MARKERS)]}
            for n, label in enumerate(one for one in dict.fromkeys(labels) if one != baseline)
        }
        black = {"color": "black", "marker": "o", "linestyle": "--", "mfc": "white", "zorder": 3}
        return cls(Names.of(labels), looks | ({baseline: black} if baseline is not None else {}))

    def axes(self, labels: Sequence[str], xlabel: str, ylabel: str) -> Axes:
        """The axes of a new figure, under which stands a legend of these recommenders."""
        names = [one_line(self.names(label)) for label in labels]
        columns = min(max(58 // (max(map(len, names)) + 9), 1), 3)
        axes = new_axes(2.3 + 0.15 * -(-len(names) // columns), xlabel, ylabel)
        handles = [Line2D([], [], **self.looks[label]) for label in labels]
        axes.figure.legend(handles, names, loc="outside lower center", ncols=columns)
        return axes


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # Text stays text in the SVG, so the reader's fonts supply what matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def new_axes(height: float, xlabel: str, ylabel: str = "") -> Axes:
    axes = Figure((_WIDTH, height), layout="constrained").subplots()
    axes.set(xlabel=wrapped(xlabel, 34), ylabel=wrapped(ylabel, 34))
    return axes


def logarithmic(axes: Axes) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    if high < 3 * low:
        axes.set_xlim(low / 2, high * 2)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    # The usual labels are mathtext, which is switched off.
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def wrapped(text: str, width: int) -> str:
    return textwrap.fill(one_line(text), width, max_lines=3, placeholder=" …")


def picture(name: str, caption: str, axes: Axes) -> Picture:
    figure: Any = axes.figure
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    figure.set_layout_engine(None)  # The layout is settled, and costs as much as the drawing.
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None, "Creator": None})
    return Picture(name, caption, svg.getvalue(), pdf.getvalue())
