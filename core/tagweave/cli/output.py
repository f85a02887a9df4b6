"""Results go to standard output and all else to standard error. Users' text stays text."""

from __future__ import annotations

import json
import logging
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from tagweave.data.text import visible
from tagweave.runtime.progress import Advance, showing_progress

if TYPE_CHECKING:
    from tagweave.evaluation.results import Results


def say(message: str) -> None:
    """Print a message on standard error."""
    print(visible(message), file=sys.stderr)


def print_text(text: str) -> None:
    print(visible(text))


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print rows under their headers. Numbers stand to the right, and are never cut short."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, header in enumerate(headers):
        if any(isinstance(row[place], int | float) for row in rows):
            table.add_column(Text(visible(header)), justify="right", no_wrap=True)
        else:
            table.add_column(Text(visible(header)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(visible(_cell(value))) for value in row))
    Console(width=None if sys.stdout.isatty() else 240).print(table)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        return f"{value:.2g}" if 0 < abs(value) < 0.001 else f"{value:,.3f}"
    return f"{value:,}" if type(value) is int else "" if value is None else str(value)


def print_results(results: Results) -> None:
    """Print the headline figures of an evaluation, and how its test posts were chosen."""
    names = {"F1@5": "f1@5", "P@5": "precision@5", "R@5": "recall@5", "nDCG@10": "ndcg@10"}
    names = {name: name for name in results.metrics} or names | {"coverage": "coverage"}
    print_text(f"{len(results[0].answers):,} test posts, split: {results.split}\n")
    print_table(
        ["recommender", *names, "seconds"],
        (
            [r.label, *(r[name] for name in names.values()), r.fit_seconds + r.query_seconds]
            for r in results
        ),
    )


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def reporting() -> Iterator[None]:
    """Show notices, and on a terminal show progress too."""
    logger, handler = logging.getLogger("tagweave"), _Notices()
    logger.addHandler(handler)
    bars = _Bars() if sys.stderr.isatty() else None
    try:
        with showing_progress(bars):
            yield
    finally:
        if bars:
            bars.display.stop()
        logger.removeHandler(handler)


class _Bars:
    """One progress bar for each piece of work under way. They leave no trace."""

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        self.display = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )

    @contextmanager
    def __call__(self, description: str, total: int | None) -> Iterator[Advance]:
        task = self.display.add_task(visible(description[:50]), total=total)
        self.display.start()
        try:
            yield lambda done: self.display.advance(task, done)
        finally:
            self.display.remove_task(task)
            if not self.display.tasks:
                self.display.stop()
