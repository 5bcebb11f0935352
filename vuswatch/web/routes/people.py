"""Signing in and out, one's own account, and the users."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from vuswatch.web.access import COOKIE, Admin, Db, User
from vuswatch.web.forms import Confirmed, confirm, tell
from vuswatch.web.rendering import page, redirect
from vuswatch_core.errors import UserError
from vuswatch_core.review import accounts
from vuswatch_core.review.accounts import Account
from vuswatch_core.review.terms import Secret

public = APIRouter()
router = APIRouter()
Name = Annotated[str, Form()]
COOKIE_DAYS = 400
"""The most that browsers allow. The store decides when a session ends."""


@public.get("/sign-in")
def sign_in(request: Request, db: Db, key: str = "", target: Annotated[str, Query(alias="next")] = "/") -> Response:
    if not key:
        return page(request, None, "sign_in.html", next=target, problem=None)
    secret = re.sub(r"^.*key=", "", key.strip()[:500])
    if not (account := accounts.holder(db, secret, Secret.LINK)):
        problem = "This link has expired or is incomplete. Ask for a new one."
        return page(request, None, "sign_in.html", code=401, next=target, problem=problem)
    response = redirect(target)
    secure = request.url.scheme == "https" or request.app.state.settings.served_securely(request.url.hostname)
    session = accounts.issue(db, account, Secret.SESSION)
    # Lax, not Strict: a link in a digest must arrive signed in.
    response.set_cookie(COOKIE, session, COOKIE_DAYS * 86400, secure=secure, httponly=True, samesite="lax")
    return response


@router.post("/sign-out")
def sign_out(request: Request, db: Db) -> Response:
    accounts.end(db, request.cookies[COOKIE])
    response = redirect("/sign-in")
    response.delete_cookie(COOKIE)
    return response


@router.get("/account")
def account_page(request: Request, db: Db) -> Response:
    return page(request, db, "account.html")


@router.post("/account/token")
def new_token(request: Request, db: Db, user: User) -> Response:
    tell(request, token=accounts.replace_token(db, user))
    return redirect("/account")


def _invite(request: Request, db: Db, invited: Account) -> Response:
    link = request.app.state.settings.sign_in_link(accounts.issue(db, invited, Secret.LINK), str(request.base_url))
    tell(request, invited=invited.name, link=link)
    return redirect("/users")


@router.get("/users")
def users(request: Request, db: Db, _: Admin) -> Response:
    return page(request, db, "users.html", accounts=accounts.accounts(db))


@router.post("/users")
def add_user(request: Request, db: Db, _: Admin, name: Name, admin: Annotated[bool, Form()] = False) -> Response:
    return _invite(request, db, accounts.add(db, name, admin=admin))


@router.post("/users/link")
def new_link(request: Request, db: Db, _: Admin, name: Name) -> Response:
    return _invite(request, db, accounts.named(db, name))


@router.post("/users/revoke")
def revoke(request: Request, db: Db, _: Admin, name: Name, confirmed: Confirmed = False) -> Response:
    account = accounts.named(db, name)
    confirm(confirmed, f"Sign {account.name} out everywhere? Their sessions, sign-in links and API token will end.")
    accounts.revoke(db, account)
    tell(request, note=f"{account.name} is signed out everywhere.")
    return redirect("/users")


@router.post("/users/remove")
def remove(request: Request, db: Db, user: Admin, name: Name, confirmed: Confirmed = False) -> Response:
    if (account := accounts.named(db, name)).id == user.id:
        raise UserError("you can't remove yourself")
    roles = ["administrator"] if account.admin else [f"{role} of {panel}" for panel, role in account.roles.items()]
    confirm(
        confirmed,
        f"Remove {account.name}? Their sessions, API token and roles ({', '.join(roles) or 'none'}) will go. "
        "Their decisions stay.",
    )
    accounts.remove(db, account)
    tell(request, note=f"{account.name} was removed.")
    return redirect("/users")
