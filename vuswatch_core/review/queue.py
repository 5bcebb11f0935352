"""The queue: the prioritization table as a panel sees it, with its decisions."""

from collections.abc import Generator
from contextlib import closing
from typing import IO, ClassVar

from pydantic import Field

from vuswatch_core.files import export
from vuswatch_core.panels.panel import Panel
from vuswatch_core.priority import listing, status
from vuswatch_core.priority.filters import DecisionState, Filters, View
from vuswatch_core.priority.row import QUEUE_COLUMNS, QUEUE_TEXT_COLUMNS, QueueRow
from vuswatch_core.review import decisions
from vuswatch_core.review.recheck import recheck_decisions
from vuswatch_core.store.sql import Connection, Row


class QueueFilters(Filters):
    state: DecisionState = Field(default=DecisionState.OPEN, description="In a panel: where its decision stands.")
    assignee: str | None = Field(default=None, description="In a panel: a user's name, or `nobody`.")
    scores_as_shown: ClassVar[bool] = False


def view(panel: Panel | None, filters: QueueFilters) -> View:
    if not panel:
        return View(scores_as_shown=filters.scores_as_shown)
    return View(
        panel_id=panel.id,
        threshold=panel.threshold,
        state=filters.state,
        assignee=filters.assignee,
        with_decided=True,
        scores_as_shown=filters.scores_as_shown,
    )


def page(
    connection: Connection, panel: Panel | None, filters: QueueFilters, limit: int, offset: int = 0
) -> listing.Page[QueueRow]:
    recheck_decisions(connection)
    return listing.page(connection, filters, view(panel, filters), limit, offset)


def tab_counts(connection: Connection, panel: Panel, filters: QueueFilters) -> dict[str, int]:
    """How many variants pass the filters in each state that a decision gives."""
    narrowing = set(QueueFilters.model_fields) - {"direction", "sort", "state"}
    if not filters.model_dump(include=narrowing, exclude_defaults=True):
        return decisions.tally(connection, panel.id)
    return listing.count_by_decision(connection, filters, view(panel, filters))


def rows(
    connection: Connection, panel: Panel | None, filters: QueueFilters, limit: int | None = None
) -> Generator[Row, None, None]:
    recheck_decisions(connection)
    with closing(listing.listed(connection, filters, view(panel, filters), limit)) as listed:
        for row in listed:
            yield {**row, "notice": export.NOTICE if row["rank"] == 1 else None}


def export_columns(form: str) -> tuple[str, ...]:
    return QUEUE_TEXT_COLUMNS if form in ("csv", "tsv") else QUEUE_COLUMNS


def about(connection: Connection, panel: Panel | None, filters: QueueFilters) -> list[str]:
    """What an export is of."""
    source = status.provenance(connection)
    chosen = filters.model_dump(mode="json", exclude_defaults=True, include=set(QueueFilters.model_fields))
    return [
        export.NOTICE,
        f"ClinVar release {source['release_date'] or 'none'}, model {source['model'] or 'none'}",
        f"Panel {panel.name}, threshold {panel.threshold:g}" if panel else "All variants",
        *(f"Filter {name}: {export.cell_text(value)}" for name, value in chosen.items()),
    ]


def write(connection: Connection, panel: Panel | None, filters: QueueFilters, form: str, out: IO[bytes]) -> None:
    lines = about(connection, panel, filters)
    with closing(rows(connection, panel, filters)) as listed:
        export.write(listed, export_columns(form), form, out, lines)
