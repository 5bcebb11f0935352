"""Which variants `--gene` and `--panel` choose."""

from collections.abc import Sequence

from vuswatch_core.panels.gene_resolver import known_genes
from vuswatch_core.panels.panel import Panel
from vuswatch_core.store.sql import Connection, one, queries

_SQL = queries(__file__)


def chosen_variants(connection: Connection, genes: Sequence[str], panel: Panel | None) -> list[int] | None:
    """The VariationIDs that are in one of the genes and on the panel, withdrawn ones included. None means all."""
    if not genes and not panel:
        return None
    parameters = {"genes": known_genes(connection, genes) or None, "panel": panel and panel.id}
    parameters |= one(connection, _SQL["watched"], parameters)
    ids: list[int] = one(connection, _SQL["chosen"], parameters)["ids"]
    return ids
