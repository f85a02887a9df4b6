"""The workers of a Dask cluster, each holding one copy of the function to run."""

import functools
import os
import pickle
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker, WorkerPlugin, get_worker

import tagweave as tw

_CONNECT_SECONDS = 10


class _Carried(WorkerPlugin):  # type: ignore[misc]
    """The scheduler hands a plugin to every worker, also to one that joins or restarts later."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.pickled = cloudpickle.dumps(function)

    @functools.cached_property
    def function(self) -> Any:
        # Dask already runs a task on each core.
        os.environ.setdefault("TAGWEAVE_THREADS", "1")
        return pickle.loads(self.pickled)


def _call(name: str, item: Any) -> Any:
    return get_worker().plugins[name].function(item)


@contextmanager
def connected(address: str, function: Callable[[Any], Any]) -> Iterator[tw.Workers]:
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise tw.TagweaveError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    name = f"tagweave-{uuid.uuid4().hex}"
    with client:
        try:
            if not client.nthreads():
                tw.notice(f"Waiting for a worker to join {address}")
                client.wait_for_workers(1)
            client.register_plugin(_Carried(function), name)
            submit = functools.partial(client.get_executor(pure=False).submit, _call, name)
            yield tw.Workers(submit, sum(client.nthreads().values()))
        except (KilledWorker, CancelledError) as error:
            raise tw.TagweaveError(f"the cluster at {address} gave up: {error!r}") from error
        finally:
            # The function holds the posts, which must not stay behind on the cluster.
            with suppress(OSError, ValueError):
                client.unregister_worker_plugin(name)
