"""Raises one digest for each panel and release, once the panel's own candidates are scored.

A change of class needs no score. While scoring is stuck or off, a digest that has one goes out at once, and a second
brings what the scores add.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from psycopg import Rollback
from psycopg.errors import SerializationFailure

from vuswatch_core.alerts import history, message
from vuswatch_core.alerts.compare import Comparison, compare
from vuswatch_core.alerts.events import Tally
from vuswatch_core.alerts.settings import AlertSettings
from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.jobs.priorities import PRIORITY_PARAMETERS
from vuswatch_core.literature import shelf
from vuswatch_core.panels.panel import Panel, from_row
from vuswatch_core.store.sql import Connection, Row, one, queries, script
from vuswatch_core.wording import counted, first_few

_SQL = queries(__file__)
MOST_PAPERS = 5
FOLD_FROM = 5
"""A lab that reworded this many summaries gets a line of its own."""
LONGEST_WAIT = timedelta(minutes=15)
"""How long a change of class waits for the scores of its release."""
LONGEST_OUTAGE = timedelta(minutes=1)
"""It waits no longer than this for a model that is away."""


def digests_pending(connection: Connection) -> bool:
    """Whether a digest is about to be raised. One that has nothing to say until scoring goes on doesn't count."""
    return any(due["unsearched"] or not _unscored(connection, due["id"]) for due in _due(connection))


def raise_digests(connection: Connection, *, scoring_here: bool = True) -> None:
    """Without `scoring_here`, the caller will score nothing more, so a digest waits only for other processes."""
    for due in _due(connection):
        # One snapshot shows a release and its scores whole, without waiting for an ingest that is under way.
        # If the panel has changed since the snapshot was taken, the next round takes it up.
        with suppress(SerializationFailure), connection.transaction():
            connection.execute("set transaction isolation level repeatable read")
            row = connection.execute(_SQL["take_panel"], [due["id"]]).fetchone()
            if not row or due not in _due(connection):
                continue
            if not _unscored(connection, due["id"]):
                _raise_digest(connection, from_row(row), row["reported_threshold"], unscored=False)
            elif due["unsearched"] and not _scores_are_coming(connection, due["id"], scoring_here=scoring_here):
                _raise_digest(connection, from_row(row), row["reported_threshold"], unscored=True)
                connection.execute(_SQL["searched"], {"panel": due["id"]})


def _due(connection: Connection) -> list[Row]:
    return connection.execute(_SQL["due"]).fetchall()


def _unscored(connection: Connection, panel_id: int) -> bool:
    values = {**PRIORITY_PARAMETERS, "panel": panel_id, "state": "pending"}
    return bool(one(connection, _SQL["scoring"], values)["count"])


def _scores_are_coming(connection: Connection, panel_id: int, *, scoring_here: bool) -> bool:
    values = {"panel": panel_id, "scoring_here": scoring_here}
    limits = {"longest_wait": LONGEST_WAIT, "longest_outage": LONGEST_OUTAGE}
    return bool(one(connection, _SQL["scores_are_coming"], values | limits)["coming"])


def _raise_digest(connection: Connection, panel: Panel, former_threshold: float | None, *, unscored: bool) -> None:
    values = {"panel": panel.id, "reported": panel.reported_release, "threshold": panel.threshold}
    span = one(connection, _SQL["span"], values)
    # With no new release, this is a new panel's first digest, or else a second one for scores that came late.
    second = not span["advanced"] and not span["first"]
    compared = span["advanced"] or second
    with connection.transaction():
        found = Comparison()
        if compared:
            found = compare(connection, panel, span["releases"], span["release_date"], former_threshold)
        news = found.alerts or found.counted
        if unscored and not news:
            raise Rollback  # nothing is urgent, so the release can have its one digest when it is scored
        if second and news:
            _record_second(connection, panel, span, found)
        elif not second:
            _record(connection, panel, values, span, found, unscored=unscored)
        script(connection, _SQL["reported"], {**values, "compared": compared})


