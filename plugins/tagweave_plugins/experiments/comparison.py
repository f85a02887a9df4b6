"""What was found on one dataset, as the tables that the files and the report are made from."""

from functools import cached_property
from itertools import product

import attrs
import numpy as np
import pandas as pd

import tagweave as tw
from tagweave_plugins.experiments.statistics import estimates, units

METRICS = ("f1@5", "precision@5", "recall@5", "ndcg@10")
ALL = "all"


@attrs.frozen(eq=False, kw_only=True)
class Comparison:
    """`results` have distinct labels, and answer the same posts, pooled over some `seeds`.

    The first of the `metrics` is the main one.
    `sweeps` has a row for each `recommender`, `seed`, `fold` and grid `point`, with its `value`
    on validation posts and whether it was `chosen`. `facts` are named lines on how all this was
    measured, and `examples` says whether single posts may be shown.
    """

    dataset: str
    results: tw.Results
    baseline: str
    examples: bool
    seeds: int = 1
    metrics: tuple[str, ...] = METRICS
    sweeps: pd.DataFrame = attrs.field(factory=pd.DataFrame)
    facts: dict[str, str] = attrs.field(factory=dict)

    @property
    def labels(self) -> list[str]:
        return [result.label for result in self.results]

    @property
    def answers(self) -> pd.DataFrame:
        """The first result's answers, for the columns that all have in common."""
        return self.results[0].answers

    @property
    def unit(self) -> str:
        return units(self.answers)[0]

    @cached_property
    def slices(self) -> dict[str, tw.Mask]:
        """All test posts, and each part of them that is neither empty nor the whole."""
        slices = {ALL: np.ones(len(self.answers), bool)}
        for side in "resource", "user":
            known = self.answers[f"known_{side}"].to_numpy(bool)
            if known.any() and not known.all():
                slices |= {f"known {side}s": known, f"new {side}s": ~known}
        return slices

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """A row for each slice, metric and recommender."""
        frames = [
            estimates(self.results.results, self.metrics, self.baseline, rows).assign(
                slice=name, posts=rows.sum()
            )
            for name, rows in self.slices.items()
        ]
        frame = pd.concat(frames, ignore_index=True)
        return frame.set_index(["recommender", "slice", "posts"]).reset_index()

    def estimate(self, metric: str | None = None, slice: str = ALL) -> pd.DataFrame:
        """The estimates of one metric, by default the main one, indexed by recommender."""
        rows = self.estimates
        wanted = (rows["metric"] == (metric or self.metrics[0])) & (rows["slice"] == slice)
        return rows[wanted].set_index("recommender")

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Precision, in both definitions, and recall for 1 to 10 tags."""
        names = "precision", "precision_returned", "recall"
        return pd.DataFrame(
            {"recommender": result.label, "n": n} | {name: result[f"{name}@{n}"] for name in names}
            for result, n in product(self.results, range(1, 11))
        )
