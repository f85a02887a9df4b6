"""Answering queries in batches, in which each costs about a tenth of what it does alone."""

import asyncio
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeAlias

import tagweave as tw
from tagweave_plugins.service.schemas import Options, Query

Answer: TypeAlias = dict[str, list[dict[str, Any]]]
# None stands for a query that has to wait for its user's personal model.
_Outcome: TypeAlias = Answer | Exception | None

_OPTIONS = set(Options.model_fields)
# Fitting more personal models in advance than a model keeps would only evict the first.
_MOST_PREPARED = 1_000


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
            answers[place] = {"suggestions": [each.to_dict() for each in suggestions]}
    return answers


class Batcher:
    """Answers together the queries that arrived while it was busy. None waits for others to come.

    Personal models are fitted on a second thread, so that only their own users wait for them.
    """

    def __init__(self, current: Callable[[], tw.Model]) -> None:
        self._current = current
        self._waiting: list[tuple[Query, asyncio.Future[_Outcome]]] = []
        self._task: asyncio.Task[None] | None = None
        # Threads of its own, for which no queue of writes or long batches can compete.
        self._answering = ThreadPoolExecutor(1, "tagweave-answers")
        self._fitting = ThreadPoolExecutor(1, "tagweave-personal")
        self._unprepared: dict[str, None] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        for thread in self._answering, self._fitting:
            thread.shutdown(cancel_futures=True)

    async def answer(self, query: Query) -> Answer:
        loop = asyncio.get_running_loop()
        future: asyncio.Future[_Outcome] = loop.create_future()
        self._waiting.append((query, future))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._work())
        outcome = await future
        if isinstance(outcome, Exception):
            raise outcome
        return outcome or await loop.run_in_executor(self._fitting, self._answer_alone, query)

    async def _work(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            (queries, futures), self._waiting = zip(*self._waiting, strict=True), []
            outcomes = await loop.run_in_executor(self._answering, self._outcomes, queries)
            for future, outcome in zip(futures, outcomes, strict=True):
                if not future.cancelled():
                    future.set_result(outcome)

    def _outcomes(self, queries: Sequence[Query]) -> Sequence[_Outcome]:
        try:
            model = self._current()
            ready = [model.is_ready(query.user) for query in queries]
        except Exception as error:
            return [error] * len(queries)
        answers = iter(_isolated(model, [q for q, r in zip(queries, ready, strict=True) if r]))
        return [next(answers) if is_ready else None for is_ready in ready]

    def _answer_alone(self, query: Query) -> Answer:
        return answer_all(self._current(), [query])[0]

    def prepare(self, users: Iterable[str]) -> None:
        """Fit these users' personal models before they ask. Any thread may call this."""
        with self._lock:
            was_idle = not self._unprepared
            self._unprepared = dict.fromkeys([*self._unprepared, *users][-_MOST_PREPARED:])
            if was_idle:
                self._queue_next()

    def _queue_next(self) -> None:
        # One user at a time, so that a query which is waiting gets its turn in between.
        if self._unprepared:
            with suppress(RuntimeError):  # The server is stopping.
                self._fitting.submit(self._prepare_one)

    def _prepare_one(self) -> None:
        with self._lock:
            user, _ = self._unprepared.popitem()
            self._queue_next()
        if not (model := self._current()).is_ready(user):
            model.suggest(user=user)


def _isolated(model: tw.Model, queries: Sequence[Query]) -> Sequence[Answer | Exception]:
    """The answers, where one client's bad query fails no other's."""
    try:
        return answer_all(model, queries)
    except Exception as error:
        if len(queries) == 1:
            return [error]
    return [_isolated(model, [query])[0] for query in queries]
