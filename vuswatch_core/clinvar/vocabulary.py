"""ClinVar's terms. The vocabulary is open: a term that is not known here has no label, and is reported."""

from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple


class Label(StrEnum):
    """The three classes, in the order of every probability triple."""

    PATHOGENIC = "P/LP"
    UNCERTAIN = "VUS"
    BENIGN = "B/LB"


class Kind(StrEnum):
    GERMLINE = "germline"
    SOMATIC = "somatic impact"
    ONCOGENICITY = "oncogenicity"
    NONE = "no classification"


class Term(NamedTuple):
    name: str
    """Today's spelling in lower case, so that a renamed term is not a change."""
    label: Label | None
    known: bool = True


class Review(NamedTuple):
    name: str
    stars: int
    known: bool = True


FLAGGED = "flagged submission"
CONVERTED = "Converted during submission to"
"""Begins NCBI's note of a converted term, which is not a summary."""
EXPERT_STARS = 3
VUS_HIGH = "vus-high"
VUS_LOW = "vus-low"

_TERMS: dict[Label | None, dict[str, tuple[str, ...]]] = {
    Label.PATHOGENIC: {
        "pathogenic": ("mut", "mutation", "pathologic"),
        "likely pathogenic": ("probable-pathogenic", "probably pathogenic", "suspected pathogenic"),
        "pathogenic, low penetrance": (),
        "likely pathogenic, low penetrance": (),
    },
    Label.UNCERTAIN: {
        "uncertain significance": (
            "uncertain",
            "unknown",
            "unknown significance",
            "variant of unknown significance",
            "vus",
            "vous",
        ),
        "uncertain significance: likely benign": (),
        "uncertain significance: likely pathogenic": (),
        VUS_HIGH: (),
        "vus-mid": (),
        VUS_LOW: (),
    },
    Label.BENIGN: {
        "benign": ("non-pathogenic", "no known pathogenicity", "poly"),
        "likely benign": ("probable-non-pathogenic", "probably not pathogenic", "suspected benign"),
    },
    None: {
        "established risk allele": (),
        "likely risk allele": (),
        "uncertain risk allele": (),
        "risk factor": (),
        "affects": (),
        "association": (),
        "association not found": (),
        "drug response": ("drug-response",),
        "confers sensitivity": (),
        "protective": (),
        "other": (),
        "not provided": ("untested",),
        "": (),
    },
}
_BY_SPELLING = {
    spelling: Term(name, label)
    for label, names in _TERMS.items()
    for name, former in names.items()
    for spelling in (name, *former)
}

_STARS = {
    "practice guideline": 4,
    "reviewed by expert panel": EXPERT_STARS,
    "criteria provided, single submitter": 1,
    "no assertion criteria provided": 0,
    "no classification provided": 0,
    FLAGGED: 0,
    "": 0,
    # The schema still allows a submission these statuses of a whole variant, and the wordings from before 2015.
    "criteria provided, multiple submitters, no conflicts": 2,
    "criteria provided, conflicting classifications": 1,
    "reviewed by professional society": 4,
    "classified by multiple submitters": 2,
    "classified by single submitter": 1,
    "not classified by submitter": 0,
}
_FORMER_REVIEWS = {
    "no assertion provided": "no classification provided",
    "criteria provided, conflicting interpretations": "criteria provided, conflicting classifications",
}


def _fold(text: str) -> str:
    return " ".join(text.lower().split())


@lru_cache(maxsize=4096)
def term(classification: str) -> Term:
    """Read a germline classification. Joined terms have a label when they name exactly one."""
    folded = _fold(classification)
    parts = [_BY_SPELLING.get(part.strip()) for part in folded.replace(";", "/").split("/")]
    known = [part for part in parts if part]
    labels = {part.label for part in known if part.label}
    if len(known) < len(parts):
        return Term(folded, None, known=False)
    return Term("/".join(part.name for part in known), labels.pop() if len(labels) == 1 else None)


@lru_cache(maxsize=256)
def review(status: str) -> Review:
    """Read a submission's review status."""
    name = _FORMER_REVIEWS.get(folded := _fold(status), folded)
    return Review(name, _STARS.get(name, 0), name in _STARS)
