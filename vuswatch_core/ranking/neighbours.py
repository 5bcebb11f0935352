"""Counts, for many variants at once, the other variants of each kind near them and in their gene."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vuswatch_core.clinvar.effects import LOSS_OF_FUNCTION, Effect
from vuswatch_core.clinvar.vocabulary import EXPERT_STARS
from vuswatch_core.ranking.outlook_reasons import GENE, RESIDUE
from vuswatch_core.ranking.sites import NO_GENE, Mask, Sites, Status, has_effect

Counts = NDArray[np.int32]
Numbers = NDArray[np.int64]
FAR = 1 << 30
_GROUP = 1 << 32
"""A site's key is its group's number times this, plus its position."""


def _kinds(sites: Sites) -> dict[str, Mask]:
    status, stars = np.ascontiguousarray(sites["status"]), np.ascontiguousarray(sites["stars"])
    pathogenic, uncertain, benign = (
        status == one.value for one in (Status.PATHOGENIC, Status.UNCERTAIN, Status.BENIGN)
    )
    missense, truncating = has_effect(sites, Effect.MISSENSE), has_effect(sites, *LOSS_OF_FUNCTION)
    return {
        "variants": np.ones(len(sites), bool),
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
        "conflicting": status == Status.CONFLICTING.value,
        "expert-reviewed": stars >= EXPERT_STARS,
    }


def _search_runs(keys: Numbers, wanted: Numbers) -> Numbers:
    """`searchsorted`, for values that come in long runs. Each run is searched for once."""
    starts = np.flatnonzero(np.diff(wanted, prepend=wanted[:1] - 1))
    return keys.searchsorted(wanted[starts]).repeat(np.diff(starts, append=len(wanted)))


class _Line:
    """Sites by group and then by position. A count in a stretch of them is a difference of two running totals."""

    def __init__(self, keys: Numbers, order: Numbers, kinds: dict[str, Mask], chosen: Numbers) -> None:
        self._keys, self._order, self._kinds, self._chosen = keys.take(order), order, kinds, chosen
        self._own = keys.take(chosen)
        self._running: dict[str, tuple[Counts, Mask]] = {}
        self._spans: dict[int, tuple[Numbers, Numbers]] = {}

    def count(self, kind: str, distance: int) -> Counts:
        if kind not in self._running:
            running = np.zeros(len(self._keys) + 1, np.int32)
            np.cumsum(self._kinds[kind].take(self._order), out=running[1:])
            self._running[kind] = running, self._kinds[kind].take(self._chosen)
        if distance not in self._spans:
            self._spans[distance] = self._span(distance)
        (running, itself), (first, end) = self._running[kind], self._spans[distance]
        # A span is empty only for a variant with no position, which is next to none.
        return np.asarray(running.take(end) - running.take(first) - (itself & (first < end)))

    def _span(self, distance: int) -> tuple[Numbers, Numbers]:
        origin = self._own & -_GROUP
        if distance == GENE:
            return _search_runs(self._keys, origin), _search_runs(self._keys, origin + _GROUP)
        first = self._keys.searchsorted(np.maximum(self._own - distance, origin + 1))
        return first, np.where(self._own == origin, first, self._keys.searchsorted(self._own + distance, "right"))


class Neighbours:
    """The neighbours of the `chosen` ones among `sites`, which are whole genes, `in_order`."""

    def __init__(self, sites: Sites, chosen: Mask) -> None:
        self.own = sites.compress(chosen)
        self._sites, self._chosen = sites, np.flatnonzero(chosen)
        counted = (sites["gene"] != NO_GENE) & ~has_effect(sites, Effect.LARGE)
        self._kinds = {name: members & counted for name, members in _kinds(sites).items()}
        self._keys = sites["gene"].astype(np.int64) * _GROUP + sites["position"]
        self._by_gene = _Line(self._keys, np.arange(len(sites)), self._kinds, self._chosen)

    def count(self, kind: str, distance: int, *, alike: bool = False) -> Counts:
        """How many other variants of this kind lie within so many bases, in the GENE, or at the RESIDUE.

        With `alike`, only those with the variant's own consequence count.
        """
        if distance == RESIDUE:
            return self._count_at_residue(kind)
        return (self._by_effect if alike else self._by_gene).count(kind, distance)

    def distance_to(self, kind: str) -> Numbers:
        """In bases, to the gene's nearest variant of this kind. It is FAR if there is none."""
        theirs, ours = self._placed(kind), self._keys.take(self._chosen)
        after = theirs.searchsorted(ours)
        nearest = np.minimum(ours - theirs.take(after - 1), theirs.take(after) - ours)
        return np.where(ours % _GROUP > 0, np.minimum(nearest, FAR), FAR)

    def on_each_side(self, kind: str) -> Numbers:
        """The fewer of the gene's variants of this kind before it and after it. This needs no strand."""
        theirs, ours = self._placed(kind), self._keys.take(self._chosen)
        before = theirs.searchsorted(ours) - _search_runs(theirs, ours & -_GROUP)
        after = _search_runs(theirs, ours | _GROUP - 1) - theirs.searchsorted(ours, "right")
        return np.asarray(np.minimum(before, after))

    def _placed(self, kind: str) -> Numbers:
        """The keys of those that have a position, between two that are far from all."""
        keys = self._keys.compress(self._kinds[kind])
        return np.concatenate([[-(1 << 62)], keys[keys % _GROUP > 0], [1 << 62]])

    @cached_property
    def _by_effect(self) -> _Line:
        effects = np.ascontiguousarray(self._sites["effect"])
        keys = self._keys + (effects.astype(np.int64) << 56)
        return _Line(keys, effects.argsort(kind="stable"), self._kinds, self._chosen)

    def _count_at_residue(self, kind: str) -> Counts:
        residues = (self._keys & -_GROUP) + self._sites["residue"]
        members = self._kinds[kind] & (self._sites["residue"] != 0)
        theirs, ours = np.sort(residues[members]), residues[self._chosen]
        found = theirs.searchsorted(ours, "right") - theirs.searchsorted(ours) - members[self._chosen]
        return np.asarray(found, np.int32)
