"""How long work reports on itself."""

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


SILENT = Reporter(note=lambda message: None, progress=lambda title: nullcontext(lambda done, total: None))
