"""Adds, changes and removes panels."""

import re
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass

from psycopg.types.json import Json

from vuswatch_core.clinvar.names import tidy
from vuswatch_core.errors import UserError
from vuswatch_core.panels import matching
from vuswatch_core.panels.entries import Entry, Holds, variant
from vuswatch_core.panels.lists import MAX_ENTRIES
from vuswatch_core.panels.panel import Panel, entries, find, get
from vuswatch_core.panels.resolver import resolve
from vuswatch_core.store.locks import Lock, hold
from vuswatch_core.store.sql import Connection, one, queries, script

_SQL = queries(__file__)
_NAME = re.compile(r"\w([\w .+&(),'\u2019/-]{0,62}[\w)'\u2019])?")


@dataclass(frozen=True)
class Edit:
    """What to change. A field that is None stays as it is."""

    entries: Sequence[Entry] | None = None
    """Replaces the whole list, or the parts of it in `replaced`."""
    _: KW_ONLY
    replaced: Collection[Holds] = (Holds.GENES, Holds.VARIANTS)
    add: Sequence[Entry] = ()
    drop: Sequence[Entry] = ()
    threshold: float | None = None
    organisation: str | None = None
    """An OrgID or a submitter's name, or "" for none."""
    literature: bool | None = None
    name: str | None = None


def save(connection: Connection, name: str, edit: Edit, *, create: bool = False) -> Panel:
    """Change a panel, or with `create` add one. `review.panel_edits` also queues the scoring of what it watches."""
    if edit.threshold is not None and not 0.01 <= edit.threshold <= 1:
        raise UserError(f"the threshold is a probability from 0.01 to 1, such as 0.8, not {edit.threshold:g}")
    with connection.transaction():
        hold(connection, Lock.CONTENT)
        if create:
            connection.execute(_SQL["insert"], [_free_name(connection, name, None)])
        panel = get(connection, name)
        name = panel.name if edit.name is None else _free_name(connection, edit.name, panel)
        values = {"panel": panel.id, "name": name, "threshold": edit.threshold, "literature": edit.literature}
        connection.execute(_SQL["update"], values)
        if edit.organisation is not None:
            _set_organisation(connection, panel, edit.organisation)
        if edit.entries is not None or edit.add or edit.drop:
            _set_rows(connection, panel, _edited(connection, panel, edit))
        matching.match(connection, [panel.id])
        return get(connection, name)


def remove(connection: Connection, name: str) -> None:
    """With its decisions, digests and undelivered messages. Scores stay."""
    with connection.transaction():
        hold(connection, Lock.CONTENT)
        script(connection, _SQL["remove"], {"panel": get(connection, name).id})


def has_decisions(connection: Connection, panel: Panel) -> bool:
    return bool(one(connection, _SQL["has_decisions"], {"panel": panel.id})["any"])


def _free_name(connection: Connection, name: str, renamed: Panel | None) -> str:
    if not _NAME.fullmatch(name):
        raise UserError(f"a panel's name is up to 64 letters, digits, spaces and _.+&(),'/- and not {name[:80]!r}")
    if (other := find(connection, name)) and other != renamed:
        raise UserError(f"there is already a panel named {other.name!r}: change it with `vuswatch panel edit`")
    return name


def _set_organisation(connection: Connection, panel: Panel, typed: str) -> None:
    organisation = " ".join(typed.replace("\0", "").split())[:300] or None
    number = re.fullmatch(r"(?i)(?:org ?id:? ?)?([0-9]{1,9})", tidy(typed))
    if organisation != panel.organisation:
        connection.execute(_SQL["set_organisation"], [organisation, number and int(number[1]), panel.id])


def _edited(connection: Connection, panel: Panel, edit: Edit) -> list[Entry]:
    rows = entries(connection, panel)
    if edit.entries is not None:
        rows = [*(row for row in rows if row.part not in edit.replaced), *edit.entries]
    # Adding a list twice doesn't double it, but a new case with a listed variant is a new row.
    present = {(row.kind, row.key, *row.cells.items()) for row in rows}
    rows += [row for row in edit.add if (row.kind, row.key, *row.cells.items()) not in present]
    if edit.drop:
        rows = _without(connection, panel, rows, edit.drop)
    if len(rows) > MAX_ENTRIES:
        raise UserError(f"a panel can have {MAX_ENTRIES:,} entries, not {len(rows):,}")
    return rows


def _without(connection: Connection, panel: Panel, rows: list[Entry], dropped: Sequence[Entry]) -> list[Entry]:
    """A row goes by the name that it was given, or by any other name of the gene or variant that it matched."""
    matched = {(row["kind"], row["key"]): row for row in connection.execute(_SQL["matches"], [panel.id])}
    handles = []
    for row in rows:
        match = matched.get((row.kind, row.key), {"gene": None, "variation_ids": []})
        handles.append({row.key, row.text.upper(), variant(row.text).key, match["gene"], *match["variation_ids"]})
    listed = set().union(*handles)
    going: set[object] = set()
    for entry, found in zip(dropped, resolve(connection, [entry.text for entry in dropped]), strict=True):
        if not (own := {entry.key, entry.text.upper(), found.variation_id or 0} & listed):
            raise UserError(f"{entry.text!r} is not on the panel's list")
        going |= own
    return [row for row, own in zip(rows, handles, strict=True) if going.isdisjoint(own)]


def _set_rows(connection: Connection, panel: Panel, rows: list[Entry]) -> None:
    connection.execute(_SQL["delete_rows"], [panel.id])
    with connection.cursor().copy(_SQL["copy_rows"]) as copy:
        for position, row in enumerate(rows, 1):
            named = (row.part.value, str(row.kind), row.key, row.text, row.problem)
            copy.write_row((panel.id, position, *named, row.source, row.line, Json(row.cells)))
    script(connection, _SQL["set_entries"], {"panel": panel.id})
