"""How long work reports on itself."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

Progress = Callable[[float, float], None]
"""Called with the work done and the total."""


@dataclass(frozen=True, kw_only=True)
class Reporter:
    """Where a task tells of its work: a terminal or a log."""

    note: Callable[[str], None]
    progress: Callable[[str], AbstractContextManager[Progress]]
    """Takes the title of a step, and is left when the step ends."""


def now_and_then(seconds: float, show: Callable[[float], object]) -> Progress:
    """Calls `show` with the share of the work that is done, with at least this long between calls."""
    shown_at = time.monotonic()

    def report(done: float, total: float) -> None:
        nonlocal shown_at
        if done and time.monotonic() - shown_at > seconds:
            shown_at = time.monotonic()
            show(done / max(total, done))

    return report


SILENT = Reporter(note=lambda message: None, progress=lambda title: nullcontext(lambda done, total: None))
