"""Downloads one file. It has its own name only once it is whole and checked; until then it can be resumed."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path

import httpx

from vuswatch_core.errors import OutageError
from vuswatch_core.metrics.instruments import DOWNLOADED_BYTES
from vuswatch_core.progress import Progress
from vuswatch_core.remote import TransientError
from vuswatch_producer.fetch.server import Server


class ChecksumError(OutageError):
    pass


CheckDate = Callable[[date | None], None]
"""Is given the day on which the server wrote a file, and raises if that rules the file out."""


def _day(header: str) -> date | None:
    try:
        moment: datetime = parsedate_to_datetime(header)
    except ValueError:
        return None
    return (moment.astimezone(UTC) if moment.tzinfo else moment).date()


@dataclass(frozen=True)
class Download:
    remote: str
    checksum: str | None
    folder: Path

    @property
    def path(self) -> Path:
        return self.folder / Path(self.remote).name

    @property
    def partial(self) -> Path:
        return self.folder / "partial"

    @property
    def last_modified(self) -> str:
        """The server's header for the bytes that we have, or nothing."""
        record = self.folder / "last-modified"
        return record.read_text() if record.exists() else ""

    @property
    def modified_on(self) -> date | None:
        return _day(self.last_modified)

    def position(self) -> int:
        return self.partial.stat().st_size if self.partial.exists() else 0


def _check_room(download: Download, size: int) -> None:
    # As much again is left free, since the store is often on the same disk and is about to grow.
    needed, free = 2 * size - download.position(), shutil.disk_usage(download.folder).free
    if needed > free:
        raise OutageError(
            f"not enough disk space in {download.folder.parent} for {download.path.name}: "
            f"{needed / 1e6:,.1f} MB needed, {free / 1e6:,.1f} MB free"
        )


def _start_of(response: httpx.Response, download: Download, asked: int) -> int:
    """Where in the file the reply's body belongs."""
    if response.status_code == 200:
        return 0
    stated = re.match(r"bytes (\d+)-\d+/", response.headers.get("content-range", ""))
    # The date is compared as well, as some servers honour Range and ignore If-Range.
    same_file = response.headers.get("last-modified", "") == download.last_modified
    if response.status_code == 206 and stated and int(stated[1]) == asked and same_file:
        return asked
    download.partial.unlink(missing_ok=True)
    raise TransientError("the server's file is not the one that was begun")


def _transfer(server: Server, download: Download, check_date: CheckDate, progress: Progress) -> None:
    headers = {}
    # One byte is asked for again, so that the range is valid even if all had come.
    if (kept := download.position() - 1) > 0 and (download.checksum or download.last_modified):
        headers["range"] = f"bytes={kept}-"
        if download.modified_on:
            headers["if-range"] = download.last_modified
    with server.get(download.remote, headers) as response:
        done = _start_of(response, download, kept)
        modified = response.headers.get("last-modified", "")
        check_date(_day(modified))
        size = done + int(response.headers.get("content-length", 0))
        _check_room(download, size)
        with download.partial.open("ab") as file:
            file.truncate(done)
            if not done:
                (download.folder / "last-modified").write_text(modified)
            for chunk in server.unless_stalled(response.iter_raw()):
                done += file.write(chunk)
                DOWNLOADED_BYTES.inc(len(chunk))
                progress(done, size)
            file.flush()
            os.fsync(file.fileno())


def complete(server: Server, download: Download, check_date: CheckDate, progress: Progress) -> None:
    if download.path.exists():
        return
    download.folder.mkdir(exist_ok=True)
    server.retrying(download.remote, lambda: _transfer(server, download, check_date, progress), download.position)
    if download.checksum:
        with download.partial.open("rb") as file:
            found = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
        if found != download.checksum:
            download.partial.unlink()
            raise ChecksumError(f"{download.path.name} has MD5 {found}, but {server.name} lists {download.checksum}")
    download.partial.rename(download.path)
