"""Downloads a release's files as one consistent set, and keeps no others."""

import hashlib
import re
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import structlog
from tenacity import RetryCallState, Retrying, retry_if_exception_type

from vuswatch_core.errors import OutageError
from vuswatch_core.progress import Progress
from vuswatch_core.remote import failure
from vuswatch_core.store.file_locks import SuspendedHolderError, leased_lock
from vuswatch_producer.fetch.download import CheckDate, ChecksumError, Download, complete
from vuswatch_producer.fetch.layout import Location
from vuswatch_producer.fetch.server import NotFoundError, Server

_ROUNDS = 3
_log = structlog.get_logger(__name__)


class TooOldError(Exception):
    """The server's file was written before the store's release."""


@dataclass(frozen=True)
class Fetched:
    checksum: str
    files: Sequence[Download]
    """Empty, if the checksum was known already or the release is too old."""
    too_old: bool = False


@contextmanager
def download_folder(home: Path) -> Iterator[Path]:
    """The folder, for one process at a time. A second waits, and then finds that nothing is new."""
    folder = home.expanduser() / "downloads"
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(leased_lock(folder / "lock", "checking for a new release"))
        except SuspendedHolderError as error:
            _log.warning("downloading to a folder apart", cause=str(error))  # it may yet go on writing to its files
            folder = Path(stack.enter_context(TemporaryDirectory(dir=folder)))
        except OSError as error:
            raise OutageError(f"cannot download to {folder}: {error.strerror}") from error
        yield folder


def prune(folder: Path, keep: Collection[Path] = ()) -> None:
    for entry in folder.iterdir():
        if re.fullmatch("[0-9a-f]{32}", entry.name) and entry not in keep:
            shutil.rmtree(entry)


def _on_offer(server: Server, location: Location, folder: Path) -> list[Download]:
    """Each file goes in a folder named for its checksum, so that no part of one release is taken for another's."""
    files = []
    for path in location.paths:
        checksum = server.checksum(path) if location.has_checksums else None
        name = checksum or hashlib.sha256(path.encode()).hexdigest()[:32]
        files.append(Download(remote=path, checksum=checksum, folder=folder / name))
    return files


@dataclass(frozen=True)
class Fetcher:
    server: Server
    folder: Path
    progress: Progress
    is_known: Callable[[str], bool]
    check_date: CheckDate
    """For the release's main file, before it is downloaded. It may raise TooOldError."""

    def _try_once(self, location: Location) -> Fetched:
        files = _on_offer(self.server, location, self.folder)
        checksum = " ".join(file.folder.name for file in files)
        if self.is_known(checksum):
            return Fetched(checksum, ())
        prune(self.folder, keep=[file.folder for file in files])
        try:
            for file in files:
                complete(self.server, file, self.check_date if file is files[0] else lambda day: None, self.progress)
        except TooOldError:
            return Fetched(checksum, (), too_old=True)
        except OSError as error:
            prune(self.folder)  # the store may need the room
            raise OutageError(f"cannot download to {self.folder}: {error.strerror}") from error
        for before, after in zip(files, _on_offer(self.server, location, self.folder), strict=True):
            if after != before:
                raise ChecksumError(f"{after.path.name} was replaced by {after.checksum} while it was downloaded")
        return Fetched(checksum, files)

    def _fetch_from(self, location: Location) -> Fetched:
        # While the server is refreshed, a file can be missing or disagree with its checksum.
        causes: list[str] = []

        def same_bytes_came_twice(state: RetryCallState) -> bool:
            """Then a third download would bring them again."""
            return isinstance(failure(state), ChecksumError) and causes[-2:] == [causes[-1]] * 2

        retry = Retrying(
            retry=retry_if_exception_type((ChecksumError, NotFoundError)),
            after=lambda state: causes.append(str(failure(state))),
            stop=lambda state: state.attempt_number >= _ROUNDS or same_bytes_came_twice(state),
            wait=lambda state: self.server.wait_after(state.attempt_number),
            before_sleep=lambda _: _log.warning("fetch started again", cause=causes[-1]),
            reraise=True,
        )
        return retry(self._try_once, location)

    def fetch(self, locations: Sequence[Location]) -> Fetched:
        """The release at the first location that has one."""
        missing = []
        for location in locations:
            try:
                return self._fetch_from(location)
            except NotFoundError as error:
                missing.append(str(error))
        raise NotFoundError("; ".join(missing))
