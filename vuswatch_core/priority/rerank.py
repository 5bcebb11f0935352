"""Brings the prioritization table up to date for some variants."""

from datetime import date
from typing import Any

from vuswatch_core.clinvar.calls import CONFLICTING, Call
from vuswatch_core.evidence import pooling
from vuswatch_core.evidence.points import variant_points
from vuswatch_core.priority import outlooks
from vuswatch_core.ranking.lof import lof_doubt
from vuswatch_core.ranking.outlook_model import OutlookModel
from vuswatch_core.ranking.rules import HIGH, Direction, Ranking, rank_variant
from vuswatch_core.store.selection import Selection
from vuswatch_core.store.sql import Connection, Row, one, queries, script
from vuswatch_core.text.stored import unpack_codes

_SQL = queries(__file__)
_BATCH = 5_000
_COPIED = ("variation_id", "gene_set", "gene", "consequence", "evidence_changed")
_COLUMNS = ("model_id", "lof_doubt", *_COPIED, "first_flagged", "outlook", *Ranking._fields)


def _call(fields: list[Any]) -> Call:
    place = Call._fields.index("last_evaluated")
    fields[place] = fields[place] and date.fromisoformat(fields[place])
    return Call(*fields)


def _rankings(calls: list[Call], codes_by_scv: dict[str, list[Any]] | None) -> list[Ranking]:
    """`codes_by_scv` has the codes of each SCV that has any, and whether its lab suspects pathogenicity."""
    if not codes_by_scv:
        return rank_variant(calls)
    points = variant_points(calls, {scv: unpack_codes(codes) for scv, (codes, _) in codes_by_scv.items()})
    suspecting = [scv for scv, (_, suspects) in codes_by_scv.items() if suspects]
    return rank_variant(calls, points=points, suspecting=suspecting)


def _lof_doubt(variant: Row) -> str | None:
    if variant["summaries"] is None:
        return None
    return lof_doubt(
        consequence=variant["consequence"],
        name=variant["name"],
        haploinsufficiency=variant["haploinsufficiency"],
        summaries=variant["summaries"],
        loss_established=variant["loss_established"],
    )


def _outlook(model: OutlookModel, variant: Row, ranking: Ranking) -> float | None:
    if not variant["outlooks"]:
        return None
    without_summaries = variant["outlooks"][ranking.direction is Direction.BENIGN]
    return model.with_summaries(
        ranking.direction,
        without_summaries,
        conflicting=ranking.status == CONFLICTING,
        vote=ranking.standing,
        points=ranking.points,
    )


def rerank(connection: Connection, model_id: int, variants: Selection) -> None:
    """The caller holds Lock.CONTENT exclusively, or shares it and has locked these variants' rows."""
    parameters = {**variants.parameters, "model": model_id}
    today = one(connection, _SQL["today"])["release_date"]
    outlook_model = outlooks.model_in_use(connection)
    to_pool, gene_sets = [], set()
    cleared = connection.execute(_SQL["clear"].format(variants=variants.query), parameters)
    flagged = {(row["variation_id"], row["direction"]): row["first_flagged"] for row in cleared}
    with connection.cursor("calls") as cursor:
        cursor.execute(_SQL["calls"].format(variants=variants.query), parameters)
        while batch := cursor.fetchmany(_BATCH):
            with connection.cursor().copy(f"copy ranking ({', '.join(_COLUMNS)}) from stdin") as copy:
                for variant in batch:
                    variation_id, calls = variant["variation_id"], list(map(_call, variant["calls"]))
                    if not variant["outlooks"]:  # a candidate's set was added with its outlook
                        gene_sets.add(variant["gene_set"])
                    if pooling.is_due(calls):
                        to_pool.append(variation_id)
                    of_variant = (model_id, _lof_doubt(variant), *(variant[column] for column in _COPIED))
                    for ranking in _rankings(calls, variant["codes_by_scv"]):
                        stands_out = ranking.reasons or (ranking.standing or 0) >= HIGH
                        first_flagged = flagged.get((variation_id, ranking.direction), today) if stands_out else None
                        outlook = _outlook(outlook_model, variant, ranking)
                        copy.write_row((*of_variant, first_flagged, outlook, *ranking))
    if gene_sets:
        connection.execute(_SQL["add_gene_sets"], [sorted(gene_sets)])
    script(connection, _SQL["reset_pooled"].format(variants=variants.query), parameters | {"due": to_pool})


def rerank_all_models(connection: Connection, variants: Selection) -> None:
    for model in connection.execute("select id from model where state <> 'retired'").fetchall():
        rerank(connection, model["id"], variants)
