"""Writes a made-up summary, or draws one from a pool of real ones."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from vuswatch_core.clinvar.vocabulary import CONVERTED, Label, term
from vuswatch_core.errors import UserError
from vuswatch_study.synthetic.alleles import MadeUpAllele
from vuswatch_study.synthetic.plan import Plan
from vuswatch_study.synthetic.wordings import read_wordings
from vuswatch_study.training.labelled import read_labelled

MARKER = "This synthetic record (version {}) was made up for demonstration purposes."
"""Ends every summary. The version makes each rewording a real change."""

_PAPERS = ("assay", "cases", "family", "mechanism")
_NOT_IN_A_RELEASE = re.compile("[\x00-\x20\ud800-\udfff\ufffe\uffff]+")


@cache
def phrases() -> dict[str, list[str]]:
    """Every wording of every topic."""
    return read_wordings(Path(__file__).with_name("phrases.txt"))


def compose(
    plan: Plan, allele: MadeUpAllele, topics: Sequence[str], classification: str, version: int, dice: bytes
) -> tuple[str, list[str]]:
    """A summary with a sentence on each topic, and the PMIDs in it. Labs share a variant's papers and counts."""
    if pool := plan.texts.get(term(classification).label or Label.UNCERTAIN):
        return f"{pool[int.from_bytes(dice[:4]) % len(pool)]} {MARKER.format(version)}", []
    wordings = map(phrases().__getitem__, ("description", *topics, classification))
    template = " ".join([each[(dice[n] << 8 | dice[n + 16]) % len(each)] for n, each in enumerate(wordings)])
    facts = allele.dice
    # Far above PubMed's own numbers, so that none names a real paper.
    paper = 90_000_000 + allele.variation_id * 4 % 9_999_996
    fields = {
        "gene": allele.gene.symbol,
        "condition": allele.gene.condition,
        "coding": allele.coding,
        "protein": allele.protein and f" ({allele.protein})",
        "codon": allele.codon,
        "exon": 1 + allele.codon // 60,
        "few": 2 + facts[20] % 7,
        "several": 5 + facts[21] % 14,
        "alleles": 240_000 + facts[22] * 166,
        "percent": (10 + facts[23] % 80) / 10,
        "assay": paper,
        "cases": paper + 1,
        "family": paper + 2,
        "mechanism": paper + 3,
    }
    pmids = [str(fields[name]) for name in _PAPERS if f"{{{name}}}" in template]
    return f"{template.format_map(fields)} {MARKER.format(version)}", pmids


def read_texts(path: Path) -> dict[Label, list[str]]:
    """A pool for `Plan.texts`, from JSON Lines with the keys `text` and `label`."""
    texts: dict[Label, list[str]] = {label: [] for label in Label}
    for row in read_labelled(path):
        if not (text := _NOT_IN_A_RELEASE.sub(" ", row.text).strip()).startswith(CONVERTED):
            texts[row.label].append(text)
    if missing := [label for label in Label if not texts[label]]:
        raise UserError(f"{path} has no summary labelled {' or '.join(missing)}")
    return texts
