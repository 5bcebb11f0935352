"""Making and changing a panel: its list, its rules, its channels and its members."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import BaseModel

from vuswatch.web.access import Admin, Db, Managed, Viewed
from vuswatch.web.rendering import page, panel_path, redirect
from vuswatch_core import files
from vuswatch_core.alerts import channels
from vuswatch_core.errors import UserError
from vuswatch_core.panels import editing, lists
from vuswatch_core.panels.editing import Edit
from vuswatch_core.panels.entries import Holds
from vuswatch_core.panels.panel import Panel, describe
from vuswatch_core.review import accounts, panel_edits
from vuswatch_core.review.terms import PanelRole
from vuswatch_core.store.sql import Connection

router = APIRouter()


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


def _settings(request: Request, db: Connection, panel: Panel, **shown: object) -> Response:
    return page(
        request,
        db,
        "settings.html",
        panel,
        code=400 if "problem" in shown else 200,
        listed=describe(db, panel),
        channels=channels.listed(db, panel),
        accounts=accounts.accounts(db),
        **{"form": PanelForm(), "notes": [], "problem": None, "secret": None, **shown},
    )


def _to_settings(panel: Panel) -> Response:
    return redirect(f"{panel_path(panel.name)}/settings")


@router.get("/new-panel")
def new_panel(request: Request, db: Db, _: Admin) -> Response:
    return page(request, db, "new_panel.html", form=PanelForm(), problem=None)


@router.post("/new-panel")
def create(request: Request, db: Db, _: Admin, form: Fields) -> Response:
    try:
        listed = form.listed()
        panel = panel_edits.save(db, form.name.strip(), replace(form.rules(), entries=listed.entries), create=True)
    except UserError as error:
        return page(request, db, "new_panel.html", code=400, form=form, problem=str(error))
    return _settings(request, db, panel, notes=[f"{panel.name} is on watch", *listed.notes])


@router.get("/panels/{panel}/settings")
def settings(request: Request, db: Db, panel: Viewed) -> Response:
    return _settings(request, db, panel)


@router.post("/panels/{panel}/list")
def change_list(request: Request, db: Db, panel: Managed, form: Fields) -> Response:
    try:
        listed = form.listed()
        edits = {"add": Edit(add=listed.entries), "drop": Edit(drop=listed.entries), "entries": Edit(listed.entries)}
        panel_edits.save(db, panel.name, edits[form.change])
    except UserError as error:
        return _settings(request, db, panel, form=form, problem=str(error))
    return _settings(request, db, panel, notes=["the list is saved", *listed.notes])


@router.post("/panels/{panel}/rules")
def change_rules(db: Db, panel: Managed, form: Fields) -> Response:
    return _to_settings(panel_edits.save(db, panel.name, replace(form.rules(), name=form.name.strip() or None)))


@router.post("/panels/{panel}/channels")
def add_channel(request: Request, db: Db, panel: Managed, _: Admin, url: Annotated[str, Form()]) -> Response:
    """For administrators alone: a channel makes the server connect to any address that it names."""
    added = channels.add(db, panel, url)
    return _settings(request, db, panel, notes=[f"added the {added['kind']} channel"], secret=added["new_secret"])


@router.post("/panels/{panel}/channels/remove")
def remove_channel(db: Db, panel: Managed, channel: Annotated[int, Form()]) -> Response:
    channels.remove(db, panel, channel)
    return _to_settings(panel)


@router.post("/panels/{panel}/channels/test")
def send_sample(request: Request, db: Db, panel: Managed) -> Response:
    sent = channels.send_sample(db, panel)
    return _settings(request, db, panel, notes=[f"{row['label']}: {row['error'] or 'sample sent'}" for row in sent])


@router.post("/panels/{panel}/members")
def set_role(
    db: Db, panel: Managed, name: Annotated[str, Form()], role: Annotated[PanelRole | None, Form()] = None
) -> Response:
    accounts.grant(db, accounts.named(db, name), panel.id, role)
    return _to_settings(panel)


@router.post("/panels/{panel}/remove")
def remove(db: Db, panel: Managed, _: Admin, confirm: Annotated[str, Form()]) -> Response:
    if confirm.strip() != panel.name:
        raise UserError(f"to remove the panel with its decisions and digests, type its name: {panel.name}")
    editing.remove(db, panel.name)
    return redirect("/panels")
