"""Answering queries in batches, in which each costs about a tenth of what it does alone."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

import tagweave as tw
from tagweave_plugins.service.schemas import Options, Query

Answer: TypeAlias = dict[str, list[dict[str, Any]]]

_OPTIONS = set(Options.model_fields)


def answer_all(model: tw.Model, queries: Sequence[Query]) -> list[Answer]:
    """One answer for each query, in order. Queries with the same options are scored together."""
    places_of: dict[str, list[int]] = {}
    for place, query in enumerate(queries):
        places_of.setdefault(query.model_dump_json(include=_OPTIONS), []).append(place)
    answers: list[Answer] = [{}] * len(queries)
    for places in places_of.values():
        filters = queries[places[0]].model_dump(include=_OPTIONS)
        rows = [
            queries[place].model_dump(exclude=_OPTIONS, by_alias=True, exclude_none=True)
            for place in places
        ]
        found: list[Any]
        if filters.pop("explain"):
            found = [model.explain(**row, **filters) for row in rows]
        else:
            found = model.suggest_many(rows, **filters)
        for place, suggestions in zip(places, found, strict=True):
            answers[place] = {"suggestions": [each._asdict() for each in suggestions]}
    return answers


class Batcher:
    """Answers together the queries that arrived while it was busy. None waits for company."""

    def __init__(self, current: Callable[[], tw.Model]) -> None:
        self._current = current
        self._waiting: list[tuple[Query, asyncio.Future[Answer]]] = []
        self._task: asyncio.Task[None] | None = None
        # A thread of its own, for which no queue of writes or long batches can compete.
        self._thread = ThreadPoolExecutor(1, "tagweave-answers")

    async def answer(self, query: Query) -> Answer:
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((query, future))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._work())
        answer: Answer = await future
        return answer

    async def _work(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            (queries, futures), self._waiting = zip(*self._waiting, strict=True), []
            outcomes = await loop.run_in_executor(self._thread, self._outcomes, queries)
            for future, outcome in zip(futures, outcomes, strict=True):
                if future.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    future.set_exception(outcome)
                else:
                    future.set_result(outcome)

    def _outcomes(self, queries: Sequence[Query]) -> Sequence[Answer | Exception]:
        """The answers, where one client's bad query fails no other's."""
        try:
            return answer_all(self._current(), queries)
        except Exception as error:
            if len(queries) == 1:
                return [error]
        return [self._outcomes([query])[0] for query in queries]
