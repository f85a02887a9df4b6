"""Sharing work among local processes."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

from tagweave.errors import TagweaveError
from tagweave.runtime.threads import threads


class Workers(NamedTuple):
    """`submit` starts one item on its way, and as many as `slots` can run at once."""

    submit: Callable[[Any], Future[Any]]
    slots: int


@contextmanager
def local_workers(function: Callable[[Any], Any], jobs: int) -> Iterator[Workers]:
    # A forked child would inherit the locks of threads that it does not have.
    spawn, others = multiprocessing.get_context("spawn"), set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(jobs, spawn, _adopt, (function, max(threads() // jobs, 1)))
    try:
        yield Workers(lambda item: pool.submit(_call, item), jobs)
    except BrokenExecutor as error:
        raise TagweaveError("a worker process died; fewer jobs would need less memory") from error
    finally:
        for process in set(multiprocessing.active_children()) - others:
            process.terminate()
        pool.shutdown(cancel_futures=True)


_function: Callable[[Any], Any]


def _adopt(function: Callable[[Any], Any], threads: int) -> None:
    global _function
    _function = function
    os.environ["TAGWEAVE_THREADS"] = str(threads)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C, and ends this one.


def _call(item: Any) -> Any:
    return _function(item)
