"""Finds the process of a PostgreSQL server, and clears away what a dead one left in its data folder."""

import logging
import socket
import struct
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

PORT = 5432
_SOCKET = f".s.PGSQL.{PORT}"
_CREDENTIALS = struct.Struct("iII")  # process, user and group

log = logging.getLogger(__name__)


def listening_in(folder: Path) -> int | None:
    """The id of the server whose socket is in this folder. It comes from the kernel, as a pid file can be stale."""
    with suppress(OSError), socket.socket(socket.AF_UNIX) as client:
        client.settimeout(1)
        client.connect(str(folder / _SOCKET))
        pid: int = _CREDENTIALS.unpack(client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size))[0]
        return pid or None  # 0 for a process in another container
    return None


class _PidFile(NamedTuple):
    pid: int
    socket_folder: Path
    copied: bool
    """It was written in another data folder."""


def _read_pid_file(data: Path) -> _PidFile | None:
    with suppress(FileNotFoundError, ValueError, IndexError):
        lines = (data / "postmaster.pid").read_text().splitlines()
        # The key of a server's shared memory is its data folder's inode, which a move keeps and a copy doesn't.
        copied = (int(lines[6].split()[0]) - data.stat().st_ino) % 2**32 != 0
        return _PidFile(pid=int(lines[0]), socket_folder=data / lines[4], copied=copied)
    return None


def listening_elsewhere(data: Path) -> int | None:
    """The id of a live server of this folder whose socket is outside it, where vuswatch 0.1.0 put it."""
    found = _read_pid_file(data)
    if found and not found.copied and found.socket_folder != data and listening_in(found.socket_folder) == found.pid:
        return found.pid
    return None


def remove_lock_files(data: Path) -> None:
    """For a folder that has no server. PostgreSQL would refuse a file that is empty, or names any live process."""
    if (found := _read_pid_file(data)) and found.copied:
        log.warning(
            "%s seems to have been copied while in use. If a command was writing to it then, the copy may be damaged: "
            "`vuswatch backup` and `vuswatch restore` make a safe one",
            data.resolve(),
        )
    for name in ("postmaster.pid", f"{_SOCKET}.lock"):
        (data / name).unlink(missing_ok=True)
