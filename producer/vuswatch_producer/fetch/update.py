"""One check for a new release: fetch it, have it loaded, and record what happened."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import psycopg

from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.logs import redact
from vuswatch_core.progress import Progress
from vuswatch_core.store.database import Store
from vuswatch_core.store.sql import one, queries
from vuswatch_producer.fetch import server
from vuswatch_producer.fetch.download import Download
from vuswatch_producer.fetch.layout import locations
from vuswatch_producer.fetch.release import Fetched, Fetcher, TooOldError, download_folder, prune
from vuswatch_producer.guards import LastRelease, is_in_the_future
from vuswatch_producer.ingest import Options, Report, last_release
from vuswatch_producer.readers.source import READER_VERSION
from vuswatch_producer.releases import open_release

_SQL = queries(__file__)
_SOURCE_NAMES = {"vcv": "the VCV XML", "rcv": "the RCV XML", "table": "the tables"}
Load = Callable[[Path, Options], Report]


@dataclass(frozen=True)
class Wanted:
    format: str | None = None
    """`vcv` or `table`. By default the store's, and `vcv` for a new store."""
    month: date | None = None
    """A monthly archive, instead of the newest release."""


@dataclass(frozen=True)
class Update:
    report: Report
    is_new: bool


def _last_release(store: Store) -> LastRelease | None:
    with store.connect() as connection:
        return last_release(connection)


def _record(store: Store, result: str, checksum: str | None = None, error: str | None = None) -> None:
    with store.connect() as connection:
        values = {"result": result, "checksum": checksum, "error": error, "reader": READER_VERSION}
        connection.execute(_SQL["record"], values)


def _format(wanted: Wanted, last: LastRelease | None) -> str:
    stored = last.format if last else "vcv"
    chosen = wanted.format or ("vcv" if stored == "rcv" else stored)
    if last and chosen != stored:
        raise UserError(
            f"the store was loaded from {_SOURCE_NAMES[stored]}, which can't be compared with {_SOURCE_NAMES[chosen]}: "
            "use --rebaseline to change over"
        )
    return chosen


def _check_date_of_tables(modified: date | None) -> None:
    """The tables state no date, so the server's is the release's."""
    if not modified:
        raise OutageError("the server gave no Last-Modified for the tables, so the release has no date")
    if is_in_the_future(modified):
        raise OutageError(f"the server dates the tables {modified}, which is in the future: check its clock and ours")


def _table_date(file: Download, month: date | None) -> date | None:
    modified = file.modified_on
    if month:  # an archive that was moved since has the date of the move
        return modified if modified and modified.replace(day=1) == month else month
    return modified


def _load(fetched: Fetched, wanted: Wanted, options: Options, not_before: date | None, load: Load) -> Report | None:
    """Nothing, if the newest release on offer is older than the store's, as a monthly one can be."""
    release, *others = fetched.files
    if others:
        options = replace(options, variants=others[0].path, release_date=_table_date(release, wanted.month))
    with open_release(release.path) as file:
        dated = options.release_date or file.source.release_date
    if not_before and dated and dated < not_before and not wanted.month:
        return None
    return load(release.path, options)


def _fetch(store: Store, folder: Path, wanted: Wanted, last: LastRelease | None, progress: Progress) -> Fetched:
    release_format = _format(wanted, last)

    def is_known(checksum: str) -> bool:
        if not last or last.misdated:
            return False
        with store.connect() as connection:
            return bool(one(connection, _SQL["is_known"], {"checksum": checksum, "reader": READER_VERSION})["known"])

    def check_date(modified: date | None) -> None:
        if modified and last and last.release_date and modified < last.release_date:
            raise TooOldError
        if release_format == "table" and not wanted.month:
            _check_date_of_tables(modified)

    try:
        with server.connect() as clinvar:
            fetcher = Fetcher(clinvar, folder=folder, progress=progress, is_known=is_known, check_date=check_date)
            fetched = fetcher.fetch(locations(release_format, wanted.month))
    except server.NotFoundError as error:
        if wanted.month:
            raise UserError(f"there is no release of {wanted.month:%Y-%m}: {error}") from error
        raise
    if fetched.too_old and wanted.month and last:
        raise UserError(
            f"the release of {wanted.month:%Y-%m} is older than the store's, of {last.release_date}: "
            "use --rebaseline to go back to it, or another --home"
        )
    return fetched


def _check(store: Store, folder: Path, wanted: Wanted, options: Options, load: Load, progress: Progress) -> Update:
    last = None if options.rebaseline else _last_release(store)
    fetched = _fetch(store, folder, wanted, last, progress)
    report = _load(fetched, wanted, options, last.release_date if last else None, load) if fetched.files else None
    is_new = report is not None
    if not options.dry_run:
        now = _last_release(store)
        is_new = not last or not now or now.id != last.id  # the same release, read again, is not new
        _record(store, "loaded" if is_new else "nothing_new", fetched.checksum)
        prune(folder)
    if not report:
        assert last and last.release_date  # only a store that has a release can find nothing new
        report = Report(
            release_date=last.release_date,
            format=last.format,
            partial=False,
            added=0,
            changed=0,
            removed=0,
            unchanged=last.submissions,
            unknown_terms={},
        )
    return Update(report, is_new=is_new)


def _for_panels(error: Exception) -> str:
    """One line that a curator can read. The error itself goes to whoever ran the check."""
    if isinstance(error, UserError | OutageError):
        return redact(str(error).partition("\n")[0])
    if isinstance(error, psycopg.errors.DiskFull):
        return "the database's disk is full"
    if isinstance(error, psycopg.OperationalError):
        return "the database was not available"
    return (error.strerror if isinstance(error, OSError) else None) or "an unexpected error, which is in the log"


def keeps_store_current(wanted: Wanted, options: Options) -> bool:
    """A trial, or a request for an old month, says nothing about whether the store is kept current."""
    return not options.dry_run and not wanted.month


def update(
    store: Store, home: Path, wanted: Wanted, options: Options, loader: Callable[[], Load], progress: Progress
) -> Update:
    """`loader` is called before anything is fetched, so that it can refuse early. It gives what loads the release.

    A release that was refused stays on disk, so that the next try does not download it again.
    """
    try:
        with download_folder(home) as folder:
            return _check(store, folder, wanted, options, loader(), progress)
    except Exception as error:
        if keeps_store_current(wanted, options):
            with suppress(psycopg.Error, OutageError):
                _record(store, "failed", error=_for_panels(error))
        raise
