"""The failures that the product expects, and reports in one line."""

from enum import StrEnum
from typing import TypeVar

Choice = TypeVar("Choice", bound=StrEnum)


class UserError(Exception):
    """Bad input. The message names the cause and, where there is one, the fix. Commands exit 2."""


class StaleError(UserError):
    """A change was made on a reading that no longer holds. The message says what has happened since."""


class OutageError(Exception):
    """Something that we depend on is away or unfit. Jobs wait without using up an attempt; commands exit 1."""


def one_of(choices: type[Choice], given: str) -> Choice:
    """The choice that a user named, or else an error that lists them all."""
    if given not in tuple(choices):
        raise UserError(f"{given!r} is not one of {', '.join(choices)}")
    return choices(given)
