"""Brings a store's schema up to date from the numbered migrations."""

from pathlib import Path

from vuswatch_core.errors import UserError
from vuswatch_core.store.locks import Lock, hold
from vuswatch_core.store.sql import Connection, one

MIGRATIONS = {int(path.name[:4]): path for path in sorted(Path(__file__).with_name("migrations").glob("*.sql"))}


def applied_versions(connection: Connection) -> set[int]:
    """Empty for a database that holds no store. A store from a newer vuswatch is refused."""
    if not one(connection, "select to_regclass('migration') as name")["name"]:
        return set()
    applied = {row["version"] for row in connection.execute("select version from migration")}
    if unknown := applied - MIGRATIONS.keys():
        raise UserError(f"this store was written by a newer vuswatch (schema {max(unknown)}): upgrade vuswatch")
    return applied


def migrate(connection: Connection, up_to: int | None = None) -> None:
    wanted = {version for version in MIGRATIONS if up_to is None or version <= up_to}
    if wanted <= applied_versions(connection):
        return
    with connection.transaction():
        hold(connection, Lock.MIGRATION)
        connection.execute("create table if not exists migration (version integer primary key)")
        for version in sorted(wanted - applied_versions(connection)):
            connection.execute(MIGRATIONS[version].read_text("utf-8"))
            connection.execute("insert into migration values (%s)", [version])
