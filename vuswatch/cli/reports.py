"""Results as people read them on a terminal."""

import textwrap
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from vuswatch.cli.evidence import evidence_lines
from vuswatch.cli.output import note, print_json
from vuswatch_core.files.export import NOTICE, printable
from vuswatch_core.priority.row import TABLE_COLUMNS

if TYPE_CHECKING:  # `rank` and `show` have no other use for the producer, which is slow to import
    from vuswatch_producer.ingest import Report

_TERMS_SHOWN = 10
MAIN_COLUMNS = (*TABLE_COLUMNS[:6], "points", "outlook", "outlook_reason", "reasons", "status", "lof_doubt")
"""Those of the prioritization table that fit on a screen."""


def print_release(report: "Report", *, as_json: bool, dry_run: bool = False) -> None:
    for term, count in list(report.unknown_terms.items())[:_TERMS_SHOWN]:
        note(f"Unknown term, stored as it is: {term!r} ({count:,} submissions)")
    if as_json:
        print_json(asdict(report))
        return
    counts = ", ".join(f"{getattr(report, name):,} {name}" for name in ("added", "changed", "removed", "unchanged"))
    what = "Excerpt" if report.partial else "Release"
    print(f"{what} of {report.release_date}: {counts}{' (dry run: nothing stored)' if dry_run else ''}", flush=True)


def provenance(release_date: object, model: str | None) -> str:
    return f"ClinVar release {release_date or 'none'}, model {model or 'none'}. {NOTICE}"


def _paragraph(text: str, mark: str = "") -> str:
    return textwrap.fill(text, 110, initial_indent=f"  {mark:2}", subsequent_indent="    ")


def _submission(row: dict[str, Any]) -> list[str]:
    score = row["status"].replace("_", " ") if row["p_pathogenic"] is None else f"P(P/LP) {row['p_pathogenic']:.3f}"
    vote = "votes" if row["votes"] else f"no vote: {row['no_vote_because']}"
    lines = [
        "",
        f"{row['scv']}  {row['classification']}  {row['last_evaluated'] or 'undated'}  {row['submitter']}",
        f"  {row['review_status']}; {score}{', cut at the token limit' if row['cut'] else ''}; {vote}",
    ]
    lines += [_paragraph(sentence["text"], "+" if sentence["kept"] else "-") for sentence in row["sentences"]]
    return lines + ([_paragraph(row["summary"])] if row["summary"] and not row["sentences"] else [])


def _change(row: dict[str, Any]) -> str:
    fields = [
        f"{row['former_classification']} -> {row['classification']}" if field == "classification" else field
        for field in row["fields"] or ()
    ]
    return f"  {row['release_date']}  {row['scv']}  {row['change']}  {', '.join(fields)}".rstrip()


def _neighbour(row: dict[str, Any]) -> str:
    lead = f"  a lead for {row['lead_for']}" if row["lead_for"] else ""
    return f"  {row['protein_change']}  {row['status']} ({row['stars']} of 4 stars)  {row['variation_id']}{lead}"


def print_variant(variant: dict[str, Any]) -> None:
    facts = (
        variant["gene"],
        variant["consequence"],
        variant["rsid"],
        variant["grch38"] and f"GRCh38 {variant['grch38']}",
    )
    lines = [
        f"{variant['variation_id']}  {variant['name'] or ''}",
        ", ".join([f"{variant['status']} ({variant['stars']} of 4 stars)", *filter(None, facts)]),
        variant["why"],
        *(["", "At this residue", *map(_neighbour, variant["at_residue"])] if variant["at_residue"] else []),
        *(line for row in variant["submissions"] for line in _submission(row)),
        *evidence_lines(variant),
        "",
        "History",
        *map(_change, variant["history"]),
        "",
        "+ marks the sentences that the model read.",
        provenance(variant["release_date"], variant["model"]),
    ]
    print(printable("\n".join(lines)))
