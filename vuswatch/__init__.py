"""What people touch: the command line, the review app and the Python API."""

from importlib import import_module
from typing import TYPE_CHECKING

from vuswatch_core.errors import OutageError, UserError

if TYPE_CHECKING:
    from vuswatch.api import alerts, changes, rank, read_release, reconcile, show
    from vuswatch.api_scoring import score

__all__ = ["OutageError", "UserError", "alerts", "changes", "rank", "read_release", "reconcile", "score", "show"]


def __getattr__(name: str) -> object:
    """Load a function of the API at its first use: every command imports this package, and needs none of them."""
    if name not in __all__:
        raise AttributeError(f"module 'vuswatch' has no attribute {name!r}")
    return getattr(import_module("vuswatch.api_scoring" if name == "score" else "vuswatch.api"), name)


def __dir__() -> list[str]:
    return __all__
