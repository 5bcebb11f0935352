"""`user`: who may sign in to the review app, and what they may do there."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from vuswatch.cli.output import Format, FormatOption, note, print_rows
from vuswatch.web.settings import WebSettings
from vuswatch_core.errors import UserError
from vuswatch_core.panels.panel import get
from vuswatch_core.review import accounts
from vuswatch_core.review.accounts import Account
from vuswatch_core.review.terms import PanelRole, Secret
from vuswatch_core.store.database import connected
from vuswatch_core.store.sql import Connection

user = typer.Typer(help="Manage the review app's users, and their roles in panels.")

Panels = Annotated[list[str] | None, typer.Option("--panel", help="A panel's name. Repeat it for several.")]
RoleOption = Annotated[
    PanelRole, typer.Option(case_sensitive=False, help="A viewer reads, a curator decides, a manager edits the panel.")
]


@contextmanager
def _account(name: str) -> Iterator[tuple[Connection, Account]]:
    is_owner = name == accounts.OWNER
    with connected(if_missing="create" if is_owner else "refuse") as connection, connection.transaction():
        yield connection, accounts.owner(connection) if is_owner else accounts.named(connection, name)


def _grant(connection: Connection, account: Account, panels: list[str], role: PanelRole | None) -> None:
    for name in panels:
        accounts.grant(connection, account, get(connection, name).id, role)


def _print_link(connection: Connection, account: Account) -> None:
    print(WebSettings.of_store(connection).sign_in_link(accounts.issue(connection, account, Secret.LINK)))
    note(f"Send this link to {account.name} privately. It works for a day.")


@user.command()
def add(
    name: str,
    panel: Panels = None,
    role: RoleOption = PanelRole.CURATOR,
    admin: Annotated[bool, typer.Option("--admin", help="Manages every panel, and the users.")] = False,
) -> None:
    """Add a user, and print their sign-in link."""
    with connected(if_missing="create") as connection, connection.transaction():
        account = accounts.add(connection, name, admin=admin)
        _grant(connection, account, panel or [], role)
        _print_link(connection, account)


@user.command("list")
def list_users(form: FormatOption = Format.TABLE) -> None:
    """The users and their roles."""
    with connected() as connection:
        rows = [
            {"name": each.name, "admin": each.admin, "roles": [f"{role} of {p}" for p, role in each.roles.items()]}
            for each in accounts.accounts(connection)
        ]
    print_rows(rows, form, ("name", "admin", "roles"))


@user.command("role")
def set_role(
    name: str,
    panel: Panels = None,
    role: RoleOption = PanelRole.CURATOR,
    remove: Annotated[bool, typer.Option("--remove", help="Take the role away.")] = False,
) -> None:
    """Give a user a role in panels, or take it away."""
    if not panel:
        raise UserError("name a panel with --panel")
    with _account(name) as (connection, account):
        _grant(connection, account, panel, None if remove else role)
    note(f"{account.name} is {'no longer in' if remove else f'a {role} of'} {', '.join(panel)}.")


@user.command()
def link(name: str) -> None:
    """Print a new sign-in link."""
    with _account(name) as (connection, account):
        _print_link(connection, account)


@user.command()
def token(name: str) -> None:
    """Print a new API token. It ends the user's last one."""
    with _account(name) as (connection, account):
        print(accounts.replace_token(connection, account))


@user.command()
def revoke(name: str) -> None:
    """End a user's sessions, links and token. Their roles stay."""
    with _account(name) as (connection, account):
        accounts.revoke(connection, account)
    note(f"{account.name} is signed out everywhere.")


@user.command("remove")
def remove_user(name: str) -> None:
    """Remove a user. Their decisions stay, under their name."""
    with _account(name) as (connection, account):
        accounts.remove(connection, account)
    note(f"Removed {account.name}.")
