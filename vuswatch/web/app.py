"""Assembles the app."""

from asyncio import Semaphore
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

from vuswatch.web import api, failures, forms, guards
from vuswatch.web.access import Db, User, require_own_form
from vuswatch.web.routes import panel_settings, panels, people, places, queues, releases, variants, work
from vuswatch.web.settings import WebSettings
from vuswatch.web.visits import AnyVisit
from vuswatch_core.files.export import NOTICE
from vuswatch_core.store.database import Store, configure
from vuswatch_core.store.sql import Connection

CONNECTIONS = 10
PAGES = [part.router for part in (people, panels, places, panel_settings, queues, variants, releases, work)]
_own = APIRouter()


@_own.get("/healthz")
def health(db: Db) -> dict[str, str]:
    db.execute("select from release limit 1")
    return {"status": "ok"}


@_own.get("/openapi.json")
def openapi(request: Request, _: User) -> object:
    return request.app.openapi()


@_own.get("/docs")
def docs(visit: AnyVisit) -> Response:
    return visit.page("docs.html", spec=visit.request.app.openapi())


def _pool(store: Store) -> ConnectionPool[Connection]:
    def conninfo() -> str:
        if store.embedded:
            store.embedded.ensure_running()
        return store.conninfo

    return ConnectionPool(
        conninfo,
        kwargs={"autocommit": True, "row_factory": dict_row, "client_encoding": "utf8"},
        configure=configure,
        check=ConnectionPool.check_connection,
        min_size=1,
        max_size=CONNECTIONS,
        timeout=5,
        # Past this the pool starts afresh, where it would otherwise wait ever longer between tries.
        reconnect_timeout=5,
        open=False,
    )


def create_app(store: Store, settings: WebSettings | None = None, *, runs_jobs: bool = False) -> FastAPI:
    """With `runs_jobs`, the caller has started the process that runs the jobs and loads releases."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with _pool(store) as app.state.pool:
            app.state.free_connections = Semaphore(CONNECTIONS)
            yield

    # FastAPI's own documentation pages load from a CDN.
    app = FastAPI(
        title="vuswatch", version=version("vuswatch"), description=NOTICE, lifespan=lifespan, openapi_url=None
    )
    app.state.store, app.state.runs_jobs = store, runs_jobs
    app.state.settings = settings or WebSettings()
    app.state.sent_forms = forms.SentForms()
    guards.install(app, app.state.settings)
    failures.install(app)
    app.mount("/static", StaticFiles(packages=[("vuswatch.web", "static")]))
    app.include_router(api.router)
    for router in (_own, people.public):
        app.include_router(router, include_in_schema=False)
    page_guards = [Depends(require_own_form), Depends(forms.only_once)]
    for router in PAGES:
        app.include_router(router, include_in_schema=False, dependencies=page_guards)
    return app
