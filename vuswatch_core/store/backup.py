"""Saves a store in a backup file, and restores one."""

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import psycopg
from psycopg.sql import SQL, Composed, Identifier

from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.files.output import draft_of
from vuswatch_core.store.backup_file import (
    CHUNK_BYTES,
    LAYOUT,
    MANIFEST,
    BackupFile,
    DamagedBackupError,
    Manifest,
    SavedTable,
    open_backup,
)
from vuswatch_core.store.locks import Lock, hold
from vuswatch_core.store.migrate import MIGRATIONS, applied_versions, migrate
from vuswatch_core.store.sql import Connection, one, queries

_SQL = queries(__file__)
_BAD_ROWS = (psycopg.DataError, psycopg.IntegrityError, psycopg.errors.ProgramLimitExceeded)
# Starting a service fills these, so their rows are not the user's data.
_SERVICE_TABLES = {"worker", "update_check", "served_at", "background_work"}


def _columns_by_table(connection: Connection) -> dict[str, list[str]]:
    return {row["name"]: row["columns"] for row in connection.execute(_SQL["tables"])}


def _identifiers(names: Iterable[str]) -> Composed:
    return SQL(", ").join(map(Identifier, names))


def _copy_statement(table: str, columns: list[str], direction: SQL) -> Composed:
    return SQL("copy {} ({}) {}").format(Identifier(table), _identifiers(columns), direction)


def _dump(connection: Connection, archive: ZipFile, table: str, columns: list[str]) -> SavedTable:
    cursor, buffer = connection.cursor(), bytearray()
    with (
        archive.open(f"{table}.tsv", "w", force_zip64=True) as member,
        cursor.copy(_copy_statement(table, columns, SQL("to stdout"))) as rows,
    ):
        for row in rows:
            buffer += row
            if len(buffer) > CHUNK_BYTES:
                member.write(buffer)
                buffer.clear()
        member.write(buffer)
    return SavedTable(columns=columns, rows=cursor.rowcount)


def _refuse_to_empty(path: Path, new: Manifest) -> None:
    """Releases are never deleted, so a store with none is not the one that a fuller backup was made of."""
    if new.has_rows("release") or not path.exists():
        return
    with suppress(DamagedBackupError), open_backup(path) as old:
        for table in ("release", "panel"):
            if old.manifest.has_rows(table) and not new.has_rows(table):
                raise UserError(
                    f"this store has no {table}s, but the backup in {path} has, so that file was left as it is: "
                    "check --home or VUSWATCH_DATABASE_URL, or name a new file"
                )


def backup(connection: Connection, path: Path, *, replace: bool = False) -> Manifest:
    """Write the store as it is at one moment, while others go on using it. Its schema is not upgraded first."""
    if path.exists() and not (replace and path.is_file()):
        raise UserError(f"{path} exists: name a new file" + (", or use --replace" if path.is_file() else ""))
    applied_versions(connection)  # refuses a newer store
    known = _columns_by_table(connection)
    try:
        with connection.transaction(), draft_of(path) as draft, draft.open("wb") as file:
            draft.chmod(0o600)  # it holds channels' secrets
            connection.execute("set transaction isolation level repeatable read, read only")
            connection.execute(_SQL["use_portable_text_formats"])
            # A table that is rewritten after the snapshot would look empty in it, so the tables are locked first.
            connection.execute(SQL("lock {} in access share mode").format(_identifiers(known)))
            tables = _columns_by_table(connection)
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = Manifest(
                    layout=LAYOUT,
                    made_at=datetime.now(UTC),
                    migrations=sorted(applied_versions(connection)),
                    tables={name: _dump(connection, archive, name, columns) for name, columns in tables.items()},
                    sequences={row["name"]: row["last_value"] for row in connection.execute(_SQL["sequences"])},
                )
                archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
            _refuse_to_empty(path, manifest)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        kind = UserError if isinstance(error, FileNotFoundError | NotADirectoryError | PermissionError) else OutageError
        raise kind(f"cannot write {path}: {error.strerror}") from error
    return manifest


def _objects(connection: Connection) -> set[tuple[str, str]]:
    return {(row["type"], row["identity"]) for row in connection.execute(_SQL["objects"])}


def _make_schema_anew(connection: Connection, up_to: int | None = None) -> None:
    for kind, identity in _objects(connection):
        connection.execute(f"drop {kind} if exists {identity} cascade")  # the server quoted the identity
    migrate(connection, up_to)


