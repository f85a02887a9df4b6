"""When to refit, and how the last refit went."""

import math
import threading
import time
from datetime import UTC, datetime

import tagweave as tw
from tagweave_plugins.service.live import LiveModel
from tagweave_plugins.service.schemas import Refit

RETRY_SECONDS = 10.0


class Refits:
    """A thread that refits `delay` seconds after a change, or at once where that cannot wait."""

    def __init__(self, live: LiveModel, delay: float) -> None:
        self.last: Refit | None = None
        self.running = False
        self._live, self._delay = live, delay
        self._due = time.monotonic() if live.pending else math.inf
        self._changed = threading.Condition()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="tagweave-refits", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Abandon any refit under way. Its changes are still in the store."""
        self._stopped.set()
        self.schedule(urgent=True)
        self._thread.join()

    def schedule(self, *, urgent: bool) -> None:
        with self._changed:
            self._due = min(self._due, time.monotonic() + (0 if urgent else self._delay))
            self._changed.notify()

    def _run(self) -> None:
        while self._wait_until_due():
            if self._live.pending and not self._refit():
                self._stopped.wait(RETRY_SECONDS)
                self.schedule(urgent=False)
            # A post that was made private during the refit may have been public in it.
            if self._live.model.overdue:
                self.schedule(urgent=True)

    def _wait_until_due(self) -> bool:
        with self._changed:
            while not self._stopped.is_set() and (left := self._due - time.monotonic()) > 0:
                self._changed.wait(min(left, threading.TIMEOUT_MAX))
            self._due = math.inf
        return not self._stopped.is_set()

    def _refit(self) -> bool:
        self.running, start, error = True, time.monotonic(), None
        try:
            self._live.refit(self._stopped)
        except Exception as failure:
            error = str(failure) or repr(failure)
            if not self._stopped.is_set():
                tw.notice(f"The refit failed, and the old model goes on serving: {error}")
        self.last = Refit(finished=datetime.now(UTC), seconds=time.monotonic() - start, error=error)
        self.running = False
        return error is None
