"""Turns what goes wrong into a page for people, or JSON for the API."""

import re
from http import HTTPStatus
from urllib.parse import quote

import psycopg
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from starlette.exceptions import HTTPException

from vuswatch.web.forms import lead_to, sent_in_place
from vuswatch.web.rendering import page, with_query
from vuswatch_core.errors import OutageError, StaleError, UserError
from vuswatch_core.wording import as_sentence

_IN_THE_APP = {
    r"give --build GRCh37 or --build GRCh38": "choose it in “Build of positions”, under “How to read it”",
    r"choose one with --panelapp ID": "give one's number in “PanelApp panel”, under “How to read it”",
    r" in --genes": "",
    r": reconcile again, and give .*": "",
    r": (change it with|see) `vuswatch [^`]*`": "",
}
"""Advice for the command line, and what a page says in its place."""
_HEADINGS = {400: "That didn't work", 409: "This has changed", 422: "That didn't work", 428: "Are you sure?"}


def _explain(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException(status_code=404, detail="Not Found"):
            return 404, "there is nothing at this address"
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            first = error.errors()[0]
            field = next((part for part in reversed(first["loc"]) if isinstance(part, str)), "request")
            return 422, f"{field}: {first['msg']}"
        case StaleError():
            return 409, str(error)
        case UserError():
            return 400, str(error)
        case psycopg.DataError() | UnicodeEncodeError():
            return 400, "the request holds a character or a number that can't be stored"
        case psycopg.OperationalError() | OutageError():
            return 503, "the database can't be reached just now: try again in a moment"
    return 500, "something went wrong on the server, and its log has the details"


def _respond(request: Request, error: Exception) -> Response:
    code, message = _explain(error)
    if request.url.path.startswith(("/api/", "/healthz", "/openapi.json")):
        return JSONResponse({"detail": message}, code, getattr(error, "headers", None))
    if isinstance(error, HTTPException) and code == HTTPStatus.SEE_OTHER:
        return lead_to(request, (error.headers or {})["Location"])
    for advice, instead in _IN_THE_APP.items():
        message = re.sub(advice, instead, message)
    if sent_in_place(request):
        if code == HTTPStatus.UNAUTHORIZED:
            message = "you are signed out. Copy what you typed, and reload the page to sign in."
        return PlainTextResponse(as_sentence(message), code)
    if code == HTTPStatus.UNAUTHORIZED:
        wanted = with_query(quote(request.scope["path"]), request.url.query) if request.method == "GET" else "/"
        return page(request, "sign_in.html", {"next": wanted, "problem": None}, code=code)
    heading = _HEADINGS.get(code) or HTTPStatus(code).phrase.capitalize()
    form = {"fields": getattr(request.state, "fields", []), "to_confirm": code == HTTPStatus.PRECONDITION_REQUIRED}
    return page(request, "error.html", {"heading": heading, "message": message, **form}, code=code)


def install(app: FastAPI) -> None:
    expected = (HTTPException, RequestValidationError, UserError, OutageError, UnicodeEncodeError)
    for kind in (*expected, psycopg.DataError, psycopg.OperationalError, Exception):
        app.add_exception_handler(kind, _respond)
