"""A panel, and what its list matched."""

from dataclasses import asdict, dataclass, fields
from urllib.parse import quote

from vuswatch_core.clinvar import genes
from vuswatch_core.errors import UserError
from vuswatch_core.panels.entries import Entry, EntryKind, Holds, date_candidates, is_date
from vuswatch_core.panels.outcome import Outcome
from vuswatch_core.store.sql import Connection, Row, one, queries

_SQL = queries(__file__)


@dataclass(frozen=True)
class Panel:
    id: int
    name: str
    threshold: float
    literature: bool
    organisation: str | None
    org_id: int | None
    org_name: str | None
    reported_release: int


def panel_path(name: str) -> str:
    """Its address in the app. A slash is written as ~, which no name holds, since servers and proxies decode %2F."""
    return f"/panels/{quote(name.replace('/', '~'), safe='')}"


def from_row(row: Row) -> Panel:
    return Panel(**{field.name: row[field.name] for field in fields(Panel)})


def every(connection: Connection) -> list[Panel]:
    return list(map(from_row, connection.execute(_SQL["every"])))


def find(connection: Connection, name: str) -> Panel | None:
    row = connection.execute(_SQL["find"], [name.replace("\0", "")]).fetchone()
    return from_row(row) if row else None


def get(connection: Connection, name: str) -> Panel:
    if panel := find(connection, name):
        return panel
    raise UserError(f"there is no panel named {name!r}: `vuswatch panel list` shows those there are")


def get_if_named(connection: Connection, name: str | None) -> Panel | None:
    """For an optional filter. An empty name is an error: it may be a script's unset variable."""
    return None if name is None else get(connection, name)


def id_if_named(connection: Connection, name: str | None) -> int | None:
    return None if name is None else get(connection, name).id


def entries(connection: Connection, panel: Panel) -> list[Entry]:
    """The rows of its list, in their order."""
    stored = ("kind", "key", "text", "problem", "source", "line", "cells")
    rows = connection.execute(_SQL["rows"], [panel.id])
    return [Entry(holds=Holds(row["list"]), **{column: row[column] for column in stored}) for row in rows]


def overview(connection: Connection) -> list[Row]:
    """A row for each panel, with its counts."""
    return connection.execute(_SQL["overview"]).fetchall()


def describe(connection: Connection, panel: Panel) -> Row:
    """The settings, `genes` and `variants` that matched, and the `unmatched` entries with their `problems`.

    `outcomes` counts the list's `rows`. Until a release is loaded nothing can be `checked`, and every well-formed
    entry is listed as it was read. The lab's own columns are never part of this.
    """
    checked = one(connection, _SQL["is_loaded"])["loaded"]
    symbols, variants, problems, translated = [], [], [], []
    outcomes = {outcome.value: 0 for outcome in Outcome}
    for row in connection.execute(_SQL["entries"], {"panel": panel.id}):
        outcomes[row["outcome"]] += row["rows"]
        if row["outcome"] != Outcome.MATCHED and (checked or row["outcome"] != Outcome.NOT_IN_CLINVAR):
            problems.append(_problem(row))
            continue
        if row["kind"] == EntryKind.GENE:
            approved = genes.approved(row["gene"] or row["key"]) if not row["symbol"] else None
            symbols.append(approved.symbol if approved else row["symbol"] or row["key"])
        else:
            variants.append({"entry": row["text"], "variation_ids": row["variation_ids"]})
        if row["note"] and checked:
            translated.append({"entry": row["text"], "note": row["note"]})
    return {
        **{name: value for name, value in asdict(panel).items() if name not in ("id", "reported_release")},
        "checked": checked,
        "rows": sum(outcomes.values()),
        "outcomes": outcomes,
        "genes": sorted(set(symbols), key=str.upper),
        "variants": variants,
        "translated": translated,
        "unmatched": [problem["entry"] for problem in problems],
        "problems": problems,
    }


def _problem(row: Row) -> Row:
    text = row["text"]
    cause = row["note"] or "it did not match; the next release or edit says why"
    return {
        "entry": text,
        "outcome": row["outcome"],
        "cause": f"{cause}; it stays on watch" if row["outcome"] == Outcome.NOT_IN_CLINVAR else cause,
        "suggestions": date_candidates(text) if is_date(text) else row["suggestions"] or [],
        "candidates": row["candidates"],
        "source": row["source"],
        "lines": row["lines"] or [],
    }
