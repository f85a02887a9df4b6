"""Fitting several recommenders at once, in other processes or on other machines."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from tagweave.context import Context
from tagweave.contracts import Recommender, Scorer
from tagweave.data.folksonomy import Folksonomy
from tagweave.model import stored_models
from tagweave.registry.specs import unnamed
from tagweave.runtime.progress import quiet


def fit_all(recommenders: Sequence[Recommender], context: Context) -> tuple[Scorer, ...]:
    """`context.fit` of each recommender, shared among the context's workers if it has any.

    Those of one class go to the same worker, since they tend to prepare the same things. Models
    come back as a model file would hold them, so one that cannot be stored is fitted here again.
    """
    if context.executor and len(groups := _unfitted_by_class(recommenders, context)) > 1:
        results = context.executor.map(partial(_fit_and_store, context.data, context.seed), groups)
        for group, (state, arrays) in zip(groups, results, strict=True):
            stored_models.restore(state, context, arrays.__getitem__, unnamed(group))
    return tuple(map(context.fit, recommenders))


def _unfitted_by_class(
    recommenders: Sequence[Recommender], context: Context
) -> list[list[Recommender]]:
    groups: dict[type, list[Recommender]] = defaultdict(list)
    for recommender in recommenders:
        if all(known != recommender for known, _ in context.fitted):
            groups[type(recommender)].append(recommender)
    return list(groups.values())


def _fit_and_store(
    data: Folksonomy, seed: int, recommenders: list[Recommender]
) -> tuple[dict[str, Any], dict[str, Any]]:
    context, arrays = Context(data, seed), dict[str, Any]()

    def keep(array: Any) -> str:
        arrays[name := str(len(arrays))] = array
        return name

    fit_all(recommenders, context)
    with quiet():
        return stored_models.store(context, keep, unnamed(recommenders)), arrays
