"""What the outlook knows of a candidate: what it is, and how many variants of each kind ClinVar has around it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vuswatch_core.clinvar.effects import LOSS_OF_FUNCTION, Effect
from vuswatch_core.ranking.neighbours import Neighbours
from vuswatch_core.ranking.outlook_reasons import CODES_PER_REASON, GENE, GROUPS, OUTLOOK_REASONS
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.ranking.sites import NO_GENE, Change, Mask, Sites, has_effect

SCALE = 64
"""Features are whole numbers of 64ths. Their sums are then exact, whichever variants are computed together."""
_DOUBLINGS = np.rint(SCALE * np.log2(1 + np.arange(1 << 16))).astype(np.float64)


@dataclass(frozen=True)
class Count:
    kind: str
    """One of the kinds in `neighbours`."""
    distance: int
    at_least: int = 0
    """If given, the feature is yes or no. Otherwise it is log2(1 + count), so that its weight is that of a doubling."""

    @property
    def name(self) -> str:
        where = {GENE: "in the gene", 0: "at this base"}.get(self.distance, f"within {self.distance} bases")
        how_many = {0: "", 1: "any "}.get(self.at_least, f"{self.at_least} or more ")
        return f"{how_many}{self.kind} {where}"


_DISTANCES = {
    "P/LP missense or in-frame": (0, 2, 6, 15, 75, 400, GENE),
    "P/LP truncating": (GENE,),
    "P/LP splicing": (2, 15, GENE),
    "P/LP non-coding or other": (GENE,),
    "P/LP": (0, 15, 75, 400),
    "two-star P/LP": (GENE,),
    "B/LB missense": (15, 75, 400, GENE),
    "B/LB synonymous": (GENE,),
    "B/LB intronic": (15,),
    "B/LB": (2, 15, GENE),
    "VUS": (2, 15, 75, GENE),
    "missense VUS": (15, 400, GENE),
    "truncating VUS": (GENE,),
    "two-star VUS": (75, GENE),
    "conflicting": (15, GENE),
    "conflicting missense": (2,),
    "expert-reviewed": (400, GENE),
    "splice site": (6,),
}
_ANY_DISTANCES = {
    "P/LP missense or in-frame": (2, 15, 75, GENE),
    "P/LP truncating": (GENE,),
    "P/LP splicing": (GENE,),
    "P/LP": (GENE,),
    "two-star VUS": (GENE,),
    "conflicting": (GENE,),
}
COUNTS = (
    *(Count(kind, distance) for kind, distances in _DISTANCES.items() for distance in distances),
    *(Count(kind, distance, at_least=1) for kind, distances in _ANY_DISTANCES.items() for distance in distances),
    Count("P/LP truncating", GENE, at_least=3),
    Count("P/LP missense or in-frame", GENE, at_least=3),
)
TRAITS: dict[str, Callable[[Sites], Mask]] = {
    "always": lambda own: np.ones(len(own), bool),
    "is in-frame": lambda own: has_effect(own, Effect.IN_FRAME),
    "is at a splice site": lambda own: has_effect(own, Effect.SPLICE_SITE),
    "is synonymous": lambda own: has_effect(own, Effect.SYNONYMOUS),
    "is intronic": lambda own: has_effect(own, Effect.INTRONIC),
    "is in the 5' UTR": lambda own: has_effect(own, Effect.UTR_5),
    "is in the 3' UTR": lambda own: has_effect(own, Effect.UTR_3),
    "is C>T or G>A": lambda own: own["change"] == Change.C_TO_T,
    "is A>G or T>C": lambda own: own["change"] == Change.A_TO_G,
    "is a deletion": lambda own: own["change"] == Change.DELETION,
    "is an insertion": lambda own: own["change"] == Change.INSERTION,
    "has no stars": lambda own: own["stars"] == 0,
    "has two stars": lambda own: own["stars"] == 2,
    "has an expert panel's call": lambda own: own["stars"] > 2,
}
NAMES = (*TRAITS, *(count.name for count in COUNTS))
"""A change here needs the same rows in outlook.json, `make outlook`, and a migration that empties `outlook_model`."""


def features(neighbours: Neighbours) -> NDArray[np.float64]:
    """A row for each of NAMES and a column for each chosen variant, in 64ths."""
    found = np.empty((len(NAMES), len(neighbours.own)))
    for row, trait in zip(found, TRAITS.values(), strict=False):
        row[:] = trait(neighbours.own) * np.uint8(SCALE)
    for row, count in zip(found[len(TRAITS) :], COUNTS, strict=True):
        table = np.array([0.0] * count.at_least + [SCALE]) if count.at_least else _DOUBLINGS
        table.take(neighbours.count(count.kind, count.distance), mode="clip", out=row)
    return found


def group_of(own: Sites) -> NDArray[np.intp]:
    """Each variant's place in GROUPS."""
    members = has_effect(own, Effect.MISSENSE, Effect.IN_FRAME), has_effect(own, *LOSS_OF_FUNCTION)
    return np.select(members, (0, 1), 2)


def reason_codes(direction: Direction, neighbours: Neighbours) -> NDArray[np.int16]:
    """A number for each chosen variant, which `outlook_reasons.in_words` reads. It is 0 for one in no gene."""
    group, codes = group_of(neighbours.own), np.zeros(len(neighbours.own), np.int16)
    waiting = neighbours.own["gene"] != NO_GENE
    for number, reason in enumerate(OUTLOOK_REASONS[direction], 1):
        counts, bins = neighbours.count(reason.kind, reason.distance), np.array(reason.bins)
        given = waiting & (group == GROUPS.index(reason.group)) & ((counts > 0) | (reason.distance == GENE))
        codes[given] = number * CODES_PER_REASON + bins[np.digitize(counts[given], bins) - 1]
        waiting &= ~given
    return codes
