"""A command reaches the store of its own home and no other, whatever has befallen that folder."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from vuswatch_core.errors import OutageError
from vuswatch_core.settings import Settings
from vuswatch_core.store import embedded, postmaster
from vuswatch_core.store.as_root import NOBODY
from vuswatch_core.store.database import open_store
from vuswatch_core.store.embedded import Embedded, private_folder

KILLED_COMMAND = """
import os
from vuswatch_core.store.database import open_store
with open_store():
    os.kill(os.getpid(), 9)
"""
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root starts the server as another user")


@contextmanager
def opened(home):
    with open_store(Settings(home=home)) as store, store.connect() as db:
        yield db


def panels(home):
    with opened(home) as db:
        return [row["name"] for row in db.execute("select name from panel order by id")]


def add_panel(home, name):
    with opened(home) as db:
        db.execute("insert into panel (name) values (%s)", [name])


def copy(source, target):
    subprocess.run(["cp", "-a", source, target], check=True)


@pytest.fixture(scope="module")
def stopped_home(tmp_path_factory):
    add_panel(home := tmp_path_factory.mktemp("stopped") / "home", "first")
    return home


@pytest.fixture
def used_home(stopped_home, home):
    copy(stopped_home, home)
    return home


def test_a_home_moved_aside_after_a_kill_is_left_alone(used_home, tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED_COMMAND]).returncode == -signal.SIGKILL
    moved = used_home.rename(tmp_path / "moved")
    add_panel(used_home, "second")
    assert (panels(moved), panels(used_home), panels(moved)) == (["first"], ["second"], ["first"])
    assert not (moved / "postgres/postmaster.pid").exists(), "its orphaned server is stopped by now"


def test_a_running_command_stays_with_its_home_when_that_is_moved(used_home, stopped_home, tmp_path):
    with open_store() as store:
        moved = used_home.rename(tmp_path / "moved")
        copy(stopped_home, used_home)
        os.kill(postmaster.listening_in(store.embedded.data), signal.SIGKILL)
        with store.connect() as db:
            db.execute("insert into panel (name) values ('second')")
    assert (panels(used_home), panels(moved)) == (["first"], ["first", "second"])


def test_an_empty_or_stale_pid_file_is_cleared(used_home):
    user = {"user": NOBODY} if os.geteuid() == 0 else {}
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, **user) as stranger:
        for content in ("", "\0" * 80, f"{stranger.pid}\n{used_home}/postgres\n1700000000\n5432\n"):
            for name in ("postmaster.pid", ".s.PGSQL.5432.lock"):
                (used_home / "postgres" / name).write_text(content)
            assert panels(used_home) == ["first"]
        assert stranger.poll() is None


def test_a_home_copied_while_running_is_a_store_of_its_own(used_home, tmp_path, caplog):
    with opened(used_home) as original:
        copy(used_home, tmp_path / "copy")
        add_panel(tmp_path / "copy", "second")
        assert original.execute("select name from panel").fetchall() == [{"name": "first"}]
    assert panels(tmp_path / "copy") == ["first", "second"]
    assert caplog.text.count("copied while in use") == 1


def test_a_service_with_its_own_temporary_folder_shares_the_server(used_home):
    # As systemd's PrivateTmp does. The home may be under /tmp, so it is entered first and mounted back.
    script = 'mount -t tmpfs tmpfs /tmp && mkdir /tmp/home && mount --no-canonicalize --bind . /tmp/home && exec "$@"'
    isolated = ["unshare", "--mount", "sh", "-c", script, "sh"]
    if subprocess.run([*isolated, sys.executable, "-c", "import vuswatch"], cwd=used_home).returncode:
        pytest.skip("a private /tmp needs the right to mount, and a checkout outside /tmp")
    with opened(used_home):
        command = [*isolated, sys.executable, "-m", "vuswatch", "--home", "/tmp/home", "panel", "list"]
        done = subprocess.run(command, cwd=used_home, capture_output=True, text=True)
    assert "first" in done.stdout, done.stderr


def test_a_server_left_by_the_first_release_is_stopped_but_not_from_a_copy(used_home, tmp_path):
    with tempfile.TemporaryDirectory(dir="/tmp") as sockets:
        private_folder(Path(sockets))
        options = ["-D", used_home / "postgres", "-k", sockets, "-p", "5432", "-h", ""]
        command = Embedded(used_home, None).command("postgres", *options)
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                assert any("ready to accept" in line for line in server.stderr)
                copy(used_home, tmp_path / "copy")
                assert panels(tmp_path / "copy") == ["first"] and server.poll() is None
                assert panels(used_home.rename(tmp_path / "moved")) == ["first"]
                assert server.wait(10) == 0, server.stderr.read()
            finally:
                server.terminate()


def test_a_suspended_server_is_reported_and_no_second_one_is_started(used_home, monkeypatch):
    with open_store() as store:
        server = psutil.Process(postmaster.listening_in(store.embedded.data))
        monkeypatch.setattr(embedded, "_ANSWER_SECONDS", 1)
        server.suspend()
        try:
            with pytest.raises(OutageError, match="does not answer"):
                panels(used_home)
        finally:
            server.resume()
        monkeypatch.undo()
        assert postmaster.listening_in(store.embedded.data) == server.pid


@needs_root
@pytest.mark.parametrize("made", ["now", "earlier"])
def test_the_servers_user_cannot_reach_a_store_in_an_open_folder(made, stopped_home):
    def nobody_reaches(path):
        return subprocess.run(["test", "-e", path], user=NOBODY, group=NOBODY, extra_groups=[]).returncode == 0

    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        (home := Path(folder)).chmod(0o755)
        if made == "earlier":
            shutil.copytree(stopped_home / "postgres", home / "postgres")
        with opened(home):
            (socket,) = home.rglob(".s.PGSQL.5432")
            assert nobody_reaches(home / "postgres.log")
            assert not nobody_reaches(socket) and not nobody_reaches(socket.parent)
        assert panels(home) == (["first"] if made == "earlier" else [])
        assert home.stat().st_mode & 0o777 == 0o755
