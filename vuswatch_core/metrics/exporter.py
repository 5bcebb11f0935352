"""Serves the metrics over HTTP, or writes them for node_exporter's textfile collector.

prometheus_client decides where counts are kept when it is imported, so this module imports it late.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from vuswatch_core.errors import UserError
from vuswatch_core.settings import Environment
from vuswatch_core.store.database import Store

if TYPE_CHECKING:
    from prometheus_client import CollectorRegistry

_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"


class MetricsSettings(Environment):
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = Field(default=None, gt=0, lt=65536)
    """Nothing is served without one."""


@contextmanager
def _counts_in_files() -> Iterator[None]:
    if "prometheus_client" in sys.modules:
        raise RuntimeError("prometheus_client was imported too early: what child processes count would be lost")
    with tempfile.TemporaryDirectory(prefix="vuswatch-metrics-") as folder:
        os.environ[_FOLDER_VARIABLE] = folder
        try:
            yield
        finally:
            del os.environ[_FOLDER_VARIABLE]


def _registry(store: Store | None, *, counts: bool) -> "CollectorRegistry":
    from prometheus_client import CollectorRegistry, disable_created_metrics
    from prometheus_client.multiprocess import MultiProcessCollector

    from vuswatch_core.metrics import gauges, instruments

    disable_created_metrics()
    registry = CollectorRegistry()
    if counts and _FOLDER_VARIABLE in os.environ:
        MultiProcessCollector(registry)
    elif counts:
        registry.register(instruments.REGISTRY)
    if store:
        registry.register(gauges.StoreCollector(store))
    return registry


@contextmanager
def exporting(store: Store | None, *, prefork: bool = False) -> Iterator[None]:
    """Serve this process's counts, and the store's gauges if one is given, on `VUSWATCH_METRICS_PORT`.

    With `prefork`, the counts of child processes are added in. Enter it before `instruments` is imported.
    """
    settings = MetricsSettings()
    with ExitStack() as stack:
        if settings.metrics_port:
            if prefork:
                stack.enter_context(_counts_in_files())
            from prometheus_client import start_http_server

            registry = _registry(store, counts=True)
            try:
                server, _ = start_http_server(settings.metrics_port, settings.metrics_host, registry)
            except OSError as error:
                address = f"{settings.metrics_host}:{settings.metrics_port}"
                raise UserError(f"cannot serve metrics on {address}: {error.strerror}") from error
            stack.callback(server.server_close)
            stack.callback(server.shutdown)
            # A child that outlived a killed parent would hold the port against its successor.
            os.register_at_fork(after_in_child=server.socket.close)
        yield


def write_textfile(store: Store, path: Path) -> None:
    """Replace `path` with the store's gauges. A one-shot command's own counts would start from zero each time."""
    from prometheus_client import write_to_textfile

    try:
        write_to_textfile(str(path), _registry(store, counts=False))
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error
