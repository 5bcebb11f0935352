"""`health`, for a container's health check."""

import socket
from http.client import HTTPConnection, HTTPException
from typing import Literal

from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.jobs import ledger
from vuswatch_core.jobs.stalls import why_scoring_is_stopped
from vuswatch_core.metrics.exporter import MetricsSettings
from vuswatch_core.model.settings import TritonSettings
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import connected

Service = Literal["producer", "worker"]


def _check_it_reads_the_store(service: Service) -> None:
    settings = MetricsSettings()
    if not settings.metrics_port:
        raise UserError("set VUSWATCH_METRICS_PORT, as for the service itself")
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.metrics_host, settings.metrics_host)
    client = HTTPConnection(host, settings.metrics_port, timeout=10)
    try:
        client.request("GET", "/metrics")
        lines = client.getresponse().read().splitlines()
    except (OSError, HTTPException) as error:
        raise OutageError(f"the {service} does not answer on port {settings.metrics_port}: {error}") from error
    if b"vuswatch_store_up 1.0" not in lines:
        raise OutageError(f"the {service} cannot read the store")


def _check_scoring_goes_on(service: Service, settings: Settings) -> None:
    is_worker = service == "worker"
    with connected() as connection:
        if is_worker and socket.gethostname() not in ledger.live_worker_hosts(connection):
            raise OutageError("no worker on this host has dispatched lately")
        if cause := why_scoring_is_stopped(connection, settings.lease_seconds, expect_workers=is_worker):
            raise OutageError(f"scoring is stopped: {cause}")
        is_busy = ledger.backlog(connection, with_next_model=True).jobs
    if is_busy and settings.triton_url:
        from vuswatch_core.model.triton.client import Connection  # keeps gRPC out of the usual, idle check

        # Jobs that wait on a hung Triton look like running ones until their requests time out.
        Connection(settings.triton_url, TritonSettings(triton_timeout=settings.lease_seconds)).probe()


def health(service: Service) -> None:
    """Exit 0 only if the `watch` or `worker` on this host can read the store, and its scoring has not stopped."""
    _check_it_reads_the_store(service)
    settings = Settings()
    if service == "worker" or not settings.broker_url:
        _check_scoring_goes_on(service, settings)
    print("ok")
