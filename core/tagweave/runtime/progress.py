"""Telling the user what is going on."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias

Advance: TypeAlias = Callable[[int], None]
Display: TypeAlias = Callable[[str, int | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)
_quiet = ContextVar("quiet", default=False)


def notice(message: str) -> None:
    """Tell the user something in one line, through the logger `tagweave`."""
    if not _quiet.get():
        logging.getLogger("tagweave").warning(message)


@contextmanager
def quiet() -> Iterator[None]:
    """Drop the notices of the work in this block."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


def progress(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Show work in progress where there is a display. Call the value with each amount done."""
    display = _display.get()
    return display(description, total) if display else nullcontext(lambda _: None)


@contextmanager
def showing_progress(display: Display | None) -> Iterator[None]:
    """Send the progress of the work in this block to `display`, or with None to nowhere."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
