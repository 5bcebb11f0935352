"""Reads the current submissions, and what each release did to them."""

from collections.abc import Generator, Sequence
from datetime import date

from vuswatch_core.errors import UserError
from vuswatch_core.store.sql import Connection, Row, queries, stream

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
    connection: Connection, *, genes: Sequence[str] = (), status: str | None = None, limit: int | None = None
) -> Generator[Row, None, None]:
    parameters = {"genes": [gene.upper() for gene in genes] or None, "status": status, "limit": limit}
    return stream(connection, _SQL["current"], parameters)


def changes(
    connection: Connection, *, release_date: date | None = None, genes: Sequence[str] = (), limit: int | None = None
) -> Generator[Row, None, None]:
    """What the releases of that date changed; by default, the one loaded last."""
    releases = [row["id"] for row in connection.execute(_SQL["releases"], {"date": release_date})]
    if release_date and not releases:
        raise UserError(f"no release dated {release_date} was loaded: `vuswatch releases` lists them")
    parameters = {"releases": releases, "genes": [gene.upper() for gene in genes], "limit": limit}
    which = _SQL["of_releases"] + (_SQL["in_genes"] if genes else "")
    # In the order of the index, so that a page of a first load's millions is read and not sorted.
    return stream(connection, _SQL["changes"].format(which=which, order="release_id, variation_id, scv"), parameters)


def history(connection: Connection, variation_id: int) -> list[Row]:
    """Every change to the submissions that this variant has or had, oldest first."""
    query = _SQL["changes"].format(which=_SQL["of_variant"], order="release_id, scv")
    return connection.execute(query, {"variant": variation_id, "limit": None}).fetchall()
