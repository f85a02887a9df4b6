"""Child processes that never outlive their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, NamedTuple


class Child(NamedTuple):
    process: BaseProcess
    pipe: Connection


def start(function: Callable[..., None], *arguments: Any) -> Child:
    """Call `function(pipe, *arguments)` in a new process. What it sends comes out of `pipe`."""
    # A forked child would inherit the locks of threads that it does not have.
    spawn = multiprocessing.get_context("spawn")
    receiving, sending = spawn.Pipe(duplex=False)
    with sending:
        process = spawn.Process(target=_main, args=(function, sending, *arguments))
        process.start()
    return Child(process, receiving)


@contextmanager
def started(function: Callable[..., None], *arguments: Any) -> Iterator[Child]:
    """Like `start`, and the process is killed when the block ends."""
    child = start(function, *arguments)
    try:
        yield child
    finally:
        child.process.kill()
        child.process.join()
        child.pipe.close()


def ending_of(process: BaseProcess) -> str:
    code = process.exitcode or 0
    return f"was ended by signal {-code}" if code < 0 else f"ended with status {code}"


def _main(function: Callable[..., None], *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C, and ends this one.
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    function(*arguments)


def _end_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
