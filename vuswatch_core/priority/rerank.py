"""Brings the prioritization table up to date for some variants."""

from datetime import date
from typing import Any

from psycopg.rows import tuple_row

from vuswatch_core.clinvar.calls import Call
from vuswatch_core.evidence import pooling
from vuswatch_core.priority import outlooks, pooled
from vuswatch_core.ranking.lof import lof_doubt
from vuswatch_core.ranking.rules import HIGH, Direction, Ranking, rank_variant
from vuswatch_core.store.selection import Selection
from vuswatch_core.store.sql import Connection, one, queries

_SQL = queries(__file__)
_BATCH = 5_000
_OF_VARIANT = ("variation_id", "gene_set", "gene", "consequence", "lof_doubt")


def _call(fields: list[Any]) -> Call:
    place = Call._fields.index("last_evaluated")
    fields[place] = fields[place] and date.fromisoformat(fields[place])
    return Call(*fields)


def rerank(connection: Connection, model_id: int, variants: Selection) -> None:
    """The caller holds Lock.CONTENT exclusively, or shares it and has locked these variants' rows."""
    parameters = {**variants.parameters, "model": model_id}
    today = one(connection, _SQL["today"])["release_date"]
    columns = ", ".join(("model_id", "first_flagged", "evidence_changed", "outlook", *_OF_VARIANT, *Ranking._fields))
    outlook_model = outlooks.model_in_use(connection)
    to_pool, gene_sets = [], set()
    cleared = connection.execute(_SQL["clear"].format(variants=variants.query), parameters)
    flagged = {(row["variation_id"], row["direction"]): row["first_flagged"] for row in cleared}
    with connection.cursor("calls", row_factory=tuple_row) as cursor:
        cursor.execute(_SQL["calls"].format(variants=variants.query), parameters)
        while batch := cursor.fetchmany(_BATCH):
            with connection.cursor().copy(f"copy ranking ({columns}) from stdin") as copy:
                for variation_id, gene_set, changed, calls, gene, consequence, *for_doubt, bases, summaries in batch:
                    name, dosage, established = for_doubt
                    gene_sets.add(gene_set)
                    doubt = (
                        None
                        if summaries is None
                        else lof_doubt(consequence, name, dosage, summaries, loss_established=established)
                    )
                    if pooling.is_due(submitted := list(map(_call, calls))):
                        to_pool.append(variation_id)
                    for row in rank_variant(submitted):
                        stands_out = row.reasons or (row.standing or 0) >= HIGH
                        since = flagged.get((variation_id, row.direction), today) if stands_out else None
                        outlook = bases and outlook_model.with_summaries(
                            row.direction, bases[row.direction is Direction.BENIGN], vote=row.standing, points=None
                        )
                        copy.write_row(
                            (model_id, since, changed, outlook, variation_id, gene_set, gene, consequence, doubt, *row)
                        )
    connection.execute(_SQL["add_gene_sets"], [sorted(gene_sets)])
    pooled.reset(connection, model_id, variants, to_pool)


def rerank_all_models(connection: Connection, variants: Selection) -> None:
    for model in connection.execute("select id from model where state <> 'retired'").fetchall():
        rerank(connection, model["id"], variants)
