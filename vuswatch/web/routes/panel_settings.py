"""Making and changing a panel: its list, its rules, its channels and its members."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import BaseModel

from vuswatch.web.access import Admin, Db, Managed, User, Viewed
from vuswatch.web.forms import Confirmed, LastAction, confirm, tell
from vuswatch.web.rendering import page, panel_path, redirect
from vuswatch_core import files
from vuswatch_core.alerts import channels
from vuswatch_core.errors import StaleError, UserError
from vuswatch_core.panels import editing, lists
from vuswatch_core.panels.editing import Edit
from vuswatch_core.panels.entries import Holds, entry
from vuswatch_core.panels.panel import Panel, describe, entries
from vuswatch_core.review import accounts, panel_edits
from vuswatch_core.review.terms import PanelRole

router = APIRouter()
NAMED_IN_QUESTION = 20


class PanelForm(BaseModel):
    """The fields of the forms for a new panel, for its list and for its rules. Each sends its own."""

    name: str = ""
    threshold: float = 0.8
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

    def listed(self) -> lists.Listed:
        """The upload and the paste, together."""
        sources = [files.from_bytes("the pasted list", self.pasted.encode())] if self.pasted.strip() else []
        if self.file and self.file.filename:
            sources.append(files.from_bytes(self.file.filename, self.file.file.read(), lists.MAX_BYTES))
        if not sources:
            raise UserError("paste a list, or choose a file")
        reading = lists.Reading(
            holds=self.holds, build=self.build or None, rating=self.rating, panelapp=self.panelapp or None
        )
        read = [lists.read_list(source, reading) for source in sources]
        return lists.Listed(
            entries=[e for each in read for e in each.entries], notes=[n for each in read for n in each.notes]
        )

    def rules(self) -> Edit:
        return Edit(threshold=self.threshold, organisation=self.organisation, literature=self.literature)


Fields = Annotated[PanelForm, Form()]


def _to_settings(request: Request, panel: Panel, *notes: str, **told: object) -> Response:
    tell(request, notes=notes, **told)
    return redirect(f"{panel_path(panel.name)}/settings")


@router.get("/new-panel")
def new_panel(request: Request, db: Db, _: Admin) -> Response:
    return page(request, db, "new_panel.html", form=PanelForm())


@router.post("/new-panel")
def create(request: Request, db: Db, _: Admin, form: Fields) -> Response:
    listed = form.listed()
    panel = panel_edits.save(db, form.name.strip(), replace(form.rules(), entries=listed.entries), create=True)
    return _to_settings(request, panel, f"{panel.name} is on watch", *listed.notes)


@router.get("/panels/{panel}/settings")
def settings(request: Request, db: Db, panel: Viewed) -> Response:
    return page(
        request,
        db,
        "settings.html",
        panel,
        form=PanelForm(),
        listed=describe(db, panel),
        channels=channels.listed(db, panel),
        accounts=accounts.accounts(db),
    )


@router.post("/panels/{panel}/list")
def change_list(request: Request, db: Db, user: User, panel: Managed, form: Fields) -> Response:
    listed = form.listed()
    if form.change == "entries":
        changes = panel_edits.list_changes(entries(db, panel), listed.entries, NAMED_IN_QUESTION) or ["No row changes"]
        confirm(form.confirmed, "\n".join([f"Replace the whole list of {panel.name}, with this result?", *changes]))
    edits = {"add": Edit(add=listed.entries), "drop": Edit(drop=listed.entries), "entries": Edit(listed.entries)}
    panel_edits.save(db, panel.name, edits[form.change], actor=user.name, last_action=form.last_action)
    return _to_settings(request, panel, "the list is saved", *listed.notes)


@router.post("/panels/{panel}/entry")
def correct_entry(
    request: Request,
    db: Db,
    user: User,
    panel: Managed,
    text: Annotated[str, Form()],
    instead: Annotated[str, Form()] = "",
    last_action: LastAction = None,
) -> Response:
    """Remove an entry's rows, or give them another name. They then keep their place and the lab's own columns."""
    rows = entries(db, panel)
    if not (keys := {(row.kind, row.key) for row in rows if row.text == text}):
        raise StaleError(f"{text[:80]!r} is no longer on the list")
    if instead:
        meant = entry(instead)
        named = partial(replace, kind=meant.kind, key=meant.key, text=meant.text, problem=meant.problem)
        rows = [named(row) if (row.kind, row.key) in keys else row for row in rows]
    else:
        rows = [row for row in rows if (row.kind, row.key) not in keys]
    panel_edits.save(db, panel.name, Edit(rows), actor=user.name, last_action=last_action)
    return _to_settings(request, panel, f"{text[:80]} is now {instead}" if instead else f"removed {text[:80]}")


@router.post("/panels/{panel}/rules")
def change_rules(request: Request, db: Db, user: User, panel: Managed, form: Fields) -> Response:
    edit = replace(form.rules(), name=form.name.strip() or None)
    saved = panel_edits.save(db, panel.name, edit, actor=user.name, last_action=form.last_action)
    return _to_settings(request, saved, "the rules are saved")


@router.post("/panels/{panel}/channels")
def add_channel(request: Request, db: Db, panel: Managed, _: Admin, url: Annotated[str, Form()]) -> Response:
    """For administrators alone: a channel makes the server connect to any address that it names."""
    added = channels.add(db, panel, url)
    return _to_settings(request, panel, f"added the {added['kind']} channel", secret=added["new_secret"])


@router.post("/panels/{panel}/channels/remove")
def remove_channel(
    request: Request, db: Db, panel: Managed, channel: Annotated[int, Form()], confirmed: Confirmed = False
) -> Response:
    if not (found := next((row for row in channels.listed(db, panel) if row["id"] == channel), None)):
        raise StaleError("that channel has been removed already")
    named = f"the {found['kind']} channel {found['label']}"
    confirm(confirmed, f"Remove {named}? It will get no more digests, and its URL can't be recovered.")
    channels.remove(db, panel, channel)
    return _to_settings(request, panel, f"removed {named}")


@router.post("/panels/{panel}/channels/test")
def send_sample(request: Request, db: Db, panel: Managed) -> Response:
    results = channels.send_sample(db, panel)
    sent = [f"{row['label']}: sample sent" for row in results if not row["error"]]
    failures = [f"The sample was not sent to {row['label']}: {row['error']}" for row in results if row["error"]]
    return _to_settings(request, panel, *sent, failures=failures)


@router.post("/panels/{panel}/members")
def set_role(
    request: Request,
    db: Db,
    panel: Managed,
    name: Annotated[str, Form()],
    role: Annotated[PanelRole | None, Form()] = None,
) -> Response:
    accounts.grant(db, accounts.named(db, name), panel.id, role)
    return _to_settings(request, panel, f"{name} is a {role}" if role else f"{name} has no role here")


@router.post("/panels/{panel}/remove")
def remove(db: Db, panel: Managed, _: Admin, typed: Annotated[str, Form(alias="confirm")]) -> Response:
    if typed.strip() != panel.name:
        raise UserError(f"to remove the panel with its decisions and digests, type its name: {panel.name}")
    editing.remove(db, panel.name)
    return redirect("/panels")
