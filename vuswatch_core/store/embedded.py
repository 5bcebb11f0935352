"""A private PostgreSQL under the home folder. Commands share it; the last to leave stops it.

Its socket is in its data folder, so a command reaches only the store of its own home, wherever that has been moved.
Three files in the home are locked with `flock`, which the kernel releases however a process ends:

- `postgres.users`, shared, by every command that uses the server;
- `postgres.lock` by the one command that is starting or stopping it;
- `postgres.running` by the server's own processes.
"""

import fcntl
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from psycopg import OperationalError, pq
from psycopg.conninfo import make_conninfo

from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.store import postmaster
from vuswatch_core.store.as_root import AS_NOBODY, NOBODY, ROOT_OPTIONS, is_root, make_root_only, only_root_can_reach
from vuswatch_core.store.binaries import find_binaries
from vuswatch_core.store.file_locks import SuspendedHolderError, leased_lock, try_lock

_OPTIONS = {
    "listen_addresses": "",
    "port": postmaster.PORT,
    "unix_socket_directories": ".",  # the data folder, in which the server runs
    "shared_buffers": "1GB",  # the rows of a large gene are spread over many pages. Only what is used takes memory
    "max_wal_size": "4GB",
    # A load is one process. These let the server's other processes do more of its writing, on another core.
    "wal_buffers": "64MB",
    "wal_writer_delay": "10ms",
    "wal_writer_flush_after": "64MB",
    "bgwriter_delay": "10ms",
    "bgwriter_lru_maxpages": "1000",
    "bgwriter_flush_after": "0",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "autovacuum_naptime": "10s",  # the server may run for under a minute a week
    "random_page_cost": "1.1",
    "log_checkpoints": "off",
    "log_min_error_statement": "panic",  # a failed statement can quote a channel's secret
}
_ROOT_ONLY = "root-only"
_ANSWER_SECONDS = 10
_STOP_SECONDS = 30
_POLL_SECONDS = 0.003
_LEAST_FREE_BYTES = 64 << 20  # a new store takes 40 MB, and the write-ahead log grows by 16 MB at a time


def private_folder(path: Path) -> None:
    """Make a folder that only the server's user can enter, or check that an existing one is such."""
    owner = NOBODY if is_root() else os.geteuid()
    path.mkdir(0o700, exist_ok=True)
    if path.stat().st_uid not in (owner, os.geteuid()):
        raise UserError(f"{path} belongs to another user: run vuswatch as that user, or choose another --home")
    os.chown(path, owner, -1)
    path.chmod(0o700)


def _starting_or_stopping(home: Path) -> AbstractContextManager[None]:
    return leased_lock(home / "postgres.lock", "starting or stopping the embedded PostgreSQL")


@contextmanager
def short_path(folder: Path) -> Iterator[Path]:
    """A name for the folder that is short, as a socket's path holds 107 bytes, and that follows it if it is moved."""
    descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
    try:
        yield Path("/proc/self").resolve() / "fd" / str(descriptor)
    finally:
        os.close(descriptor)


