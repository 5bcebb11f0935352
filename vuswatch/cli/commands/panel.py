"""`vuswatch panel`: the genes and variants that a group watches."""

import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vuswatch.cli import options, output
from vuswatch.cli.commands.channel import announce
from vuswatch.cli.output import TERMINAL, Format, FormatOption, JsonOption, note
from vuswatch_core.errors import UserError
from vuswatch_core.export import printable

if TYPE_CHECKING:
    from vuswatch_core.panels.entries import Entry
    from vuswatch_core.panels.panel import Panel
    from vuswatch_core.store.sql import Connection

app = typer.Typer()
panel = typer.Typer(no_args_is_help=True, help="Manage panels: the genes and variants that a group watches.")
app.add_typer(panel, name="panel")

Name = Annotated[str, typer.Argument(help="The panel's name.")]
Genes = Annotated[str | None, typer.Option(help="A file (list, CSV, TSV, xlsx, PanelApp), `-`, or BRCA1,TP53.")]
Variants = Annotated[str | None, typer.Option(help="A file (list, table, VCF), or VariationIDs, rsIDs and HGVS.")]
Build = Annotated[str | None, typer.Option(help="GRCh37 or GRCh38, for positions and a VCF that doesn't say.")]
Rating = Annotated[str, typer.Option(help="The lowest PanelApp rating to take: green, amber or red.")]
PanelApp = Annotated[str | None, typer.Option(help="Which panel to take from a file of several PanelApp panels.")]
Threshold = Annotated[float | None, typer.Option(help="A vote of this or more is high. Default: 0.8.")]
Organisation = Annotated[
    str | None, typer.Option("--organisation", "--organization", "--org", help="Its own ClinVar OrgID or submitter.")
]
Literature = Annotated[
    bool | None, typer.Option("--literature/--no-literature", help="Send its top variants' names to Europe PMC.")
]
_SHOWN_PROBLEMS = 20


@panel.command()
def add(
    name: Name,
    genes: Genes = None,
    variants: Variants = None,
    build: Build = None,
    rating: Rating = "green",
    panelapp: PanelApp = None,
    threshold: Threshold = None,
    organisation: Organisation = None,
    literature: Literature = None,
    channel: Annotated[list[str] | None, typer.Option(help="Where digests go: see `channel add`. Repeatable.")] = None,
    score: options.Score = True,
) -> None:
    """Add a panel, before or after a release is loaded."""
    from vuswatch_core.alerts import channels
    from vuswatch_core.panels.definitions import from_environment
    from vuswatch_core.panels.editing import Edit, save

    if genes is None and variants is None and not organisation:
        raise UserError("say what to watch: --genes, --variants or --organisation")
    listed = _read(genes, variants, build, rating, panelapp)
    edit = Edit(listed, threshold=threshold, organisation=organisation, literature=literature)
    with _editing(score=score) as connection:
        with connection.transaction():
            saved = save(connection, name, edit, create=True)
            added = [channels.add(connection, saved, from_environment(url)) for url in channel or ()]
        _report(connection, saved)
        announce(added)


@panel.command()
def edit(
    name: Name,
    genes: Genes = None,
    variants: Variants = None,
    add: Annotated[str | None, typer.Option(help="Genes or variants to add: a file, or BRCA1,TP53.")] = None,
    drop: Annotated[str | None, typer.Option(help="Genes or variants to take off.")] = None,
    build: Build = None,
    rating: Rating = "green",
    panelapp: PanelApp = None,
    threshold: Threshold = None,
    organisation: Organisation = None,
    literature: Literature = None,
    rename: Annotated[str | None, typer.Option(help="A new name. Links in earlier digests keep the old one.")] = None,
    score: options.Score = True,
) -> None:
    """Change a panel. --genes replaces its genes, and --variants its variants. No edit raises an alert."""
    from vuswatch_core.panels.editing import Edit, save
    from vuswatch_core.panels.entries import Kind, entry
    from vuswatch_core.panels.panel import entries, get

    listed, more = (_read(*given, build, rating, panelapp) for given in ((genes, variants), (add, None)))
    typed = [entry(text) for text in (drop or "").split(",") if text.strip()]
    with _editing(score=score) as connection:
        current = entries(connection, get(connection, name))
        # An entry that could not be read is dropped as it was typed, though no list may consist of such alone.
        known = {found.text for found in current}
        dropped = typed if all(e.text in known for e in typed) else _read(drop, None, build, "red", panelapp)
        listed += [e for e in current if (genes if e.kind in (Kind.GENE, Kind.UNREADABLE) else variants) is None]
        change = Edit(listed, more, dropped, threshold, organisation, literature, rename)
        _report(connection, save(connection, name, change))


@panel.command("list")
def list_panels(form: FormatOption = Format.TABLE) -> None:
    """List the panels, with the last release that each has had."""
    from vuswatch_core.panels.panel import overview
    from vuswatch_core.store.database import connected

    columns = ("name", "genes", "variants", "unmatched", "threshold", "organisation", "literature", "channels")
    with connected() as connection:
        output.print_rows(overview(connection), form, (*columns, "reported"))


