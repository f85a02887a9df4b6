"""What a run found, and the files of its results folder."""

import gzip
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import attrs
import pandas as pd

import tagweave as tw
from tagweave_plugins.experiments.cells import Cell, Failure, Record
from tagweave_plugins.experiments.comparison import Comparison
from tagweave_plugins.experiments.experiment import Experiment
from tagweave_plugins.experiments.report.page import write_report
from tagweave_plugins.shared.spreadsheets import guarded

FORMAT = 1


@attrs.define(eq=False)
class Run:
    """A cell, what it depends on, and how it went."""

    cell: Cell
    inputs: dict[str, Any]
    outcome: Record | Failure | None = None
    reused: bool = False

    @property
    def names(self) -> dict[str, Any]:
        return dict(zip(("dataset", "seed", "recommender"), self.cell.place, strict=True))

    def summary(self, metrics: Iterable[str]) -> dict[str, Any]:
        row = self.names | {"split": self.inputs["split"], "data": self.inputs["data"]}
        if not isinstance(self.outcome, Record):
            return row | {"error": self.outcome and self.outcome.message}
        result = self.outcome.result
        return row | {
            "spec": result.recommender,
            **{name: result[name] for name in metrics},
            "test_posts": len(result.answers),
            "tune_seconds": self.outcome.tune_seconds,
            "fit_seconds": result.fit_seconds,
            "query_seconds": result.query_seconds,
            "error": None,
        }

    def sweep(self) -> Iterator[dict[str, Any]]:
        """A row for each fold and candidate, with its figure on the validation posts."""
        if not isinstance(self.outcome, Record):
            return
        for fold, values in enumerate(self.outcome.validation):
            for place, candidate in enumerate(self.cell.contender.candidates):
                yield self.names | {
                    "fold": fold,
                    "point": candidate.point,
                    "spec": self.inputs["candidates"][place],
                    "metric": self.cell.metric,
                    "value": values[place],
                    "chosen": place == self.outcome.chosen[fold],
                }


@attrs.frozen(eq=False)
class Findings:
    """Every run of an experiment, and a comparison for each dataset that has any result."""

    experiment: Experiment
    runs: list[Run]
    comparisons: list[Comparison]

    @property
    def failures(self) -> dict[str, Failure]:
        return {str(run.cell): run.outcome for run in self.runs if isinstance(run.outcome, Failure)}

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tidy tables `metrics`, `curves`, `runs` and `sweeps`."""
        return {
            "metrics": _stacked({one.dataset: one.estimates for one in self.comparisons}),
            "curves": _stacked({one.dataset: one.curves for one in self.comparisons}),
            "runs": pd.DataFrame(run.summary(self.experiment.metrics) for run in self.runs),
            "sweeps": pd.DataFrame(row for run in self.runs for row in run.sweep()),
        }

    def to_dict(self) -> dict[str, Any]:
        """What results.json holds: the tables, and all that is needed to repeat them."""
        tables = {
            name: table.astype(object).where(table.notna(), None).to_dict("records")
            for name, table in self.tables().items()
        }
        for row, run in zip(tables["runs"], self.runs, strict=True):
            row |= {"reused": run.reused, "inputs": run.inputs}
        return {
            "format": FORMAT,
            "title": self.experiment.title,
            "baseline": self.experiment.baseline,
            "experiment": self.experiment.source,
            "datasets": {
                one.dataset: {"stats": one.results.stats, "resampled": one.unit, **one.facts}
                for one in self.comparisons
            },
            **tables,
            "failures": {cell: failure._asdict() for cell, failure in self.failures.items()},
        }

    def write(self, folder: Path) -> None:
        texts = {f"{name}.csv": _csv(table) for name, table in self.tables().items()}
        texts["results.json"] = json.dumps(self.to_dict(), indent=1)
        for name, text in texts.items():
            with tw.atomic_write(folder / name) as file:
                file.write(text.encode(errors="backslashreplace"))
        self._write_rankings(folder / "rankings.jsonl.gz")
        failures = {cell: failure.message for cell, failure in self.failures.items()}
        versions = {k: v for run in self.runs for k, v in run.inputs["versions"].items()}
        title = self.experiment.title
        write_report(folder / "report.html", title, self.comparisons, failures, versions)

    def _write_rankings(self, path: Path) -> None:
        with tw.atomic_write(path, private=True) as file, gzip.GzipFile("", "w", 1, file) as lines:
            for run in self.runs:
                if isinstance(run.outcome, Record):
                    rows = run.outcome.result.answers.drop(columns="title").assign(**run.names)
                    text = rows.to_json(orient="records", lines=True, double_precision=15)
                    lines.write(text.encode())


def _stacked(frames: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, names=["dataset"]).reset_index(0) if frames else pd.DataFrame()


def _csv(table: pd.DataFrame) -> str:
    cells = table.map(lambda cell: json.dumps(cell) if isinstance(cell, dict) else cell)
    cells = cells.map(lambda cell: guarded(cell) if isinstance(cell, str) else cell)
    return cells.to_csv(index=False, lineterminator="\r\n")
