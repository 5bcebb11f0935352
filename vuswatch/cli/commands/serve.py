"""`serve`: runs the review app."""

import gc
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Annotated

import typer
import uvicorn

from vuswatch.cli.output import note
from vuswatch.web.app import create_app
from vuswatch.web.settings import WebSettings
from vuswatch_core import logs
from vuswatch_core.alerts.settings import record_served_url
from vuswatch_core.errors import UserError
from vuswatch_core.metrics.exporter import exporting
from vuswatch_core.review import accounts
from vuswatch_core.review.terms import Secret
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import open_store

_RESTART_SECONDS = 10
_STOP_SECONDS = 10


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        raise UserError(f"cannot listen on {host}:{port} ({error.strerror}): try another --port or --host") from None
    # Accepted sockets inherit this. Without it, each reply waits 40 ms between its headers and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _jobs_in_the_background() -> Iterator[None]:
    """Keeps the process of `vuswatch.background` running. It stops when its standard input is closed."""
    stop = threading.Event()

    def keep_running() -> None:
        command = [sys.executable, "-P", "-m", "vuswatch.background"]
        while not stop.is_set():
            # In a session of its own, so that Ctrl-C doesn't interrupt it twice.
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
            ) as process:
                while process.poll() is None and not stop.wait(1):
                    pass
                try:
                    process.communicate(timeout=_STOP_SECONDS)
                except subprocess.TimeoutExpired:
                    process.kill()
            stop.wait(_RESTART_SECONDS)

    (keeper := threading.Thread(target=keep_running, daemon=True)).start()
    try:
        yield
    finally:
        stop.set()
        keeper.join()


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Beyond loopback, put TLS in front.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    link: Annotated[bool, typer.Option(help="Print a sign-in link. Turn it off where the output is logged.")] = True,
    jobs: Annotated[bool, typer.Option(help="Score, and send digests, unless there is a broker with workers.")] = True,
) -> None:
    """Run the review app and its API, and print an administrator's sign-in link."""
    logs.configure()
    # uvicorn raises the signal again once it has stopped, and an embedded PostgreSQL has yet to be stopped then.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings = WebSettings()
    named = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    settings = settings.model_copy(update={"allowed_hosts": f"{settings.allowed_hosts},{named}"})
    with _listen(host, port) as listener, open_store() as store, exporting(None), suppress(KeyboardInterrupt):
        address = f"http://{named}:{listener.getsockname()[1]}"
        with store.connect() as connection:
            record_served_url(connection, address)
            secret = accounts.issue(connection, accounts.owner(connection), Secret.LINK) if link else None
        if secret:
            note("Open this link to sign in. It works for a day, and `vuswatch user link admin` makes another.")
            print(settings.sign_in_link(secret, address), flush=True)
        runs_jobs = jobs and not Settings().broker_url
        # The access log would hold sign-in links.
        config = uvicorn.Config(
            create_app(store, settings, runs_jobs=runs_jobs),
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        # A full collection would otherwise walk every imported module, in the middle of a request.
        gc.freeze()
        with _jobs_in_the_background() if runs_jobs else nullcontext():
            uvicorn.Server(config).run([listener])