@panel.command()
def show(name: Name, as_json: JsonOption = False) -> None:
    """Show a panel's settings, what matched and what didn't."""
    from vuswatch_core.alerts import channels
    from vuswatch_core.panels.panel import describe, get
    from vuswatch_core.store.database import connected

    with connected() as connection:
        found = get(connection, name)
        shown = {**describe(connection, found), "channels": channels.listed(connection, found)}
        if as_json:
            return output.print_json(shown)
        _report(connection, found, most=None)
    lines = [f"Threshold: {found.threshold:g}", f"Literature search: {'on' if found.literature else 'off'}"]
    lines += textwrap.wrap(f"Genes: {', '.join(shown['genes']) or 'none'}", 100, break_on_hyphens=False)
    lines += [f"Variant {v['entry']}: {', '.join(map(str, v['variation_ids'])) or '?'}" for v in shown["variants"]]
    lines += [f"Channel {c['id']}: {c['kind']}, {c['label']}" for c in shown["channels"]] or ["Channels: none"]
    return print(printable("\n".join(lines)))


@panel.command()
def remove(name: Name, yes: Annotated[bool, typer.Option("--yes", help="Even if it has decisions.")] = False) -> None:
    """Remove a panel, with its decisions and digests."""
    from vuswatch_core.panels import editing
    from vuswatch_core.panels.panel import get
    from vuswatch_core.store.database import connected

    with connected() as connection:
        if not yes and editing.has_decisions(connection, get(connection, name)):
            raise UserError(f"{name} has curators' decisions, which would be lost: add --yes to remove it")
        editing.remove(connection, name)
    note(f"Removed {name}.")


@panel.command()
def test(name: Name) -> None:
    """Send a sample digest to each of a panel's channels."""
    from vuswatch_core.alerts import channels
    from vuswatch_core.panels.panel import get
    from vuswatch_core.store.database import connected

    with connected() as connection:
        results = channels.send_sample(connection, get(connection, name))
    for row in results:
        print(printable(f"{row['kind']} ({row['label']}): {'FAILED: ' + row['error'] if row['error'] else 'sent'}"))
    raise typer.Exit(any(row["error"] for row in results))


@panel.command()
def apply(file: Path, score: options.Score = True) -> None:
    """Add or update the panels in a TOML file. Other panels stay.

    Each is a table [panels.NAME] with genes, variants (an array, or a file's name), threshold, organisation,
    literature, channels, build, rating and panelapp.
    """
    from vuswatch_core.panels import definitions

    with _editing(score=score) as connection:
        for saved, notes, added in definitions.apply(connection, file):
            _note_all(notes)
            _report(connection, saved)
            announce(added)


@panel.command()
def export(names: Annotated[list[str] | None, typer.Argument(help="Default: every panel.")] = None) -> None:
    """Print panels as TOML, without their channels."""
    from vuswatch_core.panels import definitions
    from vuswatch_core.panels.panel import every, get
    from vuswatch_core.store.database import connected

    with connected() as connection:
        chosen = [get(connection, name) for name in names] if names else every(connection)
        sys.stdout.buffer.write(definitions.export(connection, chosen).encode())


def _read(
    genes: str | None, variants: str | None, build: str | None, rating: str, panelapp: str | None
) -> list["Entry"]:
    from vuswatch_core.panels.lists import Reading, read_argument

    entries = []
    for given, of_variants in ((genes, False), (variants, True)):
        if given is not None:
            listed = read_argument(given, Reading(of_variants, build, rating.lower(), panelapp))
            _note_all(listed.notes)
            entries += listed.entries
    return entries


def _note_all(notes: Sequence[str]) -> None:
    for line in notes[:10]:
        note(f"Note: {line}.")
    if len(notes) > 10:
        note(f"And {len(notes) - 10:,} more such notes.")


@contextmanager
def _editing(*, score: bool) -> Iterator["Connection"]:
    """Afterwards, score what the edit brought into scope, unless that would take over a backlog or choose a model."""
    from vuswatch_core.settings import Settings
    from vuswatch_core.store import ledger, models
    from vuswatch_core.store.database import open_store

    with open_store() as store, store.connect() as connection:
        waiting = ledger.backlog(connection, with_next_model=True).jobs
        yield connection
        if not ledger.backlog(connection, with_next_model=True).jobs:
            return
        if waiting or not score or Settings().broker_url or models.active(connection).fingerprint is None:
            note("Summaries are waiting to be scored: a worker, `vuswatch jobs run` or the next ingest does that.")
            return
        from vuswatch.choosing import Scoring
        from vuswatch.pipeline import pipeline

        with pipeline(store, Scoring(), reporter=TERMINAL) as steps:
            steps.resume()


def _report(connection: "Connection", saved: "Panel", most: int | None = _SHOWN_PROBLEMS) -> None:
    from vuswatch_core.panels.panel import describe

    shown = describe(connection, saved)
    counts = ", ".join(f"{name} {len(shown[name]):,}" for name in ("genes", "variants", "unmatched"))
    lines = [f"{saved.name}: {counts}" + ("" if shown["checked"] else " (to be matched when a release is loaded)")]
    for problem in shown["problems"][:most]:
        hint = f". Did you mean {' or '.join(problem['suggestions'])}?" if problem["suggestions"] else ""
        lines.append(f"  {problem['entry']}: {problem['cause']}{hint}")
    if most and len(shown["problems"]) > most:
        lines.append("  `vuswatch panel show` lists the rest.")
    if saved.organisation:
        missing = f"{saved.organisation}, which has no submission in ClinVar as loaded: check its OrgID or exact name"
        lines.append(f"Organisation: {saved.org_name or (missing if shown['checked'] else saved.organisation)}")
    print(printable("\n".join(lines)), flush=True)
