"""What a variant's submissions hold now that they didn't when a curator looked. Pure rules."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from vuswatch_core.clinvar.vocabulary import FLAGGED, Kind, Label
from vuswatch_core.text.citations import cited_in
from vuswatch_core.text.prepared import Role
from vuswatch_core.text.stored import stored_sentences

Submissions = Sequence[Mapping[str, Any]]

_NOT_WORD = re.compile(r"[^\w<>+*=%]+")


def pmids(submission: Mapping[str, Any]) -> list[str]:
    """Those that it lists, and those in its summary."""
    return list(dict.fromkeys([*submission["pmids"], *cited_in(submission["summary"] or "")]))


def clauses(text: str) -> str:
    """Text for comparing: case, spacing and commas don't make a sentence new. The bars keep clauses whole, so that
    "no effect was seen" doesn't contain "effect was seen"."""
    parts = (_NOT_WORD.sub("", clause) for clause in re.split(r"[.;:!?\n]", text.casefold()))
    return f"|{'|'.join(filter(None, parts))}|"


def _lab(submission: Mapping[str, Any]) -> object:
    return submission["org_id"] or submission["submitter"].casefold()


def news(seen: Submissions, current: Submissions) -> list[str]:
    """Each new class, lab, evidence sentence and PMID, in that order, and P/LP calls first.

    Each lab is compared with what it said itself. A new version or name, or a reworded conclusion, is no news.
    """
    # A lab that has no OrgID is known by its accessions when it changes its name.
    by_scv = {old["scv"]: _lab(old) for old in seen}
    former = {_lab(new): by_scv[scv] for new in current for scv in (new["scv"], *new["replaces"]) if scv in by_scv}
    labs = defaultdict(list)
    for new in sorted(current, key=lambda new: new["label"] != Label.PATHOGENIC):
        if new["kind"] == Kind.GERMLINE and new["review_status"] != FLAGGED:
            labs[former.get(_lab(new), _lab(new))].append(new)
    pathogenic: list[str] = []
    classes: list[str] = []
    newcomers: list[str] = []
    sentences: list[str] = []
    papers: list[str] = []
    for lab, submissions in labs.items():
        earlier = [old for old in seen if _lab(old) == lab]
        said = "".join(clauses(old["summary"] or "") for old in earlier)
        cited = {pmid for old in earlier for pmid in pmids(old)}
        for new in submissions:
            weighty = new["label"] == Label.PATHOGENIC
            if not earlier:
                (pathogenic if weighty else newcomers).append(f"new lab: {new['submitter']} ({new['classification']})")
                continue
            if _is_new_class(new, earlier, submissions):
                line = f"new class: {new['submitter']} now says {new['classification']}"
                (pathogenic if weighty else classes).append(line)
            # A verdict's sentence has findings when it also gives evidence.
            sentences += [
                f"new evidence sentence from {new['submitter']}: {sentence.text}"
                for sentence in stored_sentences(new)
                if (sentence.role is Role.EVIDENCE or sentence.findings) and clauses(sentence.text) not in said
            ]
            papers += [f"new PMID: {pmid}" for pmid in pmids(new) if pmid not in cited]
    return list(dict.fromkeys([*pathogenic, *classes, *newcomers, *sentences, *papers]))


def _is_new_class(new: Mapping[str, Any], earlier: Submissions, current: Submissions) -> bool:
    """`earlier` and `current` are its lab's submissions. A lab can hold one call for each of several conditions."""
    if same := [old for old in earlier if old["scv"] in (new["scv"], *new["replaces"])]:
        return all(old["term"] != new["term"] for old in same)
    return {old["term"] for old in earlier} != {each["term"] for each in current}
