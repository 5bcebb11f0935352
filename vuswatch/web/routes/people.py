"""Signing in and out, one's own account, and the users."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from vuswatch.web.access import COOKIE, Admin, Db
from vuswatch.web.forms import Confirmed, Text, confirm, redirect
from vuswatch.web.rendering import page
from vuswatch.web.visits import AnyVisit
from vuswatch_core.errors import UserError
from vuswatch_core.review import accounts
from vuswatch_core.review.accounts import Account
from vuswatch_core.review.terms import Secret

public = APIRouter()
router = APIRouter()
COOKIE_DAYS = 400
"""The most that browsers allow. The store decides when a session ends."""


@public.get("/sign-in")
def sign_in(request: Request, db: Db, key: str = "", target: Annotated[str, Query(alias="next")] = "/") -> Response:
    if not key:
        return page(request, "sign_in.html", {"next": target, "problem": None})
    secret = re.sub(r"^.*key=", "", key.strip()[:500])
    if not (account := accounts.holder(db, secret, Secret.LINK)):
        problem = "This link has expired or is incomplete. Ask for a new one."
        return page(request, "sign_in.html", {"next": target, "problem": problem}, code=401)
    response = redirect(target)
    secure = request.url.scheme == "https" or request.app.state.settings.served_securely(request.url.hostname)
    session = accounts.issue(db, account, Secret.SESSION)
    # Lax, not Strict: a link in a digest must arrive signed in.
    response.set_cookie(COOKIE, session, COOKIE_DAYS * 86400, secure=secure, httponly=True, samesite="lax")
    return response


@router.post("/sign-out")
def sign_out(visit: AnyVisit) -> Response:
    accounts.end(visit.db, visit.request.cookies[COOKIE])
    response = visit.go_to("/sign-in")
    response.delete_cookie(COOKIE)
    return response


@router.get("/account")
def account_page(visit: AnyVisit) -> Response:
    return visit.page("account.html")


@router.post("/account/token")
def new_token(visit: AnyVisit) -> Response:
    return visit.go_to("/account", token=accounts.replace_token(visit.db, visit.user))


def _invite(visit: AnyVisit, invited: Account) -> Response:
    secret, request = accounts.issue(visit.db, invited, Secret.LINK), visit.request
    link = request.app.state.settings.sign_in_link(secret, str(request.base_url))
    return visit.go_to("/users", invited=invited.name, link=link)


@router.get("/users")
def users(visit: AnyVisit, _: Admin) -> Response:
    return visit.page("users.html", accounts=accounts.accounts(visit.db))


@router.post("/users")
def add_user(visit: AnyVisit, _: Admin, name: Text, admin: Annotated[bool, Form()] = False) -> Response:
    return _invite(visit, accounts.add(visit.db, name, admin=admin))


@router.post("/users/link")
def new_link(visit: AnyVisit, _: Admin, name: Text) -> Response:
    return _invite(visit, accounts.named(visit.db, name))


@router.post("/users/revoke")
def revoke(visit: AnyVisit, _: Admin, name: Text, confirmed: Confirmed = False) -> Response:
    account = accounts.named(visit.db, name)
    confirm(confirmed, f"Sign {account.name} out everywhere? Their sessions, sign-in links and API token will end.")
    accounts.revoke(visit.db, account)
    return visit.go_to("/users", note=f"{account.name} is signed out everywhere.")


@router.post("/users/remove")
def remove(visit: AnyVisit, _: Admin, name: Text, confirmed: Confirmed = False) -> Response:
    if (account := accounts.named(visit.db, name)).id == visit.user.id:
        raise UserError("you can't remove yourself")
    roles = ["administrator"] if account.admin else [f"{role} of {panel}" for panel, role in account.roles.items()]
    going = f"Their sessions, API token and roles ({', '.join(roles) or 'none'}) will go."
    confirm(confirmed, f"Remove {account.name}? {going} Their decisions stay.")
    accounts.remove(visit.db, account)
    return visit.go_to("/users", note=f"{account.name} was removed.")
