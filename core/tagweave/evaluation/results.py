"""What an evaluation found."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd

from tagweave.contracts import Metric
from tagweave.data.sparse import Floats
from tagweave.data.text import tag_key
from tagweave.errors import PluginError, SpecError
from tagweave.evaluation.outcomes import Outcomes
from tagweave.registry.entries import registry
from tagweave.registry.specs import resolve
from tagweave.runtime.progress import notice

DEPTH = 10
HEADLINE = ("f1@5", "precision@5", "recall@5", "ndcg@10", "map@10", "mrr", "coverage")


def metric_at(name: str) -> tuple[Metric, int]:
    """The metric and the k that a name such as `f1@5` stands for. Without a k it is 10."""
    spec, _, k = name.partition("@")
    if k and not (k.isdecimal() and 1 <= int(k) <= DEPTH):
        raise SpecError(f"in {name!r}, k must be from 1 to {DEPTH}")
    return resolve("metric", spec), int(k or DEPTH)


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Result:
    """One recommender's answers. `recommender` is its full spec, and `label` a short one.

    `answers` has a row per test post: `fold`, `user`, `resource`, `title`, `known_user`,
    `known_resource`, the true `tags`, and the `suggested` ones with their `scores`.
    """

    recommender: str
    label: str
    answers: pd.DataFrame
    fit_seconds: float
    query_seconds: float

    def __repr__(self) -> str:
        return f"<Result of {self.label} on {len(self.answers):,} posts>"

    def __getitem__(self, name: str) -> float:
        """One figure, by a name such as `f1@5`."""
        return float(metric_at(name)[0].aggregate(self.components(name).mean(axis=0)))

    def components(self, name: str) -> Floats:
        """Test posts × the components of a metric, ready to be sliced or resampled."""
        metric, k = metric_at(name)
        return np.asarray(metric.measure(self.outcomes.at(k))).reshape(len(self.answers), -1)

    @cached_property
    def outcomes(self) -> Outcomes:
        truths, rankings = self.answers["tags"].tolist(), self.answers["suggested"].tolist()
        key = {tag: tag_key(tag) for tag in set().union(*truths, *rankings)}
        hits = np.zeros((len(truths), DEPTH), bool)
        for row, (truth, ranking) in enumerate(zip(truths, rankings, strict=True)):
            wanted = {key[tag] for tag in truth}
            hits[row, : len(ranking)] = [key[tag] in wanted for tag in ranking]
        return Outcomes(hits, np.array(list(map(len, rankings))), np.array(list(map(len, truths))))

    @cached_property
    def metrics(self) -> dict[str, float]:
        """Every installed metric at every k from 1 to 10, and plain `mrr` and `coverage`."""
        figures = {name: self[name] for name in HEADLINE}
        for name in registry().names("metric"):
            try:
                figures |= {f"{name}@{k}": self[f"{name}@{k}"] for k in range(1, DEPTH + 1)}
            except PluginError as error:
                notice(str(error))
        return figures


def observe(result: Result, *, dataset: str, split: str, seed: int) -> None:
    """Show a new result to the plugins that have the hook `tagweave_result`."""
    registry().tell("tagweave_result", result=result, dataset=dataset, split=split, seed=seed)


@attrs.frozen(eq=False, repr=False)
class Results:
    """One `Result` per recommender, on the same test posts. `split` says how they were chosen."""

    results: tuple[Result, ...]
    split: str
    stats: dict[str, Any]

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, place: int) -> Result:
        return self.results[place]

    def to_frame(self) -> pd.DataFrame:
        """A row per recommender, and a column per metric."""
        rows = [{"recommender": result.recommender, **result.metrics} for result in self]
        return pd.DataFrame(rows, index=[result.label for result in self])

    def to_dict(self) -> dict[str, Any]:
        """What `tagweave evaluate --json` prints."""
        results = [
            {
                "recommender": result.recommender,
                "metrics": result.metrics,
                "fit_seconds": result.fit_seconds,
                "query_seconds": result.query_seconds,
            }
            for result in self
        ]
        return {"split": self.split, "test_posts": len(self[0].answers), "results": results}

    def report(
        self, path: str | os.PathLike[str], *, dataset: str = "Posts", examples: bool = False
    ) -> None:
        """Write an HTML report, in which the first recommender is the baseline.

        `examples` adds some test posts, with their tags and suggestions, private or not.
        """
        write = registry().manager.hook.tagweave_report
        if not write(results=self, path=Path(path), dataset=dataset, examples=examples):
            raise PluginError("no plugin wrote the report; try tagweave plugins --check")

    def _headline(self) -> pd.DataFrame:
        return self.to_frame()[list(HEADLINE)].round(3)

    def __repr__(self) -> str:
        return self._headline().to_string()

    def _repr_html_(self) -> str:
        return self._headline().to_html()
