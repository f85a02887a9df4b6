"""Whether a plugin may use the network."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_offline = ContextVar("offline", default=False)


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
