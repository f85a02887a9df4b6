"""How the plugins compile their inner loops."""

import functools
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numba.core import event

import tagweave as tw

F = TypeVar("F", bound=Callable[..., Any])

# Within a kernel this makes an integer 64 bits wide, so that a subroutine is compiled only once.
signed = cast(Callable[[Any], int], np.int64)

_OPTIONS = {
    "fastmath": {"contract", "nsz", "reassoc"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


class Rows(NamedTuple):
    """A CSR matrix as a kernel takes it. Unsigned indices spare it a check at every access."""

    pointers: tw.Codes
    columns: tw.Codes
    values: tw.Floats


def arrays(matrix: tw.Matrix, dtype: Any = np.float64) -> Rows:
    if matrix.format != "csr":  # A kernel would read beyond the ends of its arrays.
        raise ValueError(f"a matrix is stored as {matrix.format}, and not by rows")
    return Rows(
        np.asarray(matrix.indptr, np.int32).view(np.uint32),
        np.asarray(matrix.indices, np.int32).view(np.uint32),
        np.asarray(matrix.data, dtype),
    )


class _Scratch(threading.local):
    slots = np.zeros(0, np.uint32)


_scratch = _Scratch()


def slots(width: int) -> tw.Codes:
    """A zero for each of `width` columns, where a kernel may note a place until its row is done.

    Each thread keeps its own, since clearing millions of them anew would outlast a query.
    """
    if len(_scratch.slots) < width:
        _scratch.slots = np.zeros(width, np.uint32)
    return _scratch.slots


def kernel(function: F, *, reorder: bool = True) -> F:
    """Compile on first use, without the GIL, and keep the result if any cache can be written.

    The compiler may `reorder` sums, but NaN and infinity keep their meaning.
    """
    options = _OPTIONS | {"nogil": True} | ({} if reorder else {"fastmath": {"contract", "nsz"}})
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        return cast(F, numba.njit(**options)(function))


def subroutine(function: F) -> F:
    """For a function that only the kernels of its own file call, and that allocates nothing.

    It compiles sooner, and it does not count references to its arrays at every call.
    """
    return cast(F, numba.njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function))


def inline(function: F) -> F:
    """For a few lines that give a view of an array, which a subroutine cannot return."""
    return cast(F, numba.njit(inline="always")(function))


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
