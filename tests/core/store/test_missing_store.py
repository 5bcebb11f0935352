"""Whatever only reads makes no store, so a mistyped home can't pass for an empty one."""

import json

import pytest

import vuswatch
from tests.support.releases import sub, vcv
from vuswatch.cli import app
from vuswatch_core.errors import UserError

READING = [
    "status",
    "rank",
    "show 1",
    "explain 1",
    "submissions",
    "changes",
    "releases",
    "alerts",
    "digests",
    "outbox",
    "queue",
    "audit --panel heart",
    "jobs",
    "jobs run",
    "jobs retry",
    "model show",
    "panel list",
    "panel show heart",
    "panel export",
    "panel test heart",
    "channel list heart",
    "user list",
    "backup store.zip",
]


@pytest.mark.parametrize("command", READING)
def test_a_command_that_reads_says_that_there_is_no_store(command, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=f"there is no store in {home}"):
        app(command.split(), standalone_mode=False)
    assert list(tmp_path.iterdir()) == []


def test_so_does_the_python_api(home, tmp_path):
    for options in ({}, {"home": tmp_path}):
        with pytest.raises(UserError, match="there is no store in"):
            vuswatch.rank(**options)
    assert list(tmp_path.iterdir()) == []


def test_a_mistyped_backup_makes_no_store(home, tmp_path):
    with pytest.raises(UserError, match="No such file"):
        app(["restore", str(tmp_path / "absent.zip")], standalone_mode=False)
    assert not home.exists()


def test_a_dry_run_needs_no_store_and_leaves_none(cli, home, tmp_path):
    release = vcv(tmp_path / "release.xml", "2025-01-06", [sub(1, 1)])
    assert json.loads(cli("ingest", release, "--dry-run", "--json").stdout)["added"] == 1
    assert not home.exists()


def test_an_empty_database_is_left_empty(db):
    db.execute("drop schema public cascade; create schema public")
    with pytest.raises(UserError, match="holds no store"):
        app(["status"], standalone_mode=False)
    assert db.execute("select from pg_tables where schemaname = 'public'").rowcount == 0
