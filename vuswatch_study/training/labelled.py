"""Summaries with their submitters' classes, from JSON Lines or a ClinVar release."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vuswatch_core.clinvar.name_index import PREFERRED
from vuswatch_core.clinvar.records import Submission, Variant
from vuswatch_core.clinvar.vocabulary import EXPERT_STARS, FLAGGED, Label, term
from vuswatch_core.errors import UserError
from vuswatch_core.files.jsonl import read_objects, text_field

LABELS = tuple(Label)
_BY_NAME = {label.lower(): label for label in Label}


@dataclass(frozen=True, slots=True)
class Labelled:
    text: str
    label: Label
    gene: str | None = None
    lab: str | None = None
    expert: bool = False
    """From an expert panel, whose prose names ACMG codes and is unlike a laboratory's."""
    scv: str | None = None
    variation_id: str | None = None
    protein_change: str | None = None
    year: int | None = None


def read_labelled(path: Path) -> list[Labelled]:
    """Read JSON Lines with `text` and `label` (or `classification`), and leave out rows that are in no class.

    Optional keys: gene, submitter, source, scv, variation_id, protein_change, date_last_evaluated.
    """
    rows = [row for where, fields in read_objects(path) if (row := _from_fields(fields, where))]
    if not rows:
        raise UserError(f"{path} has no line with a `text` and a `label` of P/LP, VUS or B/LB")
    return rows


def _from_fields(fields: Mapping[str, Any], where: str) -> Labelled | None:
    def get(key: str) -> str | None:
        return text_field(fields, key, where)

    if "text" not in fields or not {"label", "classification"} & fields.keys():
        raise UserError(f"{where} needs the keys `text` and `label`")
    named = get("label") or get("classification") or ""
    label = _BY_NAME.get(named.lower()) or term(named).label
    if not label and get("label") and not term(named).known:
        raise UserError(f"{where}: the label {named!r} is not P/LP, VUS, B/LB or one of ClinVar's terms")
    text = get("text")
    if not text or not label or ("label" in fields and not get("label")):
        return None
    year = re.search(r"\d{4}", get("date_last_evaluated") or "")
    return Labelled(
        text=text,
        label=label,
        gene=get("gene"),
        lab=get("submitter"),
        expert=(get("source") or "").lower() in ("clingen", "enigma", "expert"),
        scv=get("scv"),
        variation_id=get("variation_id"),
        protein_change=get("protein_change"),
        year=int(year[0]) if year else None,
    )


def from_release(pairs: Iterable[tuple[Variant | None, Submission]]) -> Iterator[Labelled]:
    """The germline, unflagged submissions that have a summary and a class, each SCV once."""
    seen = set()
    for variant, submission in pairs:
        if not submission.summary or not submission.label or submission.review_status == FLAGGED:
            continue
        if submission.scv in seen:
            continue
        seen.add(submission.scv)
        change = PREFERRED.match(variant.name or "") if variant else None
        yield Labelled(
            text=submission.summary,
            label=submission.label,
            gene=(variant.gene if variant else None) or submission.submitted_gene,
            lab=submission.submitter,
            expert=submission.stars >= EXPERT_STARS,
            scv=submission.scv,
            variation_id=str(submission.variation_id),
            protein_change=change["protein"] if change else None,
            year=submission.last_evaluated.year if submission.last_evaluated else None,
        )
