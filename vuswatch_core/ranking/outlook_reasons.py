"""Why a candidate has its outlook, in a curator's words: the nearest thing that ClinVar has to say about it."""

from dataclasses import dataclass
from functools import cache

from vuswatch_core.ranking.rules import Direction

GROUPS = ("missense or in-frame", "truncating", "other")
"""Each has its own weights and reasons: a truncating neighbour says little about a missense variant."""
_MISSENSE, _TRUNCATING, _OTHER = GROUPS
GENE, RESIDUE = -1, -2
"""In place of a distance in bases: anywhere in the gene, or at the same residue."""
# A count is stored as the bin that it falls in, so that one more variant in a gene seldom rewrites the gene's rows.
_BINS = (0, 1, 2, 3, 10, 100)
_RESIDUE_BINS = tuple(range(11))
CODES_PER_REASON = 1_000
_NOUNS = {
    "P/LP": "pathogenic variant",
    "P/LP missense": "pathogenic missense variant",
    "P/LP missense or in-frame": "pathogenic missense or in-frame variant",
    "P/LP truncating": "pathogenic truncating variant",
    "P/LP splicing": "pathogenic splicing variant",
    "B/LB": "benign variant",
    "B/LB missense": "benign missense variant",
}


@dataclass(frozen=True)
class OutlookReason:
    group: str
    kind: str
    distance: int

    @property
    def bins(self) -> tuple[int, ...]:
        return _RESIDUE_BINS if self.distance == RESIDUE else _BINS


# A candidate gets the first reason of its group whose count is not zero, or else the one about its gene.
OUTLOOK_REASONS = {
    Direction.PATHOGENIC: (
        OutlookReason(_MISSENSE, "P/LP missense", RESIDUE),
        *(OutlookReason(_MISSENSE, "P/LP missense or in-frame", distance) for distance in (2, 15, 75)),
        OutlookReason(_MISSENSE, "P/LP missense", GENE),
        OutlookReason(_TRUNCATING, "P/LP truncating", GENE),
        OutlookReason(_OTHER, "P/LP splicing", 2),
        *(OutlookReason(_OTHER, "P/LP", distance) for distance in (2, 15, GENE)),
    ),
    Direction.BENIGN: (
        OutlookReason(_MISSENSE, "B/LB missense", RESIDUE),
        *(OutlookReason(_MISSENSE, "B/LB missense", distance) for distance in (15, GENE)),
        OutlookReason(_TRUNCATING, "P/LP truncating", GENE),
        *(OutlookReason(_OTHER, "B/LB", distance) for distance in (15, GENE)),
    ),
}


@cache
def in_words(direction: Direction, code: int) -> str:
    """Such as "2 pathogenic missense variants at this residue". Pathogenic stands for P/LP, and benign for B/LB."""
    number, count = divmod(code, CODES_PER_REASON)
    if not number:
        return "no single gene to compare it with"
    reason = OUTLOOK_REASONS[direction][number - 1]
    many = f"{count} or more" if count and count + 1 not in reason.bins else str(count or "no")
    variants = f"{many} {_NOUNS[reason.kind]}{'s' if count > 1 else ''}"
    if reason.group == _TRUNCATING:
        return f"truncating, in a gene with {variants}"
    where = {RESIDUE: "at this residue", GENE: "in the gene"}.get(reason.distance, f"within {reason.distance} bases")
    return f"{variants} {where}"


def as_percent(outlook: float) -> str:
    """To two figures, as in `13%` and `0.005%`."""
    return f"{float(f'{100 * outlook:.2g}'):g}%"
