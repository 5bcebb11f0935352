"""Finds one variant, and tells all that the store knows of it."""

import re

from vuswatch_core.clinvar.calls import Call, aggregate
from vuswatch_core.clinvar.records import MAX_PANEL_GENES
from vuswatch_core.errors import UserError
from vuswatch_core.priority import residues, submissions
from vuswatch_core.priority.report import variant_evidence
from vuswatch_core.priority.row import outlook_reason, reasons_in_words
from vuswatch_core.priority.upgrade import ensure_outlooks
from vuswatch_core.ranking.explanations import why_no_vote, why_placed
from vuswatch_core.ranking.rules import HIGH, Direction
from vuswatch_core.store.sql import Connection, Row, one, queries

_SQL = queries(__file__)
_VARIATION = re.compile(r"(?:VCV)?0*(\d{1,9})(?:\.\d+)?", re.I | re.A)
_SCV = re.compile(r"(SCV\d+)(?:\.\d+)?", re.I | re.A)
_HGVS = re.compile(r"([\w-]+)(?:\.\d+)?\s*(?:\([^()]*\))?[\s:]+\(?([cgmnp]\.[^\s]+?)\)?(?:\s+\(.*\))?", re.I)


def _matches(connection: Connection, identifier: str) -> list[Row]:
    if found := _VARIATION.fullmatch(identifier):
        return connection.execute(_SQL["by_id"], {"id": int(found[1])}).fetchall()
    if found := _SCV.fullmatch(identifier):
        return connection.execute(_SQL["by_scv"], {"scv": found[1].upper()}).fetchall()
    if len(identifier) < 5_000 and (found := _HGVS.fullmatch(identifier)):
        return connection.execute(_SQL["by_hgvs"], {"on": found[1].upper(), "change": found[2].lower()}).fetchall()
    raise UserError(
        f"{identifier[:80]!r} is not a VariationID, a VCV or SCV accession, or HGVS such as NM_000277.3:c.1A>G"
    )


def find(connection: Connection, identifier: str) -> int:
    """The VariationID of a VariationID, VCV, SCV, or HGVS on ClinVar's preferred transcript. Merges are followed."""
    matches = _matches(connection, identifier := identifier.strip())
    if not matches:
        raise UserError(f"{identifier} is not in the store")
    if len(matches) > 1:
        choices = "; ".join(f"{row['variation_id']} is {row['name']}" for row in matches[:5])
        raise UserError(f"{identifier} could be several variants, so give a VariationID: {choices}")
    return int(matches[0]["variation_id"])


def _submission(row: Row, vote: str | None) -> Row:
    sentences = [
        {"text": row["summary"][start:end], "start": start, "end": end, "role": role, "kept": kept}
        | {"types": types, "direction": direction}
        for start, end, role, kept, types, direction in row["sentences"] or ()
    ]
    listed = {column: row[column] for column in submissions.COLUMNS if column != "gene"}
    return {**listed, "stars": row["stars"], "votes": vote is None, "no_vote_because": vote, "sentences": sentences}


def _ranking(row: Row, threshold: float) -> Row:
    return {
        "score": row["score"],
        "labs_high": sum(vote >= threshold for vote in row["votes"]),
        "reasons": reasons_in_words(row, threshold),
        "set_by": row["voters"][0] if row["voters"] else None,
        "ratio": row["ratio"],
        "outlook": row["outlook"],
        "outlook_reason": outlook_reason(row),
    }


def describe(connection: Connection, variation_id: int, threshold: float = HIGH) -> Row:
    ensure_outlooks(connection)
    parameters = {"variant": variation_id}
    variant = one(connection, _SQL["variant"], parameters)
    rows = connection.execute(_SQL["submissions"], parameters).fetchall()
    calls = [Call.from_row(row) for row in rows]
    listed = {row["direction"]: _ranking(row, threshold) for row in connection.execute(_SQL["priority"], parameters)}
    overall = aggregate(calls)
    no_vote = why_no_vote(calls, {row["scv"]: row["status"] for row in rows})
    why = why_placed(overall, listed.get(Direction.PATHOGENIC), no_vote, calls)
    if len(variant["genes"]) > MAX_PANEL_GENES:
        why += f" It lies in {len(variant['genes'])} genes, so it is left out of gene panels and gene filters."
    return {
        **variant,
        **overall._asdict(),
        "ranked": Direction.PATHOGENIC in listed,
        "why": why,
        "ranking": {direction.value: listed.get(direction) for direction in Direction},
        "at_residue": residues.at_residue(connection, variation_id, variant["gene"], variant["name"]),
        "submissions": [_submission(row, no_vote.get(row["scv"])) for row in rows],
        "history": submissions.history(connection, variation_id),
        **variant_evidence(connection, variation_id),
    }
