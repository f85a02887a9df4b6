"""A server's folder for temporary files, such as the copy of the model that its workers map."""

import glob
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

import tagweave as tw
from tagweave_plugins.service.store import models
from tagweave_plugins.service.store.database import Store

_PREFIX = ".tagweave-server-"


@contextmanager
def workspace(parent: Path) -> Iterator[Path]:
    """A new private folder in `parent`, which is removed afterwards."""
    remove_abandoned(parent)
    folder = parent / f"{_PREFIX}{secrets.token_hex(8)}"
    try:
        lock = _lock_of(folder).acquire()
    except OSError as error:
        raise tw.TagweaveError(f"cannot write in {parent}: {error.strerror}") from error
    try:
        with lock:
            folder.mkdir(0o700)
            yield folder
    finally:
        _remove(folder)


def remove_abandoned(parent: Path) -> None:
    """Remove the folders of servers that were killed. They may hold posts that are now deleted."""
    for folder in parent.glob(f"{glob.escape(_PREFIX)}{'[0-9a-f]' * 16}"):
        with suppress(Timeout, OSError), _lock_of(folder).acquire(blocking=False):
            _remove(folder)


def _lock_of(folder: Path) -> FileLock:
    return FileLock(f"{folder}.lock", mode=0o600)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        Path(f"{folder}.lock").unlink()


@contextmanager
def stored_model(store: Store, folder: Path, digest: str) -> Iterator[Path | None]:
    """The workspace's one copy of a stored model, or None if the store has a newer one by now.

    No other worker removes the copy before the block ends.
    """
    path = folder / f"{digest}.tw"
    with FileLock(folder / "model.lock"):
        if not path.exists():
            with store.transaction() as db:
                models.download(db, digest, path)
        if not path.exists():
            yield None
            return
        _unlink(set(folder.glob("*.tw")) - {path})
        yield path


def drop_copies(folder: Path) -> None:
    """Remove the workspace's copy of a model that the store has replaced."""
    with FileLock(folder / "model.lock"):
        _unlink(folder.glob("*.tw"))


def _unlink(copies: Iterable[Path]) -> None:
    for copy in copies:
        with suppress(PermissionError):  # Windows keeps a file for as long as it is mapped.
            copy.unlink()
