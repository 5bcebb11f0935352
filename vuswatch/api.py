"""The Python API. Every function gives dicts with the fields of the matching command's JSON, as pandas takes them.

Those that take `home` read the embedded store in that folder, or without it the store that the settings name.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import date
from pathlib import Path
from typing import Any

from vuswatch_core.alerts import history
from vuswatch_core.clinvar.records import Variant
from vuswatch_core.errors import UserError, one_of
from vuswatch_core.panels import resolver
from vuswatch_core.panels.panel import get, get_if_named, id_if_named
from vuswatch_core.priority import listing, submissions, variants
from vuswatch_core.priority.filters import Sort, split_symbols
from vuswatch_core.priority.row import TABLE_COLUMNS
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.review.reconcile import reconcile as reconcile_list
from vuswatch_core.review.reconcile_row import Show
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import connected
from vuswatch_core.store.sql import Connection, Row
from vuswatch_producer import releases


def _store(home: str | Path | None) -> AbstractContextManager[Connection]:
    return connected(Settings(home=Path(home), database_url=None) if home else None)


def _checked(limit: int | None) -> int | None:
    if limit is not None and limit < 0:
        raise UserError(f"limit is a number of rows, not {limit}")
    return limit


def _only(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> list[Row]:
    return [{column: row[column] for column in columns} for row in rows]


def read_release(path: str | Path, variants: str | Path | None = None) -> Iterator[Row]:
    """Stream a release's submissions, with their variants' fields. An SCV in several records comes once for each."""
    internal = ("names", "name_keys", "spanned_genes")
    for variant, submission in releases.read_release(Path(path), Path(variants) if variants else None):
        described = variant or Variant(submission.variation_id, gene=submission.submitted_gene)
        fields = {name: value for name, value in described._asdict().items() if name not in internal}
        yield {**fields, "genes": described.spanned_genes or described.genes, **submission._asdict()}


def rank(
    *,
    genes: Sequence[str] = (),
    panel: str | None = None,
    direction: str = "pathogenic",
    sort: str = "priority",
    min_points: int | None = None,
    limit: int | None = None,
    home: str | Path | None = None,
) -> list[Row]:
    """The prioritization table."""
    with _store(home) as connection:
        rows = listing.ranked(
            connection,
            one_of(Direction, direction),
            genes=split_symbols(genes),
            panel=get_if_named(connection, panel),
            sort=one_of(Sort, sort),
            min_points=min_points,
            limit=_checked(limit),
        )
        return _only(TABLE_COLUMNS, rows)


def show(name: str | int, *, home: str | Path | None = None) -> Row:
    """All that is known of one variant, by its VariationID or any other name."""
    with _store(home) as connection:
        return variants.describe(connection, resolver.find_id(connection, str(name)))


def changes(
    *,
    release: str | date | None = None,
    genes: Sequence[str] = (),
    panel: str | None = None,
    limit: int | None = None,
    home: str | Path | None = None,
) -> list[Row]:
    """The submissions that the release of that date added, changed and removed; by default, the one loaded last."""
    try:
        day = date.fromisoformat(release) if isinstance(release, str) else release
    except ValueError:
        raise UserError(f"release is a date such as 2026-01-10, not {release!r}") from None
    with _store(home) as connection:
        rows = submissions.changes(
            connection,
            release_date=day,
            genes=split_symbols(genes),
            panel=get_if_named(connection, panel),
            limit=_checked(limit),
        )
        return _only(submissions.CHANGE_COLUMNS, rows)


def alerts(*, panel: str | None = None, limit: int | None = None, home: str | Path | None = None) -> list[Row]:
    """The alerts that were raised: the newest digest's first, and within a digest the most urgent."""
    with _store(home) as connection:
        return history.alerts(connection, id_if_named(connection, panel), limit=_checked(limit))


def reconcile(panel: str, *, show: str = "all", home: str | Path | None = None) -> list[Row]:
    """Each row of a panel's list of variants beside ClinVar, the most urgent first."""
    wanted = one_of(Show, show)
    with _store(home) as connection:
        found = reconcile_list(connection, get(connection, panel))
    return list(found.rows(found.only(wanted)))
