"""Panels kept in a TOML file."""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from vuswatch_core import files
from vuswatch_core.alerts import channels
from vuswatch_core.errors import UserError
from vuswatch_core.panels import lists
from vuswatch_core.panels.editing import Edit
from vuswatch_core.panels.entries import Entry, EntryKind, Holds
from vuswatch_core.panels.panel import Panel, entries, find
from vuswatch_core.ranking.rules import HIGH
from vuswatch_core.review.accounts import SYSTEM
from vuswatch_core.review.panel_edits import save
from vuswatch_core.store.sql import Connection, Row


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class _Webhook(_Section):
    url: str
    secret: str | None = None


class _Definition(_Section):
    genes: list[str] | str = []
    variants: list[str] | str = []
    build: str | None = None
    rating: str = "green"
    panelapp: str | None = None
    threshold: float = HIGH
    organisation: str = ""
    literature: bool = False
    channels: list[str | _Webhook] | None = None


class _File(_Section):
    panels: dict[str, _Definition] = Field(min_length=1)


@dataclass(frozen=True, kw_only=True)
class Applied:
    panel: Panel
    notes: list[str]
    channels: list[Row]


def apply(connection: Connection, path: Path, actor: str = SYSTEM) -> list[Applied]:
    """Make each panel in the file what the file says, all or none."""
    source = files.from_path(path, lists.MAX_BYTES)
    try:
        defined = _File.model_validate(tomllib.loads(source.text)).panels
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{source.name} is not valid TOML: {error}") from None
    except ValidationError as error:
        problem = error.errors()[-1]
        place = ".".join(map(str, problem["loc"][:3]))
        raise UserError(f"{source.name}: {place}: {problem['msg']}; see `vuswatch panel apply --help`") from None
    with connection.transaction():
        return [_apply(connection, name, definition, path.parent, actor) for name, definition in defined.items()]


def _apply(connection: Connection, name: str, defined: _Definition, folder: Path, actor: str) -> Applied:
    listed: list[Entry] = []
    notes: list[str] = []
    for given, holds in ((defined.genes, Holds.GENES), (defined.variants, Holds.VARIANTS)):
        reading = lists.HowToRead(holds=holds, build=defined.build, rating=defined.rating, panelapp=defined.panelapp)
        if isinstance(given, str):
            found = lists.read_argument(given, reading, str(folder))
            listed += found.entries
            notes += found.notes
        else:
            listed += lists.read_names(given, reading)
    edit = Edit(listed, threshold=defined.threshold, organisation=defined.organisation, literature=defined.literature)
    panel = save(connection, name, edit, create=find(connection, name) is None, actor=actor)
    if defined.channels is None:
        return Applied(panel=panel, notes=notes, channels=[])
    hooks = [_Webhook(url=channel) if isinstance(channel, str) else channel for channel in defined.channels]
    wanted = [(from_environment(hook.url), hook.secret and from_environment(hook.secret)) for hook in hooks]
    return Applied(panel=panel, notes=notes, channels=channels.replace_all(connection, panel, wanted))


def from_environment(value: str) -> str:
    """`env:NAME` keeps a secret out of a file and of the shell's history."""
    if not value.startswith("env:"):
        return value
    if found := os.environ.get(value[4:]):
        return found
    raise UserError(f"the environment variable {value[4:]} is not set")


def export(connection: Connection, panels: Sequence[Panel]) -> str:
    """Without channels, which hold secrets, and without the lab's own columns.

    A row that could not be read is given as a comment: out of its place, it might be read as something else.
    """
    defined, unread = {}, []
    for panel in panels:
        rows = entries(connection, panel)
        unread += [f"# Not read in {panel.name}: {row.text!r}\n" for row in rows if row.kind == EntryKind.UNREADABLE]
        read = [row for row in rows if row.kind != EntryKind.UNREADABLE]
        defined[panel.name] = {
            "threshold": panel.threshold,
            "organisation": panel.organisation or "",
            "literature": panel.literature,
            "genes": [row.text for row in read if row.part is Holds.GENES],
            "variants": [row.text for row in read if row.part is Holds.VARIANTS],
        }
    return "".join(unread) + tomli_w.dumps({"panels": defined})
