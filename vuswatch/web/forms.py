"""What every form shares: it takes effect once, it can ask before it removes, and the next page says what it did.

A route that takes a form ends in `Visit.go_to`, or else raises. `forms.js` sends forms without leaving the page, so
that a refusal costs nothing that was typed or chosen.
"""

import re
from asyncio import Lock
from collections.abc import AsyncIterator
from hashlib import sha256
from typing import Annotated, Any
from urllib.parse import unquote, urlsplit
from weakref import WeakValueDictionary

from fastapi import Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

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


def redirect(target: str) -> Response:
    """To a page of this app, whatever `target` says."""
    return RedirectResponse(target if re.fullmatch(r"/(?![/\\])[^\x00-\x1f]*", target) else "/", 303)


def sent_in_place(request: Request) -> bool:
    """Whether `forms.js` sent the form. It wants a refusal as plain text, and follows a redirect itself."""
    return "x-in-place" in request.headers


def lead_to(request: Request, address: str, told: Row | None = None) -> Response:
    """End a form. The page at `address` gets the `told` values, in this session and for one showing."""
    sent: SentForms = request.app.state.sent_forms
    response = redirect(address)
    address = response.headers["location"]
    if hasattr(request.state, "fingerprint"):
        _remember(sent.led_to, request.state.fingerprint, address)
    if told:
        _remember(sent.untold, (request.cookies[COOKIE], unquote(urlsplit(address).path)), told)
    if sent_in_place(request):
        response.status_code = 204
        del response.headers["content-length"]
    return response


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
