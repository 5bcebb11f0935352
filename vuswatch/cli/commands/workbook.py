"""`workbook`."""

from io import BytesIO
from pathlib import Path
from typing import Annotated

import typer

from vuswatch.cli.finding import find_variant
from vuswatch.cli.output import note
from vuswatch_core.errors import UserError
from vuswatch_core.evidence.workbook import MOST_VARIANTS
from vuswatch_core.panels.panel import get_if_named
from vuswatch_core.priority import listing
from vuswatch_core.priority.workbook import write_curation_workbook
from vuswatch_core.store.database import connected


def workbook(
    out: Annotated[Path, typer.Option(dir_okay=False, help="A new .xlsx file.")],
    identifiers: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="As `show` takes them.")] = None,
    top: Annotated[int | None, typer.Option(min=1, max=MOST_VARIANTS, help="Add the table's first rows.")] = None,
    panel: Annotated[str | None, typer.Option(help="Take the first rows from this panel's part of the table.")] = None,
) -> None:
    """Write the labs' codes, evidence and papers on some variants, laid out for ClinGen's curation interface."""
    if not top and (panel or not identifiers):
        raise UserError("choose the variants: name them, or give `--top N`, which `--panel` needs")
    if out.suffix.lower() != ".xlsx":
        raise UserError(f"{out} must end in .xlsx")
    if out.exists():
        raise UserError(f"{out} exists, and may hold a curator's notes: give another name")
    with connected() as connection:
        chosen = [find_variant(connection, identifier) for identifier in identifiers or ()]
        if top:
            rows = listing.ranked(connection, panel=get_if_named(connection, panel), limit=top)
            chosen += [row["variation_id"] for row in rows]
        write_curation_workbook(connection, chosen, content := BytesIO())
    out.write_bytes(content.getvalue())
    note(f"Wrote {out}. Variants: {len(set(chosen))}.")
