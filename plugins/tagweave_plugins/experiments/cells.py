"""The unit of work: one contender, on one dataset, with one seed."""

import time
import traceback
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
import pandas as pd

import tagweave as tw
from tagweave_plugins.experiments.experiment import Contender, within


@attrs.frozen(eq=False)
class Setting:
    """A dataset as one seed splits it. `validation` cuts each fold's training posts again."""

    split: str
    folds: list[tw.Fold]
    validation: tw.Splitter | None


class Cell(NamedTuple):
    dataset: str
    seed: int
    contender: Contender
    metric: str

    @property
    def place(self) -> tuple[str, int, str]:
        return self.dataset, self.seed, self.contender.name

    def __str__(self) -> str:
        return f"{self.contender.name} on {self.dataset}, seed {self.seed}"


@attrs.frozen(eq=False)
class Record:
    """What a cell found. For each fold, `chosen` has the place of the candidate that answered
    its test posts, and `validation` every candidate's figure, if there were several.
    """

    result: tw.Result
    chosen: list[int]
    validation: list[list[float]]
    tune_seconds: float


class Failure(NamedTuple):
    message: str
    traceback: str


def run_cell(
    cell: Cell, settings: Mapping[tuple[str, int], Setting]
) -> tuple[Cell, Record | Failure]:
    """Tune and test. A failure is returned, so that no `map` gives up the other cells for it."""
    try:
        return cell, _measure(cell, settings[cell.dataset, cell.seed])
    except (Exception, SystemExit) as error:
        kind = "" if isinstance(error, tw.TagweaveError) else f"{type(error).__name__}: "
        return cell, Failure(f"{kind}{error}", traceback.format_exc())


def _measure(cell: Cell, setting: Setting) -> Record:
    recommenders = cell.contender.recommenders
    chosen, validation = [0] * len(setting.folds), []
    tuning = 0.0
    if len(recommenders) == 1:
        tw.warm_up(recommenders[0], setting.folds[0].train)
    else:
        started = time.perf_counter()
        # Each fold chooses for itself, since one fold may train on another's test posts.
        validation = [_validate(cell, fold.train, setting.validation) for fold in setting.folds]
        chosen = np.argmax(validation, axis=1).tolist()
        tuning = time.perf_counter() - started
    parts = [
        tw.trial(recommenders[best], [fold], cell.seed)
        for best, fold in zip(chosen, setting.folds, strict=True)
    ]
    result = attrs.evolve(
        joined(parts, "fold", range(len(parts))),
        label=cell.contender.name,
        fit_seconds=sum(part.fit_seconds for part in parts),
        query_seconds=sum(part.query_seconds for part in parts),
    )
    return Record(result, chosen, validation, tuning)


def _validate(cell: Cell, train: tw.Folksonomy, splitter: tw.Splitter | None) -> list[float]:
    with within("cutting validation posts"):
        _, folds, _ = tw.prepare(train, split=splitter)
    recommenders = cell.contender.recommenders
    figures: dict[str, float] = {}
    for recommender in recommenders:
        if tw.spec_of(recommender) not in figures:
            results = _with_siblings(recommender, recommenders, folds, cell.seed)
            figures |= {result.recommender: result[cell.metric] for result in results}
    return [figures[tw.spec_of(recommender)] for recommender in recommenders]


def _with_siblings(
    recommender: tw.Recommender, others: Sequence[Any], folds: list[tw.Fold], seed: int
) -> list[tw.Result]:
    """A recommender's result, and for free those of hybrids that differ from it only in weights."""
    if not (isinstance(recommender, tw.Hybrid) and isinstance(recommender.weights, tuple)):
        return [tw.trial(recommender, folds, seed)]
    grid = [
        other.weights
        for other in others
        if isinstance(other, tw.Hybrid)
        and isinstance(other.weights, tuple)
        and attrs.evolve(other, weights=None) == attrs.evolve(recommender, weights=None)
    ]
    return recommender.sweep(grid, folds, seed)


def joined(results: Sequence[tw.Result], column: str, numbers: Sequence[int]) -> tw.Result:
    """The answers of several results as one, with a `column` that tells them apart.

    Its times are their medians, and its `recommender` has each distinct spec on a line.
    """
    answers = [r.answers.assign(**{column: n}) for r, n in zip(results, numbers, strict=True)]
    specs = dict.fromkeys(spec for r in results for spec in r.recommender.split("\n"))
    return tw.Result(
        recommender="\n".join(specs),
        label=results[0].label,
        answers=pd.concat(answers, ignore_index=True),
        fit_seconds=float(np.median([result.fit_seconds for result in results])),
        query_seconds=float(np.median([result.query_seconds for result in results])),
    )
