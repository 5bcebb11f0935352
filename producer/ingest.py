"""Loads a release: its changes, their jobs and the new ranks commit together, or nothing does."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path

from psycopg.types.json import Jsonb

from producer import diff, guards
from producer.hashes import RecordIndex
from producer.releases import ReleaseFile, open_release
from producer.staging import Stager
from vuswatch_core.alerts.baseline import keep_earlier_scores
from vuswatch_core.errors import UserError
from vuswatch_core.panels.matching import on_release
from vuswatch_core.progress import Progress
from vuswatch_core.store import scope
from vuswatch_core.store.database import Store
from vuswatch_core.store.locks import Lock, hold
from vuswatch_core.store.rerank import rerank_all_models
from vuswatch_core.store.selection import EVERY_VARIANT, Selection
from vuswatch_core.store.sql import Connection, one, queries, script

_SQL = queries(__file__)


@dataclass(frozen=True)
class Options:
    release_date: date | None = None
    variants: Path | None = None
    partial: bool = False
    allow_removals: bool = False
    rebaseline: bool = False
    dry_run: bool = False
    genes: frozenset[str] | None = None
    """What to score, besides what panels watch. None is every gene."""


@dataclass(frozen=True)
class Report:
    release_date: date
    format: str
    partial: bool
    added: int
    changed: int
    removed: int
    unchanged: int
    unknown_terms: dict[str, int]


def ingest(
    store: Store,
    path: Path,
    options: Options = Options(),
    progress: Progress = lambda done, total: None,
    on_accept: Callable[[Connection], None] = lambda connection: None,
) -> Report:
    """`on_accept` runs in the release's transaction, once the release has passed its checks."""
    with ExitStack() as stack:
        files = {"release": stack.enter_context(open_release(path))}
        if options.variants:
            if files["release"].source.format != "table":
                raise UserError(f"--variants goes with a submission_summary: {path} describes its variants itself")
            files["variants"] = stack.enter_context(open_release(options.variants, variants=True))
        connection = stack.enter_context(store.connect())
        if one(connection, _SQL["next_id"])["id"] == 1:
            connection.execute(_SQL["vacuum"])
        stack.enter_context(connection.transaction(force_rollback=options.dry_run))
        hold(connection, Lock.PRODUCER)
        return _load(connection, files, options, progress, on_accept)


def _load(
    connection: Connection,
    files: dict[str, ReleaseFile],
    options: Options,
    progress: Progress,
    on_accept: Callable[[Connection], None],
) -> Report:
    file = files["release"]
    partial = options.partial or file.source.excerpt
    if partial and options.rebaseline:
        raise UserError("--rebaseline needs a full release, not an excerpt")
    dated = guards.release_date(file, options.release_date, partial=partial)
    last = connection.execute("select * from last_release").fetchone()
    if last and not options.rebaseline:
        guards.check_succession(file, dated, last, partial=partial)

    release_id = one(connection, _SQL["next_id"])["id"]
    # A dry run would leave dead rows behind, and in an excerpt a staged row replaces a stored one.
    empty_store = release_id == 1 and not partial and not options.dry_run
    stager = Stager(connection, release_id, file.source.format, empty_store=empty_store)
    indexes = _read(connection, files, stager, progress, partial=partial, rebaseline=options.rebaseline)
    counts = diff.derive(connection, release_id, partial=partial, empty_store=empty_store)
    guards.check_counts(file, counts, any_records=indexes[0].found_any(), allow_removals=options.allow_removals)
    in_file = counts.staged if partial else counts.stored + counts.added - counts.removed
    report = Report(
        *(dated, file.source.format, partial, counts.added, counts.changed, counts.removed),
        unchanged=in_file - counts.added - counts.changed,
        unknown_terms=counts.unknown_terms,
    )
    if options.dry_run:
        return report

    hold(connection, Lock.CONTENT)
    on_accept(connection)
    baseline = not partial and (last is None or options.rebaseline)
    scope.limit_to(connection, options.genes)
    if counts.touched or last is None or dated != last["release_date"]:
        row = {**asdict(report), "unknown_terms": Jsonb(report.unknown_terms), "source": file.path.name}
        connection.execute(_SQL["insert"], {**row, "id": release_id, "baseline": baseline})
        keep_earlier_scores(connection, release_id)
        diff.apply(connection, release_id, empty_store=empty_store)
        _follow(connection, release_id, counts, EVERY_VARIANT if empty_store else diff.TOUCHED, backfill=baseline)
        for index in indexes:
            index.save_excerpt(diff.touched_ids(connection)) if partial else index.save_release()
    return report


def _read(
    connection: Connection,
    files: dict[str, ReleaseFile],
    stager: Stager,
    progress: Progress,
    *,
    partial: bool,
    rebaseline: bool,
) -> list[RecordIndex]:
    """Stage the new records, and note the gone ones."""
    diff.begin(connection)
    # A submission_summary that comes alone leaves what an earlier variant_summary said in place.
    keeps_variants = files["release"].source.format == "table" and "variants" not in files and not partial
    indexes = []
    for name in ("release",) if keeps_variants else ("release", "variants"):
        indexes.append(index := RecordIndex(connection, name, trusted=not partial and not rebaseline))
        if name in files:
            stager.stage(files[name], index, progress)
        if not partial:
            diff.note_gone(connection, index)
    return indexes


def _follow(
    connection: Connection, release_id: int, counts: diff.Counts, variants: Selection, *, backfill: bool
) -> None:
    """Bring panels, jobs and ranks in step with the stored release."""
    if large := counts.staged > counts.stored / 5:
        # Without this, the queries below and the next command's would be planned for tables of the former size.
        script(connection, _SQL["analyze"])
    on_release(connection, release_id)
    scope.hurry(connection, variants, backfill=backfill)
    rerank_all_models(connection, variants)
    if large:
        script(connection, _SQL["analyze_results"])
