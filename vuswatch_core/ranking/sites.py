"""A variant reduced to the few numbers that its neighbours' outlooks depend on. Every release format gives them."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from vuswatch_core.clinvar.calls import CONFLICTING
from vuswatch_core.clinvar.effects import Effect
from vuswatch_core.clinvar.vocabulary import Label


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


class Mutation(IntEnum):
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
    bits = sum(1 << effect for effect in effects)
    return np.asarray((np.uint16(bits) >> sites["effect"]) & 1, bool)
