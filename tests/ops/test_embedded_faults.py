"""The embedded mode under a kill and on a full disk."""

import os
import re
import subprocess
import sys
from contextlib import suppress

import psycopg
import pytest

from deploy.stack import wait_until
from tests.support.ncbi import WEEKLY
from tests.support.stack import assert_same, table, undisturbed
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import Store, open_store
from vuswatch_core.store.embedded import Embedded, short_path
from vuswatch_study.synthetic.plan import Plan
from vuswatch_study.synthetic.releases import write_vcv


def test_a_killed_command_loses_nothing(cli, home, new_database, tmp_path, monkeypatch):
    monkeypatch.setenv("VUSWATCH_JOB_SIZE", "2")
    monkeypatch.setenv("VUSWATCH_LEASE_SECONDS", "2")
    path = write_vcv(tmp_path / "release.xml", Plan(100))

    def statuses():
        with (
            suppress(psycopg.Error, FileNotFoundError),
            short_path(home) as short,
            Store(Embedded(short, None).conninfo).connect() as connection,
        ):
            return {row["status"] for row in connection.execute("select status from outcome")}
        return set()

    with subprocess.Popen([sys.executable, "-m", "vuswatch", "ingest", path, "--model", "starter"]) as process:
        try:
            wait_until(lambda: "scored" in statuses(), "the first scores")
        finally:
            process.kill()
    left = statuses()
    cli("ingest", path)
    assert "pending" in left and not statuses(), "it was killed midway, and its orphaned server is stopped by now"
    with open_store(Settings()) as store, undisturbed(Store(new_database()), "starter") as load:
        assert_same(table(store), load(path))


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("a small disk needs the right to mount")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def leave_free(disk, size):
    (ballast := disk / "ballast").unlink(missing_ok=True)
    room = os.statvfs(disk)
    with ballast.open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, room.f_bavail * room.f_frsize - size)


def test_a_full_disk_is_a_clear_error_and_harms_nothing(cli, disk, ncbi, tmp_path, monkeypatch):
    def refused(*arguments):
        message = cli(*arguments, status=1).stderr
        assert message.count("\n") == 1 and re.search("disk is full|disk space|No space left", message), message
        assert "lock file" not in message

    def stored():
        with open_store(Settings()) as store:
            return table(store)

    monkeypatch.setenv("VUSWATCH_HOME", str(disk / "home"))
    plan = Plan(600, weekly_change=1)
    first, second = (write_vcv(tmp_path / f"{week}.xml.gz", plan, week) for week in (0, 1))
    ncbi.publish(WEEKLY, second)
    cli("ingest", first, "--no-score")
    before = stored()

    for free in (0, 4096, 400_000):
        leave_free(disk, free)
        refused("ingest", second, "--no-score", "--allow-removals")
    refused("update", "--no-score")
    refused("--home", disk / "home" / "another", "migrate")
    leave_free(disk, 4_000_000)  # enough for a server to start
    with open_store(Settings()):
        leave_free(disk, 20_000)
        refused("backup", disk / "store.zip")
    (disk / "ballast").unlink()
    assert stored() == before and [path.name for path in disk.iterdir()] == ["home"]
    cli("update", "--no-score", "--allow-removals")
    assert len(stored()) > len(before)
