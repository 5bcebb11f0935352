"""What the outlook knows of a candidate: what it is, and how many variants of each kind ClinVar has around it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vuswatch_core.clinvar.effects import LOSS_OF_FUNCTION, Effect
from vuswatch_core.ranking.neighbours import Neighbours
from vuswatch_core.ranking.outlook_reasons import CODES_PER_REASON, GENE, GROUPS, OUTLOOK_REASONS
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.ranking.sites import NO_GENE, Mask, Mutation, Sites, has_effect

SCALE = 64
"""Features are whole numbers of 64ths. Their sums are then exact, whichever variants are computed together."""
Features = NDArray[np.float32]
_DOUBLINGS = np.rint(SCALE * np.log2(1 + np.arange(1 << 16))).astype(np.float32)
_NEARNESS = _DOUBLINGS[4095] - _DOUBLINGS[:4096]


@dataclass(frozen=True)
class Count:
    """log2(1 + count), so that its weight is that of a doubling."""

    kind: str
    """One of the kinds in `neighbours`."""
    distance: int
    at_least: int = 0
    """If given, the feature is yes or no."""
    alike: bool = False

    @property
    def name(self) -> str:
        where = {GENE: "in the gene", 1: "within 1 base"}.get(self.distance, f"within {self.distance} bases")
        how_many = {0: "", 1: "any "}.get(self.at_least, f"{self.at_least} or more ")
        return f"{how_many}{self.kind}{' with its consequence' if self.alike else ''} {where}"

    def values(self, neighbours: Neighbours) -> Features:
        table = np.array([0] * self.at_least + [SCALE], np.float32) if self.at_least else _DOUBLINGS
        return table.take(neighbours.count(self.kind, self.distance, alike=self.alike), mode="clip")


@dataclass(frozen=True)
class Nearness:
    """How many times the distance to the nearest such variant is halved, from 4,096 bases."""

    kind: str

    @property
    def name(self) -> str:
        return f"nearness of {self.kind}"

    def values(self, neighbours: Neighbours) -> Features:
        return np.asarray(_NEARNESS.take(neighbours.distance_to(self.kind), mode="clip"))


@dataclass(frozen=True)
class EachSide:
    """log2(1 + count). A truncating variant that lies beyond all the P/LP ones may well spare the protein."""

    kind: str

    @property
    def name(self) -> str:
        return f"{self.kind} on each side"

    def values(self, neighbours: Neighbours) -> Features:
        return np.asarray(_DOUBLINGS.take(neighbours.on_each_side(self.kind), mode="clip"))


_DISTANCES = {
    "P/LP missense or in-frame": (1, 15, 400, GENE),
    "P/LP truncating": (GENE,),
    "P/LP splicing": (2,),
    "P/LP non-coding or other": (GENE,),
    "P/LP": (400,),
    "two-star P/LP": (GENE,),
    "B/LB missense": (400, GENE),
    "B/LB synonymous": (GENE,),
    "B/LB intronic": (15,),
    "B/LB": (2,),
    "VUS": (2, 15),
    "missense VUS": (400, GENE),
    "truncating VUS": (GENE,),
    "two-star VUS": (75, GENE),
    "conflicting": (15, GENE),
    "expert-reviewed": (400, GENE),
    "variants": (75, GENE),
}
SURROUNDINGS: tuple[Count | Nearness | EachSide, ...] = (
    Nearness("P/LP missense or in-frame"),
    Nearness("P/LP"),
    EachSide("P/LP truncating"),
    *(Count(kind, distance) for kind, distances in _DISTANCES.items() for distance in distances),
    *(Count(kind, distance, alike=True) for kind in ("P/LP", "VUS", "B/LB") for distance in (75, GENE)),
    *(Count(kind, GENE, at_least=1) for kind in ("P/LP", "P/LP splicing", "two-star VUS", "conflicting")),
    *(Count(kind, GENE, at_least=3) for kind in ("P/LP truncating", "P/LP missense or in-frame")),
)
TRAITS: dict[str, Callable[[Sites], Mask]] = {
    "always": lambda own: np.ones(len(own), bool),
    "is in-frame": lambda own: has_effect(own, Effect.IN_FRAME),
    "is at a splice site": lambda own: has_effect(own, Effect.SPLICE_SITE),
    "is synonymous": lambda own: has_effect(own, Effect.SYNONYMOUS),
    "is intronic": lambda own: has_effect(own, Effect.INTRONIC),
    "is in the 5' UTR": lambda own: has_effect(own, Effect.UTR_5),
    "is in the 3' UTR": lambda own: has_effect(own, Effect.UTR_3),
    "is C>T or G>A": lambda own: own["change"] == Mutation.C_TO_T,
    "is A>G or T>C": lambda own: own["change"] == Mutation.A_TO_G,
    "is a deletion": lambda own: own["change"] == Mutation.DELETION,
    "is an insertion": lambda own: own["change"] == Mutation.INSERTION,
    "has no stars": lambda own: own["stars"] == 0,
    "has two stars": lambda own: own["stars"] == 2,
    "has an expert panel's call": lambda own: own["stars"] > 2,
}
NAMES = (*TRAITS, *(feature.name for feature in SURROUNDINGS))
"""A change here needs the same rows in outlook.json, `make outlook`, and a migration that empties `outlook_model`."""


def features(neighbours: Neighbours) -> Features:
    """A row for each of NAMES and a column for each chosen variant, in 64ths."""
    traits = (trait(neighbours.own) * np.float32(SCALE) for trait in TRAITS.values())
    return np.stack([*traits, *(feature.values(neighbours) for feature in SURROUNDINGS)])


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
        bin_of = bins[np.digitize(np.arange(bins[-1] + 1), bins) - 1]
        given = waiting & (group == GROUPS.index(reason.group)) & ((counts > 0) | (reason.distance == GENE))
        codes[given] = number * CODES_PER_REASON + bin_of.take(counts[given], mode="clip")
        waiting &= ~given
    return codes
