"""Fitting on one side of a fold and asking about the other.

A recommender sees only the compacted training posts, and queries that have lost their tags.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

import attrs
import numpy as np
import pandas as pd

from tagweave.contracts import Recommender, Splitter
from tagweave.data.folksonomy import Folksonomy
from tagweave.data.queries import Queries
from tagweave.data.sparse import Scores
from tagweave.errors import DataError, SpecError
from tagweave.evaluation.folds import Fold, default_split, identified
from tagweave.evaluation.results import DEPTH, Result, Results, metric_at
from tagweave.model.model import Model, train
from tagweave.model.ranking import Filters, Suggestion
from tagweave.registry.executor import HERE, Executor
from tagweave.registry.reading import Readable, read
from tagweave.registry.specs import resolve, spec_of
from tagweave.runtime.progress import notice, progress
from tagweave.runtime.threads import parallel

Variants: TypeAlias = Callable[[Model, Queries], Iterable[Scores]]


def evaluate(
    data: Readable | Folksonomy,
    recommenders: str | Recommender | Iterable[str | Recommender] = "auto",
    *,
    split: str | Splitter | None = None,
    test: Readable | Folksonomy | None = None,
    core: int = 1,
    metrics: Iterable[str] = (),
    seed: int = 0,
    executor: Executor = HERE,
) -> Results:
    """Compare recommenders on a `split` of the data's p-`core`, or on given `test` posts.

    `metrics` names those to show, such as `recall@20`. The `executor` may run the
    recommenders side by side.
    """
    several = isinstance(recommenders, Iterable) and not isinstance(recommenders, str)
    specs: Any = recommenders if several else [recommenders]
    components = [resolve("recommender", spec) for spec in specs]
    if not components:
        raise SpecError("name at least one recommender")
    metrics = (metrics,) if isinstance(metrics, str) else tuple(metrics)
    depth = max([DEPTH, *(metric_at(name)[1] for name in metrics)])
    protocol, folds, posts = prepare(data, split=split, test=test, core=core)
    results = executor.map(partial(trial, folds=folds, seed=seed, depth=depth), components)
    return Results(tuple(results), protocol, posts.stats(), metrics)


def prepare(
    data: Readable | Folksonomy,
    *,
    split: str | Splitter | None = None,
    test: Readable | Folksonomy | None = None,
    core: int = 1,
) -> tuple[str, list[Fold], Folksonomy]:
    """The protocol's name, its folds, and the posts that they were cut from."""
    if split is not None and test is not None:
        raise SpecError("give a split or test posts, not both")
    splitter = None if split is None else resolve("splitter", split)
    posts = read(data) if core == 1 else read(data).core(core)
    if len(posts) == 0:
        raise DataError(f"the {core}-core of these posts is empty; try a lower p")
    if test is not None:
        return "given test posts", [_given(posts, read(test))], posts
    splitter = splitter or resolve("splitter", default_split(posts))
    folds = [fold for fold in splitter.split(posts) if len(fold.train) and len(fold.test)]
    if not folds:
        raise DataError(f"there are too few posts to split with {spec_of(splitter)}")
    return spec_of(splitter), folds, posts


def _given(posts: Folksonomy, test: Folksonomy) -> Fold:
    if posts.one_person != test.one_person:
        raise DataError("the training and test posts must both have user ids, or neither")
    asked, width = identified(test, posts), np.int64(len(posts.resources))
    pairs = (asked.user * width + asked.resource)[(asked.user >= 0) & (asked.resource >= 0)]
    leaked = np.isin(posts.user * width + posts.resource, pairs)
    if leaked.all():
        raise DataError("every training post is also a test post")
    if leaked.any():
        notice(f"{leaked.sum():,} training posts are also test posts, and were left out")
    return Fold(posts.subset(~leaked), test)


def trial(
    recommender: Recommender, folds: Iterable[Fold], seed: int = 0, *, depth: int = DEPTH
) -> Result:
    """One recommender's answers to the test posts of all folds, with `depth` tags for each."""
    folds = list(folds)
    (result,) = trials(
        [recommender], lambda model, batch: [model.shared.score(batch)], folds, seed, depth=depth
    )
    return attrs.evolve(result, rerun=partial(trial, recommender, folds, seed))


def trials(
    recommenders: Sequence[Recommender],
    variants: Variants,
    folds: Iterable[Fold],
    seed: int,
    *,
    depth: int = DEPTH,
) -> list[Result]:
    """Fit the first recommender, from whose model `variants` gives the scores of them all."""
    folds, filters = list(folds), Filters(n=depth)
    answers: list[tuple[list[Suggestion], ...]] = []
    fitting = asking = 0.0
    for fold in folds:
        rows = fold.test.to_frame().drop(columns="tags")
        started = time.perf_counter()
        model = train(fold.train, recommenders[0], seed=seed)
        fitted = time.perf_counter()
        answers += _answers(model, rows, variants, filters)
        fitting += fitted - started
        asking += time.perf_counter() - fitted
    return [
        attrs.evolve(
            Result.of(folds, rankings, label=spec_of(recommender, defaults=False), depth=depth),
            recommender=spec_of(recommender),
            fit_seconds=fitting,
            query_seconds=asking / len(recommenders),
        )
        for recommender, rankings in zip(recommenders, zip(*answers, strict=True), strict=True)
    ]


def _answers(
    model: Model, rows: pd.DataFrame, variants: Variants, filters: Filters
) -> Iterator[tuple[list[Suggestion], ...]]:
    """For each query, its suggestions under each variant."""

    def answer(batch: Queries) -> list[list[list[Suggestion]]]:
        return [model.answer(batch, scores, filters) for scores in variants(model, batch)]

    with progress("Suggesting", len(rows)) as advance:
        for answers in parallel(answer, model.batches(rows)):
            advance(len(answers[0]))
            yield from zip(*answers, strict=True)
