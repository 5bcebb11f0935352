"""Reads the current submissions, and what each release did to them."""

from collections.abc import Generator, Sequence
from datetime import date

from vuswatch_core.errors import UserError
from vuswatch_core.panels.panel import Panel
from vuswatch_core.priority.chosen import chosen_variants
from vuswatch_core.store.sql import Connection, Row, as_array, queries, stream

_SQL = queries(__file__)
COLUMNS = (
    "scv",
    "version",
    "variation_id",
    "gene",
    "submitter",
    "org_id",
    "kind",
    "classification",
    "label",
    "review_status",
    "last_evaluated",
    "conditions",
    "inheritance",
    "pmids",
    "summary",
    "status",
    "p_pathogenic",
    "p_uncertain",
    "p_benign",
    "cut",
    "template_id",
)
CHANGE_COLUMNS = (
    "release_date",
    "change",
    "scv",
    "variation_id",
    "gene",
    "submitter",
    "fields",
    "classification",
    "former_classification",
    "former_variation_id",
    "summary",
    "former_summary",
)


def current(
    connection: Connection,
    *,
    genes: Sequence[str] = (),
    panel: Panel | None = None,
    status: str | None = None,
    limit: int | None = None,
) -> Generator[Row, None, None]:
    parameters = {"chosen": chosen_variants(connection, genes, panel), "status": status, "limit": limit}
    return stream(connection, _SQL["current"], parameters)


def changes(
    connection: Connection,
    *,
    release_date: date | None = None,
    genes: Sequence[str] = (),
    panel: Panel | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> Generator[Row, None, None]:
    """What the releases of that date changed; by default, the one loaded last.

    A submission that moved to another variant is a change to the one that it left, too.
    """
    releases = [row["id"] for row in connection.execute(_SQL["releases"], {"date": release_date})]
    if release_date and not releases:
        raise UserError(f"no release dated {release_date} was loaded: `vuswatch releases` lists them")
    parameters: Row = {"releases": releases, "limit": limit, "offset": offset, "variant": None}
    parameters["chosen"] = None if (ids := chosen_variants(connection, genes, panel)) is None else as_array(ids)
    return stream(connection, _SQL["changes"], parameters)


def history(connection: Connection, variation_id: int) -> list[Row]:
    """Every change to the submissions that this variant has or had, oldest first."""
    parameters = {"variant": variation_id, "releases": None, "chosen": None, "limit": None, "offset": 0}
    return connection.execute(_SQL["changes"], parameters).fetchall()
