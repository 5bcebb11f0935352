"""A submission as the rules see it, and ClinVar's rule for a variant's status."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from vuswatch_core.clinvar.vocabulary import EXPERT_STARS, FLAGGED, Kind, Label

CONFLICTING = "conflicting"
OTHER = "other"
UNCLASSIFIED = "unclassified"
WITHDRAWN = "withdrawn"
"""The status of a variant that has no submission left."""


class Call(NamedTuple):
    scv: str
    submitter: str
    org_id: int | None
    kind: str
    term: str
    label: str | None
    review_status: str
    stars: int
    last_evaluated: date | None
    p_pathogenic: float | None = None
    p_benign: float | None = None

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Call":
        return cls(*(row[field] for field in cls._fields))

    @property
    def lab(self) -> int | str:
        """Labs get renamed, so the OrgID identifies one where the format has it."""
        return self.org_id or self.submitter

    @property
    def day(self) -> date:
        """Undated calls count as the oldest."""
        return self.last_evaluated or date.min

    @property
    def recency(self) -> tuple[date, int, str]:
        return self.day, len(self.scv), self.scv

    @property
    def expert(self) -> bool:
        return self.stars >= EXPERT_STARS

    @property
    def counts(self) -> bool:
        """Whether it is a germline classification that ClinVar has not flagged."""
        return self.kind == Kind.GERMLINE and self.review_status != FLAGGED and self.term not in ("not provided", "")


class Aggregate(NamedTuple):
    status: str
    """A label, `conflicting`, `other` (risk factor, drug response...) or `unclassified`."""
    stars: int

    @property
    def candidate(self) -> bool:
        return self.status in (Label.UNCERTAIN, CONFLICTING)


def aggregate(calls: Iterable[Call]) -> Aggregate:
    """The highest review tier decides."""
    counted = [call for call in calls if call.counts]
    if not counted:
        return Aggregate(UNCLASSIFIED, 0)
    stars = max(call.stars for call in counted)
    # One star and two are the same tier: both mean that criteria were provided.
    deciding = [call for call in counted if call.stars == stars or (call.stars, stars) == (1, 2)]
    labels = {call.label for call in deciding if call.label}
    if len(labels) > 1:
        return Aggregate(CONFLICTING, 1 if stars == 2 else stars)
    if stars == 1 and labels and len({call.lab for call in deciding if call.label}) > 1:
        stars = 2
    return Aggregate(labels.pop() if labels else OTHER, stars)


def latest_by_lab(calls: Iterable[Call]) -> Sequence[Call]:
    """Each lab's latest call. Ties go to the highest accession."""
    return list({call.lab: call for call in sorted(calls, key=lambda call: call.recency)}.values())
