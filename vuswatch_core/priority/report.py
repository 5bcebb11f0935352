"""All the evidence on one variant, as plain data for `show`, the page and the API."""

from vuswatch_core.evidence.code_table import code_table
from vuswatch_core.evidence.matrix import evidence_map
from vuswatch_core.literature.shelf import literature
from vuswatch_core.store.sql import Connection, Row, queries

_SQL = queries(__file__)


def variant_evidence(connection: Connection, variation_id: int) -> Row:
    submissions = connection.execute(_SQL["submissions"], [variation_id]).fetchall()
    by_type = evidence_map(submissions)
    return {
        "evidence_map": by_type,
        "acmg": code_table(submissions, by_type),
        "pooled": connection.execute(_SQL["pooled"], [variation_id]).fetchone(),
        "sentence_effects": {row["scv"]: row["effects"] for row in submissions if row["effects"]},
        "literature": literature(connection, variation_id),
    }
