"""Whether a lab's class and ClinVar's status differ, which way, and how urgent that is. No I/O."""

from enum import StrEnum
from functools import cache
from typing import NamedTuple

from vuswatch_core.clinvar.calls import CONFLICTING, OTHER, UNCLASSIFIED, WITHDRAWN
from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.ranking.rules import Direction


class RowFinding(StrEnum):
    """The most urgent first."""

    UPGRADE = "pathogenic_in_clinvar"
    DOWNGRADE = "not_pathogenic_in_clinvar"
    DISPUTED = "pathogenicity_disputed"
    OTHER_DIFFERENCE = "other_difference"
    NOT_COMPARED = "not_compared"
    AGREES = "agrees"
    NOT_IN_CLINVAR = "not_in_clinvar"


WORDS = {
    RowFinding.UPGRADE: "pathogenic in ClinVar",
    RowFinding.DOWNGRADE: "not pathogenic in ClinVar",
    RowFinding.DISPUTED: "pathogenicity disputed",
    RowFinding.OTHER_DIFFERENCE: "other difference",
    RowFinding.NOT_COMPARED: "not compared",
    RowFinding.AGREES: "agrees",
    RowFinding.NOT_IN_CLINVAR: "not in ClinVar",
}
URGENCY = {finding: place for place, finding in enumerate(RowFinding)}


class Difference(NamedTuple):
    finding: RowFinding
    differs: bool | None = None
    direction: Direction | None = None
    """The way that the lab's class would move, to follow ClinVar."""


@cache
def compare(own: str | None, status: str | None, *, has_pathogenic_call: bool) -> Difference:
    if own is None or status in (None, WITHDRAWN, UNCLASSIFIED):
        return Difference(RowFinding.NOT_COMPARED)
    if own == status:
        return Difference(RowFinding.AGREES, differs=False)
    direction: Direction | None
    if status == Label.PATHOGENIC:
        finding, direction = RowFinding.UPGRADE, Direction.PATHOGENIC
    elif own == Label.PATHOGENIC:
        disputed = status == CONFLICTING and has_pathogenic_call
        finding, direction = RowFinding.DISPUTED if disputed else RowFinding.DOWNGRADE, Direction.BENIGN
    elif status == CONFLICTING and has_pathogenic_call:
        finding, direction = RowFinding.DISPUTED, Direction.PATHOGENIC
    elif OTHER in (own, status):
        finding, direction = RowFinding.OTHER_DIFFERENCE, None
    else:
        finding = RowFinding.OTHER_DIFFERENCE
        direction = Direction.PATHOGENIC if own == Label.BENIGN else Direction.BENIGN
    return Difference(finding, differs=True, direction=direction)
