"""What can become of a name."""

from enum import StrEnum


class Outcome(StrEnum):
    MATCHED = "matched"
    NOT_IN_CLINVAR = "not_in_clinvar"
    """Not yet: each release is searched for it."""
    AMBIGUOUS = "ambiguous"
    NOT_UNDERSTOOD = "not_understood"


WORDS = {
    Outcome.MATCHED: "matched",
    Outcome.NOT_IN_CLINVAR: "not in ClinVar yet",
    Outcome.AMBIGUOUS: "ambiguous",
    Outcome.NOT_UNDERSTOOD: "not understood",
}
