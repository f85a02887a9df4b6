"""How the plugins compile their inner loops."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

import tagweave as tw

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered and fused, but NaN and infinity keep their meaning.
_OPTIONS = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}


def kernel(function: F) -> F:
    """Compile on first use, without the GIL, and keep the result if any cache can be written."""
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(F, numba.njit(**_OPTIONS)(function))


@functools.cache
def _announce() -> None:
    tw.notice("Compiling the inner loops for this machine; later runs reuse them.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"].py_func.__module__.startswith(__package__):
            _announce()

    def on_end(self, compiling: Any) -> None:
        """Nothing is left to say."""


event.register("numba:compile", _Announcer())
