"""`serve`: runs the review app."""

import gc
import signal
import socket
from contextlib import suppress
from typing import Annotated

import typer
import uvicorn

from vuswatch.cli.output import note
from vuswatch.web.app import create_app
from vuswatch.web.settings import WebSettings
from vuswatch_core import logs
from vuswatch_core.errors import UserError
from vuswatch_core.metrics.exporter import exporting
from vuswatch_core.review import accounts
from vuswatch_core.review.terms import Secret
from vuswatch_core.store.database import open_store

app = typer.Typer()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        raise UserError(f"cannot listen on {host}:{port} ({error.strerror}): try another --port or --host") from None
    # Accepted sockets inherit this. Without it, each reply waits 40 ms between its headers and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@app.command()
def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Beyond loopback, put TLS in front.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    link: Annotated[bool, typer.Option(help="Print a sign-in link. Turn it off where the output is logged.")] = True,
) -> None:
    """Run the review app and its API, and print an administrator's sign-in link."""

    logs.configure()
    # uvicorn raises the signal again once it has stopped, and an embedded PostgreSQL has yet to be stopped then.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings = WebSettings()
    named = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    settings = settings.model_copy(update={"allowed_hosts": f"{settings.allowed_hosts},{named}"})
    with _listen(host, port) as listener, open_store() as store, exporting(None), suppress(KeyboardInterrupt):
        if link:
            with store.connect() as connection:
                secret = accounts.issue(connection, accounts.owner(connection), Secret.LINK)
            note("Open this link to sign in. It works for a day, and `vuswatch user link admin` makes another.")
            print(settings.sign_in_link(secret, f"http://{named}:{listener.getsockname()[1]}"), flush=True)
        # The access log would hold sign-in links.
        config = uvicorn.Config(
            create_app(store, settings),
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        # A full collection would otherwise walk every imported module, in the middle of a request.
        gc.freeze()
        uvicorn.Server(config).run([listener])
