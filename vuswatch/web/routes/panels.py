"""The list of panels, and a panel's overview, digests and audit trail."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from vuswatch.web import pictures
from vuswatch.web.access import Db, User, Viewed
from vuswatch.web.rendering import page, panel_path, redirect
from vuswatch.web.routes.queues import PAGE_ROWS, deciding
from vuswatch_core.alerts import history, message
from vuswatch_core.alerts.events import Tally
from vuswatch_core.errors import UserError
from vuswatch_core.panels import panel as panels
from vuswatch_core.priority import listing, status
from vuswatch_core.priority.filters import Filters, View
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.review import decisions
from vuswatch_core.review.accounts import Account
from vuswatch_core.review.recheck import recheck_decisions
from vuswatch_core.review.terms import PanelRole
from vuswatch_core.store.sql import Connection, Row

router = APIRouter()
NAMED_IN_TRAIL = 5
PageNumber = Annotated[int, Query(alias="page", ge=1, le=10**6)]


def visible(db: Connection, user: Account) -> list[Row]:
    return [row for row in panels.overview(db) if user.may(row["name"], PanelRole.VIEWER)]


def found_digest(db: Connection, panel: panels.Panel, number: int, counted: Tally | None) -> Row:
    try:
        return history.digest(db, panel.id, number, counted)
    except UserError:
        raise HTTPException(404, f"{panel.name} has no digest {number}") from None


def distributions(db: Connection, view: View) -> list[Row]:
    figures = []
    for direction in Direction:
        counts, sampled = listing.histogram(db, Filters(direction=direction), view, pictures.BINS)
        picture = pictures.score_histogram(counts, view.threshold, direction)
        figures.append({"direction": direction, "variants": sum(counts), "sampled": sampled, "picture": picture})
    return figures


@router.get("/")
def home(db: Db, user: User) -> Response:
    if user.admin and not status.provenance(db)["loaded"]:
        return redirect("/start")
    mine = visible(db, user)
    return redirect(panel_path(mine[0]["name"]) if len(mine) == 1 else "/panels" if mine else "/queue")


@router.get("/panels")
def panel_list(request: Request, db: Db, user: User) -> Response:
    ids = {panel.name: panel.id for panel in panels.every(db)}
    rows = [
        {**row, "tally": decisions.tally(db, ids[row["name"]]), "digests": history.digests(db, ids[row["name"]], 1)}
        for row in visible(db, user)
    ]
    return page(request, db, "panels.html", rows=rows)


@router.get("/scores")
def whole_scores(request: Request, db: Db) -> Response:
    return page(request, db, "scores.html", figures=distributions(db, View()))


@router.get("/panels/{panel}/scores")
def panel_scores(request: Request, db: Db, panel: Viewed) -> Response:
    return page(
        request, db, "scores.html", panel, figures=distributions(db, View(panel_id=panel.id, threshold=panel.threshold))
    )


@router.get("/panels/{panel}/digests")
def digests(request: Request, db: Db, panel: Viewed) -> Response:
    return page(request, db, "digests.html", panel, digests=history.digests(db, panel.id))


@router.get("/panels/{panel}/digests/{number}")
def digest(
    request: Request,
    db: Db,
    panel: Viewed,
    number: int,
    at: PageNumber = 1,
    counted: Tally | None = None,
) -> Response:
    found = found_digest(db, panel, number, counted)
    recheck_decisions(db)
    rows = found["rows"][(at - 1) * PAGE_ROWS : at * PAGE_ROWS]
    shown = [{**row, "decision": decisions.current(db, panel.id, row["variation_id"])} for row in rows]
    paged = listing.Page(shown, len(found["rows"]) > at * PAGE_ROWS, len(found["rows"]))
    notes = [message.split_link(note) for note in found["notes"]]
    return page(
        request,
        db,
        "digest.html",
        panel,
        digest=found,
        notes=notes,
        counted=counted,
        found=paged,
        at=at,
        **deciding(db, panel),
    )


@router.get("/panels/{panel}/audit")
def audit(request: Request, db: Db, panel: Viewed, at: PageNumber = 1, action: int | None = None) -> Response:
    """The trail, or one `action` with all its variants."""
    recheck_decisions(db)
    rows = decisions.trail(db, panel.id, action_id=action, limit=PAGE_ROWS + 1, offset=(at - 1) * PAGE_ROWS)
    found = listing.Page(
        rows[:PAGE_ROWS], len(rows) > PAGE_ROWS, len(rows) if action else decisions.count(db, panel.id)
    )
    most = None if action else NAMED_IN_TRAIL
    names = decisions.variant_names(db, [each for row in found.rows for each in row["variation_ids"][:most]])
    return page(request, db, "audit.html", panel, found=found, at=at, most=most, names=names)
