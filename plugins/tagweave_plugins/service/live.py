"""The model that is served, kept in step with the store and the model file.

At every moment the file and the store together hold each acknowledged change.
"""

import glob
import hashlib
import os
import shutil
import tempfile
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

import tagweave as tw
from tagweave_plugins.service import fitter
from tagweave_plugins.service.store import Post, Store


class LiveModel:
    """Any thread may read `model`, learn or forget. One at a time may refit."""

    def __init__(self, path: Path, store: Path, *, accept_model: bool = False) -> None:
        self.path = path.resolve()
        self._digest = _digest(path)
        self.model = _warmed(tw.load(path))
        posts = self.model.posts
        self.one_person, self.fields = posts.one_person, posts.content.fields
        self._timed = posts.has_times or not len(posts)
        self._lock = threading.Lock()
        self._drafts = f".{self.path.name}.refit-"
        self._store = Store(store)
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self._resume(accept_model)
            on_failure.pop_all()

    def _resume(self, accept_model: bool) -> None:
        self._check_file()
        replaced = not self._store.continues(self._digest)
        if replaced and not accept_model:
            raise tw.TagweaveError(
                f"{self.path} is not the model file that this service last saved, so it may lack "
                "posts that were acknowledged, or hold some that were deleted or made private. "
                "Put that file back, or pass --accept-model if this one is up to date"
            )
        try:
            self.model = self._store.changes().applied_to(self.model)
        except tw.DataError as error:
            message = f"the changes in {self._store.path} do not suit {self.path}: {error}"
            raise tw.DataError(message) from error
        if replaced:
            self._store.hand_over(self._digest, through=0)
        # The draft of a killed server may hold posts that are deleted later.
        for leftover in self.path.parent.glob(f"{glob.escape(self._drafts)}*"):
            shutil.rmtree(leftover, ignore_errors=True)

    @property
    def pending(self) -> int:
        """How many changes the model file lacks."""
        return self._store.pending

    def close(self) -> None:
        with self._lock:
            self._store.close()

    def learn(self, rows: Sequence[Post]) -> list[Post]:
        """Store and learn all of these posts or none, and return them as they are kept."""
        for row in rows:
            if not any(map(str.strip, row["tags"])):
                raise tw.DataError("a post needs a tag; delete one that has lost its last")
        posts = tw.read(rows).to_frame()
        # Without a time, what was just saved would count as the oldest post of all.
        times = posts["time"].fillna(datetime.now(UTC)) if self._timed else posts["time"]
        posts["time"] = times.astype("str").fillna("")
        kept = [{str(k): v for k, v in post.items()} for post in posts.to_dict("records")]
        parsed = tw.read(kept)
        with self._lock:
            model = self.model.learn(parsed)
            self._store.save(kept)
            self.model = model
        return kept

    def forget(self, user: str | None, resource: str | None) -> int:
        """Forget a post or all of a user's, for good, and return how many that was."""
        with self._lock:
            before, model = self.model, self.model.forget(user, resource)
            self._store.forget((user or "").strip(), resource and resource.strip())
            self.model = model
        return before.post_count - model.post_count

    def refit(self, cancelled: threading.Event) -> None:
        """Move the stored changes into the model file, and serve that."""
        self._check_file()
        with self._lock:
            changes = self._store.changes()
        with tempfile.TemporaryDirectory(prefix=self._drafts, dir=self.path.parent) as folder:
            draft = Path(folder, self.path.name)
            fitter.fit(self.path, changes, draft, cancelled)
            fresh, digest = _warmed(tw.load(draft)), _digest(draft)
            with self._lock:
                self._store.expect(self._digest, digest)
            shutil.copymode(self.path, draft)
            self._check_file()
            draft.replace(self.path)
            self._digest = digest
        _sync(self.path.parent)
        with self._lock:
            self.model = self._store.changes(after=changes.through).applied_to(fresh)
            self._store.hand_over(digest, changes.through)

    def _check_file(self) -> None:
        if _digest(self.path) != self._digest:
            raise tw.TagweaveError(
                f"{self.path} was replaced under the running service, which leaves it alone; "
                "restart the service"
            )


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise tw.ModelFileError(f"cannot open {path}: {error.strerror}") from error


def _warmed(model: tw.Model) -> tw.Model:
    """Let no client wait for the indexes and the compiled code that a first query builds."""
    newest = np.arange(model.post_count)[-1:]
    model.suggest_many(model.posts.subset(newest).to_frame())
    return model


def _sync(folder: Path) -> None:
    """Make a renaming outlast a power cut. Only POSIX can open a folder for that."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
