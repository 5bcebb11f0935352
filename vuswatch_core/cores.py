"""How many cores this process can really use. In a container, `os.cpu_count()` gives the host's."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_MEMBERSHIP = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")
# Microseconds of CPU time allowed, and the period that they are allowed in. Version 1 has a file for each.
_QUOTA_FILES = {"": ["cpu.max"], "cpu": ["cpu.cfs_quota_us", "cpu.cfs_period_us"]}


def _quotas() -> Iterator[float]:
    """The CPU limits, in cores, of this process's control group and of those that contain it."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else []:
        _, controllers, path = line.split(":", 2)
        for controller in _QUOTA_FILES.keys() & controllers.split(","):
            group = Path(path.lstrip("/"))
            for folder in (_CGROUPS / controller / level for level in (group, *group.parents)):
                # No limit is a missing file, "max" or -1.
                with suppress(OSError, ValueError):
                    text = " ".join((folder / name).read_text() for name in _QUOTA_FILES[controller])
                    allowed, period = map(int, text.split())
                    if allowed > 0:
                        yield allowed / period


def usable_cores() -> int:
    """The cores that the process may run on, or its CPU quota rounded up if that is less."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([allowed, *map(math.ceil, _quotas())])
