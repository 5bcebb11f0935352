"""How ClinVar's status of a variant moved, who moved it, and who is told. No I/O."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vuswatch_core.alerts.events import Reason, Tally
from vuswatch_core.clinvar.calls import UNCLASSIFIED, WITHDRAWN, Call, aggregate
from vuswatch_core.clinvar.vocabulary import FLAGGED, Label
from vuswatch_core.ranking.rules import Direction

ABSENT = "absent"
"""The former status of a variant that had no submission."""

_LEANS: dict[str | None, int] = {Label.PATHOGENIC: 1, Label.BENIGN: -1}


@dataclass(frozen=True, kw_only=True)
class Move:
    """What one lab changed."""

    lab: str
    words: str
    call: Call | None
    """Its new call, if it has one."""
    lean: int
    """Above zero if it moved towards pathogenic, and below if towards benign."""


@dataclass(frozen=True, kw_only=True)
class StatusChange:
    """A variant's status at the last digest and now, which can be the same."""

    former: str
    status: str
    moves: Sequence[Move] = ()
    merged_from: int | None = None
    """The variant that had the former status, if ClinVar has merged it into this one."""

    @property
    def changed(self) -> bool:
        return self.former != self.status

    @property
    def direction(self) -> Direction | None:
        if self.status in (WITHDRAWN, UNCLASSIFIED):
            return None
        return direction_of(lean(self.status) - lean(self.former) or sum(move.lean for move in self.moves))

    @property
    def words(self) -> str:
        former = "not in ClinVar" if self.former == ABSENT else self.former
        if self.merged_from:
            former += f" before its merge from VariationID {self.merged_from}"
        return f"was {former}, now {self.status}"

    def reasons(self, *, followed: bool) -> list[Reason]:
        """Most urgent first. A followed variant that becomes P/LP is also resolved."""
        if not self.changed:
            return []
        if self.former == ABSENT:
            return [Reason.NEW_IN_CLINVAR]
        if self.status == Label.PATHOGENIC:
            return [Reason.PATHOGENIC_CALL, Reason.RESOLVED] if followed else [Reason.PATHOGENIC_CALL]
        reasons = [Reason.NO_LONGER_PATHOGENIC] if self.former == Label.PATHOGENIC else []
        if self.status == Label.BENIGN:
            reasons.append(Reason.RESOLVED)
        elif self.status in (WITHDRAWN, UNCLASSIFIED):
            reasons.append(Reason.WITHDRAWN)
        elif self.former == Label.BENIGN:
            reasons.append(Reason.NO_LONGER_BENIGN)
        return reasons or [Reason.STATUS_CHANGED]

    def crosses(self, label: Label) -> bool:
        """Whether the variant has come into this class, or left it."""
        return self.changed and label in (self.former, self.status)

    @property
    def is_news_in_a_gene(self) -> bool:
        """Whether it gets a row even if the panel watches only its gene."""
        return self.former != ABSENT and self.crosses(Label.PATHOGENIC)

    @property
    def tally(self) -> Tally | None:
        """The line that counts it, if it gets no row."""
        if self.former == ABSENT:
            return Tally.NEW_PATHOGENIC if self.status == Label.PATHOGENIC else None
        return Tally.BENIGN if self.crosses(Label.BENIGN) else None


def lean(status: str | None) -> int:
    return _LEANS.get(status, 0)


def direction_of(leaning: int) -> Direction | None:
    return Direction.PATHOGENIC if leaning > 0 else Direction.BENIGN if leaning < 0 else None


def status_change(before: Sequence[Call], after: Sequence[Call], merged_from: int | None = None) -> StatusChange:
    former, status = _status(before, ABSENT), _status(after, WITHDRAWN if before else ABSENT)
    moves = list(_moves(before, after)) if former != status else []
    return StatusChange(former=former, status=status, moves=moves, merged_from=merged_from)


def _status(calls: Sequence[Call], if_none: str) -> str:
    return str(aggregate(calls).status) if calls else if_none


def _moves(before: Sequence[Call], after: Sequence[Call]) -> Iterator[Move]:
    """Of the labs that changed a call, those whose change mattered: alone, or on top of the others'."""

    def of(lab: int | str, calls: Sequence[Call]) -> list[Call]:
        return [call for call in calls if call.lab == lab]

    def standing(calls: Sequence[Call]) -> set[tuple[str, int] | None]:
        return {(call.label or call.term, call.stars) if call.counts else None for call in calls}

    def swap_matters(lab: int | str, calls: Sequence[Call], other: Sequence[Call]) -> bool:
        swapped = [*(call for call in calls if call.lab != lab), *of(lab, other)]
        return aggregate(swapped).status != aggregate(calls).status

    labs = dict.fromkeys(call.lab for call in sorted([*after, *before], key=lambda call: (-call.stars, call.scv)))
    changed = [lab for lab in labs if standing(of(lab, before)) != standing(of(lab, after))]
    deciding = [lab for lab in changed if swap_matters(lab, before, after) or swap_matters(lab, after, before)]
    return (_move(of(lab, before), of(lab, after)) for lab in deciding or changed)


def _move(before: Sequence[Call], after: Sequence[Call]) -> Move:
    """From one lab's calls, then and now."""
    lab = (after or before)[0].submitter
    had, has = ({(call.scv, call.term, call.stars): call for call in calls if call.counts} for calls in (before, after))
    new = max((call for key, call in has.items() if key not in had), key=lambda call: call.recency, default=None)
    old = max((call for key, call in had.items() if key not in has), key=lambda call: call.recency, default=None)
    if new and old and new.term == old.term:
        words = f"{lab}'s call ({new.term}) now has the review status '{new.review_status}'"
        return Move(lab=lab, words=words, call=new, lean=lean(new.label) * (new.stars - old.stars))
    if new:
        words = now_calls(new)
    elif old and any(call.scv == old.scv and call.review_status == FLAGGED for call in after):
        words = f"ClinVar has flagged {lab}'s call ({old.term})"
    elif old:
        words = f"{lab}'s call ({old.term}) is gone"
    else:
        words = f"{lab}'s submission, with no germline classification, is {'new' if after else 'gone'}"
    return Move(
        lab=lab, words=words, call=new, lean=lean(new.label if new else None) - lean(old.label if old else None)
    )


def now_calls(call: Call) -> str:
    """The same words under every rule, so that an alert says them once."""
    lab = f"{call.submitter} (an expert panel)" if call.expert else call.submitter
    return f"{lab} now calls it {call.term.replace('vus-', 'VUS-')}"