@dataclass(frozen=True)
class Embedded:
    home: Path
    configured_bin: Path | None

    @property
    def data(self) -> Path:
        sheltered = self.home / _ROOT_ONLY / "postgres"
        return sheltered if sheltered.exists() else self.home / "postgres"

    @property
    def conninfo(self) -> str:
        return make_conninfo(
            host=str(self.data),
            port=postmaster.PORT,
            user="vuswatch",
            dbname="postgres",
            sslmode="disable",
            connect_timeout=_ANSWER_SECONDS,
        )

    def command(self, program: str, *arguments: str | Path) -> list[str | Path]:
        made_by = self.data / "PG_VERSION"
        folder = find_binaries(self.configured_bin, int(made_by.read_text()) if made_by.exists() else None)
        return [*(AS_NOBODY if is_root() else []), folder / program, *arguments]

    def check_disk_space(self) -> None:
        """For use after a failure. On a full disk PostgreSQL may be unable even to log the cause."""
        if (free := shutil.disk_usage(self.home).free) < _LEAST_FREE_BYTES:
            raise OutageError(
                f"the disk is full: {self.home.resolve()} has {free >> 20} MB free. Nothing stored is lost: "
                "make room, or move that folder to a larger disk, and run this again"
            )

    def _ping(self) -> int:
        return pq.PGconn.ping(self.conninfo.encode())

    def _has_processes(self) -> bool:
        with (self.home / "postgres.running").open("a") as running:
            return not try_lock(running)

    def _safe_place(self) -> Path:
        """Where the data belongs: as root, in a folder that nobody else can enter."""
        if is_root() and not only_root_can_reach(self.data.parent):
            make_root_only(self.home / _ROOT_ONLY)
            return self.home.resolve() / _ROOT_ONLY / "postgres"
        return self.data.parent.resolve() / "postgres"

    def _create(self, data: Path) -> None:
        for abandoned in data.parent.glob("postgres.new-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        command = self.command("initdb", "--username=vuswatch", "--auth=trust", "--encoding=UTF8", "--locale=C")
        fresh = Path(tempfile.mkdtemp(prefix="postgres.new-", dir=data.parent))
        private_folder(fresh)
        done = subprocess.run([*command, fresh], capture_output=True, text=True, cwd="/")
        if done.returncode:
            self.check_disk_space()
            raise OutageError(f"could not create the store in {data.parent}: {' '.join(done.stderr.split())}")
        fresh.rename(data)

    def _start(self) -> None:
        data = self._safe_place()
        if self.data.exists():
            private_folder(self.data.resolve())
            self.data.rename(data)
        else:
            self._create(data)
        postmaster.remove_lock_files(data)
        options = [f"--{name}={value}" for name, value in (_OPTIONS | (ROOT_OPTIONS if is_root() else {})).items()]
        # Given its folder by name, a server whose home was moved would write into the store that took its place.
        command = self.command("postgres", "-D", "/proc/self/cwd", *options)
        log = self.home / "postgres.log"
        with log.open("w") as output, (self.home / "postgres.running").open("a") as running:
            fcntl.flock(running, fcntl.LOCK_EX)
            server = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=data,
                start_new_session=True,
                pass_fds=[running.fileno()],
            )
        while server.poll() is None:
            if self._ping() == pq.Ping.OK:
                server.returncode = 0  # it may outlive us: whoever leaves last stops it
                return
            time.sleep(_POLL_SECONDS)
        self.check_disk_space()
        raise OutageError(f"the embedded PostgreSQL did not start: {' '.join(log.read_text().split())[-400:]}")

    def _wait_for_answer(self) -> bool:
        """True once the server answers, and False once none of its processes is left, as soon after a kill."""
        deadline = time.monotonic() + _ANSWER_SECONDS
        while self._has_processes() or postmaster.listening_elsewhere(self.data):
            if (state := self._ping()) == pq.Ping.OK:
                return True
            if state != pq.Ping.REJECT and time.monotonic() > deadline:  # it rejects while it recovers or shuts down
                raise OutageError(
                    f"the PostgreSQL of {self.home.resolve()} is running but does not answer. It may be suspended, or "
                    f"on another host: resume or end the process that {self.data.resolve()}/postmaster.pid names"
                )
            time.sleep(0.05)
        return False

    def ensure_running(self) -> None:
        """Start the server, unless another command has, or has left an orphan."""
        if self._ping() == pq.Ping.OK:
            return
        with _starting_or_stopping(self.home):
            if outdated := postmaster.listening_elsewhere(self.data):
                os.kill(outdated, signal.SIGQUIT)  # with no checkpoint, which it would write to its former path
            if not self._wait_for_answer():
                self._start()

    def stop(self) -> None:
        if not (pid := postmaster.listening_in(self.data)):
            return
        os.kill(pid, signal.SIGINT)
        deadline = time.monotonic() + _STOP_SECONDS
        while self._has_processes():
            if time.monotonic() > deadline:
                return  # it goes on stopping without us
            time.sleep(_POLL_SECONDS)
        with suppress(ChildProcessError):
            os.waitpid(pid, 0)


@contextmanager
def embedded_server(home: Path, configured_bin: Path | None = None) -> Iterator[Embedded]:
    home = home.expanduser().resolve()
    with ExitStack() as stack:
        try:
            home.mkdir(0o700, parents=True, exist_ok=True)
            users = stack.enter_context((home / "postgres.users").open("a"))
        except OSError as error:
            raise UserError(f"cannot keep the store in {home}: {error.strerror}") from error
        server = Embedded(stack.enter_context(short_path(home)), configured_bin)
        while not try_lock(users, shared=True):  # the last user is stopping the server
            with _starting_or_stopping(server.home):
                time.sleep(_POLL_SECONDS)
        try:
            server.ensure_running()
            yield server
        except OperationalError:
            server.check_disk_space()
            raise
        finally:
            # The home may have been deleted meanwhile, whereupon the server stops by itself.
            with suppress(FileNotFoundError, SuspendedHolderError), _starting_or_stopping(server.home):
                fcntl.flock(users, fcntl.LOCK_UN)
                if try_lock(users):
                    server.stop()
                    fcntl.flock(users, fcntl.LOCK_UN)
