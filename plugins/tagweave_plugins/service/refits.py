"""A refit, from taking the lease to the new model in the store and in the model file."""

import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tagweave_plugins.service.fitter import Fit, FitError
from tagweave_plugins.service.logs import describe, log
from tagweave_plugins.service.store import changes, models, tables
from tagweave_plugins.service.store.database import State, Store, StoreError, Transaction
from tagweave_plugins.service.workspace import stored_model

HEARTBEAT_SECONDS = 1.0
# What the store and the model file get when the real recommender cannot be fitted and a deleted
# post has to leave them. It only counts, so no post can make it fail.
STAND_IN = "hybrid(user_tags, resource_tags, popular)"


class LeaseLostError(Exception):
    """Another worker has taken over, or another model file was taken in."""


class Refit:
    """One attempt. `model_file` is the file to keep up to date, if there is one."""

    def __init__(
        self, store: Store, folder: Path, model_file: Path | None, stopping: threading.Event
    ) -> None:
        self._store, self._folder, self._model_file = store, folder, model_file
        self._stopping, self._ended = stopping, threading.Event()
        self._name = secrets.token_hex(8)

    def run(self, seen: State) -> None:
        """Refit, unless another worker has touched the lease since the state was `seen`."""
        with self._store.writing() as transaction:
            state = transaction.state
            if (state.holder, state.heartbeat) != (seen.holder, seen.heartbeat):
                return
            waiting = changes.Changes.since(transaction.db, state.fitted, state)
            renamings = changes.renamings(transaction.db)
            transaction.set(holder=self._name, heartbeat=state.heartbeat + 1, claimed=state.version)
        if state.holder:
            log("A worker stopped in the middle of a refit, and another takes over.")
        with (
            suppress(LeaseLostError),
            self._heartbeats(),
            tempfile.TemporaryDirectory(dir=self._folder) as name,
        ):
            fit = Fit(Path(name, "base"), waiting, renamings, state.spec, Path(name, "draft"))
            self._finish(self._attempt(fit, state), state)

    def _attempt(self, fit: Fit, state: State) -> dict[str, Any]:
        """What to record in the store's state about the outcome."""
        start = time.monotonic()
        try:
            error = self._fit_and_publish(fit, state)
        except LeaseLostError:
            raise
        except Exception as failure:
            if not self._is_wanted():
                return {}
            summary = failure.summary if isinstance(failure, FitError) else describe(failure)
            log(f"The refit failed, and the old model goes on serving: {summary}")
            # PostgreSQL's text cannot hold every character that a post can.
            error = repr(str(failure)[:1000])[1:-1]
            outcome = {"failures": state.failures + 1}
        else:
            count = len(fit.changes.posts) + len(fit.changes.deleted)
            log(f"Refitted in {time.monotonic() - start:.1f} s. Changes taken in: {count:,}.")
            if error:
                log(f"{error}.")
            outcome = {"settled": state.version}
        seconds = time.monotonic() - start
        return outcome | {"finished": time.time(), "seconds": seconds, "error": error}

    def _fit_and_publish(self, fit: Fit, state: State) -> str | None:
        with stored_model(self._store, self._folder, state.model) as base:
            if base is None:
                raise LeaseLostError
            shutil.copyfile(base, fit.base)
        try:
            fit.run(self._is_wanted)
        except FitError:
            unmirrored = state.stand_in and self._model_file and state.file != state.model
            holds_deleted = max(state.withdrawn, state.held) > state.fitted or unmirrored
            if holds_deleted and self._is_wanted():
                fit._replace(spec=STAND_IN).run(self._is_wanted)
                self._publish(fit, stand_in=True)
                log("Deleted posts have left the stored model, which is a simple one for now.")
            raise
        return self._publish(fit, stand_in=False)

    def _publish(self, fit: Fit, *, stand_in: bool) -> str | None:
        """Store the draft and mirror it. Say so if the model file had to be left alone."""
        through, complaint = fit.changes.through, None
        with self._holding() as transaction:
            digest = models.upload(transaction, fit.draft)
            taken_in = tables.renamings.c.version <= through
            transaction.db.execute(tables.renamings.delete().where(taken_in))
            transaction.set(fitted=through, stand_in=stand_in)
        try:
            # This also takes the older model, with its deleted posts, out of the workspace.
            with stored_model(self._store, self._folder, digest):
                pass
            if self._model_file:
                with self._holding() as transaction:
                    if not models.mirror(transaction, fit.draft, self._model_file):
                        complaint = models.replaced_file(self._model_file)
        finally:
            self._store.scrub()
        with self._holding() as transaction:
            transaction.set(scrubbed=max(transaction.state.scrubbed, through))
        return complaint

    def _finish(self, outcome: dict[str, Any], state: State) -> None:
        with self._holding() as transaction:
            transaction.set(holder=None, refits=state.refits + bool(outcome), **outcome)

    def _is_wanted(self) -> bool:
        return not (self._stopping.is_set() or self._ended.is_set())

    @contextmanager
    def _holding(self) -> Iterator[Transaction]:
        """A write that happens only if this refit still has the lease, and that renews it."""
        with self._store.writing() as transaction:
            if transaction.state.holder != self._name:
                self._ended.set()
                raise LeaseLostError
            transaction.set(heartbeat=transaction.state.heartbeat + 1)
            yield transaction

    @contextmanager
    def _heartbeats(self) -> Iterator[None]:
        def beat() -> None:
            while not self._ended.wait(HEARTBEAT_SECONDS):
                with suppress(StoreError, LeaseLostError), self._holding():
                    pass

        thread = threading.Thread(target=beat, name="tagweave-heartbeat", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._ended.set()
            thread.join()