def _record(connection: Connection, panel: Panel, values: Row, span: Row, found: Comparison, *, unscored: bool) -> None:
    day = span["release_date"]
    notes = [*_notes(connection, values, span, found), *_papers(connection, panel)]
    if unscored and (waiting := one(connection, _SQL["unjudged"], values)["count"]):
        notes.insert(
            0,
            f"Scoring is held up or off, with {counted(waiting, 'changed VUS submission')} yet to be read. "
            "If that brings a high vote or new evidence, a second digest follows.",
        )
    backlog = _backlog(one(connection, _SQL["backlog"], values)) if span["baseline"] or span["first"] else None
    if backlog and not span["dates"] and not found.alerts:
        kind, headline = "backlog", f"Backlog in the ClinVar release of {day}: {backlog}"
    else:
        news = f"{counted(len(found.alerts), 'variant')} to review" if found.alerts else "No variant alerts"
        kind, headline = "release", f"{news} in the ClinVar release of {day}"
        notes += [f"Backlog{', as far as it is scored' if unscored else ''}: {backlog}."] if backlog else []
    _store(connection, panel, found, kind=kind, key=f"release {span['id']}", headline=headline, notes=notes)


def _record_second(connection: Connection, panel: Panel, span: Row, found: Comparison) -> None:
    """For what the scores add to a digest that went out without them."""
    news = f"{counted(len(found.alerts), 'variant')} to review"
    headline = f"{news}, now that the ClinVar release of {span['release_date']} is scored"
    key = f"scores after digest {history.digests(connection, panel.id, 1)[0]['id']}"
    _store(connection, panel, found, kind="release", key=key, headline=headline, notes=[])


def _store(
    connection: Connection, panel: Panel, found: Comparison, *, kind: str, key: str, headline: str, notes: list[str]
) -> None:
    digest_id = history.next_id(connection)
    url = f"{message.panel_url(AlertSettings.of_store(connection).public_url, panel.name)}/digests/{digest_id}"
    history.record(
        connection,
        panel.id,
        kind=kind,
        key=key,
        headline=headline,
        notes=[*_counted_lines(found, url), *notes],
        digest_id=digest_id,
        rows=found.alerts,
        counted=found.counted,
    )


def _counted_lines(found: Comparison, digest_url: str) -> Iterator[str]:
    tallies = Counter(row["tally"] for row in found.counted)
    if new := tallies[Tally.NEW_PATHOGENIC]:
        yield (
            f"In your genes, {counted(new, 'other variant')} came into ClinVar as P/LP. "
            f"{digest_url}?counted={Tally.NEW_PATHOGENIC}"
        )
    if moved := tallies[Tally.BENIGN]:
        became = sum(row["status"] == Label.BENIGN for row in found.counted)
        yield (
            f"In your genes, {counted(became, 'other variant')} became B/LB, and {moved - became:,} stopped being so. "
            f"{digest_url}?counted={Tally.BENIGN}"
        )


def _backlog(counts: Row) -> str:
    return (
        f"{counted(counts['high'], 'variant')} with a high vote ({counts['twice']:,} from two or more labs), "
        f"and {counts['flagged']:,} more with a rule reason"
    )


def _notes(connection: Connection, values: Row, span: Row, found: Comparison) -> Iterator[str]:
    failed = one(connection, _SQL["scoring"], {**PRIORITY_PARAMETERS, **values, "state": "failed"})
    if failed["count"]:
        yield (
            f"Scoring FAILED for {counted(failed['count'], 'VUS submission')} ({first_few(failed['scvs'], 10)}), "
            "so a vote may be missing. After `vuswatch jobs retry`, a second digest reports what they bring."
        )
    if lost := [row["text"] for row in connection.execute(_SQL["lost_genes"], values)]:
        yield f"ClinVar no longer has {first_few(lost, 10)}. If a gene was renamed, put its new symbol on the panel."
    yield from [row["text"] for row in connection.execute(_SQL["take_list_notices"], values)]
    if len(span["dates"]) > 1:
        yield f"This digest covers the releases of {', '.join(map(str, span['dates']))}."
    for lab, count in found.reworded.most_common(5):
        if count >= FOLD_FROM:
            yield f"{lab} reworded {count:,} summaries with no change of class, and none of them is an alert."


def _papers(connection: Connection, panel: Panel) -> list[str]:
    """A line for each new uncited paper. Those past the first few wait for the next digest."""
    papers = shelf.unreported(connection, panel.id) if panel.literature else []
    shelf.mark_reported(connection, panel.id, papers[:MOST_PAPERS])
    url = message.panel_url(AlertSettings.of_store(connection).public_url, panel.name)
    lines = []
    for paper in papers[:MOST_PAPERS]:
        variant = shelf.variant(connection, paper["variation_id"]) or {}
        name = variant.get("name") or f"VariationID {paper['variation_id']}"
        lines.append(f"{name}: {paper['line']}. {url}/variants/{paper['variation_id']}")
    if rest := len(papers) - len(lines):
        lines.append(f"The next digest will go on with {counted(rest, 'more such paper')}.")
    return lines
