"""A lock on a file that nobody waits for longer than a lease once its holder is suspended.

The holder writes its name in the file, and touches it ten times a lease. Such a lock can't be taken from it.
"""

import fcntl
import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from vuswatch_core.errors import OutageError
from vuswatch_core.settings import Settings
from vuswatch_core.store.locks import WAIT_WORTH_TELLING_SECONDS

_POLL_SECONDS = 0.02
_log = logging.getLogger(__name__)


class SuspendedHolderError(OutageError):
    pass


def try_lock(file: IO[str], *, shared: bool = False) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        return True
    return False


def _wait_for_lock(file: IO[str], activity: str, lease_seconds: float) -> None:
    def holder() -> str:
        file.seek(0)
        return f"process {file.read() or 'unknown'}, which is {activity}"

    # Time is counted in polls, so that a pause of the whole machine is not held against the holder.
    polls = silent_polls = touched = 0
    while not try_lock(file):
        before, touched = touched, os.fstat(file.fileno()).st_mtime_ns
        polls, silent_polls = polls + 1, silent_polls + 1 if touched == before else 0
        if polls == round(WAIT_WORTH_TELLING_SECONDS / _POLL_SECONDS):
            _log.warning("Waiting for %s.", holder())
        if silent_polls * _POLL_SECONDS > 0.9 * lease_seconds:
            raise SuspendedHolderError(f"{holder()}, seems to be suspended: resume it or end it")
        time.sleep(_POLL_SECONDS)


@contextmanager
def leased_lock(path: Path, activity: str) -> Iterator[None]:
    """`activity` says what a holder is doing, as in "downloading a release". Raises SuspendedHolderError."""
    lease_seconds, released = Settings().lease_seconds, threading.Event()
    with path.open("a+") as file:
        _wait_for_lock(file, activity, lease_seconds)
        with suppress(OSError):  # a full disk
            file.truncate(0)
            os.write(file.fileno(), f"{os.getpid()}@{socket.gethostname()}".encode())

        def keep_touching() -> None:
            while not released.wait(lease_seconds / 10):
                os.utime(file.fileno())

        (toucher := threading.Thread(target=keep_touching, daemon=True)).start()
        try:
            yield
        finally:
            released.set()
            toucher.join()
