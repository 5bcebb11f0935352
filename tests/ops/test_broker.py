import subprocess
import threading
from contextlib import closing

import pytest
from kombu.exceptions import ContentDisallowed, OperationalError
from kombu.serialization import loads, prepare_accept_content

from deploy.stack import wait_until
from tests.support.tls import self_signed
from tests.support.triton import free_ports
from vuswatch_core.jobs import ledger
from vuswatch_core.jobs.priorities import JobPriority
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import Store
from vuswatch_workers.celery_app import make_app
from vuswatch_workers.context import Context
from vuswatch_workers.runner import JOBS


def app_for(url):
    return make_app(Store(""), Settings(), url)


def test_celery_accepts_only_json():
    accepted = prepare_accept_content(app_for("redis://127.0.0.1").conf.accept_content)
    assert accepted == {"application/json"}
    with pytest.raises(ContentDisallowed):
        loads(b"", "application/x-python-serialize", "binary", accept=accepted)


def test_another_programs_celery_settings_are_ignored(monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "redis://127.0.0.1/9")
    assert app_for("redis://127.0.0.1/1").conf.broker_url == "redis://127.0.0.1/1"


def test_an_outage_of_postgresql_is_not_held_against_the_job(store, new_database, monkeypatch):
    def cut_off(context, job):
        name = context.connection.info.dbname
        admin.execute(f"alter database {name} allow_connections false")
        admin.execute("select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = %s", [name])
        threading.Timer(0.3, admin.execute, [f"alter database {name} allow_connections true"]).start()
        return lambda connection: None

    monkeypatch.setitem(JOBS, "cut off", cut_off)
    monkeypatch.setattr("vuswatch_workers.celery_app._OUTAGE_PAUSE_SECONDS", 0)
    with store.connect() as connection:
        ledger.enqueue(connection, "cut off", JobPriority.LITERATURE)
    with Store(new_database()).connect() as admin, closing(Context(store)) as context:
        monkeypatch.setattr("vuswatch_workers.celery_app.Context", lambda *_: context)
        make_app(store, Settings(), "redis://127.0.0.1").tasks["vuswatch.run_job"].run(1)
    with store.connect() as connection:
        job = ledger.claim(connection, 30)
    assert (job.fence, job.failures, job.lost_leases) == (2, 0, 0)


def test_the_certificate_of_redis_is_checked(tmp_path):
    (port,), (cert, key), log = free_ports(1), self_signed(tmp_path), tmp_path / "log"
    tls = ["--tls-port", str(port), "--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no"]

    def connect(url):
        with app_for(url).connection_for_write() as connection:
            return connection.ensure_connection(max_retries=0).connected

    command = ["redis-server", "--bind", "127.0.0.1", "--port", "0", "--save", "", "--logfile", log, *tls]
    with subprocess.Popen(command, cwd=tmp_path) as server:
        try:
            wait_until(lambda: log.exists() and "Ready to accept" in log.read_text(), "Redis", 20)
            assert connect(f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={cert}")
            with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
                connect(f"rediss://127.0.0.1:{port}/0")
            with pytest.raises(OperationalError, match="Hostname mismatch"):
                connect(f"rediss://localhost:{port}/0?ssl_ca_certs={cert}")
        finally:
            server.terminate()
