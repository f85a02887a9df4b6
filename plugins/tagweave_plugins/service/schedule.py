"""When a refit is due. Each worker decides by its own clock, so no two clocks have to agree."""

import math

from tagweave_plugins.service.store.database import State

# A holder of the lease whose heartbeat has stood still for this long is taken to be dead.
LEASE_SECONDS = 8.0
# The wait after a failed refit. It doubles with each further failure, up to the longest.
RETRY_SECONDS, LONGEST_RETRY_SECONDS = 10.0, 300.0
# The least time between two refits that only take deleted private posts out of the model.
PRIVATE_SECONDS = 30.0


class Schedule:
    """Watches the store's state, and says when this worker should try to refit."""

    def __init__(self, state: State, delay: float, now: float) -> None:
        self._state, self._delay = state, delay
        self._heard = now
        self._retry_at = self._private_at = -math.inf
        self._retry_seconds = RETRY_SECONDS
        # Changes that waited through a restart wait no longer.
        self._ordinary_at = now if state.version > state.settled else math.inf

    def observe(self, state: State, now: float) -> None:
        before, self._state = self._state, state
        if (state.holder, state.heartbeat) != (before.holder, before.heartbeat):
            self._heard = now
        if state.failures != before.failures:
            self._retry_at = now + self._retry_seconds
            self._retry_seconds = min(2 * self._retry_seconds, LONGEST_RETRY_SECONDS)
        if state.settled != before.settled:
            self._retry_at, self._retry_seconds = -math.inf, RETRY_SECONDS
            self._ordinary_at = math.inf
            if any(before.settled < held <= state.settled for held in (before.held, state.held)):
                self._private_at = now + min(PRIVATE_SECONDS, self._delay)
        elif max(state.withdrawn, state.held) > max(before.withdrawn, before.held):
            # However often refits have failed, a new deletion does not wait long.
            self._retry_at = min(self._retry_at, now + RETRY_SECONDS)
        if state.version > state.settled:
            self._ordinary_at = min(self._ordinary_at, now + self._delay)

    def is_due(self, now: float) -> bool:
        state = self._state
        if state.holder:
            return now - self._heard > LEASE_SECONDS
        return now >= self._retry_at and (
            state.withdrawn > state.settled
            or (state.held > state.settled and now >= self._private_at)
            or now >= self._ordinary_at
        )
