"""Counts, for many variants at once, the other variants of each kind near them and in their gene."""

import numpy as np
from numpy.typing import NDArray

from vuswatch_core.clinvar.effects import LOSS_OF_FUNCTION, Effect
from vuswatch_core.clinvar.vocabulary import EXPERT_STARS
from vuswatch_core.ranking.outlook_reasons import GENE, RESIDUE
from vuswatch_core.ranking.sites import NO_GENE, Mask, Sites, Status, has_effect

Counts = NDArray[np.int32]


def _kinds(sites: Sites) -> dict[str, Mask]:
    status, stars = np.ascontiguousarray(sites["status"]), np.ascontiguousarray(sites["stars"])
    pathogenic, uncertain, benign = status == Status.PATHOGENIC, status == Status.UNCERTAIN, status == Status.BENIGN
    conflicting, missense = status == Status.CONFLICTING, has_effect(sites, Effect.MISSENSE)
    truncating = has_effect(sites, *LOSS_OF_FUNCTION)
    return {
        "P/LP": pathogenic,
        "P/LP missense": pathogenic & missense,
        "P/LP missense or in-frame": pathogenic & has_effect(sites, Effect.MISSENSE, Effect.IN_FRAME),
        "P/LP truncating": pathogenic & truncating,
        "P/LP splicing": pathogenic & has_effect(sites, Effect.SPLICE_SITE, Effect.INTRONIC, Effect.SYNONYMOUS),
        "P/LP non-coding or other": pathogenic & has_effect(sites, Effect.UTR_5, Effect.UTR_3, Effect.OTHER),
        "two-star P/LP": pathogenic & (stars >= 2),
        "B/LB": benign,
        "B/LB missense": benign & missense,
        "B/LB synonymous": benign & has_effect(sites, Effect.SYNONYMOUS),
        "B/LB intronic": benign & has_effect(sites, Effect.INTRONIC),
        "VUS": uncertain,
        "missense VUS": uncertain & missense,
        "truncating VUS": uncertain & truncating,
        "two-star VUS": uncertain & (stars == 2),
        "conflicting": conflicting,
        "conflicting missense": conflicting & missense,
        "expert-reviewed": stars >= EXPERT_STARS,
        "splice site": has_effect(sites, Effect.SPLICE_SITE),
    }


class Neighbours:
    """The neighbours of the `chosen` ones among `sites`, which are whole genes, `in_order`."""

    def __init__(self, sites: Sites, chosen: Mask) -> None:
        self.own = sites.compress(chosen)
        self._sites, self._chosen = sites, np.flatnonzero(chosen)
        counted = (sites["gene"] != NO_GENE) & (sites["effect"] != Effect.LARGE)
        self._kinds = {name: members & counted for name, members in _kinds(sites).items()}
        self._keys = sites["gene"].astype(np.int64) << 32 | sites["position"]
        self._running: dict[str, tuple[Counts, Mask]] = {}
        self._spans: dict[int, tuple[NDArray[np.intp], NDArray[np.intp]]] = {}

    def count(self, kind: str, distance: int) -> Counts:
        """How many other variants of this kind lie within so many bases, in the GENE, or at the RESIDUE."""
        if distance == RESIDUE:
            return self._count_at_residue(kind)
        if kind not in self._running:
            running = np.zeros(len(self._sites) + 1, np.int32)
            np.cumsum(self._kinds[kind], out=running[1:])
            self._running[kind] = running, self._kinds[kind][self._chosen]
        if distance not in self._spans:
            self._spans[distance] = self._span(distance)
        (running, itself), (first, end) = self._running[kind], self._spans[distance]
        return np.asarray(running.take(end) - running.take(first) - itself)

    def _count_at_residue(self, kind: str) -> Counts:
        residues = self._sites["gene"].astype(np.int64) << 32 | self._sites["residue"]
        members = self._kinds[kind] & (self._sites["residue"] != 0)
        theirs, ours = np.sort(residues[members]), residues[self._chosen]
        found = np.searchsorted(theirs, ours, "right") - np.searchsorted(theirs, ours) - members[self._chosen]
        return np.asarray(found, np.int32)

    def _span(self, distance: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        keys = self._keys[self._chosen]
        if distance == GENE:
            start = keys >> 32 << 32
            return np.searchsorted(self._keys, start), np.searchsorted(self._keys, start + (1 << 32))
        # Variants with no position are not next to each other: the span of each holds only itself.
        placed = self.own["position"] != 0
        first = np.searchsorted(self._keys, keys - np.minimum(distance, self.own["position"] - 1))
        end = np.searchsorted(self._keys, keys + distance, "right")
        return np.where(placed, first, self._chosen), np.where(placed, end, self._chosen + 1)
