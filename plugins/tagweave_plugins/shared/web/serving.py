"""Listening on an address, and answering there."""

import contextvars
import gc
import socket
from typing import Any

import uvicorn
from starlette.types import ASGIApp

import tagweave as tw
from tagweave_plugins.shared.web.guards import is_loopback


def listen(host: str = "127.0.0.1", port: int = 0, token: str | None = None) -> socket.socket:
    """A listening socket. Port 0 takes a free one, and any address but loopback needs a token."""
    try:
        # A name with addresses of both kinds, such as localhost, gets the IPv4 one.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        if not token and not is_loopback(str(address[0])):
            raise tw.TagweaveError(
                f"other machines can reach {host}, so set TAGWEAVE_TOKEN to a long random "
                "secret, which clients must send as a bearer token"
            )
        return bound(address, family)
    except (OSError, UnicodeError) as error:
        raise tw.TagweaveError(f"cannot listen on {host}, port {port}: {error}") from error


def bound(address: Any, family: socket.AddressFamily, *, shared: bool = False) -> socket.socket:
    """A socket that listens on `address`. Several that are `shared` may have the same one."""
    listener = socket.create_server(address, family=family, reuse_port=shared)
    # Without this, the body of each answer waits 40 ms for the client to acknowledge its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def url_of(listener: socket.socket) -> str:
    address, port, *_ = listener.getsockname()
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


class Server(uvicorn.Server):
    """`Server(app).run([listener])` answers until a signal comes or `should_exit` is set."""

    def __init__(self, app: ASGIApp) -> None:
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,  # An address may hold users' text, such as what to delete.
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=10,
        )
        super().__init__(config)

    def run(self, sockets: list[socket.socket] | None = None) -> None:
        # Searching the imported libraries for garbage would stall every client for 70 ms.
        gc.freeze()
        # In the command's own context, every answer would draw a progress bar on a terminal.
        contextvars.Context().run(super().run, sockets)
