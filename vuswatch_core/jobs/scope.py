"""What gets scored, and in which order. Callers hold Lock.CONTENT."""

from typing import Literal

from vuswatch_core.jobs.priorities import PRIORITY_PARAMETERS
from vuswatch_core.settings import Settings
from vuswatch_core.store.selection import EVERY_VARIANT, Selection
from vuswatch_core.store.sql import Connection, one, queries, script

_SQL = queries(__file__)
Genes = frozenset[str] | Literal["all"]


def enqueue(connection: Connection, variants: Selection, *, backfill: bool) -> None:
    """Make jobs, for the active model and the next, of these variants' summaries that are in scope and have none."""
    query = _SQL["enqueue"].format(variants=variants.query)
    parameters = {**variants.parameters, **PRIORITY_PARAMETERS, "backfill": backfill, "size": Settings().job_size}
    script(connection, query + _SQL["drop_empty_jobs"], parameters)


def enqueue_and_promote(connection: Connection, variants: Selection, *, backfill: bool) -> None:
    """As `enqueue`; and their VUS that are waiting behind other work get the place that they would get now."""
    parameters = {**variants.parameters, **PRIORITY_PARAMETERS}
    connection.execute(_SQL["withdraw_waiting"].format(variants=variants.query), parameters)
    enqueue(connection, variants, backfill=backfill)


def refresh(connection: Connection) -> None:
    """After a change in what panels watch: score it, and move its waiting VUS ahead."""
    script(connection, _SQL["list_watched"])
    enqueue_and_promote(connection, Selection("select variation_id from watched"), backfill=True)


def stored(connection: Connection) -> list[str] | None:
    """The genes that the store was last limited to, or None for every gene."""
    genes: list[str] | None = one(connection, "select genes from scope")["genes"]
    return genes


def limit_to(connection: Connection, genes: Genes) -> None:
    """Score only these genes and what panels watch, from now on. Scores already made stay."""
    symbols = None if genes == "all" else sorted({gene.upper() for gene in genes})
    if symbols != stored(connection):
        connection.execute("update scope set genes = %s", [symbols])
        if symbols is not None:
            script(connection, _SQL["list_watched"] + _SQL["withdraw_unwanted"])
        enqueue(connection, EVERY_VARIANT, backfill=True)
