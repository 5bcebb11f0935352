"""What a variant's submissions hold now that they didn't when a curator looked. Pure rules."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from vuswatch_core.clinvar.vocabulary import FLAGGED, Kind
from vuswatch_core.text.citations import cited_in
from vuswatch_core.text.citations import pmid_spans as pmid_spans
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
    """Each new lab, class, evidence sentence and PMID. A new version or name, or a reworded conclusion, is none."""
    # A lab that has no OrgID is known by its accessions when it changes its name.
    by_scv = {old["scv"]: _lab(old) for old in seen}
    former = {_lab(new): by_scv[scv] for new in current for scv in (new["scv"], *new["replaces"]) if scv in by_scv}
    calls = {(_lab(old), old["term"]) for old in seen}
    cited = {pmid for old in seen for pmid in pmids(old)}
    said = "".join(clauses(old["summary"] or "") for old in seen)
    found = []
    for new in current:
        if new["kind"] != Kind.GERMLINE or new["review_status"] == FLAGGED:
            continue
        lab = former.get(_lab(new), _lab(new))
        if lab not in by_scv.values():
            found.append(f"new lab: {new['submitter']} ({new['classification']})")
            continue
        if (lab, new["term"]) not in calls:
            found.append(f"new class: {new['submitter']} now says {new['classification']}")
        for sentence in stored_sentences(new):
            if sentence.role is Role.EVIDENCE and clauses(sentence.text) not in said:
                found.append(f"new evidence sentence from {new['submitter']}: {sentence.text}")
        found += [f"new PMID: {pmid}" for pmid in pmids(new) if pmid not in cited]
    return list(dict.fromkeys(found))
