"""The API's calls that take a list of names: to look them up, or to make them a panel's list."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from pydantic import BaseModel, Field, ValidationError

from vuswatch.web.access import Db, Managed, User
from vuswatch_core import files
from vuswatch_core.errors import UserError
from vuswatch_core.panels import lists
from vuswatch_core.panels.editing import Edit
from vuswatch_core.panels.entries import Holds
from vuswatch_core.panels.outcome import Outcome
from vuswatch_core.panels.panel import describe
from vuswatch_core.priority.lookup import MAX_NAMES, look_up
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.review import panel_edits
from vuswatch_core.store.sql import Row

router = APIRouter(prefix="/api", generate_unique_id_function=lambda route: route.name)
Build = Annotated[str | None, Field(description="`GRCh37` or `GRCh38`, for positions that name no build.")]


class Lookup(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    names: list[str] = Field(max_length=MAX_NAMES, description="Variants, by any name that a list can give them.")
    build: Build = None
    direction: Direction = Field(default=Direction.PATHOGENIC, description="Which way the figures read.")


class LookedUp(BaseModel):
    name: str = Field(description="As it was sent.")
    outcome: Outcome
    note: str | None = Field(description="What was translated on the way to a match, or why there is none.")
    variation_id: int | None
    candidates: list[int] = Field(description="The variants that an ambiguous name could be.")
    variant: dict[str, Any] | None = Field(description="Of a match: the columns of `rank`, whatever its status.")


class LookupResults(BaseModel):
    items: list[LookedUp]


class ListOptions(BaseModel, extra="forbid"):
    """A mistyped `holds` must not replace the whole list."""

    holds: Holds = Field(default=Holds.EITHER, description="The part that a file replaces. `either` is the whole list.")
    build: Build = None
    rating: str = Field(default="green", description="The lowest PanelApp rating that is taken.")
    panelapp: str | None = Field(default=None, description="The panel to take from a PanelApp file of several.")


class NewList(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    genes: list[str] = Field(default=[], max_length=lists.MAX_ENTRIES)
    variants: list[str] = Field(default=[], max_length=lists.MAX_ENTRIES)


async def _body(request: Request) -> bytes:
    return await request.body()


def _from_json(body: bytes, reading: lists.Reading) -> Edit:
    """A part that is not given stays as it is."""
    shape = 'send {"genes": [...], "variants": [...]} or one of the two, and a file with another Content-Type'
    try:
        given = NewList.model_validate_json(body)
    except ValidationError as error:
        raise UserError(f"{error.errors()[0]['msg']}: {shape}") from None
    if not given.model_fields_set:
        raise UserError(shape)
    parts = {Holds(part): texts for part, texts in given if part in given.model_fields_set}
    listed = [row for holds, texts in parts.items() for row in lists.read_names(texts, replace(reading, holds=holds))]
    return Edit(listed, replaced=parts.keys())


@router.post("/lookup", response_model=LookupResults)
def lookup(db: Db, _: User, asked: Lookup) -> Row:
    """One result for each of up to 1,000 names, in their order."""
    return {"items": look_up(db, asked.names, asked.direction, lists.Reading(build=asked.build).named_build)}


@router.put("/panels/{panel}/list")
def replace_list(
    request: Request,
    body: Annotated[bytes, Depends(_body)],  # before `db`, so that a slow upload holds no connection
    db: Db,
    user: User,
    panel: Managed,
    options: Annotated[ListOptions, Query()],
) -> dict[str, Any]:
    """Replace a panel's genes, variants or both, and keep its decisions. For managers.

    The body is a file that `vuswatch panel` reads, or JSON with `genes` and `variants`.
    """
    content_type, reading = request.headers.get("content-type", "").lower(), lists.Reading(**options.model_dump())
    if content_type.startswith("multipart/"):
        raise HTTPException(415, "send the file itself as the body, as `curl -T FILE` does")
    notes: list[str] = []
    if content_type.startswith("application/json"):
        edit = _from_json(body, reading)
    else:
        listed = lists.read_list(files.from_bytes("the list", body, lists.MAX_BYTES), reading)
        parts = (Holds.GENES, Holds.VARIANTS) if options.holds is Holds.EITHER else (options.holds,)
        edit, notes = Edit(listed.entries, replaced=parts), listed.notes
    return describe(db, panel_edits.save(db, panel.name, edit, actor=user.name)) | {"notes": notes}
