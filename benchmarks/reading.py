"""How well clauses and ACMG codes are read, on genes that the classifier was not fitted on.

The classifier is fitted as the shipped one is, but without the fifth of the genes that `vuswatch train` tests on.
"""

import json
import re
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from scipy.stats import spearmanr

from benchmarks.measure import REAL_DATA
from vuswatch_core import files
from vuswatch_core.files.jsonl import read_objects
from vuswatch_core.text.acmg import Code, Strength, default_strength, total_points
from vuswatch_core.text.classifier import FILE_NAME
from vuswatch_core.text.clean import clean
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.prepared import Prepared, Role
from vuswatch_core.text.split import spans
from vuswatch_core.text.stated import without_codes
from vuswatch_study.training import sentences
from vuswatch_study.training.labelled import read_labelled
from vuswatch_study.training.sentence_labels import (
    group_of,
    labels_by_hash,
    read_sentences,
    sentence_hash,
    summary_labels,
)
from vuswatch_study.training.split import TEST_SHARE, position

FIRST_DRAW, SECOND_DRAW = (Path(__file__).with_name(f"fresh_sentences{end}.json") for end in ("", "_2"))
_CURATION_COLUMNS = ("HGNC Gene Symbol", "Applied Evidence Codes (Met)", "Assertion", "Summary of interpretation")


class Case(NamedTuple):
    text: str
    codes: Sequence[Code]
    uncertain: bool


def is_test(group: str | None) -> bool:
    return position(group or "") < TEST_SHARE


def _code(written: str) -> Code:
    name, _, level = written.strip().partition("_")
    strength = Strength(level.lower().replace(" ", "_")) if level else default_strength(name)
    return Code(code=name, strength=strength, stated=True)


def expert_cases() -> list[Case]:
    """The test genes' curations, each with the codes that ClinGen's own table lists as met."""
    table = files.read_table(files.from_path(REAL_DATA / "clingen_erepo_2024-04.tsv.gz"), _CURATION_COLUMNS)
    gene, met, assertion, summary = map(table.require, _CURATION_COLUMNS)
    return [
        Case(
            text=cells[summary],
            codes=[_code(written) for written in cells[met].split(",") if written.strip()],
            uncertain=cells[assertion].startswith("Uncertain"),
        )
        for _, cells in table.rows
        if is_test(cells[gene].upper())
    ]


def hidden(prepared: Prepared) -> str:
    """The summary without its verdicts and its codes."""
    kept = (clean(sentence.text) for sentence in prepared.sentences if sentence.role is not Role.CONCLUSION)
    return re.sub(r"\(\W*\)", "", without_codes(" ".join(kept)))


def code_figures(cases: Sequence[Case], read: Sequence[Prepared]) -> dict[str, Any]:
    pairs = list(zip(cases, read, strict=True))
    right = sum(len({c.code for c in case.codes} & {c.code for c in found.codes}) for case, found in pairs)
    uncertain = [(total_points(case.codes), found.points) for case, found in pairs if case.uncertain]
    return {
        "summaries": len(pairs),
        "micro_f1": round(2 * right / sum(len(case.codes) + len(found.codes) for case, found in pairs), 3),
        "points_exact": round(sum(total_points(case.codes) == found.points for case, found in pairs) / len(pairs), 3),
        "vus": len(uncertain),
        "vus_rank_correlation": round(spearmanr(*zip(*uncertain, strict=True))[0], 3) if len(uncertain) > 9 else None,
    }


def _by_hash(summaries: Iterable[str]) -> dict[str, str]:
    cleaned = (clean(text[start:end]) for text in summaries for start, end in spans(text))
    return {sentence_hash(sentence): sentence for sentence in cleaned}


def main() -> None:
    labelled, rows = read_sentences(REAL_DATA / "sentences.jsonl.gz"), read_labelled(REAL_DATA / "summaries.jsonl.gz")
    weak = summary_labels([row for row in rows if not is_test(group_of(row.gene, row.lab))], Random(0))
    first, second = labels_by_hash(FIRST_DRAW), labels_by_hash(SECOND_DRAW)
    weak = [sentence for sentence in weak if sentence_hash(sentence.text) not in second]
    model = sentences.fit([sentence for sentence in labelled if not is_test(sentence.group)], weak)
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / FILE_NAME).write_bytes(model.to_bytes())
        prepare = Preparer(sentence_model=Path(folder)).prepare

    versions = [each for _, scv in read_objects(REAL_DATA / "scv_versions.jsonl.gz") for each in scv["versions"]]
    of_panels = _by_hash(row.text for row in rows if row.expert)
    of_labs = _by_hash([*(row.text for row in rows if not row.expert), *(each["text"] or "" for each in versions)])
    seen = [sentence for sentence in labelled if is_test(sentence.group)]
    by_panels = " ".join(clean(row.text) for row in rows if row.expert and is_test(group_of(row.gene, row.lab)))
    report: dict[str, Any] = {}
    for name, part in {
        "second draw, expert panels": [
            replace(s, text=of_panels[key]) for key, s in second.items() if key in of_panels
        ],
        "second draw, laboratories": [
            replace(s, text=of_labs[key]) for key, s in second.items() if key not in of_panels
        ],
        "first draw": [replace(s, text=(of_panels.get(key) or of_labs[key])) for key, s in first.items()],
        "development sentences of the test genes": seen,
        "of those, laboratories'": [sentence for sentence in seen if sentence.text not in by_panels],
    }.items():
        report[name] = sentences.figures(part, sentences.tag(model, [sentence.text for sentence in part]))

    experts = expert_cases()
    whole = prepare(case.text for case in experts)
    report["expert panels, stated"] = code_figures(experts, whole)
    report["expert panels, hidden"] = code_figures(experts, prepare(map(hidden, whole)))

    # Too few labs state their codes beside their evidence to keep to the test genes, and no table lists those codes.
    labs = [row for row in rows if not row.expert and "ClinGen" not in (row.lab or "")]
    stating = [
        (Case(text=row.text, codes=found.codes, uncertain=row.label == "VUS"), hidden(found))
        for row, found in zip(labs, prepare(row.text for row in labs), strict=True)
        if found.status == "ready" and any(code.stated for code in found.codes)
    ]
    report["laboratories of any gene, hidden"] = code_figures(
        [case for case, _ in stating], prepare(text for _, text in stating)
    )
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
