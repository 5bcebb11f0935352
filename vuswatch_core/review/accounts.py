"""Users, their roles in panels, and the secrets that they sign in with. There are no passwords."""

import hashlib
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from vuswatch_core.errors import UserError
from vuswatch_core.review.terms import PanelRole, Secret
from vuswatch_core.store.sql import Connection, queries

_SQL = queries(__file__)
OWNER = "admin"
"""The account whose link `serve` prints."""
SYSTEM = "vuswatch"
"""The name under which the audit trail lists what vuswatch did itself, such as following a merge."""
_LIFETIME = {Secret.LINK: timedelta(days=1), Secret.SESSION: timedelta(days=30), Secret.TOKEN: None}

_NAME = re.compile(r"\w[\w .@'+-]{0,63}")


@dataclass(frozen=True)
class Account:
    id: int
    name: str
    admin: bool
    roles: Mapping[str, str]
    """By panel name."""

    def may(self, panel: str, role: PanelRole | str) -> bool:
        order: list[str] = list(PanelRole)
        return self.admin or self.roles.get(panel) in order[order.index(role) :]


def accounts(connection: Connection, *, name: str | None = None, account_id: int | None = None) -> list[Account]:
    return [Account(**row) for row in connection.execute(_SQL["accounts"], {"name": name, "id": account_id})]


def named(connection: Connection, name: str) -> Account:
    if found := accounts(connection, name=name.strip()):
        return found[0]
    raise UserError(f"there is no user {name!r}: see `vuswatch user list`")


def curators(connection: Connection, panel: str) -> list[str]:
    return [account.name for account in accounts(connection) if account.may(panel, PanelRole.CURATOR)]


def curator_named(connection: Connection, panel: str, name: str) -> Account:
    if not (account := named(connection, name)).may(panel, PanelRole.CURATOR):
        raise UserError(f"{account.name} is not a curator of {panel}")
    return account


def add(connection: Connection, name: str, *, admin: bool = False) -> Account:
    name = name.strip()
    if not _NAME.fullmatch(name) or name.lower() in (SYSTEM, "me", "nobody"):
        raise UserError(f"{name[:80]!r} can't be a user's name: use up to 64 letters, digits, spaces and . @ ' + - _")
    if not connection.execute(_SQL["add"], [name, admin or name.lower() == OWNER]).fetchone():
        raise UserError(f"there is already a user {name!r}")
    return named(connection, name)


def owner(connection: Connection) -> Account:
    connection.execute(_SQL["add"], [OWNER, True])
    return named(connection, OWNER)


def remove(connection: Connection, account: Account) -> None:
    connection.execute(_SQL["remove"], [account.id])


def grant(connection: Connection, account: Account, panel_id: int, role: PanelRole | None) -> None:
    """Set the user's role in a panel. None takes it away."""
    if role:
        connection.execute(_SQL["grant"], [account.id, panel_id, role.value])
    else:
        connection.execute(_SQL["remove_role"], [account.id, panel_id])


def _sha256(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def issue(connection: Connection, account: Account, kind: Secret) -> str:
    """A new secret. It can't be shown again."""
    secret = secrets.token_urlsafe(32)
    values = {"digest": _sha256(secret), "account": account.id, "kind": kind.value, "life": _LIFETIME[kind]}
    connection.execute(_SQL["issue"], values)
    return secret


def holder(connection: Connection, secret: str, kind: Secret) -> Account | None:
    """The user whose secret this is, while it is valid."""
    values = {"digest": _sha256(secret), "kind": kind.value, "life": _LIFETIME[kind]}
    row = connection.execute(_SQL["holder"], values).fetchone()
    return next(iter(accounts(connection, account_id=row["account_id"])), None) if row else None


def end(connection: Connection, secret: str) -> None:
    connection.execute(_SQL["end"], [_sha256(secret)])


def revoke(connection: Connection, account: Account) -> None:
    """End the user's links, sessions and token."""
    connection.execute(_SQL["revoke"], [account.id])


def replace_token(connection: Connection, account: Account) -> str:
    with connection.transaction():
        connection.execute(_SQL["end_token"], [account.id])
        return issue(connection, account, Secret.TOKEN)
