"""Counts and lists, as messages word them."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """Such as `1 variant` and `1,200 variants`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str], most: int, joint: str = ", ") -> str:
    """Such as `A, B and 3 more`."""
    return joint.join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def as_sentence(text: str) -> str:
    """With a capital. Unlike `str.capitalize`, this leaves `VUS` as it is."""
    return text[:1].upper() + text[1:]
