"""Brings the prioritization table up to date for some variants."""

from datetime import date
from typing import Any

from psycopg.rows import tuple_row

from vuswatch_core.clinvar.calls import Call
from vuswatch_core.evidence import pooling
from vuswatch_core.evidence.points import variant_points
from vuswatch_core.priority import outlooks, pooled
from vuswatch_core.ranking.lof import lof_doubt
from vuswatch_core.ranking.rules import HIGH, Direction, Ranking, rank_variant
from vuswatch_core.store.selection import Selection
from vuswatch_core.store.sql import Connection, one, queries
from vuswatch_core.text.stored import unpack_codes

_SQL = queries(__file__)
_BATCH = 5_000
_OF_VARIANT = ("variation_id", "gene_set", "gene", "consequence", "lof_doubt")


def _call(fields: list[Any]) -> Call:
    place = Call._fields.index("last_evaluated")
    fields[place] = fields[place] and date.fromisoformat(fields[place])
    return Call(*fields)


def _rankings(calls: list[Call], read: dict[str, list[Any]] | None) -> list[Ranking]:
    """`read` has the codes of each SCV that has any, and whether its lab suspects pathogenicity."""
    if not read:
        return rank_variant(calls)
    points = variant_points(calls, {scv: unpack_codes(codes) for scv, (codes, _) in read.items()})
    return rank_variant(calls, points=points, suspecting=[scv for scv, (_, suspects) in read.items() if suspects])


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
                for variation_id, gene_set, changed, calls, read, gene, consequence, *rest in batch:
                    name, dosage, established, bases, summaries = rest
                    gene_sets.add(gene_set)
                    doubt = (
                        None
                        if summaries is None
                        else lof_doubt(consequence, name, dosage, summaries, loss_established=established)
                    )
                    if pooling.is_due(submitted := list(map(_call, calls))):
                        to_pool.append(variation_id)
                    for row in _rankings(submitted, read):
                        stands_out = row.reasons or (row.standing or 0) >= HIGH
                        since = flagged.get((variation_id, row.direction), today) if stands_out else None
                        outlook = bases and outlook_model.with_summaries(
                            row.direction,
                            bases[row.direction is Direction.BENIGN],
                            vote=row.standing,
                            points=row.points,
                        )
                        copy.write_row(
                            (model_id, since, changed, outlook, variation_id, gene_set, gene, consequence, doubt, *row)
                        )
    connection.execute(_SQL["add_gene_sets"], [sorted(gene_sets)])
    pooled.reset(connection, model_id, variants, to_pool)


def rerank_all_models(connection: Connection, variants: Selection) -> None:
    for model in connection.execute("select id from model where state <> 'retired'").fetchall():
        rerank(connection, model["id"], variants)
