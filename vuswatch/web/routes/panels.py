"""The list of panels, and a panel's tabs of scores, digests, audit trail and reconciliation."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from vuswatch.web import pictures
from vuswatch.web.access import found_digest, visible_panels
from vuswatch.web.downloads import ListExport, list_file
from vuswatch.web.forms import redirect
from vuswatch.web.visits import PAGE_ROWS, AnyVisit, PageNumber, Viewing, page_of
from vuswatch_core.alerts import history, message
from vuswatch_core.alerts.events import Tally
from vuswatch_core.panels import outcome
from vuswatch_core.panels import panel as panels
from vuswatch_core.panels.panel import panel_path
from vuswatch_core.priority import listing, status
from vuswatch_core.priority.filters import Filters, View
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.review import decisions, differences, reconcile
from vuswatch_core.review.recheck import recheck_decisions
from vuswatch_core.review.reconcile_row import Show

router = APIRouter()
NAMED_IN_TRAIL = 5


@router.get("/")
def home(visit: AnyVisit) -> Response:
    if visit.user.admin and not status.provenance(visit.db)["loaded"]:
        return redirect("/start")
    mine = visible_panels(visit.db, visit.user)
    return redirect(panel_path(mine[0]["name"]) if len(mine) == 1 else "/panels" if mine else "/queue")


@router.get("/panels")
def panel_list(visit: AnyVisit) -> Response:
    db = visit.db
    ids = {panel.name: panel.id for panel in panels.every(db)}
    rows = [
        {**row, "tally": decisions.tally(db, ids[row["name"]]), "digests": history.digests(db, ids[row["name"]], 1)}
        for row in visible_panels(db, visit.user)
    ]
    return visit.page("panels.html", rows=rows)


@router.get("/scores")
@router.get("/panels/{panel}/scores")
def scores(visit: AnyVisit) -> Response:
    view = View(panel_id=visit.panel.id, threshold=visit.panel.threshold) if visit.panel else View()
    figures = []
    for direction in Direction:
        counts, sampled = listing.histogram(visit.db, Filters(direction=direction), view, pictures.BINS)
        picture = pictures.score_histogram(counts, view.threshold, direction)
        figures.append({"direction": direction, "variants": sum(counts), "sampled": sampled, "picture": picture})
    return visit.page("scores.html", figures=figures)


@router.get("/panels/{panel}/digests")
def digests(visit: Viewing) -> Response:
    return visit.page("digests.html", digests=history.digests(visit.db, visit.panel.id))


@router.get("/panels/{panel}/digests/{number}")
def digest(visit: Viewing, number: int, at: PageNumber = 1, counted: Tally | None = None) -> Response:
    whole = found_digest(visit.db, visit.panel, number, counted)
    recheck_decisions(visit.db)
    found = page_of(whole["rows"], at)
    for row in found.rows:
        row["decision"] = decisions.current(visit.db, visit.panel.id, row["variation_id"])
    notes = [message.split_link(note) for note in whole["notes"]]
    return visit.page("digest.html", digest=whole, notes=notes, counted=counted, found=found, at=at)


@router.get("/panels/{panel}/audit")
def audit(visit: Viewing, at: PageNumber = 1, action: int | None = None) -> Response:
    """The trail, or one `action` with all its variants."""
    db, panel = visit.db, visit.panel
    recheck_decisions(db)
    rows = decisions.trail(db, panel.id, action_id=action, limit=PAGE_ROWS, offset=(at - 1) * PAGE_ROWS)
    total, most = (len(rows), None) if action else (decisions.count(db, panel.id), NAMED_IN_TRAIL)
    names = decisions.variant_names(db, [each for row in rows for each in row["variation_ids"][:most]])
    found = listing.Page(rows=rows, more=total > at * PAGE_ROWS, total=total)
    return visit.page("audit.html", found=found, at=at, most=most, names=names)


@router.get("/panels/{panel}/reconcile")
def reconciled(visit: Viewing, show: Show = Show.ALL, at: PageNumber = 1) -> Response:
    whole = reconcile.reconcile(visit.db, visit.panel)
    found = page_of(whole.only(show), at)
    return visit.page(
        "reconcile.html",
        found=listing.Page(rows=list(whole.rows(found.rows)), more=found.more, total=found.total),
        at=at,
        show=show,
        counts={each: len(whole.only(each)) for each in Show},
        own_columns=whole.own_columns,
        how_read=whole.how_read(),
        findings=differences.WORDS,
        outcomes=outcome.WORDS,
    )


@router.get("/panels/{panel}/reconcile/export")
def reconciled_file(visit: Viewing, wanted: Annotated[ListExport, Query()]) -> Response:
    return list_file(visit.db, visit.panel, wanted, for_excel=True)
