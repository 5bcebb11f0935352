"""Works out a variant's state at the last digest from the changes since then. No I/O.

Only a change in ClinVar makes the two states differ, so a backfill, a panel edit or a new model cannot raise an alert.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import blake2b
from typing import Any, NamedTuple

from vuswatch_core.alerts.rules import Snapshot
from vuswatch_core.clinvar.calls import Call, aggregate
from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.evidence.novelty import clauses
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.prepared import Sentence
from vuswatch_core.text.stored import StoredSentence, stored_sentences


@cache
def _preparer() -> Preparer:
    return Preparer()


@dataclass(frozen=True, kw_only=True)
class Version:
    """A submission at one time."""

    call: Call
    variation_id: int
    summary: str | None = None
    packed_sentences: Sequence[Sequence[Any]] | None = None
    """As in the `outcome` table."""
    status: str = "scored"
    voted: bool = True
    """False where the last digest went out with this VUS call, but before its summary had a score."""

    @cached_property
    def sentences(self) -> Sequence[Sentence | StoredSentence]:
        """As stored, or else read now with the small sentence classifier, which needs no scoring model.

        The store has none for a summary that was replaced, or for one that cannot vote and whose job has yet to run.
        """
        if self.packed_sentences:
            return stored_sentences({"summary": self.summary, "sentences": self.packed_sentences})
        return _preparer().prepare([self.summary])[0].sentences if self.summary else ()

    @property
    def unread(self) -> bool:
        """It could vote, but its scoring has failed or never begun."""
        return self.call.label == Label.UNCERTAIN and self.status in ("pending", "failed", "out_of_scope")


class Step(NamedTuple):
    """A submission at the last digest and now, on the variant in question. None where it was not there."""

    before: Version | None
    after: Version | None


def states(variation_id: int, steps: Sequence[Step]) -> tuple[Snapshot, Snapshot]:
    now = [step.after for step in steps if step.after]
    # A lab that changes its name, or gets an OrgID with a change of format, is the same lab.
    labs = {step.before.call.lab: step.after.call for step in steps if step.before and step.after}
    merged: dict[int, list[Call]] = defaultdict(list)
    for step in steps:
        if call := _earlier_call(step):
            same = labs.get(call.lab, call)
            origin = step.before.variation_id if step.before else variation_id
            merged[origin].append(call._replace(submitter=same.submitter, org_id=same.org_id))
    # For the calls and votes, a merge is no news unless it brings a VUS those of a variant that nobody looked at.
    known = [
        call
        for origin, calls in merged.items()
        if origin == variation_id or variation_id not in merged or aggregate(calls).candidate
        for call in calls
    ]
    then = [step.before for step in steps if step.before]
    parts = {None if origin == variation_id else origin: calls for origin, calls in merged.items()}
    return Snapshot(known, _texts(then), parts), Snapshot([version.call for version in now], _texts(now))


def _earlier_call(step: Step) -> Call | None:
    before, after = step.before, step.after
    if before and after:
        # While the new summary has no score, the old vote is left out too, or it would seem to have lapsed.
        score = _earlier_score(before, after) if before.voted and not after.unread else None
        return before.call._replace(p_pathogenic=score)
    return before.call if before else None


def _earlier_score(before: Version, after: Version) -> float | None:
    """An earlier summary that was never scored is taken to score as this one does, if it had all of its evidence."""
    if before.summary == after.summary:
        return after.call.p_pathogenic
    if before.call.p_pathogenic is None and after.call.p_pathogenic is not None and not _says_more(after, before):
        return after.call.p_pathogenic
    return before.call.p_pathogenic


def _says_more(after: Version, before: Version) -> bool:
    said = clauses(before.summary or "")
    return any(sentence.kept and clauses(sentence.text) not in said for sentence in after.sentences)


def _texts(versions: Sequence[Version]) -> dict[str, str]:
    return {v.call.scv: blake2b(v.summary.encode(), digest_size=8).hexdigest() for v in versions if v.summary}
