"""`status`."""

from typing import Annotated

import typer

from vuswatch.cli.output import Format, JsonOption, print_json
from vuswatch_core.files.export import cell_text, printable
from vuswatch_core.priority.status import status as read_status
from vuswatch_core.store.database import connected


def status(
    as_json: JsonOption = False, form: Annotated[Format | None, typer.Option("--format", hidden=True)] = None
) -> None:
    """The release, the model, and the work that is left."""
    with connected() as connection:
        state = read_status(connection)
    if as_json or form is Format.JSON:
        print_json(state)
        return
    state["scope"] = f"{len(state['scope'])} genes, and the panels'" if state["scope"] is not None else "every gene"
    for name, value in state.items():
        text = f"{value['name']}, filter {value['filter']}" if isinstance(value, dict) else cell_text(value)
        print(f"{name.replace('_', ' '):21}{printable(text) or '-'}")
