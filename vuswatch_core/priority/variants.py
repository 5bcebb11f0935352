"""All that the store knows of one variant."""

from vuswatch_core.clinvar.calls import Call, aggregate
from vuswatch_core.evidence.code_table import code_table
from vuswatch_core.evidence.matrix import evidence_map
from vuswatch_core.literature.shelf import literature
from vuswatch_core.priority import residues, submissions
from vuswatch_core.priority.row import outlook_reason, reasons_in_words
from vuswatch_core.priority.upgrade import ensure_outlooks
from vuswatch_core.ranking.explanations import why_no_vote, why_placed
from vuswatch_core.ranking.rules import HIGH, Direction
from vuswatch_core.store.sql import Connection, Row, one, queries
from vuswatch_core.text.stored import stored_sentences

_SQL = queries(__file__)


def _submission(row: Row, vote: str | None) -> Row:
    sentences = [sentence.as_json() for sentence in stored_sentences(row)]
    listed = {column: row[column] for column in submissions.COLUMNS if column != "gene"}
    return {**listed, "stars": row["stars"], "votes": vote is None, "no_vote_because": vote, "sentences": sentences}


def _ranking(row: Row, threshold: float) -> Row:
    return {
        "score": row["score"],
        "labs_high": sum(vote >= threshold for vote in row["votes"]),
        "reasons": reasons_in_words(row, threshold),
        "set_by": row["voters"][0] if row["voters"] else None,
        "ratio": row["ratio"],
        "points": row["points"],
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
    if variant["large"]:
        why += f" It is large, and spans {len(variant['genes'])} genes, so gene panels and gene filters leave it out"
        why += f", but for {variant['gene']}'s." if variant["gene"] else "."
    return {
        **variant,
        **overall._asdict(),
        "ranked": Direction.PATHOGENIC in listed,
        "why": why,
        "ranking": {direction.value: listed.get(direction) for direction in Direction},
        "at_residue": residues.at_residue(connection, variant),
        "submissions": [_submission(row, no_vote.get(row["scv"])) for row in rows],
        "history": submissions.history(connection, variation_id),
        "evidence_map": (by_type := evidence_map(rows)),
        "acmg": code_table(rows, by_type),
        "pooled": connection.execute(_SQL["pooled"], parameters).fetchone(),
        "sentence_effects": {row["scv"]: row["effects"] for row in rows if row["effects"]},
        "literature": literature(connection, variation_id),
    }
