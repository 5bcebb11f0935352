"""Keeps every candidate's outlook in step with ClinVar. Callers that write hold Lock.CONTENT exclusively.

A change moves the outlooks of its whole gene, so each touched gene is computed afresh. That makes the table independent
of the order of releases. Only the rows whose rounded outlook or reason came out differently are written.
"""

from collections import Counter, deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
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
from vuswatch_core.ranking.sites import NO_GENE, Mask, Sites, Status, has_effect, in_order, is_candidate, is_conflicting
from vuswatch_core.store.selection import EVERY_VARIANT, Selection
from vuswatch_core.store.sql import Connection, one, queries, script

_SQL = queries(__file__)
_GENES_AT_ONCE = 200
_THREADS = 2
_ROWS_AT_ONCE = 20_000
_parsed = lru_cache(maxsize=1)(OutlookModel.model_validate_json)


@dataclass(frozen=True, kw_only=True)
class _Recomputed:
    records: dict[str, GeneRecord]
    rows: Sites
    """The candidates that are new, or whose outlook or reason has moved."""
    is_new: Mask
    new_rung: Mask
    """For each row and direction, whether the outlook is not what it was."""
    needs_doubt: NDArray[np.int32]
    """The VariationIDs whose `lof_doubt` must be worked out again."""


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
    touched_ids = np.frombuffer(one(connection, _SQL["touched"])["ids"], ">i4")
    # By VariationID. Its last entry is false, and stands for all that are higher.
    touched = np.zeros(int(touched_ids.max(initial=0)) + 2, bool)
    touched[touched_ids] = True
    genes = sorted({*numbers, *former_genes}, key=lambda gene: numbers[gene])
    fresh_genes = np.ascontiguousarray(fresh["gene"])
    # numpy lets go of the interpreter, so threads compute some genes while the database reads and writes others.
    with ThreadPoolExecutor(_THREADS) as threads:
        pending: deque[Future[_Recomputed]] = deque()
        for start in range(0, len(genes), _GENES_AT_ONCE):
            batch = {gene: numbers[gene] for gene in genes[start : start + _GENES_AT_ONCE]}
            first, end = np.searchsorted(fresh_genes, (min(batch.values()), max(batch.values()) + 1))
            before = gene_records.read(connection, list(batch), numbers)
            pending.append(threads.submit(_recompute, model, batch, before, fresh[first:end], touched))
            if len(pending) > _THREADS:
                _write(connection, pending.popleft().result())
        for future in pending:
            _write(connection, future.result())
    script(connection, _SQL["apply"], {"ladder": LADDER.tolist()})
    _set_lof_doubts(connection)
    _follow_in_ranking(connection, model, reranked=reranked)
    script(connection, _SQL["end"])


def _recompute(
    model: OutlookModel, genes: dict[str, int], before: dict[str, GeneRecord], fresh: Sites, touched: Mask
) -> _Recomputed:
    """`genes` has the number of each, and `fresh` their variants that are `touched`, as they are now."""
    kept = gene_records.joined(record.sites for record in before.values())
    sites = in_order(gene_records.joined([kept.compress(~touched.take(kept["variation_id"], mode="clip")), fresh]))
    is_new, candidates = touched.take(sites["variation_id"], mode="clip"), is_candidate(sites)

    neighbours = Neighbours(sites, candidates)
    values, former_rungs, former_reasons = features(neighbours), sites["rungs"].copy(), sites["reasons"].copy()
    for column, direction in enumerate(Direction):
        sites["rungs"][candidates, column] = model.rungs(direction, values, neighbours.own)
        sites["reasons"][candidates, column] = reason_codes(direction, neighbours)
    new_rung = (sites["rungs"] != former_rungs) | is_new[:, None]

    truncating = has_effect(sites, *LOSS_OF_FUNCTION)
    established = _where_loss_is_established(sites.compress(truncating))
    starts = [*np.searchsorted(sites["gene"], list(genes.values())).tolist(), len(sites)]
    records, needs_doubt = {}, truncating & is_new
    for (gene, number), part in zip(genes.items(), map(slice, starts, starts[1:]), strict=True):
        records[gene] = GeneRecord(sites[part], loss_established=number in established)
        if gene in before and before[gene].loss_established != records[gene].loss_established:
            needs_doubt[part] = truncating[part]
    to_write = candidates & (new_rung | (sites["reasons"] != former_reasons)).any(1)
    return _Recomputed(
        records=records,
        rows=sites.compress(to_write),
        is_new=is_new[to_write],
        new_rung=new_rung[to_write],
        needs_doubt=sites["variation_id"][needs_doubt],
    )


def _where_loss_is_established(truncating: Sites) -> set[int]:
    genes, status = truncating["gene"], truncating["status"]
    pathogenic = Counter(genes[(status == Status.PATHOGENIC) & (truncating["stars"] > 0) & (genes != NO_GENE)].tolist())
    uncertain = Counter(genes[status == Status.UNCERTAIN].tolist())
    return {
        gene for gene in pathogenic if record_establishes_loss(pathogenic=pathogenic[gene], uncertain=uncertain[gene])
    }


def _write(connection: Connection, found: _Recomputed) -> None:
    """Store the genes' records, and put what has changed in them into the tables `computed` and `truncating`."""
    gene_records.write(connection, found.records)
    rows = found.rows
    columns = [
        rows["variation_id"],
        found.is_new,
        *found.new_rung.T,
        *rows["rungs"].T,
        *rows["reasons"].T,
        is_conflicting(rows),
        rows["stars"],
        *rows["calls"].T,
        rows["changed_in"],
    ]
    gene_records.copy_integers(connection, _SQL["copy_computed"], columns)
    gene_records.copy_integers(connection, _SQL["copy_truncating"], [found.needs_doubt])


def _set_lof_doubts(connection: Connection) -> None:
    with connection.cursor("truncating") as cursor:
        cursor.execute(_SQL["truncating"])
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            ids = [row.pop("variation_id") for row in rows]
            script(connection, _SQL["set_lof_doubts"], {"ids": ids, "doubts": [lof_doubt(**row) for row in rows]})


def _follow_in_ranking(connection: Connection, model: OutlookModel, *, reranked: bool) -> None:
    """Rows of `ranking` hold the outlook with the multipliers for their summaries."""
    with connection.cursor("ranked", row_factory=tuple_row) as cursor:
        cursor.execute(_SQL["ranked"], {"with_new": not reranked, "ladder": LADDER.tolist()})
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            outlooks = [
                model.with_summaries(
                    Direction(direction), outlook, conflicting=conflicting, vote=standing, points=points
                )
                for _, direction, outlook, conflicting, standing, points in rows
            ]
            connection.execute(_SQL["set_in_ranking"], [[row[0] for row in rows], outlooks])
