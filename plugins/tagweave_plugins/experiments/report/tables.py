"""The report's tables, each built once and set as HTML, Markdown, LaTeX or plain text."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
import pandas as pd

from tagweave_plugins.experiments.comparison import Comparison
from tagweave_plugins.experiments.report.text import latex, markdown, metric_title
from tagweave_plugins.experiments.statistics import RESAMPLES

LEVEL = 0.05


class Entry(NamedTuple):
    """A table's cell. Its `mark` says that it is significantly above or below the baseline."""

    text: str
    best: bool = False
    mark: str = ""


@attrs.frozen
class Table:
    """The first column names the rows, and the others hold figures."""

    caption: str
    headers: list[str]
    rows: list[list[Entry]]

    def plain_rows(self) -> list[list[str]]:
        return self._set(str, "{}", " {}")

    def to_markdown(self) -> str:
        rule = [":--", *["--:"] * (len(self.headers) - 1)]
        rows = [list(map(markdown, self.headers)), rule, *self._set(markdown, "**{}**", " {}")]
        lines = [f"| {' | '.join(row)} |" for row in rows]
        return "\n".join([*lines, "", f"Table: {markdown(self.caption)}", ""])

    def to_latex(self) -> str:
        rows = [list(map(latex, self.headers)), *self._set(latex, r"\textbf{{{}}}", r"\rlap{{{}}}")]
        header, *body = (f"    {' & '.join(row)} \\\\" for row in rows)
        lines = [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table*}",
            r"  \centering\small\setlength{\tabcolsep}{4.5pt}\setlength{\belowcaptionskip}{6pt}",
            rf"  \caption{{{latex(self.caption)}}}",
            rf"  \begin{{tabular}}{{l{'r' * (len(self.headers) - 1)}}}",
            r"    \toprule",
            header,
            r"    \midrule",
            *body,
            r"    \bottomrule",
            r"  \end{tabular}",
            r"\end{table*}",
        ]
        return "\n".join([*lines, ""])

    def _set(self, escape: Callable[[str], str], bold: str, marked: str) -> list[list[str]]:
        def one(entry: Entry) -> str:
            text = bold.format(escape(entry.text)) if entry.best else escape(entry.text)
            return text + (marked.format(escape(entry.mark)) if entry.mark else "")

        return [list(map(one, row)) for row in self.rows]


def main_table(comparison: Comparison) -> Table:
    """Every metric, and for the main one its interval and its test against the baseline."""
    main = comparison.estimate()
    first, *others = comparison.metrics
    columns = {metric_title(first): _figures(main)}
    pruned = f" ({pruning})" if (pruning := comparison.facts.get("pruning")) else ""
    caption = f"{comparison.dataset}{pruned}: {len(comparison.answers):,} test posts"
    caption += f" from {comparison.seeds} seeds" if comparison.seeds > 1 else ""
    caption += f", split: {comparison.results.split}. "
    if main["low"].isna().all():
        caption += "They are too few for intervals or tests."
    else:
        spans = zip(main["low"], main["high"], strict=True)
        columns["95% CI"] = [Entry(f"{low:.3f}–{high:.3f}") for low, high in spans]
        caption += f"Intervals are from {RESAMPLES:,} bootstrap resamples of {comparison.unit}."
    if main["p_holm"].notna().any():
        columns["Δ"] = [Entry(_signed(gain)) for gain in main["difference"]]
        columns["p"] = [Entry(_p(p)) for p in main["p_holm"]]
        caption += f" Δ and p are for {metric_title(first)}. {_marks(comparison)}"
    elif comparison.baseline not in comparison.labels:
        caption += f" The baseline, {comparison.baseline}, has no result here."
    columns |= {metric_title(name): _figures(comparison.estimate(name)) for name in others}
    return _table(caption, comparison.labels, columns)


def slice_table(comparison: Comparison) -> Table | None:
    """The main metric on new and known resources and users, where the test posts have both."""
    if len(comparison.slices) == 1:
        return None
    columns = {
        f"{name.capitalize()} ({rows.sum():,})": _figures(comparison.estimate(slice=name))
        for name, rows in comparison.slices.items()
    }
    caption = (
        f"{comparison.dataset}: {metric_title(comparison.metrics[0])} by slice, with its number "
        f"of test posts. New means absent from the training posts. {_marks(comparison)}"
    )
    return _table(caption, comparison.labels, columns)


def overview(comparisons: Sequence[Comparison]) -> Table:
    """The main metric of every recommender on every dataset."""
    labels = list(dict.fromkeys(label for one in comparisons for label in one.labels))
    columns = {one.dataset: _figures(one.estimate().reindex(labels)) for one in comparisons}
    first = comparisons[0]
    caption = f"{metric_title(first.metrics[0])} on each dataset. {_marks(first)}"
    return _table(caption, labels, columns)


def _table(caption: str, labels: list[str], columns: dict[str, list[Entry]]) -> Table:
    rows = zip(map(Entry, labels), *columns.values(), strict=True)
    return Table(caption, ["Recommender", *columns], list(map(list, rows)))


def _marks(comparison: Comparison) -> str:
    return (
        f"▲ and ▼ mark a difference from {comparison.baseline} at p < {LEVEL}, by a paired "
        "bootstrap with Holm's correction in each column."
    )


def _figures(estimates: pd.DataFrame) -> list[Entry]:
    best = f"{estimates['value'].max():.3f}"

    def entry(row: Any) -> Entry:
        text = "" if np.isnan(row.value) else f"{row.value:.3f}"
        mark = ("▲" if row.difference > 0 else "▼") if row.p_holm < LEVEL else ""
        return Entry(text, text == best, mark)

    return list(map(entry, estimates.itertuples()))


def _signed(value: float) -> str:
    return "" if np.isnan(value) else f"{value:+z.3f}".replace("-", "−")


def _p(p: float) -> str:
    # A finite number of resamples cannot tell smaller values apart.
    return "" if np.isnan(p) else "<0.01" if p < 0.01 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"
