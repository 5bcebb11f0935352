"""Why a variant is or isn't in the table, in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from vuswatch_core.clinvar.calls import Aggregate, Call, aggregate, latest_by_lab
from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.ranking.rules import voters

NOT_SCORED = {
    "pending": "its summary is waiting to be scored",
    "failed": "scoring its summary failed",
    "no_summary": "it has no summary",
    "too_short": "its summary is under 100 characters",
    "no_evidence": "its summary has no evidence sentence",
    "not_germline": "it is not a germline classification",
    "flagged": "ClinVar has flagged it",
    "out_of_scope": "its gene is outside the scoring scope",
}


def why_no_vote(calls: Sequence[Call], statuses: Mapping[str, str]) -> dict[str, str]:
    """For each submission that doesn't vote, the reason."""
    overall = aggregate(calls)
    labelled = [call for call in calls if call.counts and call.label]
    voting = {call.scv for call in voters(labelled)} if overall.candidate else set()
    latest = {call.lab: call for call in latest_by_lab(labelled)}

    def reason(call: Call) -> str:
        status = statuses[call.scv]
        if status in ("not_germline", "flagged"):
            return NOT_SCORED[status]
        if call.label != Label.UNCERTAIN:
            return "it is not a VUS call"
        if call.expert:
            return "an expert panel has just weighed this evidence"
        if not overall.candidate:
            return f"the variant's status is {overall.status}"
        if (newest := latest[call.lab]).label != Label.UNCERTAIN:
            return f"the lab has since called it {newest.label}"
        return NOT_SCORED.get(status, "the lab has a later summary")

    return {call.scv: reason(call) for call in calls if call.scv not in voting}


def why_placed(
    overall: Aggregate, ranking: Mapping[str, Any] | None, no_vote: Mapping[str, str], calls: Sequence[Call]
) -> str:
    if ranking:
        vote = [f"the summary of {ranking['set_by']} scores {ranking['score']:.2f}"] if ranking["set_by"] else []
        return f"Ranked: {'; '.join([*vote, *ranking['reasons']])}."
    if not calls:
        return "Not ranked: ClinVar has no current submission for it."
    if not overall.candidate:
        return f"Not ranked: its status is {overall.status}, and only VUS and conflicting variants are candidates."
    silent = [
        f"{call.scv}: {no_vote[call.scv]}" for call in calls if call.label == Label.UNCERTAIN and call.scv in no_vote
    ]
    return f"Not ranked: no lab votes ({'; '.join(silent[:5]) or 'none calls it a VUS'}), and no rule applies."
