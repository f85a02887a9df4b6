"""From the command's options to a listening server."""

from pathlib import Path

from tagweave.cli import say
from tagweave_plugins.service.app import create_app
from tagweave_plugins.service.live import LiveModel
from tagweave_plugins.shared.web.serving import Server, listen, url_of


def run(
    model: Path,
    store: Path,
    *,
    host: str,
    port: int,
    token: str | None,
    refit_after: float,
    accept_model: bool,
) -> None:
    with listen(host, port, token) as listener:
        live = LiveModel(model, store, accept_model=accept_model)
        app = create_app(live, refit_after=refit_after, token=token)
        say(f"Serving {model} with {live.model.post_count:,} posts at {url_of(listener)}")
        Server(app).run([listener])
