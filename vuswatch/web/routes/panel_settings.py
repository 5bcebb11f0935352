"""Making and changing a panel: its list, its rules, its channels and its members."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response, UploadFile
from pydantic import BaseModel

from vuswatch.web.access import Admin
from vuswatch.web.forms import Confirmed, Text, confirm
from vuswatch.web.visits import AnyVisit, Managing, Viewing, Visit
from vuswatch_core import files
from vuswatch_core.alerts import channels
from vuswatch_core.errors import StaleError, UserError
from vuswatch_core.panels import editing, lists
from vuswatch_core.panels.editing import Edit
from vuswatch_core.panels.entries import Holds, entry
from vuswatch_core.panels.panel import Panel, describe, entries, panel_path
from vuswatch_core.ranking.rules import HIGH
from vuswatch_core.review import accounts, panel_edits
from vuswatch_core.review.terms import PanelRole

router = APIRouter()
NAMED_IN_QUESTION = 20


class PanelForm(BaseModel):
    """The fields of the forms for a new panel, for its list and for its rules. Each sends its own."""

    name: str = ""
    threshold: float = HIGH
    organisation: str = ""
    literature: bool = False
    pasted: str = ""
    file: UploadFile | None = None
    holds: Holds = Holds.EITHER
    build: str = ""
    rating: str = "green"
    panelapp: str = ""
    change: Literal["add", "drop", "entries"] = "add"
    confirmed: bool = False
    last_action: int | None = None

    def listed(self) -> lists.ReadList:
        """The upload and the paste, together."""
        sources = [files.from_bytes("the pasted list", self.pasted.encode())] if self.pasted.strip() else []
        if self.file and self.file.filename:
            sources.append(files.from_bytes(self.file.filename, self.file.file.read(), lists.MAX_BYTES))
        if not sources:
            raise UserError("paste a list, or choose a file")
        reading = lists.HowToRead(holds=self.holds, build=self.build, rating=self.rating, panelapp=self.panelapp)
        read = [lists.read_list(source, reading) for source in sources]
        return lists.ReadList(
            entries=[e for each in read for e in each.entries], notes=[n for each in read for n in each.notes]
        )

    def rules(self) -> Edit:
        return Edit(threshold=self.threshold, organisation=self.organisation, literature=self.literature)


Fields = Annotated[PanelForm, Form()]
LastAction = Annotated[int | None, Form()]


def _to_settings(visit: Visit[Panel], *notes: str, **told: object) -> Response:
    return visit.go_to(f"{visit.base}/settings", notes=notes, **told)


def _save(visit: Visit[Panel], edit: Edit, last_action: int | None, *notes: str) -> Response:
    saved = panel_edits.save(visit.db, visit.panel.name, edit, actor=visit.user.name, last_action=last_action)
    return visit.go_to(f"{panel_path(saved.name)}/settings", notes=notes)


@router.get("/new-panel")
def new_panel(visit: AnyVisit, _: Admin) -> Response:
    return visit.page("new_panel.html", form=PanelForm())


@router.post("/new-panel")
def create(visit: AnyVisit, _: Admin, form: Fields) -> Response:
    listed = form.listed()
    panel = panel_edits.save(visit.db, form.name.strip(), replace(form.rules(), entries=listed.entries), create=True)
    return visit.go_to(f"{panel_path(panel.name)}/settings", notes=[f"{panel.name} is on watch", *listed.notes])


@router.get("/panels/{panel}/settings")
def settings(visit: Viewing) -> Response:
    listed, own = describe(visit.db, visit.panel), channels.listed(visit.db, visit.panel)
    users = accounts.accounts(visit.db)
    return visit.page("settings.html", form=PanelForm(), listed=listed, channels=own, accounts=users)


@router.post("/panels/{panel}/list")
def change_list(visit: Managing, form: Fields) -> Response:
    listed = form.listed()
    if form.change == "entries":
        changes = panel_edits.list_changes(entries(visit.db, visit.panel), listed.entries, NAMED_IN_QUESTION)
        question = f"Replace the whole list of {visit.panel.name}, with this result?"
        confirm(form.confirmed, "\n".join([question, *(changes or ["No row changes"])]))
    edits = {"add": Edit(add=listed.entries), "drop": Edit(drop=listed.entries), "entries": Edit(listed.entries)}
    return _save(visit, edits[form.change], form.last_action, "the list is saved", *listed.notes)


@router.post("/panels/{panel}/entry")
def correct_entry(visit: Managing, text: Text, instead: Text = "", last_action: LastAction = None) -> Response:
    """Remove an entry's rows, or give them another name. They then keep their place and the lab's own columns."""
    rows = entries(visit.db, visit.panel)
    if not (keys := {(row.kind, row.key) for row in rows if row.text == text}):
        raise StaleError(f"{text[:80]!r} is no longer on the list")
    if instead:
        meant = entry(instead)
        named = partial(replace, kind=meant.kind, key=meant.key, text=meant.text, problem=meant.problem)
        rows = [named(row) if (row.kind, row.key) in keys else row for row in rows]
    else:
        rows = [row for row in rows if (row.kind, row.key) not in keys]
    return _save(visit, Edit(rows), last_action, f"{text[:80]} is now {instead}" if instead else f"removed {text[:80]}")


@router.post("/panels/{panel}/rules")
def change_rules(visit: Managing, form: Fields) -> Response:
    return _save(visit, replace(form.rules(), name=form.name.strip() or None), form.last_action, "the rules are saved")


@router.post("/panels/{panel}/channels")
def add_channel(visit: Managing, _: Admin, url: Text) -> Response:
    """For administrators alone: a channel makes the server connect to any address that it names."""
    added = channels.add(visit.db, visit.panel, url)
    return _to_settings(visit, f"added the {added['kind']} channel", secret=added["new_secret"])


@router.post("/panels/{panel}/channels/remove")
def remove_channel(visit: Managing, channel: Annotated[int, Form()], confirmed: Confirmed = False) -> Response:
    if not (found := next((row for row in channels.listed(visit.db, visit.panel) if row["id"] == channel), None)):
        raise StaleError("that channel has been removed already")
    named = f"the {found['kind']} channel {found['label']}"
    confirm(confirmed, f"Remove {named}? It will get no more digests, and its URL can't be recovered.")
    channels.remove(visit.db, visit.panel, channel)
    return _to_settings(visit, f"removed {named}")


@router.post("/panels/{panel}/channels/test")
def send_sample(visit: Managing) -> Response:
    results = channels.send_sample(visit.db, visit.panel)
    sent = [f"{row['label']}: sample sent" for row in results if not row["error"]]
    failures = [f"The sample was not sent to {row['label']}: {row['error']}" for row in results if row["error"]]
    return _to_settings(visit, *sent, failures=failures)


@router.post("/panels/{panel}/members")
def set_role(visit: Managing, name: Text, role: Annotated[PanelRole | None, Form()] = None) -> Response:
    accounts.grant(visit.db, accounts.named(visit.db, name), visit.panel.id, role)
    return _to_settings(visit, f"{name} is a {role}" if role else f"{name} has no role here")


@router.post("/panels/{panel}/remove")
def remove(visit: Managing, _: Admin, typed: Annotated[str, Form(alias="confirm")]) -> Response:
    if typed.strip() != visit.panel.name:
        raise UserError(f"to remove the panel with its decisions and digests, type its name: {visit.panel.name}")
    editing.remove(visit.db, visit.panel.name)
    return visit.go_to("/panels")
