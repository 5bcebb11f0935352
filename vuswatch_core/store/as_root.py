"""Runs the embedded PostgreSQL when vuswatch is root, which PostgreSQL refuses to be.

The server runs as `nobody`, with one capability that lets it pass through root's folders. That also lets it read any
file, so other processes of `nobody` must reach neither its socket nor its data.
"""

import os
import stat
from pathlib import Path

NOBODY = 65534
AS_NOBODY = [
    "setpriv",
    f"--reuid={NOBODY}",
    f"--regid={NOBODY}",
    "--clear-groups",
    "--securebits=+no_setuid_fixup",
    "--inh-caps=+dac_override",
    "--ambient-caps=+dac_override",
]
ROOT_OPTIONS = {"dynamic_shared_memory_type": "mmap"}
"""Keeps shared memory in the data folder. In /dev/shm, other processes of `nobody` could open it."""


def is_root() -> bool:
    return os.geteuid() == 0


def only_root_can_reach(folder: Path) -> bool:
    folder = folder.resolve()
    found = (each.stat() for each in (folder, *folder.parents))
    return any(each.st_uid == 0 and not each.st_mode & (stat.S_IXGRP | stat.S_IXOTH) for each in found)


def make_root_only(folder: Path) -> None:
    folder.mkdir(0o700, exist_ok=True)
    os.chown(folder, 0, 0)
    folder.chmod(0o700)
