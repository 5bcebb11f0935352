"""Loads a release: its changes, their jobs and the new ranks commit together, or nothing does."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path

from psycopg.types.json import Jsonb

from vuswatch_core.alerts.baseline import keep_earlier_scores
from vuswatch_core.errors import UserError
from vuswatch_core.jobs import scope
from vuswatch_core.panels.gene_resolver import check_scope
from vuswatch_core.panels.matching import on_release
from vuswatch_core.priority import gene_records, outlooks
from vuswatch_core.priority.rerank import rerank_all_models
from vuswatch_core.progress import Progress
from vuswatch_core.store.database import Store
from vuswatch_core.store.locks import Lock, hold
from vuswatch_core.store.selection import EVERY_VARIANT, Selection
from vuswatch_core.store.sql import Connection, one, queries, script
from vuswatch_producer import diff, guards
from vuswatch_producer.hashes import RecordIndex
from vuswatch_producer.releases import ReleaseFile, open_release
from vuswatch_producer.staging import Stager

_SQL = queries(__file__)


@dataclass(frozen=True)
class Options:
    release_date: date | None = None
    variants: Path | None = None
    partial: bool = False
    allow_removals: bool = False
    rebaseline: bool = False
    dry_run: bool = False
    genes: scope.Genes | None = None
    """What to score, besides what panels watch. None keeps the store's scope."""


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


def last_release(connection: Connection) -> guards.LastRelease | None:
    row = connection.execute(_SQL["last_release"]).fetchone()
    return guards.LastRelease(**row) if row else None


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
    last = last_release(connection)
    if last and not options.rebaseline:
        guards.check_succession(file, dated, last, partial=partial)

    release_id = one(connection, _SQL["next_id"])["id"]
    # A dry run would leave dead rows behind, and in an excerpt a staged row replaces a stored one.
    empty_store = release_id == 1 and not partial and not options.dry_run
    stager = Stager(connection, release_id, file.source.format, empty_store=empty_store)
    indexes = _read(connection, files, stager, progress, partial=partial, rebaseline=options.rebaseline)
    if new_reader := not partial and any(index.outdated for index in indexes):
        diff.note_reread(connection, indexes)
    counts = diff.derive(connection, release_id, partial=partial, empty_store=empty_store)
    guards.check_counts(file, counts, any_records=indexes[0].found_any(), allow_removals=options.allow_removals)
    in_file = counts.staged if partial else counts.stored + counts.newly_read + counts.added - counts.removed
    report = Report(
        release_date=dated,
        format=file.source.format,
        partial=partial,
        added=counts.added,
        changed=counts.changed,
        removed=counts.removed,
        unchanged=in_file - counts.added - counts.changed,
        unknown_terms=counts.unknown_terms,
    )
    if options.dry_run:
        return report

    hold(connection, Lock.CONTENT)
    on_accept(connection)
    baseline = not partial and (last is None or options.rebaseline)
    earlier_scope = scope.stored(connection)
    if options.genes is not None:
        scope.limit_to(connection, options.genes)
    scoped = options.genes if isinstance(options.genes, frozenset) and not partial else frozenset()
    is_news = counts.moved or counts.removed or baseline or not last or last.misdated or dated != last.release_date
    if is_news:
        _record(connection, release_id, report, source=file.path.name, baseline=baseline)
    elif counts.touched:
        release_id -= 1  # a new reader has read the stored release again, and no panel is owed a digest for that
    else:
        check_scope(connection, scoped, earlier_scope)
        outlooks.catch_up(connection)
        return report
    former_genes = gene_records.genes_of(connection, diff.TOUCHED)
    diff.apply(connection, release_id, empty_store=empty_store)
    if new_reader:
        diff.keep_reading_quiet(connection, counts)
    touched = EVERY_VARIANT if empty_store else diff.TOUCHED
    _update_panels_jobs_and_ranks(connection, release_id, counts, touched, former_genes, backfill=baseline)
    check_scope(connection, scoped, earlier_scope)
    for index in indexes:
        index.save_excerpt(diff.touched_ids(connection)) if partial else index.save_release()
    return report


def _record(connection: Connection, release_id: int, report: Report, *, source: str, baseline: bool) -> None:
    """Add the release to the store's history."""
    if not report.partial:
        stood_at = one(connection, _SQL["today"])["release_date"]
        script(connection, _SQL["correct_dates"], {"dated": report.release_date})
        if stood_at and stood_at > report.release_date:
            script(connection, _SQL["go_back_in_time"], {"dated": report.release_date})
    row = {**asdict(report), "unknown_terms": Jsonb(report.unknown_terms)}
    connection.execute(_SQL["insert"], {**row, "id": release_id, "source": source, "baseline": baseline})
    keep_earlier_scores(connection, release_id)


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


def _update_panels_jobs_and_ranks(
    connection: Connection,
    release_id: int,
    counts: diff.Counts,
    variants: Selection,
    former_genes: list[str],
    *,
    backfill: bool,
) -> None:
    if large := counts.staged > counts.stored / 5:
        # Without this, the queries below and the next command's would be planned for tables of the former size.
        script(connection, _SQL["analyze"])
    on_release(connection, release_id, variants)
    scope.enqueue_and_promote(connection, variants, backfill=backfill)
    outlooks.follow(connection, variants, former_genes)
    rerank_all_models(connection, variants)
    if large:
        script(connection, _SQL["analyze_results"])
