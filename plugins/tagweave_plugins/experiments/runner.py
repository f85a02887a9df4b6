"""Running an experiment: plan its cells, reuse those that are done, and gather what they found."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import pandas as pd

import tagweave as tw
from tagweave_plugins.experiments.cells import Cell, Failure, Record, Setting, joined, run_cell
from tagweave_plugins.experiments.comparison import Comparison
from tagweave_plugins.experiments.experiment import Dataset, Experiment, read_experiment, within
from tagweave_plugins.experiments.findings import Findings, Run
from tagweave_plugins.experiments.grids import seeded
from tagweave_plugins.experiments.provenance import data_hash, inputs_of
from tagweave_plugins.experiments.store import Store


@attrs.frozen(eq=False)
class _Prepared:
    """A dataset, with the setting that each seed gives and the hash of that setting's folds."""

    dataset: Dataset
    posts: tw.Folksonomy
    split: str
    hash: str
    private: bool
    settings: dict[int, Setting]
    hashes: dict[int, str]


def run_experiment(
    path: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    fresh: bool = False,
    executor: tw.Executor = tw.Executor(),
) -> Findings:
    """Run an experiment file, and write its results in the folder `output`.

    Cells that are already there are reused, unless `fresh`. The `executor` runs the
    others, and only this process writes.
    """
    experiment = read_experiment(path)
    prepared = [_prepare(dataset, experiment.seeds) for dataset in experiment.datasets]
    settings = {(p.dataset.name, seed): p.settings[seed] for p in prepared for seed in p.settings}
    store = Store.within(Path(output))
    runs = {run.cell.place: run for data in prepared for run in _plan(experiment, data)}
    for run in [] if fresh else runs.values():
        run.outcome = store.load(run.inputs, run.cell.contender.name)
        run.reused = run.outcome is not None

    waiting = [run.cell for run in runs.values() if not run.reused]
    if len(waiting) < len(runs):
        tw.notice(f"Reusing {len(runs) - len(waiting):,} of {len(runs):,} cells")
    with tw.progress("Cells", len(waiting)) as advance:
        work = partial(run_cell, settings=settings)
        for cell, outcome in executor.map(work, waiting, ordered=False):
            run = runs[cell.place]
            run.outcome = outcome
            if isinstance(outcome, Failure):
                tw.notice(f"{cell} failed: {outcome.message}")
            else:
                store.save(run.inputs, outcome)
                split = run.inputs["split"]
                tw.observe(outcome.result, dataset=cell.dataset, split=split, seed=cell.seed)
            advance(1)

    compared = [_compare(experiment, data, list(runs.values())) for data in prepared]
    findings = Findings(experiment, list(runs.values()), [one for one in compared if one])
    with tw.progress("Writing the results"):
        findings.write(Path(output))
    return findings


def _prepare(dataset: Dataset, seeds: Iterable[int]) -> _Prepared:
    with within(f"dataset {dataset.name!r}"):
        whole, test = dataset.read()
        given = [whole, *([test] if test else [])]
        default, _, posts = tw.prepare(whole, split=dataset.split, test=test, core=dataset.core)
        # The core's own choice of split comes back with a seed that the user did not give.
        spec = dataset.split or (None if test else _without_seed(default))
        settings, hashes = {}, {}
        for seed in seeds:
            splitter = seeded(spec, seed) if spec else None
            split, folds, _ = tw.prepare(posts, split=splitter, test=test)
            validation = seeded(dataset.validation, seed) if dataset.validation else splitter
            settings[seed] = Setting(split, folds, validation)
            hashes[seed] = data_hash(part for fold in folds for part in fold)
    private = any(part.private.any() for part in given)
    return _Prepared(dataset, posts, spec or default, data_hash(given), private, settings, hashes)


def _without_seed(split: str) -> str:
    return tw.spec_of(tw.resolve("splitter", split), defaults=False)


def _plan(experiment: Experiment, data: _Prepared) -> Iterator[Run]:
    for seed, setting in data.settings.items():
        for contender in experiment.contenders:
            if data.dataset.name in contender.datasets:
                cell = Cell(data.dataset.name, seed, contender, experiment.metrics[0])
                yield Run(cell, inputs_of(cell, setting, data.hashes[seed]))


def _compare(experiment: Experiment, data: _Prepared, runs: list[Run]) -> Comparison | None:
    """Pool the seeds of each contender. One that lacks a seed cannot be paired, and is left out."""
    results: list[tw.Result] = []
    sweeps: list[dict[str, Any]] = []
    for contender in experiment.contenders:
        own = [r for r in runs if r.cell.place[::2] == (data.dataset.name, contender.name)]
        records = [run.outcome for run in own if isinstance(run.outcome, Record)]
        if len(records) == len(experiment.seeds):
            results.append(joined([record.result for record in records], "seed", experiment.seeds))
            sweeps += [row for run in own for row in run.sweep()]
    if not results:
        return None
    facts = {"seeds": ", ".join(str(seed) for seed in experiment.seeds), "hash": data.hash}
    if data.dataset.core > 1:
        facts = {"pruning": f"{data.dataset.core}-core"} | facts
    if sweeps:
        split = data.dataset.validation or (
            "the default split" if data.dataset.test else data.split
        )
        facts = {"validation": f"{split}, within the training posts"} | facts
    return Comparison(
        dataset=data.dataset.name,
        results=tw.Results(tuple(results), data.split, data.posts.stats()),
        baseline=experiment.baseline,
        examples=experiment.examples and not data.private,
        seeds=len(experiment.seeds),
        metrics=experiment.metrics,
        sweeps=pd.DataFrame(sweeps),
        facts=facts,
    )
