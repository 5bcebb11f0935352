"""A backup's file: a ZIP of one `COPY` text per table, and a manifest that lists them.

Unlike pg_dump's archives, it needs no program of the server's version, and holds no SQL to be run.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated
from zipfile import ZipFile

from pydantic import BaseModel, Field

from vuswatch_core.errors import UserError

LAYOUT = 1
MANIFEST = "vuswatch-backup.json"
CHUNK_BYTES = 1 << 20


class SavedTable(BaseModel, frozen=True):
    columns: list[str]
    rows: int


class Manifest(BaseModel, frozen=True):
    layout: int
    made_at: datetime
    migrations: list[int] = Field(min_length=1)
    tables: dict[str, SavedTable]
    sequences: dict[str, Annotated[int, Field(gt=0, lt=2**63)]]

    def has_rows(self, table: str) -> bool:
        return table in self.tables and self.tables[table].rows > 0


class DamagedBackupError(UserError):
    def __init__(self, path: Path, cause: object) -> None:
        first_line = str(cause).partition("\n")[0] or type(cause).__name__
        super().__init__(f"{path} is damaged, or is not a vuswatch backup: {first_line}")


@contextmanager
def _explaining_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except Exception as error:  # zipfile raises a dozen kinds, depending on which byte is wrong
        raise DamagedBackupError(path, error) from error


@dataclass(frozen=True)
class BackupFile:
    path: Path
    manifest: Manifest
    archive: ZipFile

    def chunks(self, table: str) -> Iterator[bytes]:
        with _explaining_failure(self.path), self.archive.open(f"{table}.tsv") as member:
            while chunk := member.read(CHUNK_BYTES):
                yield chunk


@contextmanager
def open_backup(path: Path) -> Iterator[BackupFile]:
    with ExitStack() as stack:
        with _explaining_failure(path):
            archive = stack.enter_context(ZipFile(path))
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
        yield BackupFile(path=path, manifest=manifest, archive=archive)
