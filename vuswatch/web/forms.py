"""What every form shares: it takes effect once, it can ask before it removes, and the next page says what it did.

A route that takes a form ends in a redirect, or else raises. `app.js` sends forms without leaving the page, so that a
refusal costs nothing that was typed or chosen.
"""

from asyncio import Lock
from collections.abc import AsyncIterator
from hashlib import sha256
from typing import Annotated, Any
from urllib.parse import unquote, urlsplit
from weakref import WeakValueDictionary

from fastapi import Form, HTTPException, Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vuswatch.web.access import COOKIE
from vuswatch_core.store.sql import Row

REMEMBERED = 5000
"""How many of the latest forms are known if they are sent again."""
Confirmed = Annotated[bool, Form()]
Text = Annotated[str, Form()]


class SentForms:
    """Kept in memory alone, since what a form has to tell can be a secret that the store must not hold."""

    def __init__(self) -> None:
        self.locks: WeakValueDictionary[str, Lock] = WeakValueDictionary()
        self.led_to: dict[str, str] = {}
        """The address that each form led to, by the form's fingerprint."""
        self.untold: dict[tuple[str, str], Row] = {}
        """What a page is to say once, by session and path."""


def _remember(kept: dict[Any, Any], key: object, value: object) -> None:
    kept[key] = value
    if len(kept) > REMEMBERED:
        del kept[next(iter(kept))]


def sent_in_place(request: Request) -> bool:
    """Whether `app.js` sent the form. It wants a refusal as plain text, and follows a redirect itself."""
    return "x-in-place" in request.headers


def tell(request: Request, told: Row) -> None:
    """Give values to the page that this form leads to, for this session and for one showing."""
    request.state.told = told


def take_told(request: Request) -> Row:
    sent: SentForms = request.app.state.sent_forms
    return sent.untold.pop((request.cookies.get(COOKIE, ""), request.scope["path"]), {})


def confirm(confirmed: bool, question: str) -> None:
    """Stop until the form comes again with a yes."""
    if not confirmed:
        raise HTTPException(428, question)


async def only_once(request: Request) -> AsyncIterator[None]:
    """A form that comes again waits for the first, and leads where that led. Its `once` field is new on each page."""
    if request.method == "GET":
        yield
        return
    sent: SentForms = request.app.state.sent_forms
    fields = request.state.fields = (await request.form()).multi_items()
    values = [(name, value if isinstance(value, str) else (value.filename, value.size)) for name, value in fields]
    fingerprint = sha256(ascii([request.scope["path"], values]).encode()).hexdigest()
    async with sent.locks.setdefault(fingerprint, Lock()):
        if fingerprint in sent.led_to:
            raise HTTPException(303, headers={"Location": sent.led_to[fingerprint]})
        request.state.fingerprint = fingerprint
        yield


class RecordOutcome:
    """Notes where each form led, and what it has to tell there."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self.app(scope, receive, send)
        request = Request(scope)
        sent: SentForms = request.app.state.sent_forms

        async def send_recorded(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] == 303:
                address = Headers(raw=message["headers"])["location"]
                if hasattr(request.state, "fingerprint"):
                    _remember(sent.led_to, request.state.fingerprint, address)
                if getattr(request.state, "told", None):
                    path = unquote(urlsplit(address).path)
                    _remember(sent.untold, (request.cookies[COOKIE], path), request.state.told)
                if sent_in_place(request):
                    message["status"] = 204
            await send(message)

        return await self.app(scope, receive, send_recorded)