def _row_counts(connection: Connection) -> dict[str, int]:
    """Up to 1,000 for each table, which is enough to tell it from the same table in a new store."""
    count = SQL("select count(*) as rows from (select from {} limit 1000) head")
    return {
        name: one(connection, count.format(Identifier(name)).as_string())["rows"]
        for name in _columns_by_table(connection)
    }


def _check_replaceable(connection: Connection, replace: bool) -> None:
    """Compare the store with a new one, and refuse to lose what the user has not agreed to lose."""
    if workers := one(connection, _SQL["live_workers"])["workers"]:
        raise UserError(f"this store has {workers} running workers: stop them, and then restore")
    objects, counts = _objects(connection), _row_counts(connection)
    _make_schema_anew(connection)
    if foreign := sorted(identity for _, identity in objects - _objects(connection)):
        raise UserError(f"the database holds what is not vuswatch's ({', '.join(foreign)}): restore to another")
    used = [
        name for name, rows in _row_counts(connection).items() if counts[name] != rows and name not in _SERVICE_TABLES
    ]
    if used and not replace:
        raise UserError(f"this store already holds data ({', '.join(used)}): restore to a new one, or use --replace")


def _load(connection: Connection, saved: BackupFile) -> None:
    tables, manifest = _columns_by_table(connection), saved.manifest
    expected = {name: sorted(columns) for name, columns in tables.items()}
    if {name: sorted(table.columns) for name, table in manifest.tables.items()} != expected:
        raise DamagedBackupError(saved.path, "its tables are not those of its schema")
    statement_pairs = connection.execute(_SQL["set_aside_while_loading"]).fetchall()
    for pair in statement_pairs:
        connection.execute(pair["set_aside"])
    for name, table in manifest.tables.items():
        connection.execute(SQL("truncate {}").format(Identifier(name)))
        cursor = connection.cursor()
        with cursor.copy(_copy_statement(name, table.columns, SQL("from stdin"))) as rows:
            for chunk in saved.chunks(name):
                rows.write(chunk)
        if cursor.rowcount != table.rows:
            raise DamagedBackupError(saved.path, f"its table {name} has {cursor.rowcount} rows, not {table.rows}")
    if applied_versions(connection) != {version for version in MIGRATIONS if version <= max(manifest.migrations)}:
        raise DamagedBackupError(saved.path, "its list of migrations is not that of its schema")
    for pair in statement_pairs:
        connection.execute(pair["put_back"])
    for name, last_value in manifest.sequences.items():
        if not connection.execute(_SQL["set_sequence"], {"name": name, "last_value": last_value}).rowcount:
            raise DamagedBackupError(saved.path, f"its schema has no sequence {name}")


def restore(connection: Connection, path: Path, *, replace: bool = False, keep_tokens: bool = False) -> Manifest:
    """Make the store what the backup holds, upgraded to this version. If anything fails, nothing changes.

    A token, link or session in the backup may have been revoked since, so it is kept only if this store has it too.
    """
    try:
        with open_backup(path) as saved, connection.transaction():
            schema = max(saved.manifest.migrations)
            if saved.manifest.layout > LAYOUT or schema > max(MIGRATIONS):
                raise UserError(f"{path} was written by a newer vuswatch (schema {schema}): upgrade vuswatch")
            connection.execute(_SQL["use_portable_text_formats"])
            connection.execute("set local lock_timeout = '10s'")
            for lock in (Lock.MIGRATION, Lock.PRODUCER, Lock.CONTENT):
                hold(connection, lock)
            migrate(connection)
            connection.execute("lock credential")  # or one that is being revoked just now would be kept
            unrevoked = [row["digest"] for row in connection.execute("select digest from credential")]
            _check_replaceable(connection, replace)
            _make_schema_anew(connection, up_to=schema)
            _load(connection, saved)
            migrate(connection)
            if not keep_tokens:
                connection.execute("delete from credential where digest <> all(%s)", [unrevoked])
            connection.execute("delete from worker")
            connection.execute(SQL("analyze {}").format(_identifiers(_columns_by_table(connection))))
    except psycopg.errors.LockNotAvailable as error:
        raise OutageError("the store is in use: stop the other vuswatch processes, and then restore") from error
    except _BAD_ROWS as error:
        raise DamagedBackupError(path, error) from error
    return saved.manifest
