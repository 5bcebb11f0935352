"""Builds the shipped classifier's training file, in DAVI's layout."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple, replace
from pathlib import Path
from random import Random

from vuswatch_core import files
from vuswatch_core.literature.classifier import AssayCode
from vuswatch_core.text.clean import clean
from vuswatch_core.text.prepared import EvidenceDirection, EvidenceType
from vuswatch_core.text.split import spans
from vuswatch_study.literature.clingen import Curation, read_curations
from vuswatch_study.literature.dataset import CODE_COLUMN, COLUMNS, PassageExample
from vuswatch_study.training.sentence_labels import LabelledSentence, read_sentences, weak_label

SHEET = (*COLUMNS, CODE_COLUMN)
MOST_PER_GENE = 25
"""Of each label: one expert panel can write the same sentence about hundreds of variants."""
_CODES: dict[EvidenceDirection | None, AssayCode] = {
    EvidenceDirection.PATHOGENIC: AssayCode.PS3,
    EvidenceDirection.BENIGN: AssayCode.BS3,
}
_MAY_BE_AN_ASSAY = re.compile(r"function(?:al|ally)|assay|activity|in vi(?:tro|vo)|\bm?RNA|minigene|enzym", re.I)


def _statement(sentence: LabelledSentence, variant: str) -> Iterator[PassageExample]:
    """A gene's statements count as one article, so that the test part has unseen genes."""
    functional = EvidenceType.FUNCTIONAL in sentence.types
    code = _CODES.get(sentence.direction) if functional else None
    if code or not functional or sentence.direction is EvidenceDirection.ABSENT:
        article = f"statements on {sentence.group}"
        yield PassageExample.of_passage(sentence.text, article=article, positive=bool(code), code=code, variant=variant)


def _clingen(curations: list[Curation]) -> Iterator[PassageExample]:
    for curation in curations:
        for start, end in spans(curation.summary):
            sentence = weak_label(clean(curation.summary[start:end]), curation.gene.upper())
            if not sentence or len(sentence.types) != 1:
                continue
            for example in _statement(sentence, curation.variant):
                # A patient's enzyme level is filed under PP4, and an RNA study under PVS1: neither is a sure negative.
                if example.code in curation.codes if example.positive else not _MAY_BE_AN_ASSAY.search(example.text):
                    yield example


def _abstracts(path: Path) -> Iterator[PassageExample]:
    table = files.read_table(files.from_path(path), ("pmid", "abstract", "functional_experiment"))
    pmid, text, label = map(table.require, ("pmid", "abstract", "functional_experiment"))
    for _, cells in table.rows:
        yield PassageExample.of_passage(clean(cells[text]), article=cells[pmid], positive=cells[label] == "1")


def build(sentences: Path, clingen: Path, abstracts: Path) -> list[PassageExample]:
    labelled = [e for n, each in enumerate(read_sentences(sentences)) for e in _statement(each, f"sentence {n}")]
    groups: dict[tuple[str, AssayCode | None], dict[str, PassageExample]] = defaultdict(dict)
    for example in [*labelled, *_clingen(curations := read_curations(clingen))]:
        groups[example.article, example.code][example.text] = example
    random = Random(0)
    sampled = [e for group in groups.values() for e in random.sample([*group.values()], min(len(group), MOST_PER_GENE))]
    # Some genes have an established assay and others none, which says nothing of a passage on another gene.
    genes = re.compile(rf"\b(?:{'|'.join(re.escape(each.gene) for each in curations if each.gene)})\b")
    return [replace(example, text=genes.sub("", example.text)) for example in (*sampled, *_abstracts(abstracts))]


def row(example: PassageExample) -> dict[str, object]:
    """Its labels are written as 0 and 1."""
    cells = (int(cell) if isinstance(cell, bool) else cell for cell in astuple(example))
    return dict(zip(SHEET, cells, strict=True))
