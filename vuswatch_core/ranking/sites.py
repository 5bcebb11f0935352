"""A variant reduced to the few numbers that its neighbours' outlooks depend on. Every release format gives them."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

from vuswatch_core.clinvar import hgvs
from vuswatch_core.clinvar.calls import CONFLICTING
from vuswatch_core.clinvar.effects import Effect, effect_of
from vuswatch_core.clinvar.vocabulary import Label

LARGE_BASES = 1_000
# Positions of different kinds are kept far apart, since a distance between them would mean nothing.
_GRCH37_START, _PROTEIN_START = 500_000_000, 1_000_000_000


class Status(IntEnum):
    OTHER = 0
    PATHOGENIC = 1
    UNCERTAIN = 2
    BENIGN = 3
    CONFLICTING = 4


STATUS_CODES = {
    Label.PATHOGENIC: Status.PATHOGENIC,
    Label.UNCERTAIN: Status.UNCERTAIN,
    Label.BENIGN: Status.BENIGN,
    CONFLICTING: Status.CONFLICTING,
}


class Change(IntEnum):
    """Substitutions are named for one strand, and include their complement."""

    OTHER = 0
    C_TO_T = 1
    A_TO_G = 2
    DELETION = 3
    INSERTION = 4


SITE = np.dtype(
    [
        ("gene", "<i4"),  # a number that tells apart the genes of one array; NO_GENE for none
        ("variation_id", "<i4"),
        ("position", "<i4"),  # 0 if unknown
        ("residue", "<i4"),  # equal for the same residue of the same transcript; 0 if unknown
        ("effect", "u1"),
        ("change", "u1"),
        ("status", "u1"),
        ("stars", "u1"),
        ("calls", "u1", 3),  # how many P/LP, VUS and B/LB calls, up to MOST_CALLS
    ]
)
Sites = NDArray[np.void]
Mask = NDArray[np.bool_]
NO_GENE = -1
MOST_CALLS = 255
_AT_A_RESIDUE = (Effect.MISSENSE, Effect.IN_FRAME, Effect.TRUNCATING)
_SUBSTITUTIONS = {"CT": Change.C_TO_T, "GA": Change.C_TO_T, "AG": Change.A_TO_G, "TC": Change.A_TO_G}


class Allele(NamedTuple):
    """The fields of SITE that don't depend on submissions."""

    position: int
    residue: int
    effect: Effect
    change: Change


def allele_of(name: str | None, consequence: str | None, grch38: str | None, grch37: str | None) -> Allele:
    position, bases, change = _located(grch38 or grch37)
    if position and not grch38:
        position += _GRCH37_START
    if bases >= LARGE_BASES:
        return Allele(position=0, residue=0, effect=Effect.LARGE, change=Change.OTHER)
    effect, residue = effect_of(consequence, name), 0
    if effect in _AT_A_RESIDUE and name and (protein := hgvs.protein_change(name)) and protein.residue < 1 << 16:
        transcript = name.partition(".")[0]
        residue = (xxh32_intdigest(transcript.encode()) & 0x7FFF) << 16 | protein.residue
        position = position or _PROTEIN_START + 3 * protein.residue
    return Allele(position=position, residue=residue, effect=effect, change=change)


def _located(place: str | None) -> tuple[int, int, Change]:
    """The first position, the length and the change of `17-43045712-T-C` or `17:43044295-43125483`."""
    match (place or "").replace(":", "-").split("-"):
        case [_, start, ref, alt] if _is_position(start):
            if len(ref) == len(alt):
                return int(start), len(ref), _SUBSTITUTIONS.get(ref + alt, Change.OTHER)
            return int(start), max(len(ref), len(alt)), Change.DELETION if len(ref) > len(alt) else Change.INSERTION
        case [_, start, stop] if _is_position(start) and _is_position(stop):
            return int(start), int(stop) - int(start) + 1, Change.OTHER
    return 0, 0, Change.OTHER


def _is_position(text: str) -> bool:
    return text.isdecimal() and len(text) < 10 and int(text) < _GRCH37_START


def residue_number(sites: Sites) -> NDArray[np.int32]:
    return np.asarray(sites["residue"] & 0xFFFF)


def lean(sites: Sites) -> NDArray[np.int16]:
    """P/LP calls less B/LB calls."""
    return np.asarray(sites["calls"][:, 0].astype(np.int16) - sites["calls"][:, 2])


def in_order(sites: Sites) -> Sites:
    """By gene and position, as the functions that count neighbours need them."""
    return sites.take(np.argsort(sites["gene"].astype(np.int64) << 32 | sites["position"], kind="stable"))


def is_candidate(sites: Sites) -> Mask:
    return np.asarray((sites["status"] == Status.UNCERTAIN) | (sites["status"] == Status.CONFLICTING))


def is_conflicting(sites: Sites) -> Mask:
    return np.asarray(sites["status"] == Status.CONFLICTING)


def has_effect(sites: Sites, *effects: Effect) -> Mask:
    wanted = np.zeros(len(Effect), bool)
    wanted[list(effects)] = True
    return np.asarray(wanted[sites["effect"]])
