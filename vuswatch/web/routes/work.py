"""The work behind the pages: a new store's first steps, loading a release, and trying again what failed."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from vuswatch.web.access import Admin, visible_panels
from vuswatch.web.visits import AnyVisit, Curating
from vuswatch_core.alerts import outbox
from vuswatch_core.errors import UserError
from vuswatch_core.jobs import background, ledger

router = APIRouter()
REFRESH_SECONDS = 3


@router.get("/start")
def start(visit: AnyVisit) -> Response:
    state = background.state(visit.db)
    scoring = state["jobs_pending"] and state["model_chosen"] and not state["scoring_problem"]
    busy = visit.request.app.state.runs_jobs and (state["request"] is not None or scoring)
    response = visit.page("start.html", panels=visible_panels(visit.db, visit.user), busy=busy)
    if busy:
        response.headers["Refresh"] = str(REFRESH_SECONDS)
    return response


@router.post("/start/load")
def load(visit: AnyVisit, _: Admin, wanted: Annotated[background.LoadRequest, Form()]) -> Response:
    if not visit.request.app.state.runs_jobs:
        raise UserError("this app runs no jobs: `vuswatch update` or `vuswatch watch` loads the releases")
    background.ask(visit.db, wanted)
    return visit.go_to("/start")


@router.post("/start/retry")
def retry_jobs(visit: AnyVisit, _: Admin) -> Response:
    ledger.retry(visit.db)
    return visit.go_to("/start")


@router.post("/panels/{panel}/deliver")
def deliver(visit: Curating) -> Response:
    outbox.retry_now(visit.db, visit.panel.id)
    outbox.flush(visit.request.app.state.store, visit.db)
    return visit.go_to(f"{visit.base}/digests")
