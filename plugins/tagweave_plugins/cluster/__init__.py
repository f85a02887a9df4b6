"""`--scheduler`: work on a Dask cluster. Every command imports this, so Dask comes only on use."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import tagweave as tw


@tw.hookimpl
def tagweave_workers(
    scheduler: str, function: Callable[[Any], Any]
) -> AbstractContextManager[tw.Workers]:
    try:
        from tagweave_plugins.cluster.workers import connected
    except ImportError as error:
        raise tw.PluginError(f"a scheduler needs the extra `dask` of tagweave: {error}") from error
    return connected(scheduler, function)
