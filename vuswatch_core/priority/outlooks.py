"""Keeps every candidate's outlook in step with ClinVar. Callers that write hold Lock.CONTENT exclusively.

A change moves the outlooks of its whole gene, so each touched gene is computed afresh. That makes the table independent
of the order of releases. Only the rows whose rounded outlook or reason came out differently are written.
"""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from psycopg.rows import tuple_row

from vuswatch_core.clinvar.effects import LOSS_OF_FUNCTION
from vuswatch_core.priority import gene_records
from vuswatch_core.priority.gene_records import GeneNumbers, GeneRecord
from vuswatch_core.ranking.features import features, reason_codes
from vuswatch_core.ranking.lof import lof_doubt, record_establishes_loss
from vuswatch_core.ranking.neighbours import Neighbours
from vuswatch_core.ranking.outlook_model import LADDER, OutlookModel, shipped
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.ranking.sites import Mask, Sites, Status, has_effect, in_order, is_candidate, is_conflicting
from vuswatch_core.store.selection import EVERY_VARIANT, Selection
from vuswatch_core.store.sql import Connection, one, queries, script

_SQL = queries(__file__)
_GENES_AT_ONCE = 200
_ROWS_AT_ONCE = 20_000
_parsed = lru_cache(maxsize=1)(OutlookModel.model_validate_json)


def model_in_use(connection: Connection) -> OutlookModel:
    fitted = one(connection, _SQL["model"])["fitted"]
    return _parsed(fitted) if fitted else shipped()


def use_model(connection: Connection, model: OutlookModel | None) -> None:
    """From now on use this model, or with None the one that is shipped."""
    connection.execute(_SQL["use_model"], [model and model.text()])
    catch_up(connection)


def catch_up(connection: Connection) -> None:
    """Compute every outlook, if the stored ones come from another model or another version, or there are none yet."""
    fingerprint = model_in_use(connection).fingerprint()
    if one(connection, _SQL["model"])["computed_with"] != fingerprint:
        script(connection, _SQL["start_again"], {"fingerprint": fingerprint})
        _refresh(connection, EVERY_VARIANT, [], reranked=False)
        connection.execute(_SQL["analyze"])


def follow(connection: Connection, variants: Selection, former_genes: Iterable[str]) -> None:
    """After a release changed these variants, which were in `former_genes`. The caller then re-ranks them."""
    if one(connection, _SQL["model"])["computed_with"] == model_in_use(connection).fingerprint():
        _refresh(connection, variants, former_genes, reranked=True)
    else:
        catch_up(connection)


def _refresh(connection: Connection, variants: Selection, former_genes: Iterable[str], *, reranked: bool) -> None:
    model, numbers = model_in_use(connection), GeneNumbers()
    fresh = gene_records.describe(connection, variants, numbers)
    script(connection, _SQL["begin"].format(variants=variants.query), variants.parameters)
    touched = np.frombuffer(one(connection, _SQL["touched"])["ids"], ">i4").astype(np.int32)
    genes = sorted({*numbers, *former_genes}, key=lambda gene: numbers[gene])
    fresh_genes = np.ascontiguousarray(fresh["gene"])
    for start in range(0, len(genes), _GENES_AT_ONCE):
        batch = genes[start : start + _GENES_AT_ONCE]
        first, end = np.searchsorted(fresh_genes, (numbers[batch[0]], numbers[batch[-1]] + 1))
        _refresh_genes(connection, model, batch, numbers, fresh[first:end], touched)
    script(connection, _SQL["apply"], {"ladder": LADDER.tolist()})
    _set_lof_doubts(connection)
    _follow_in_ranking(connection, model, reranked=reranked)
    script(connection, _SQL["end"])


def _refresh_genes(
    connection: Connection,
    model: OutlookModel,
    genes: list[str],
    numbers: GeneNumbers,
    fresh: Sites,
    touched: NDArray[np.int32],
) -> None:
    """Write these genes' records, and put what has changed in them into the table `computed`."""
    before = gene_records.read(connection, genes, numbers)
    kept = gene_records.joined(record.sites for record in before.values())
    sites = in_order(gene_records.joined([kept.compress(~_among(kept, touched)), fresh]))
    is_new, candidates = _among(sites, touched), is_candidate(sites)

    neighbours = Neighbours(sites, candidates)
    values, moved = features(neighbours), np.zeros(len(sites), bool)
    for column, direction in enumerate(Direction):
        rungs, reasons = model.rungs(direction, values, neighbours.own), reason_codes(direction, neighbours)
        moved[candidates] |= (rungs != neighbours.own["rungs"][:, column]) | (
            reasons != neighbours.own["reasons"][:, column]
        )
        sites["rungs"][candidates, column], sites["reasons"][candidates, column] = rungs, reasons

    truncating = has_effect(sites, *LOSS_OF_FUNCTION)
    pathogenic = truncating & (sites["status"] == Status.PATHOGENIC) & (sites["stars"] > 0)
    uncertain, needs_doubt = truncating & (sites["status"] == Status.UNCERTAIN), truncating & is_new
    starts = [*np.searchsorted(sites["gene"], [numbers[gene] for gene in genes]).tolist(), len(sites)]
    records = {}
    for gene, part in zip(genes, map(slice, starts, starts[1:]), strict=True):
        counts = {"pathogenic": int(pathogenic[part].sum()), "uncertain": int(uncertain[part].sum())}
        records[gene] = GeneRecord(sites[part], loss_established=bool(gene and record_establishes_loss(**counts)))
        if gene in before and before[gene].loss_established != records[gene].loss_established:
            needs_doubt[part] = truncating[part]
    gene_records.write(connection, records)

    to_write = candidates & (is_new | moved)
    rows = sites.compress(to_write)
    columns = [
        rows["variation_id"],
        is_new[to_write],
        *rows["rungs"].T,
        *rows["reasons"].T,
        is_conflicting(rows),
        rows["stars"],
        *rows["calls"].T,
        rows["changed_in"],
    ]
    gene_records.copy_integers(connection, _SQL["copy_computed"], columns)
    gene_records.copy_integers(connection, _SQL["copy_truncating"], [sites["variation_id"][needs_doubt]])


def _among(sites: Sites, sorted_ids: NDArray[np.int32]) -> Mask:
    if not len(sorted_ids):
        return np.zeros(len(sites), bool)
    ids = sites["variation_id"]
    return np.asarray(sorted_ids.take(np.searchsorted(sorted_ids, ids), mode="clip") == ids)


def _set_lof_doubts(connection: Connection) -> None:
    with connection.cursor("truncating") as cursor:
        cursor.execute(_SQL["truncating"])
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            ids = [row.pop("variation_id") for row in rows]
            script(connection, _SQL["set_lof_doubts"], {"ids": ids, "doubts": [lof_doubt(**row) for row in rows]})


def _follow_in_ranking(connection: Connection, model: OutlookModel, *, reranked: bool) -> None:
    """Rows of `ranking` hold the outlook with the multipliers for their summaries."""
    with connection.cursor("ranked", row_factory=tuple_row) as cursor:
        cursor.execute(_SQL["ranked"], {"with_new": not reranked})
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            outlooks = [
                model.with_summaries(Direction(direction), outlook, vote=standing, points=points)
                for _, direction, outlook, standing, points in rows
            ]
            connection.execute(_SQL["set_in_ranking"], [[row[0] for row in rows], outlooks])
