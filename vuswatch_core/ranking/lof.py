"""Labels truncating variants whose gene may not cause disease through loss of function. They read as pathogenic."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from vuswatch_core.clinvar.effects import LOSS_OF_FUNCTION, effect_of

DOUBTS = {
    "submitter": "Truncating, but a submitter says that loss of function is not an established mechanism for this gene",
    "gene": "Truncating, but ClinGen has not found sufficient evidence that losing a copy of this gene causes disease",
    "unrated": "Truncating, but no P/LP variants, ClinGen rating or summary establish loss of function for this gene",
}

FEWEST_PATHOGENIC = 3
_ESTABLISHED = re.compile(r"sufficient evidence|.*autosomal recessive", re.I)

_LOSS = r"(?:loss.of.(?:protein |gene )?function|\blof\b|haploinsufficiency|(?:truncating|null) (?:variants|mutations))"
_SETTLED = r"(?:established|known|proven|demonstrated|identified|recogni[sz]ed|common)"
_DENIED = re.compile(
    rf"{_LOSS}[^.;]{{0,80}}\b(?:not|never)(?: \w+){{0,3}}[ -]{_SETTLED}\b[^.;]{{0,40}}(?:mechanism|cause|etiology)"
    rf"|{_LOSS}[^.;]{{0,40}}\bnot (?:expected|known|thought) to cause"
    rf"|(?:not sufficient|insufficient|unclear|unknown|uncertain|not (?:\w+ )?(?:known|clear|established))"
    rf"[^.;]{{0,40}}\b(?:whether|if|that)\b[^.;]{{0,15}}{_LOSS}[^.;]{{0,60}}(?:cause|mechanism)"
    rf"|(?:role|mechanism) of {_LOSS}[^.;]{{0,60}}(?:unclear|unknown|uncertain|not (?:\w+ ){{0,2}}established)"
    rf"|(?:limited|insufficient|no) evidence[^.;]{{0,30}}{_LOSS}[^.;]{{0,40}}mechanism",
    re.I,
)
_AFFIRMED = re.compile(rf"{_LOSS}[^.;]{{0,60}}\b(?:is|are) (?:an? |the )?(?:well.)?{_SETTLED}\b", re.I)


def _clauses_on_loss(summary: str) -> Iterator[str]:
    """The patterns are slow and never cross a stop, so they are spared the rest."""
    for clause in summary.lower().replace(";", ".").split("."):
        if "loss" in clause or "lof" in clause or "haploinsuff" in clause or "truncating" in clause or "null" in clause:
            yield clause


@lru_cache(maxsize=4096)
def _said(clause: str) -> str | None:
    return "denied" if _DENIED.search(clause) else "affirmed" if _AFFIRMED.search(clause) else None


def truncating(consequence: str | None, name: str | None) -> bool:
    return effect_of(consequence, name) in LOSS_OF_FUNCTION


def record_establishes_loss(*, pathogenic: int, uncertain: int) -> bool:
    """From a gene's truncating variants in ClinVar: those that are P/LP with a star, and those that are VUS.

    A gene that acts by gain of function, such as RYR2, collects a few P/LP ones among very many VUS.
    """
    return pathogenic >= FEWEST_PATHOGENIC and 2 * pathogenic >= uncertain


def lof_doubt(
    consequence: str | None,
    name: str | None,
    haploinsufficiency: str | None,
    summaries: Iterable[str | None],
    *,
    loss_established: bool = False,
) -> str | None:
    """A key of `DOUBTS`, or None for a variant that isn't truncating or whose gene's mechanism is established.

    `loss_established` is `record_establishes_loss` for its gene. It outweighs ClinGen's rating of one lost copy.
    """
    if not truncating(consequence, name):
        return None
    said = {_said(clause) for summary in summaries if summary for clause in _clauses_on_loss(summary)}
    if "denied" in said:
        return "submitter"
    if loss_established:
        return None
    if haploinsufficiency and "not yet" not in haploinsufficiency.lower():
        return None if _ESTABLISHED.match(haploinsufficiency) else "gene"
    return None if "affirmed" in said else "unrated"
