"""What an experiment found, and the files of its results folder."""

import gzip
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import attrs
import pandas as pd

import tagweave as tw
from tagweave_plugins.experiments.analysis.comparison import Comparison, tidy_tables
from tagweave_plugins.experiments.experiment import Experiment
from tagweave_plugins.experiments.report.page import write_report
from tagweave_plugins.experiments.report.text import csv_bytes
from tagweave_plugins.experiments.runs import Failure, Place, Record

FORMAT = 1
TABLES = ("metrics", "pairs", "curves", "thresholds", "runs", "sweeps")
FILES = ("report.html", "results.json", "rankings.jsonl.gz", *(f"{name}.csv" for name in TABLES))


@attrs.frozen(eq=False)
class FinishedRun:
    """A run, what it depends on, and how it went."""

    place: Place
    inputs: dict[str, Any]
    outcome: Record | Failure
    reused: bool = False

    def summary(self, metrics: Iterable[str]) -> dict[str, Any]:
        row = self.place._asdict() | {"split": self.inputs["split"], "data": self.inputs["data"]}
        if isinstance(self.outcome, Failure):
            return row | {"error": self.outcome.message}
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

    def sweep(self) -> list[dict[str, Any]]:
        """A row for each fold and tuned point, with its figures on the validation posts."""
        rows = self.outcome.sweep if isinstance(self.outcome, Record) else []
        return [self.place._asdict() | row for row in rows]


@attrs.frozen(eq=False)
class Findings:
    """Every run of an experiment, and a comparison for each dataset that has any result."""

    experiment: Experiment
    runs: list[FinishedRun]
    comparisons: list[Comparison]

    @property
    def failures(self) -> dict[str, Failure]:
        return {str(r.place): r.outcome for r in self.runs if isinstance(r.outcome, Failure)}

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tidy tables `metrics`, `pairs`, `curves`, `thresholds`, `runs` and `sweeps`."""
        return tidy_tables(self.comparisons) | {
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
            "failures": {run: failure._asdict() for run, failure in self.failures.items()},
        }

    def write(self, folder: Path) -> None:
        tables = self.tables()
        contents = {f"{name}.csv": csv_bytes(table) for name, table in tables.items()}
        contents["results.json"] = json.dumps(self.to_dict(), indent=1).encode()
        for name, content in contents.items():
            with tw.atomic_write(folder / name) as file:
                file.write(content)
        self._write_rankings(folder / "rankings.jsonl.gz")
        write_report(
            folder / "report.html",
            self.comparisons,
            title=self.experiment.title,
            tables=tables,
            failures={run: failure.message for run, failure in self.failures.items()},
            versions={k: v for run in self.runs for k, v in run.inputs["versions"].items()},
        )

    def _write_rankings(self, path: Path) -> None:
        with tw.atomic_write(path, private=True) as file, gzip.GzipFile("", "w", 1, file) as lines:
            for run in self.runs:
                if isinstance(run.outcome, Record):
                    answers = run.outcome.result.answers.drop(columns="title")
                    rows = answers.assign(**run.place._asdict())
                    text = rows.to_json(orient="records", lines=True, double_precision=15)
                    lines.write(text.encode())
