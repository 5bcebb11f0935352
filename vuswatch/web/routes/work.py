"""The work behind the pages: a new store's first steps, loading a release, and trying again what failed."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from vuswatch.web.access import Admin, Curated, Db, User
from vuswatch.web.rendering import page, panel_path, redirect
from vuswatch.web.routes.panels import visible
from vuswatch_core.alerts import outbox
from vuswatch_core.errors import UserError
from vuswatch_core.jobs import background, ledger

router = APIRouter()
REFRESH_SECONDS = 3


@router.get("/start")
def start(request: Request, db: Db, user: User) -> Response:
    state = background.state(db)
    scoring = state["jobs_pending"] and state["model_chosen"] and not state["scoring_problem"]
    busy = request.app.state.runs_jobs and (state["request"] is not None or scoring)
    response = page(request, db, "start.html", panels=visible(db, user), busy=busy)
    if busy:
        response.headers["Refresh"] = str(REFRESH_SECONDS)
    return response


@router.post("/start/load")
def load(request: Request, db: Db, _: Admin, wanted: Annotated[background.LoadRequest, Form()]) -> Response:
    if not request.app.state.runs_jobs:
        raise UserError("this app runs no jobs: `vuswatch update` or `vuswatch watch` loads the releases")
    background.ask(db, wanted)
    return redirect("/start")


@router.post("/start/retry")
def retry_jobs(db: Db, _: Admin) -> Response:
    ledger.retry(db)
    return redirect("/start")


@router.post("/panels/{panel}/deliver")
def deliver(request: Request, db: Db, panel: Curated) -> Response:
    outbox.retry_now(db, panel.id)
    outbox.flush(request.app.state.store, db)
    return redirect(f"{panel_path(panel.name)}/digests")
