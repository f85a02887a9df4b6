"""What a worker does in the background: follow the store, refit, and scrub."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tagweave_plugins.service.logs import describe, log
from tagweave_plugins.service.refits import Refit
from tagweave_plugins.service.replica import Replica
from tagweave_plugins.service.schedule import Schedule
from tagweave_plugins.service.store.changes import count_unsettled
from tagweave_plugins.service.store.database import State

POLL_SECONDS = 0.2
# Scrubbing rewrites an SQLite store, so deletions that come within this time share one.
SCRUB_SECONDS = 5.0


class Upkeep:
    def __init__(self, replica: Replica, model_file: Path | None, refit_after: float) -> None:
        self._replica, self._store, self._model_file = replica, replica.store, model_file
        self._seen = self._store.state()
        self._schedule = Schedule(self._seen, refit_after, time.monotonic())
        self._scrub_at = -math.inf
        self._stopping = threading.Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        """At the end any refit under way is abandoned. Its changes are still in the store."""
        threads = [
            threading.Thread(target=self._repeat, args=task, daemon=True)
            for task in [("follow the store", self._replica.refresh), ("refit", self._maintain)]
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            for thread in threads:
                thread.join()

    def _repeat(self, purpose: str, step: Callable[[], None]) -> None:
        """A failure is logged when it begins and when it ends, however long it lasts."""
        failing = False
        while not self._stopping.wait(5 * POLL_SECONDS if failing else POLL_SECONDS):
            try:
                step()
            except Exception as error:
                if not failing:
                    log(f"Unable to {purpose} for now: {describe(error)}")
                failing = True
            else:
                if failing:
                    log(f"Able to {purpose} again.")
                failing = False

    def _maintain(self) -> None:
        state, now = self._store.state(), time.monotonic()
        self._schedule.observe(state, now)
        if state.heartbeat != self._seen.heartbeat:
            self._scrub_at = now + SCRUB_SECONDS
        self._seen = state
        if self._schedule.is_due(now):
            if state.holder or count_unsettled(self._store, state):
                Refit(self._store, self._replica.folder, self._model_file, self._stopping).run(
                    state
                )
            else:
                self._settle(state)
        elif state.erased > state.scrubbed and not state.holder and now >= self._scrub_at:
            self._scrub(state)

    def _scrub(self, state: State) -> None:
        with self._store.writing() as transaction:
            if transaction.state.heartbeat != state.heartbeat:
                return  # Another worker was first.
            transaction.set(heartbeat=state.heartbeat + 1)
        self._store.scrub()
        with self._store.writing() as transaction:
            transaction.set(scrubbed=max(transaction.state.scrubbed, state.erased))

    def _settle(self, state: State) -> None:
        """Pass over changes that cancelled out, such as a private post and its deletion."""
        with self._store.writing() as transaction:
            if transaction.state == state:
                transaction.set(settled=state.version)
