"""One check for a new release: fetch it, have it loaded, and record what happened."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import psycopg

from producer.fetch import server
from producer.fetch.download import Download
from producer.fetch.layout import locations
from producer.fetch.release import Fetched, Fetcher, download_folder, prune
from producer.ingest import Options, Report
from producer.releases import open_release
from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.logs import redact
from vuswatch_core.progress import Progress
from vuswatch_core.store.database import Store
from vuswatch_core.store.sql import Row, one, queries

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


def _last_release(store: Store) -> Row | None:
    with store.connect() as connection:
        return connection.execute(_SQL["last_release"]).fetchone()


def _record(store: Store, result: str, checksum: str | None = None, error: str | None = None) -> None:
    with store.connect() as connection:
        connection.execute(_SQL["record"], {"result": result, "checksum": checksum, "error": error})


def _format(wanted: Wanted, last: Row | None) -> str:
    stored = last["format"] if last else "vcv"
    chosen = wanted.format or ("vcv" if stored == "rcv" else stored)
    if last and chosen != stored:
        raise UserError(
            f"the store was loaded from {_SOURCE_NAMES[stored]}, which can't be compared with {_SOURCE_NAMES[chosen]}: "
            "use --rebaseline to change over"
        )
    return chosen


def _table_date(file: Download, month: date | None) -> date:
    modified = file.modified_on
    if month:  # an archive that was moved since has the date of the move
        return modified if modified and modified.replace(day=1) == month else month
    if not modified:
        raise OutageError(f"the server gave no Last-Modified for {file.path.name}, so the release has no date")
    return modified


def _load(fetched: Fetched, wanted: Wanted, options: Options, last: Row | None, load: Load) -> Report | None:
    """Nothing, if the newest release on offer is older than the store's, as a monthly one can be."""
    release, *others = fetched.files
    if others:
        options = replace(options, variants=others[0].path, release_date=_table_date(release, wanted.month))
    with open_release(release.path) as file:
        dated = options.release_date or file.source.release_date
    if last and dated and dated < last["release_date"] and not wanted.month:
        return None
    return load(release.path, options)


def _check(store: Store, folder: Path, wanted: Wanted, options: Options, load: Load, progress: Progress) -> Update:
    last = None if options.rebaseline else _last_release(store)
    places = locations(_format(wanted, last), wanted.month)

    def is_known(checksum: str) -> bool:
        with store.connect() as connection:
            return last is not None and bool(one(connection, _SQL["is_known"], [checksum])["known"])

    try:
        with server.connect() as source:
            fetched = Fetcher(source, folder, progress, is_known, last["release_date"] if last else None).fetch(places)
    except server.NotFoundError as error:
        if wanted.month:
            raise UserError(f"there is no release of {wanted.month:%Y-%m}: {error}") from error
        raise
    if fetched.too_old and wanted.month and last:
        raise UserError(
            f"the release of {wanted.month:%Y-%m} is older than the store's, of {last['release_date']}: "
            "use --rebaseline to go back to it, or another --home"
        )
    report = _load(fetched, wanted, options, last, load) if fetched.files else None
    if not options.dry_run:
        _record(store, "loaded" if report else "nothing_new", fetched.checksum)
        prune(folder)
    if report:
        return Update(report, is_new=True)
    assert last  # only a store that has a release can find nothing new
    return Update(Report(last["release_date"], last["format"], False, 0, 0, 0, last["submissions"], {}), is_new=False)


def update(store: Store, home: Path, wanted: Wanted, options: Options, load: Load, progress: Progress) -> Update:
    """A release that was refused stays on disk, so that the next try does not download it again."""
    try:
        with download_folder(home) as folder:
            return _check(store, folder, wanted, options, load, progress)
    except Exception as error:
        # A trial, or a request for an old month, says nothing about whether the store is kept current.
        if not options.dry_run and not wanted.month:
            with suppress(psycopg.Error, OutageError):
                _record(store, "failed", error=redact(str(error).partition("\n")[0]) or type(error).__name__)
        raise
