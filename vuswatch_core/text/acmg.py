"""ACMG/AMP evidence codes, and their points on Tavtigian's scale (2020). Light to import."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

ACMG_CODE = r"(?:PVS1|PS[1-4]|PM[1-6]|PP[1-5]|BA1|BS[1-4]|BP[1-7])"
_CODES_IN_GROUP = {"PVS": 1, "PS": 4, "PM": 6, "PP": 5, "BA": 1, "BS": 4, "BP": 7}
CODE_NAMES = [f"{group}{number + 1}" for group, size in _CODES_IN_GROUP.items() for number in range(size)]
"""In the guideline's order."""
LIKELY_PATHOGENIC_POINTS = 6
PATHOGENIC_POINTS = 10


class Strength(StrEnum):
    SUPPORTING = "supporting"
    MODERATE = "moderate"
    STRONG = "strong"
    VERY_STRONG = "very_strong"
    STAND_ALONE = "stand_alone"


_POINTS = dict(zip(Strength, (1, 2, 4, 8, 8), strict=True))
_STRENGTH_BY_LETTER = {
    "P": Strength.SUPPORTING,
    "M": Strength.MODERATE,
    "S": Strength.STRONG,
    "V": Strength.VERY_STRONG,
    "A": Strength.STAND_ALONE,
}


def default_strength(code: str) -> Strength:
    """The second letter of a code is its strength in the guideline."""
    return _STRENGTH_BY_LETTER[code[1]]


class Code(NamedTuple):
    code: str
    strength: Strength
    stated: bool
    """The lab wrote it. Otherwise it was inferred from the lab's prose."""

    @property
    def points(self) -> int:
        return _POINTS[self.strength] if self.code[0] == "P" else -_POINTS[self.strength]

    @property
    def label(self) -> str:
        """As ClinGen writes it: `PS3`, or `PS3_Moderate` when the strength is not the code's default."""
        if self.strength == default_strength(self.code):
            return self.code
        return f"{self.code}_{self.strength.replace('_', ' ').title().replace(' ', '')}"

    def as_json(self) -> dict[str, Any]:
        return {"code": self.code, "strength": self.strength, "stated": self.stated, "points": self.points}


def total_points(codes: Iterable[Code]) -> int:
    return sum(code.points for code in codes)


def in_guideline_order(codes: Iterable[Code]) -> tuple[Code, ...]:
    return tuple(sorted(codes, key=lambda code: CODE_NAMES.index(code.code)))
