"""From the command's options to a listening server."""

import contextvars
import gc
import socket
from pathlib import Path

import uvicorn

import tagweave as tw
from tagweave.cli import say
from tagweave_plugins.service.app import create_app
from tagweave_plugins.service.guards import is_loopback
from tagweave_plugins.service.live import LiveModel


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
    with _bound(host, port, token) as listener:
        live = LiveModel(model, store, accept_model=accept_model)
        address, port, *_ = listener.getsockname()
        app = create_app(live, refit_after=refit_after, loopback=is_loopback(address), token=token)
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,  # The address of a DELETE would keep what it asks to forget.
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=10,
        )
        # Searching the imported libraries for garbage would stall every client for 70 ms.
        gc.freeze()
        shown = f"[{address}]" if ":" in address else address
        say(f"Serving {model} with {live.model.post_count:,} posts at http://{shown}:{port}")
        # In the command's own context, every answer would draw a progress bar on a terminal.
        contextvars.Context().run(uvicorn.Server(config).run, [listener])


def _bound(host: str, port: int, token: str | None) -> socket.socket:
    try:
        # A name with addresses of both kinds, such as localhost, gets the IPv4 one.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        if not token and not is_loopback(str(address[0])):
            raise tw.TagweaveError(
                f"other machines can reach {host}, so set TAGWEAVE_TOKEN to a long random "
                "secret, which clients must send as a bearer token"
            )
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise tw.TagweaveError(f"cannot listen on {host}, port {port}: {error}") from error
    # Without this, the body of each answer waits 40 ms for the client to acknowledge its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
