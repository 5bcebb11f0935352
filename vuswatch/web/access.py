"""What routes depend on: a connection, who is asking, what they may do, and what the address names."""

import hmac
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from vuswatch_core.alerts import history
from vuswatch_core.alerts.events import Tally
from vuswatch_core.errors import UserError
from vuswatch_core.panels import resolver
from vuswatch_core.panels.panel import Panel, find, overview
from vuswatch_core.review import accounts, decisions, panel_edits
from vuswatch_core.review.accounts import Account
from vuswatch_core.review.terms import PanelRole, Secret
from vuswatch_core.store.sql import Connection, Row

COOKIE = "vuswatch_session"
_bearer = HTTPBearer(auto_error=False, description="A token from `vuswatch user token NAME` or the account page.")


async def _wait_for_connection(request: Request) -> AsyncIterator[None]:
    """Wait in the event loop: waiting in threads could leave none for the requests that hold a connection."""
    async with request.app.state.free_connections:
        yield


def _connection(
    request: Request, _: Annotated[None, Depends(_wait_for_connection, scope="function")]
) -> Iterator[Connection]:
    with request.app.state.pool.connection() as connection:
        yield connection


Db = Annotated[Connection, Depends(_connection, scope="function")]


def form_token(request: Request) -> str:
    """Proves that a form came from one of our pages: another site can send the cookie, but can't read it."""
    return hmac.new(request.cookies.get(COOKIE, "").encode(), b"form", "sha256").hexdigest()


def _account(
    request: Request, db: Db, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Account:
    """The API takes a token, or a session for reading. Pages take only a session, so a token can't make another."""
    api = request.url.path.startswith(("/api/", "/openapi.json"))
    if api and bearer:
        account = accounts.holder(db, bearer.credentials, Secret.TOKEN)
    elif COOKIE in request.cookies and (not api or request.method == "GET"):
        account = accounts.holder(db, request.cookies[COOKIE], Secret.SESSION)
    else:
        account = None
    if not account:
        message = "send a valid token, as `Authorization: Bearer TOKEN`"
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    request.state.account = account
    return account


User = Annotated[Account, Depends(_account)]


async def require_own_form(request: Request, _: User) -> None:
    """Every page's guard: a signed-in user and, for a change, a form of our own."""
    if request.method == "GET":
        return
    # Another port of this host counts as the same site, and can even set our cookie.
    foreign = request.headers.get("sec-fetch-site", "same-origin") != "same-origin"
    sent = str((await request.form()).get("csrf", ""))
    if foreign or not hmac.compare_digest(sent.encode(), form_token(request).encode()):
        raise HTTPException(403, "This form has expired, or came from another site. Reload the page and try again.")


def _admin(user: User) -> Account:
    if not user.admin:
        raise HTTPException(403, "Only an administrator can do this.")
    return user


Admin = Annotated[Account, Depends(_admin)]


def allowed_panel(request: Request, db: Connection, user: Account, in_address: str, role: PanelRole) -> Panel:
    name = in_address.replace("~", "/")
    found = find(db, name) or panel_edits.formerly_named(db, name)
    # Which panels exist is not told to those outside them.
    if not found or not user.may(found.name, PanelRole.VIEWER):
        raise HTTPException(404, f"You have no panel called {name[:80]!r}.")
    if not user.may(found.name, role):
        raise HTTPException(403, f"This needs the {role} role in {found.name}.")
    # Read before the page's rows, so that whatever lands in between counts as unseen.
    request.state.seen = {"as_of": decisions.latest_release(db), "last_action": decisions.last_action(db, found.id)}
    return found


def _panel_for(role: PanelRole) -> Callable[..., Panel]:
    def allowed(request: Request, panel: str, db: Db, user: User) -> Panel:
        return allowed_panel(request, db, user, panel, role)

    return allowed


Viewed = Annotated[Panel, Depends(_panel_for(PanelRole.VIEWER))]
Curated = Annotated[Panel, Depends(_panel_for(PanelRole.CURATOR))]
Managed = Annotated[Panel, Depends(_panel_for(PanelRole.MANAGER))]


def visible_panels(db: Connection, user: Account) -> list[Row]:
    return [row for row in overview(db) if user.may(row["name"], PanelRole.VIEWER)]


def found_variant(db: Connection, name: str) -> tuple[int, str | None]:
    """The VariationID, and what was translated to find it."""
    try:
        return resolver.find(db, name)
    except UserError as error:
        raise HTTPException(404, str(error)) from None


def found_digest(db: Connection, panel: Panel, number: int, counted: Tally | None) -> Row:
    try:
        return history.digest(db, panel.id, number, counted)
    except UserError:
        raise HTTPException(404, f"{panel.name} has no digest {number}") from None
