"""How the plugins compile their inner loops."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numba.core import event

import tagweave as tw

F = TypeVar("F", bound=Callable[..., Any])


class Rows(NamedTuple):
    """A CSR matrix as a kernel takes it. Unsigned indices spare it a check at every access."""

    pointers: tw.Codes
    columns: tw.Codes
    values: tw.Floats


def arrays(matrix: tw.Matrix, dtype: Any = np.float64) -> Rows:
    pointers, columns = (
        part.astype(np.int32, copy=False).view(np.uint32)
        for part in (matrix.indptr, matrix.indices)
    )
    return Rows(pointers, columns, matrix.data.astype(dtype, copy=False))


def kernel(function: F, *, reorder: bool = True) -> F:
    """Compile on first use, without the GIL, and keep the result if any cache can be written.

    The compiler may `reorder` sums, but NaN and infinity keep their meaning.
    """
    fastmath = {"contract", "nsz", "reassoc"} if reorder else {"contract", "nsz"}
    options = {"nogil": True, "fastmath": fastmath, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        return cast(F, numba.njit(**options)(function))


@functools.cache
def _announce() -> None:
    tw.notice("Compiling the inner loops for this machine. They are cached where possible.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"].py_func.__module__.startswith("tagweave_plugins."):
            _announce()

    def on_end(self, compiling: Any) -> None:
        """Nothing is left to say."""


event.register("numba:compile", _Announcer())
