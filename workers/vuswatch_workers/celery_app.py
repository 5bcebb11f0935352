"""A Celery worker. A message holds a job's id and nothing else; retries and results are the ledger's."""

import os
import socket
import ssl
import threading
import time
from functools import cache, partial
from typing import Any

import psycopg
import redis
import structlog
from celery import Celery, signals
from celery.utils.log import get_multiprocessing_logger

from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.jobs import ledger
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import Store
from vuswatch_workers import dispatcher
from vuswatch_workers.context import Context
from vuswatch_workers.runner import run

_TASK = "vuswatch.run_job"
_TIMEOUTS = {"socket_timeout": 10, "socket_connect_timeout": 5, "socket_keepalive": True}
_OUTAGE_PAUSE_SECONDS = 2

_log = structlog.get_logger(__name__)


def make_app(store: Store, settings: Settings, broker_url: str) -> Celery:
    # Celery would let these overrule us, and the dispatcher would measure one queue and fill another.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    app = Celery("vuswatch", broker=broker_url)
    app.conf.update(
        accept_content=["json"],
        task_serializer="json",
        task_default_queue=dispatcher.QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        # The ledger gives lost jobs out again. kombu's own bookkeeping would do harm: after one acknowledgement
        # that Redis was away for, its prefetch slot stays taken, and the worker never gets another message.
        broker_transport_options={**_TIMEOUTS, "ack_emulation": False},
        # Left to itself, kombu accepts any certificate.
        broker_use_ssl={"ssl_cert_reqs": ssl.CERT_REQUIRED} if broker_url.startswith("rediss:") else False,
        worker_proc_alive_timeout=60,  # on a busy machine, the default kills children as they start
    )

    @cache
    def context() -> Context:
        """First called in a child, so its connections are opened after the fork."""
        return Context(store, settings)

    def run_job(job_id: int) -> None:
        try:
            if job := ledger.claim(context().connection, settings.lease_seconds, job_id):
                run(context(), job)
        except (OutageError, psycopg.OperationalError) as error:
            _log.warning("job postponed", job_id=job_id, error=str(error))
            time.sleep(_OUTAGE_PAUSE_SECONDS)  # or it would prepare the whole backlog, over and over, for nothing

    app.task(name=_TASK, shared=False)(run_job)
    return app


def _keep_our_logging(**_: Any) -> None:
    pool_log = get_multiprocessing_logger()
    pool_log.propagate = True
    pool_log.setLevel("WARNING")


def work(store: Store, settings: Settings, broker_url: str, concurrency: int) -> int:
    """Run until stopped, and give the exit status."""
    try:
        broker = redis.Redis.from_url(broker_url, **_TIMEOUTS)
    except ValueError:
        raise UserError("VUSWATCH_BROKER_URL is not a Redis URL, such as redis://localhost:6379/0") from None
    app = make_app(store, settings, broker_url)
    name = f"{os.getpid()}@{socket.gethostname()}"
    stop = threading.Event()

    dispatch = partial(
        dispatcher.dispatch,
        store=store,
        broker=broker,
        publish=lambda job_id: app.send_task(_TASK, [job_id]),
        name=name,
        queue_length=2 * concurrency,
        republish_seconds=settings.lease_seconds,
        stop=stop,
    )

    def start_threads(**_: Any) -> None:
        threading.Thread(target=dispatch, daemon=True).start()
        threading.Thread(target=dispatcher.repeat_chores, args=(store, stop), daemon=True).start()

    signals.worker_ready.connect(start_threads, weak=False)
    signals.setup_logging.connect(_keep_our_logging, weak=False)
    worker = app.Worker(
        hostname=name,
        concurrency=concurrency,
        pool_cls="prefork",
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    try:
        worker.start()
    finally:
        stop.set()
    return int(worker.exitcode or 0)
