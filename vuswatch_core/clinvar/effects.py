"""What a variant does to its transcript: from ClinVar's consequence, or from its name where the format gives none."""

import re
from enum import IntEnum

from vuswatch_core.clinvar import hgvs


class Effect(IntEnum):
    OTHER = 0
    """Also one that is not known."""
    MISSENSE = 1
    IN_FRAME = 2
    TRUNCATING = 3
    """A new stop or a frameshift."""
    SPLICE_SITE = 4
    """It touches one of the first two or the last two bases of an intron."""
    SYNONYMOUS = 5
    INTRONIC = 6
    UTR_5 = 7
    UTR_3 = 8
    LARGE = 9
    """A copy number or other structural variant."""


LOSS_OF_FUNCTION = (Effect.TRUNCATING, Effect.SPLICE_SITE)

_OF_CONSEQUENCE = {
    "missense variant": Effect.MISSENSE,
    "inframe deletion": Effect.IN_FRAME,
    "inframe insertion": Effect.IN_FRAME,
    "inframe indel": Effect.IN_FRAME,
    "nonsense": Effect.TRUNCATING,
    "stop gained": Effect.TRUNCATING,
    "frameshift variant": Effect.TRUNCATING,
    "splice donor variant": Effect.SPLICE_SITE,
    "splice acceptor variant": Effect.SPLICE_SITE,
    "synonymous variant": Effect.SYNONYMOUS,
    "intron variant": Effect.INTRONIC,
    "5 prime utr variant": Effect.UTR_5,
    "3 prime utr variant": Effect.UTR_3,
}
_OF_PROTEIN_CHANGE = {
    "Ter": Effect.TRUNCATING,
    "fs": Effect.TRUNCATING,
    "=": Effect.SYNONYMOUS,
    "?": Effect.OTHER,
    "del": Effect.IN_FRAME,
    "dup": Effect.IN_FRAME,
    "ins": Effect.IN_FRAME,
    "delins": Effect.IN_FRAME,
}
# The ends of a coding change: each is a base of the transcript, and an offset from it into an intron.
_CODING_ENDS = re.compile(r":c\.([-*]?\d{1,9})([-+]\d{1,9})?(?:_([-*]?\d{1,9})([-+]\d{1,9})?)?(?![\d_+-])(ins|dup)?")


def effect_of(consequence: str | None, name: str | None) -> Effect:
    if consequence:
        return _OF_CONSEQUENCE.get(consequence.lower().replace("_", " "), Effect.OTHER)
    if not name:
        return Effect.OTHER
    by_place = _of_place(name)
    if by_place is Effect.SPLICE_SITE:
        return by_place
    if not (change := hgvs.protein_change(name)):
        is_protein_repeat = "(p." in name and name.endswith("])")
        return Effect.IN_FRAME if is_protein_repeat else by_place
    if change.after != "=" and (change.before == "Ter" or change.residue == 1):
        return Effect.OTHER  # a lost stop or start
    if change.after in ("ins", "delins") and name.endswith(("Ter)", "*)")):
        return Effect.TRUNCATING
    return _OF_PROTEIN_CHANGE.get(change.after, Effect.MISSENSE)


def _of_place(name: str) -> Effect:
    if not (found := _CODING_ENDS.search(name)):
        return Effect.OTHER
    base, last_base, adds = found[1], found[3] or found[1], found[5]
    first = int(found[2] or 0)
    last = int(found[4] or 0) if found[3] else first
    if not first and not last:
        return Effect.UTR_5 if last_base[0] == "-" else Effect.UTR_3 if base[0] == "*" else Effect.OTHER
    within_one_intron = first and last and (base == last_base or (first > 0 > last and _adjacent(base, last_base)))
    nearest, farthest = sorted((abs(first), abs(last)))
    if adds:
        # Added bases break the site only if they come between or beside its two bases.
        return Effect.SPLICE_SITE if farthest <= 2 else Effect.INTRONIC
    return Effect.INTRONIC if within_one_intron and nearest > 2 else Effect.SPLICE_SITE


def _adjacent(base: str, later_base: str) -> bool:
    return int(later_base.lstrip("*")) - int(base.lstrip("*")) == 1
