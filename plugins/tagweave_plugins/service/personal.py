"""The thread on which personal models are fitted."""

import itertools
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial
from queue import PriorityQueue
from typing import Any, TypeVar

import tagweave as tw

T = TypeVar("T")

_STOP, _WAITED_FOR, _IN_ADVANCE = range(3)
# Fitting more personal models in advance than a model keeps would only evict the first.
_MOST_IN_ADVANCE = 1_000


class PersonalFits:
    """Does first what a query is waiting for. In between, it fits models before they are needed."""

    def __init__(self, current: Callable[[], tw.Model]) -> None:
        self._current, self._turns = current, itertools.count()
        self._jobs: PriorityQueue[tuple[int, int, Any, Future[Any]]] = PriorityQueue()
        self._thread = threading.Thread(target=self._run, name="tagweave-personal", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._put(_STOP, None)
        self._thread.join()

    def submit(self, work: Callable[[tw.Model], T]) -> Future[T]:
        """Call `work` with the model that is current when its turn comes."""
        return self._put(_WAITED_FOR, work)

    def prepare(self, users: Iterable[str]) -> None:
        """Fit these users' models when there is time."""
        room = max(_MOST_IN_ADVANCE - self._jobs.qsize(), 0)
        for user in itertools.islice(dict.fromkeys(users), room):
            self._put(_IN_ADVANCE, partial(_fit, user))

    def _put(self, priority: int, work: Any) -> Future[Any]:
        future: Future[Any] = Future()
        self._jobs.put((priority, next(self._turns), work, future))
        return future

    def _run(self) -> None:
        while (job := self._jobs.get())[0] != _STOP:
            *_, work, future = job
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work(self._current()))
                except Exception as error:
                    future.set_exception(error)


def _fit(user: str, model: tw.Model) -> None:
    if not model.is_ready(user):
        model.suggest(user=user)
