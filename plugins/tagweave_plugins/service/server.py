"""From the command's options to a listening server."""

import os
import tempfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import tagweave as tw
from tagweave.cli import say
from tagweave_plugins.service import startup, workers
from tagweave_plugins.service.store.database import Sqlite, Store, connect
from tagweave_plugins.service.store.models import file_digest
from tagweave_plugins.service.workspace import workspace
from tagweave_plugins.shared.web.serving import listen, url_of


def run(
    model: Path | None,
    location: str | None,
    *,
    host: str,
    port: int,
    token: str | None,
    worker_count: int,
    refit_after: float,
    accept_model: bool,
) -> None:
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port, token))
        url = url_of(listener)
        location = _location(model, location)
        store = stack.enter_context(closing(connect(location)))
        model_file = _file_to_keep(model, store)
        # Drafts are made beside that file, since only a renaming within one file system is atomic.
        parent = model_file.parent if model_file else Path(tempfile.gettempdir())
        folder = stack.enter_context(workspace(parent))
        startup.prepare(
            store, model_file or model, folder, mirrored=bool(model_file), accept_model=accept_model
        )
        store.close()

        def announce(posts: int) -> None:
            say(f"Serving {model or store.name} with {posts:,} posts at {url}")

        settings = workers.Settings(location, folder, model_file, token, refit_after)
        with suppress(KeyboardInterrupt):  # A signal is the ordinary way to stop.
            if worker_count == 1:
                workers.work(settings, listener, announce)
            else:
                workers.supervise(settings, listener, announce, worker_count)
        if isinstance(store, Sqlite):
            store.version()  # Closing the last connection moves the write-ahead log into the file.


def _file_to_keep(model: Path | None, store: Store) -> Path | None:
    """The model file that refits rewrite. Servers that share a database have none."""
    if model is None or not isinstance(store, Sqlite):
        return None
    if not os.access(model.resolve().parent, os.W_OK):
        tw.notice(f"{model} is in a read-only folder, so only the store is kept up to date.")
        return None
    return model.resolve()


def _location(model: Path | None, given: str | None) -> str:
    if given:
        return given
    if model is None:
        raise tw.TagweaveError("name a model file, or a store that has one already in --store")
    if not Path(f"{model}.sqlite").exists():
        file_digest(model)  # A mistyped name must not leave an empty store behind.
    return str(startup.default_store(model))
