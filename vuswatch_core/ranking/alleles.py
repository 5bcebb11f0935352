"""Reads what a site says of the allele itself. A first load has millions, so this works a column at a time."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

from vuswatch_core.clinvar.effects import Effect, effect_of
from vuswatch_core.ranking.sites import Mutation, Sites, has_effect

LARGE_BASES = 1_000
# Positions of different kinds are kept far apart, since a distance between them would mean nothing.
_GRCH37_START, _PROTEIN_START = 500_000_000, 1_000_000_000
_SUBSTITUTIONS = {"C-T": Mutation.C_TO_T, "G-A": Mutation.C_TO_T, "A-G": Mutation.A_TO_G, "T-C": Mutation.A_TO_G}
# Both match any text. A place is `17-43045712-T-C`, or `17:43044295-43125483` if it has no alleles.
_PLACE = re.compile(r"(?:[^-:]*[-:](?P<start>\d{1,9})-(?:(?P<stop>\d{1,9})$|(?P<alleles>[^-]*-[^-]*)$))?")
_NAME = re.compile(r"(?=(?P<transcript>[^.]*))(?:.*[ (:]p\.\(?[A-Za-z*]+(?P<residue>\d{1,5})(?!\d))?")
Value = TypeVar("Value")


def numbers(number_of: Callable[[Value], int], values: Sequence[Value]) -> NDArray[np.int64]:
    return np.fromiter(map(number_of, values), np.int64, len(values))


def _groups(pattern: re.Pattern[str], texts: Sequence[str]) -> list[tuple[str, ...]]:
    """A column for each group, which has "0" where the group is not in the text."""
    return list(zip(*[found.groups("0") for found in map(pattern.match, texts) if found], strict=True))


@lru_cache(maxsize=1 << 16)
def _change(alleles: str) -> int:
    ref, _, alt = alleles.partition("-")
    if max(len(ref), len(alt)) >= LARGE_BASES:
        return -1
    if not alt or len(ref) == len(alt):
        return _SUBSTITUTIONS.get(alleles, Mutation.OTHER).value
    return (Mutation.DELETION if len(ref) > len(alt) else Mutation.INSERTION).value


@lru_cache(maxsize=1 << 16)
def _transcript_bits(transcript: str) -> int:
    return (xxh32_intdigest(transcript.encode()) & 0x7FFF) << 16


def set_alleles(
    sites: Sites, *, names: Sequence[str], consequences: Sequence[str], places: Sequence[str], on_grch37: Sequence[bool]
) -> None:
    """Fill in the position, residue, effect and change of one site or more. What is not known is given as ""."""
    starts, stops, alleles = _groups(_PLACE, places)
    position, change = numbers(int, starts), numbers(_change, alleles)
    large = (change < 0) | (numbers(int, stops) - position + 1 >= LARGE_BASES)
    position[large | (position >= _GRCH37_START)] = 0
    position[np.array(on_grch37) & (position > 0)] += _GRCH37_START
    sites["change"] = np.where(large, Mutation.OTHER, change)
    sites["effect"] = np.where(large, Effect.LARGE, bytearray(map(effect_of, consequences, names)))

    transcripts, residues = _groups(_NAME, names)
    residue = numbers(int, residues)
    known = has_effect(sites, Effect.MISSENSE, Effect.IN_FRAME, Effect.TRUNCATING) & (residue > 0) & (residue < 1 << 16)
    sites["residue"] = np.where(known, numbers(_transcript_bits, transcripts) | residue, 0)
    sites["position"] = np.where(known & (position == 0), _PROTEIN_START + 3 * residue, position)
