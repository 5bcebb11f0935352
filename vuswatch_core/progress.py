"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[float, float], None]
"""Called with the work done and the total."""
