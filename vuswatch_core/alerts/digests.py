"""Raises one digest for each panel and release, once the panel's own candidates are scored."""

from collections.abc import Iterator
from contextlib import suppress

from psycopg.errors import SerializationFailure

from vuswatch_core.alerts import history, message
from vuswatch_core.alerts.compare import Comparison, compare
from vuswatch_core.alerts.settings import AlertSettings
from vuswatch_core.literature import shelf
from vuswatch_core.panels.panel import Panel, from_row
from vuswatch_core.store.sql import Connection, Row, one, queries, script

_SQL = queries(__file__)
MOST_PAPERS = 5
FOLD_FROM = 5
"""A lab that reworded this many summaries gets a line of its own."""


def digests_pending(connection: Connection) -> bool:
    """Whether a panel still awaits its digest. A message that is in the outbox doesn't count."""
    return bool(_due(connection))


def raise_digests(connection: Connection) -> None:
    for due in _due(connection):
        # One snapshot shows a release and its scores whole, without waiting for an ingest that is under way.
        # If the panel has changed since the snapshot was taken, the next round takes it up.
        with suppress(SerializationFailure), connection.transaction():
            connection.execute("set transaction isolation level repeatable read")
            row = connection.execute(_SQL["take_panel"], [due["id"]]).fetchone()
            if row and due in _due(connection):
                _raise_if_scored(connection, from_row(row), row["reported_threshold"])


def _due(connection: Connection) -> list[Row]:
    return connection.execute(_SQL["due"]).fetchall()


def _raise_if_scored(connection: Connection, panel: Panel, former_threshold: float | None) -> None:
    values = {"panel": panel.id, "reported": panel.reported_release, "threshold": panel.threshold}
    unscored = one(connection, _SQL["scoring"], {**values, "state": "pending"})["count"]
    if unscored and not one(connection, _SQL["scoring_given_up"], values)["given_up"]:
        return
    span = one(connection, _SQL["span"], values)
    day = span["release_date"]
    found = compare(connection, panel, span["releases"], day, former_threshold) if span["advanced"] else Comparison()
    notes = [*_notes(connection, values, span, found), *_papers(connection, panel)]
    if unscored:
        notes.insert(0, "The model is not available, so votes are missing. A later digest reports what they bring.")
    backlog = _backlog(one(connection, _SQL["backlog"], values)) if span["backlog"] else None
    if backlog and not span["dates"] and not found.alerts:
        kind, headline = "backlog", f"Backlog in the ClinVar release of {day}: {backlog}"
    else:
        news = f"{_count(len(found.alerts), 'variant')} to review" if found.alerts else "No variant alerts"
        kind, headline = "release", f"{news} in the ClinVar release of {day}"
        notes += [f"Backlog: {backlog}."] if backlog else []
    history.record(connection, panel.id, kind, f"release {span['id']}", headline, notes, found.alerts)
    script(connection, _SQL["reported"], {**values, "advanced": span["advanced"]})


def _backlog(counts: Row) -> str:
    return (
        f"{_count(counts['high'], 'variant')} with a high vote ({counts['twice']:,} from two or more labs), "
        f"and {counts['flagged']:,} more with a rule reason"
    )


def _notes(connection: Connection, values: Row, span: Row, found: Comparison) -> Iterator[str]:
    failed = one(connection, _SQL["scoring"], {**values, "state": "failed"})
    if failed["count"]:
        yield (
            f"Scoring FAILED for {_count(failed['count'], 'VUS submission')} ({_few(failed['scvs'])}), "
            "so a vote may be missing. After `vuswatch jobs retry`, the next digest reports what they bring."
        )
    if lost := [row["text"] for row in connection.execute(_SQL["lost_genes"], values)]:
        yield f"ClinVar no longer has {_few(lost)}. If a gene was renamed, put its new symbol on the panel."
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
    url = message.panel_url(AlertSettings().public_url, panel.name)
    lines = []
    for paper in papers[:MOST_PAPERS]:
        variant = shelf.variant(connection, paper["variation_id"]) or {}
        name = variant.get("name") or f"VariationID {paper['variation_id']}"
        lines.append(f"{name}: {paper['line']}. {url}/variants/{paper['variation_id']}")
    if rest := len(papers) - len(lines):
        lines.append(f"The next digest will go on with {_count(rest, 'more such paper')}.")
    return lines


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _few(names: list[str]) -> str:
    return ", ".join(names[:10]) + (" and more" if len(names) > 10 else "")
