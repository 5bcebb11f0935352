"""`backup`, `restore` and `migrate`."""

from pathlib import Path
from typing import Annotated

import typer

from vuswatch.cli.output import note
from vuswatch_core.store import backup as backups
from vuswatch_core.store.backup_file import open_backup
from vuswatch_core.store.database import open_store
from vuswatch_core.store.migrate import MIGRATIONS


def backup(
    file: Annotated[Path, typer.Argument(help="The ZIP file to write.")],
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite the file if it exists.")] = False,
) -> None:
    """Save the whole store in one file. Other commands and workers can go on running."""
    with open_store(migrated=False, if_missing="refuse") as store, store.connect() as connection:
        manifest = backups.backup(connection, file, replace=replace)
    rows = sum(table.rows for table in manifest.tables.values())
    note(f"Saved {rows:,} rows of {len(manifest.tables)} tables in {file}.")


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")],
    replace: Annotated[bool, typer.Option("--replace", help="Discard what the store holds now.")] = False,
    keep_tokens: Annotated[
        bool, typer.Option("--keep-tokens", help="Keep the backup's tokens and sign-ins, even if revoked since.")
    ] = False,
) -> None:
    """Load a backup into an empty store, embedded or on a server."""
    # The file is opened first, so that a mistyped name makes no store.
    with open_backup(file), open_store(migrated=False) as store, store.connect() as connection:
        manifest = backups.restore(connection, file, replace=replace, keep_tokens=keep_tokens)
    note(f"Restored the store as it was on {manifest.made_at:%Y-%m-%d at %H:%M} UTC.")
    if manifest.has_rows("credential") and not keep_tokens:
        note(
            "Its tokens and sign-ins may have been revoked since, so only those that this store had are kept. "
            "`vuswatch user token` and `user link` make new ones."
        )


def migrate() -> None:
    """Create the store's schema, or bring it up to date. Every other command updates it too, as it starts."""
    with open_store():
        note(f"The schema is at version {max(MIGRATIONS)}.")
