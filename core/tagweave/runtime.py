"""Threads, progress, notices and atomic writes: what long work needs from its surroundings."""

import gc
import logging
import os
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from itertools import chain, islice
from pathlib import Path
from typing import IO, TypeAlias, TypeVar

from tagweave.errors import TagweaveError

T = TypeVar("T")
R = TypeVar("R")

Advance: TypeAlias = Callable[[int], None]
Reporter: TypeAlias = Callable[[str, int | None], AbstractContextManager[Advance]]

reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)
_offline = ContextVar("offline", default=False)
_WORKER = "tagweave-worker"


def notice(message: str) -> None:
    """Tell the user something in one line, through the logger `tagweave`."""
    logging.getLogger("tagweave").warning(message)


def progress(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Show work in progress where there is a display. Call the value with each amount done."""
    report = reporter.get()
    return report(description, total) if report else nullcontext(lambda _: None)


def may_download() -> bool:
    """Whether fitting may fetch what it needs. It may not while a model file is being opened."""
    return not _offline.get()


@contextmanager
def offline() -> Iterator[None]:
    token = _offline.set(True)
    try:
        yield
    finally:
        _offline.reset(token)


@contextmanager
def without_collection() -> Iterator[None]:
    """For making millions of small containers, which the collector would search again and again."""
    if enabled := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def threads() -> int:
    """How many threads to use here: TAGWEAVE_THREADS or every core, and one inside `parallel`."""
    if threading.current_thread().name.startswith(_WORKER):
        return 1
    if wanted := os.environ.get("TAGWEAVE_THREADS"):
        if not wanted.isdecimal() or int(wanted) < 1:
            raise TagweaveError(f"TAGWEAVE_THREADS must be 1 or more, not {wanted!r}")
        return int(wanted)
    cores = getattr(os, "sched_getaffinity", None)
    return len(cores(0)) if cores else os.cpu_count() or 1


def parallel(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, in order, on threads. It reads only a few items ahead."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 or (count := threads()) == 1:
        yield from map(function, chain(first, items))
        return
    pool = ThreadPoolExecutor(count, _WORKER)
    try:
        yield from results_of(
            lambda item: pool.submit(copy_context().run, function, item),
            chain(first, items),
            ahead=count + 1,
        )
    finally:
        pool.shutdown(cancel_futures=True)


def results_of(
    submit: Callable[[T], Future[R]], items: Iterable[T], ahead: int, *, ordered: bool = True
) -> Iterator[R]:
    """Keep `ahead` items under way, and yield their results in order, or as they come."""
    items = iter(items)
    pending: list[Future[R]] = []
    while pending := pending + list(map(submit, islice(items, ahead - len(pending)))):
        done = pending[0] if ordered else next(as_completed(pending))
        pending.remove(done)
        yield done.result()


def check_output(path: Path, *inputs: Path) -> None:
    """Refuse, before long work, an output that cannot be written or that is one of the inputs."""
    if not path.resolve().parent.is_dir():
        raise TagweaveError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and not path.is_file():
        raise TagweaveError(f"cannot write {path}: it is not a regular file")
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise TagweaveError(f"cannot write {path}: it is also the input")


@contextmanager
def atomic_write(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[IO[bytes]]:
    """A binary file that replaces `path` whole when the block ends, or not at all.

    A file that is replaced keeps its permissions. A new `private` one is its owner's alone.
    """
    target = Path(path).resolve()
    check_output(Path(path))
    mode = target.stat().st_mode & 0o777 if target.exists() else 0o600 if private else 0o666
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise TagweaveError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if draft.exists():
            draft.unlink()
