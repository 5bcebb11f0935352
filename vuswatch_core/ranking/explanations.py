"""Why a variant is or isn't in the table, in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from vuswatch_core.clinvar.calls import Aggregate, Call, aggregate, latest_by_lab
from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.ranking.outlook_reasons import as_percent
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
    if not calls:
        return "Not ranked: ClinVar has no current submission for it."
    if not ranking:
        return f"Not ranked: its status is {overall.status}, and only VUS and conflicting variants are candidates."
    parts = [f"the summary of {ranking['set_by']} scores {ranking['score']:.2f}"] if ranking["set_by"] else []
    parts += ranking["reasons"]
    if ranking["outlook"] is not None:
        parts.append(f"its outlook is {as_percent(ranking['outlook'])} ({ranking['outlook_reason']})")
    if overall.candidate and not ranking["set_by"]:
        uncertain = (call for call in calls if call.label == Label.UNCERTAIN and call.scv in no_vote)
        silent = [f"{call.scv}: {no_vote[call.scv]}" for call in uncertain]
        parts.append(f"no lab votes ({'; '.join(silent[:5]) or 'none calls it a VUS'})")
    return f"Ranked: {'; '.join(parts)}."
