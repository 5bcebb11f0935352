"""A curator's place in the list that a variant was opened from: the queue, a digest or the lab's own list."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from vuswatch.web.access import found_digest
from vuswatch.web.forms import redirect
from vuswatch.web.rendering import with_query
from vuswatch.web.routes.queues import PageFilters
from vuswatch.web.visits import PAGE_ROWS, Viewing, Visit
from vuswatch_core.alerts.events import Tally
from vuswatch_core.panels.panel import Panel
from vuswatch_core.review import queue, reconcile
from vuswatch_core.review.reconcile_row import Show
from vuswatch_core.store.sql import Connection, Row

router = APIRouter()


class Place(BaseModel):
    """A variant's address carries these, beside the queue's filters."""

    digest: int | None = None
    counted: Tally | None = None
    show: Show | None = None
    """Which rows of the lab's own list."""
    above: int | None = None
    """The variant in the row above. It keeps the place when a decision takes this one off the list."""


class NextFilters(PageFilters, Place):
    after: int


def _list_address(visit: Visit[Panel | None], place: Place) -> str:
    path = visit.base or "/queue"
    if place.digest:
        path += f"/digests/{place.digest}"
    elif place.show:
        path += "/reconcile"
    return with_query(path, visit.request.url.query, digest=None, above=None, after=None, asked=None)


def came_from(visit: Visit[Panel | None], place: Place, variation_id: int) -> Row:
    """For a variant's page: the way back, the alert that led here, and the direction in which the list was read."""
    panel, place = visit.panel, place if visit.panel else Place()
    rows = found_digest(visit.db, panel, place.digest, place.counted)["rows"] if panel and place.digest else []
    alert = next((row for row in rows if row["variation_id"] == variation_id), None)
    return {
        "address": _list_address(visit, place),
        "name": "the digest" if place.digest else "your list" if place.show else "the queue",
        "above": place.above,
        "alert": alert,
        "benign": (alert["direction"] if alert else visit.request.query_params.get("direction")) == "benign",
    }


def _listed_near(db: Connection, panel: Panel, place: NextFilters) -> dict[int, int]:
    """The list's variants in order, each with its page. Of the queue, only those around the place."""
    start = 0
    if place.digest:
        ids = [row["variation_id"] for row in found_digest(db, panel, place.digest, place.counted)["rows"]]
    elif place.show:
        ids = [each.variant.variation_id for each in reconcile.reconcile(db, panel).only(place.show)]
    else:
        start = max(place.page - 2, 0) * PAGE_ROWS
        ids = [row["variation_id"] for row in queue.page(db, panel, place, 3 * PAGE_ROWS, start).rows]
    pages: dict[int, int] = {}
    for index, variation_id in enumerate(ids, start):
        if variation_id:
            pages.setdefault(variation_id, index // PAGE_ROWS + 1)
    return pages


@router.get("/panels/{panel}/next")
def next_variant(visit: Viewing, place: Annotated[NextFilters, Query()]) -> Response:
    """If this variant and the one above have both left the list, its page starts again, so that none is skipped."""
    pages = _listed_near(visit.db, visit.panel, place)
    ids = list(pages)
    if above := next((each for each in (place.after, place.above) if each in pages), None):
        following = ids[ids.index(above) + 1 :]
    else:
        following = [each for each in ids if pages[each] >= place.page]
    if not following:
        return redirect(_list_address(visit, place))
    path, page = f"{visit.base}/variants/{following[0]}", pages[following[0]]
    moved = {"after": None, "asked": None, "above": above, "page": page if page > 1 else None}
    return redirect(with_query(path, visit.request.url.query, **moved))
