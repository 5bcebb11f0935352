import os
import signal
import subprocess
import sys

import psycopg
import pytest

from vuswatch_core.errors import UserError
from vuswatch_core.settings import Settings
from vuswatch_core.store import binaries
from vuswatch_core.store.database import connected, open_store
from vuswatch_core.store.migrate import migrate

HOLD = """
import sys
from vuswatch_core.store.database import connected
with connected(if_missing="create") as db:
    print(db.execute("select pg_postmaster_start_time()::text as at").fetchone()["at"], flush=True)
    sys.stdin.read()
"""


def started_at(db):
    return db.execute("select pg_postmaster_start_time()::text as at").fetchone()["at"]


def test_commands_share_a_server_and_the_last_one_stops_it(tmp_path, monkeypatch):
    monkeypatch.setenv("VUSWATCH_HOME", str(home := tmp_path / ("a home, with 'odd' marks " * 5)))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", HOLD]
    with subprocess.Popen(command, **pipes) as leaver, subprocess.Popen(command, **pipes) as killed:
        started = leaver.stdout.readline()
        assert killed.stdout.readline() == started
        leaver.communicate()
        killed.kill()
    with open_store() as store:
        with store.connect() as db:
            assert started_at(db) == started.strip()
            assert db.execute("show listen_addresses").fetchone() == {"listen_addresses": ""}
        os.kill(int((home / "postgres/postmaster.pid").read_text().split()[0]), signal.SIGKILL)
        with store.connect() as db:
            assert started_at(db) != started.strip()
    assert not (home / "postgres/postmaster.pid").exists()
    with pytest.raises(psycopg.OperationalError):
        psycopg.connect(store.conninfo)


def test_without_postgresql_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(binaries, "_folders", lambda configured: iter(()))
    with pytest.raises(UserError, match="sudo apt-get install postgresql`"), open_store():
        pass
    with pytest.raises(UserError, match="install postgresql-16`"):
        binaries.find_binaries(None, 16)


def test_a_store_from_a_newer_version_is_refused(db):
    db.execute("insert into migration values (9999)")
    with pytest.raises(UserError, match="newer vuswatch"):
        migrate(db)


def test_a_bad_database_url_is_not_quoted_back():
    with pytest.raises(UserError) as refusal, connected(Settings(database_url="postgres//u:hunter2@h")):
        pass
    assert "hunter2" not in str(refusal.value)
