"""Works out a variant's state at the last digest from the changes since then. No I/O.

Only a change in ClinVar makes the two states differ, so a backfill, a panel edit or a new model cannot raise an alert.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from textwrap import shorten
from typing import Any, NamedTuple

from vuswatch_core.alerts.rules import Snapshot
from vuswatch_core.clinvar.calls import Call, aggregate
from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.evidence.novelty import clauses
from vuswatch_core.text.clean import clean
from vuswatch_core.text.split import spans

SENTENCE_LENGTH = 320


@dataclass(frozen=True)
class Version:
    """A submission at one time."""

    call: Call
    variation_id: int
    summary: str | None = None
    sentences: Sequence[Sequence[Any]] = ()
    """As in the `outcome` table."""
    status: str = "scored"

    @property
    def evidence(self) -> list[tuple[str, str | None]]:
        """The sentences that the model read, each with its direction."""
        text = self.summary or ""
        return [(text[start:end], direction) for start, end, _, kept, _, direction, *_ in self.sentences if kept]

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
    # A merge is no news, unless it brings a VUS the calls of a variant that nobody had reason to look at.
    known = [
        call
        for origin, calls in merged.items()
        if origin == variation_id or variation_id not in merged or aggregate(calls).candidate
        for call in calls
    ]
    then = [step.before for step in steps if step.before]
    return Snapshot(known, _texts(then)), Snapshot([version.call for version in now], _texts(now))


def _earlier_call(step: Step) -> Call | None:
    before, after = step.before, step.after
    if before and after:
        # While the new summary has no score, the old vote is left out too, or it would seem to have lapsed.
        return before.call._replace(p_pathogenic=None if after.unread else _earlier_score(before, after))
    return before.call if before else None


def _earlier_score(before: Version, after: Version) -> float | None:
    """An earlier summary that was never scored is taken to score as this one does, if it had all of its evidence."""
    if before.summary == after.summary:
        return after.call.p_pathogenic
    if before.call.p_pathogenic is None and not new_evidence(before, after):
        return after.call.p_pathogenic
    return before.call.p_pathogenic


def new_evidence(before: Version | None, after: Version) -> list[str]:
    said = clauses((before and before.summary) or "")
    return [sentence for sentence, _ in after.evidence if clauses(sentence) not in said]


def _texts(versions: Sequence[Version]) -> dict[str, str]:
    return {v.call.scv: blake2b((v.summary or "").encode(), digest_size=8).hexdigest() for v in versions}


def deciding_sentences(before: Version | None, after: Version) -> list[str]:
    """Two sentences, in their order: new evidence first, then what points the call's way."""
    wanted = "benign" if after.call.label == Label.BENIGN else "pathogenic"
    new = new_evidence(before, after)
    evidence = after.evidence
    best = sorted(evidence, key=lambda pair: (pair[0] not in new, pair[1] != wanted))[:2]
    chosen = [sentence for sentence, direction in evidence if (sentence, direction) in best][:2]
    if not chosen and after.summary:
        # A digest doesn't wait for the summaries that cannot vote. Labs give their grounds at the end.
        chosen = [after.summary[start:end] for start, end in spans(after.summary)[-2:]]
    return [shorten(clean(sentence), SENTENCE_LENGTH, placeholder=" ...") for sentence in chosen]
