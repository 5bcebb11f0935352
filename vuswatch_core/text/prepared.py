"""What preparing a summary gives. Light to import."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from vuswatch_core.text.acmg import Code, total_points

MIN_CHARACTERS = 100
"""The paper's floor, counted on the cleaned text."""
MAX_CHARACTERS = 100_000
"""How much of a text is read. Real summaries stay under 5,000 or so."""

Status = Literal["ready", "no_summary", "too_short", "no_evidence"]


class Filter(StrEnum):
    EVIDENCE_ONLY = "evidence-only"
    RULE_BASED = "rule-based"
    RAW = "raw"


class Role(StrEnum):
    EVIDENCE = "evidence"
    DESCRIPTION = "description"
    CONCLUSION = "conclusion"


class EvidenceType(StrEnum):
    POPULATION = "population"
    COMPUTATIONAL = "computational"
    FUNCTIONAL = "functional"
    OBSERVATION = "observation"
    SEGREGATION = "segregation"
    DE_NOVO = "de_novo"
    ALLELIC = "allelic"
    LOSS_OF_FUNCTION = "loss_of_function"
    RESIDUE_OR_DOMAIN = "residue_or_domain"
    OTHER = "other"


class EvidenceDirection(StrEnum):
    PATHOGENIC = "pathogenic"
    BENIGN = "benign"
    NEUTRAL = "neutral"
    ABSENT = "absent"
    """The sentence says that there is no such evidence."""


class Finding(NamedTuple):
    """What the clauses of one sentence say on one type of evidence. The map and the codes both come from these."""

    type: EvidenceType
    direction: EvidenceDirection
    sure: bool = True
    """False where the type or the direction was a close call."""
    counts: bool = True
    """False for what only looks like this type: a screen of healthy people or a tumour is no case."""
    papers: tuple[str, ...] = ()
    """The PMIDs that these clauses cite, and other citations as "Okafor 2019"."""
    internal: bool = False
    """The lab cites its own unpublished data."""
    codes: tuple[Code, ...] = ()
    """Those of the summary's codes that rest on this finding."""

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "codes": [code.label for code in self.codes]}


class Sentence(NamedTuple):
    text: str
    """Exactly `submitted[start:end]`."""
    start: int
    end: int
    role: Role
    kept: bool
    types: tuple[EvidenceType, ...]
    """Those of its findings."""
    direction: EvidenceDirection | None
    """Of the sentence as a whole. None if it has no findings."""
    evidence: str = ""
    """What the model reads of it: the cleaned sentence, the evidence beside a verdict, or nothing."""
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, slots=True)
class Prepared:
    status: Status
    sentences: tuple[Sentence, ...]
    evidence: str
    """The kept sentences' `evidence`, joined by spaces. Empty unless the status is "ready"."""
    cut: bool = False
    """The text ran past MAX_CHARACTERS, and the rest was not read."""
    codes: tuple[Code, ...] = ()
    """The codes that the lab states or, if it states none, those that its evidence earns. Read whatever the status."""
    suspects_pathogenic: bool = False
    """The lab writes that it suspects, or that the evidence favours, pathogenicity."""

    @property
    def points(self) -> int:
        return total_points(self.codes)
