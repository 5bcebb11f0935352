"""`vuswatch panel`: the genes and variants that a group watches."""

import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from vuswatch import panel_files
from vuswatch.choosing import Scoring
from vuswatch.cli import options, output
from vuswatch.cli.commands.channel import announce
from vuswatch.cli.commands.review import login_name
from vuswatch.cli.output import TERMINAL, Format, FormatOption, JsonOption, note
from vuswatch.panel_files import from_environment
from vuswatch.pipeline import Pipeline
from vuswatch_core.alerts import channels
from vuswatch_core.errors import UserError
from vuswatch_core.files.export import printable
from vuswatch_core.jobs import ledger
from vuswatch_core.panels import editing
from vuswatch_core.panels.editing import Edit
from vuswatch_core.panels.entries import Entry, Holds, entry
from vuswatch_core.panels.lists import HowToRead, read_argument
from vuswatch_core.panels.outcome import WORDS, Outcome
from vuswatch_core.panels.panel import Panel, describe, entries, every, get, overview
from vuswatch_core.priority import models
from vuswatch_core.review.panel_edits import save
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import connected, open_store
from vuswatch_core.store.sql import Connection, Row

panel = typer.Typer(help="Manage panels: the genes and variants that a group watches.")

Name = Annotated[str, typer.Argument(help="The panel's name.")]
Genes = Annotated[str | None, typer.Option(help="A file (list, CSV, TSV, xlsx, PanelApp), `-`, or BRCA1,TP53.")]
Variants = Annotated[str | None, typer.Option(help="A file (list, table, VCF), or names with commas between them.")]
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
    if genes is None and variants is None and not organisation:
        raise UserError("say what to watch: --genes, --variants or --organisation")
    reading = HowToRead(build=build, rating=rating.lower(), panelapp=panelapp)
    listed = _read(genes, reading, Holds.GENES) + _read(variants, reading, Holds.VARIANTS)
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
    rename: Annotated[str | None, typer.Option(help="A new name. Links with the old one still work.")] = None,
    score: options.Score = True,
) -> None:
    """Change a panel. --genes replaces its genes, and --variants its variants. No edit raises an alert."""
    reading = HowToRead(build=build, rating=rating.lower(), panelapp=panelapp)
    given = {holds: text for holds, text in ((Holds.GENES, genes), (Holds.VARIANTS, variants)) if text is not None}
    listed = [row for holds, text in given.items() for row in _read(text, reading, holds)]
    added = _read(add, reading, Holds.EITHER)
    dropped = [entry(text) for text in (drop or "").split(",") if text.strip()]
    with _editing(score=score) as connection:
        # An entry that could not be read is dropped as it was typed, though no list may consist of such alone.
        if not {row.text for row in dropped} <= {row.text for row in entries(connection, get(connection, name))}:
            dropped = _read(drop, replace(reading, rating="red"), Holds.EITHER)
        change = Edit(
            listed if given else None,
            replaced=given.keys(),
            add=added,
            drop=dropped,
            threshold=threshold,
            organisation=organisation,
            literature=literature,
            name=rename,
        )
        _report(connection, save(connection, name, change, actor=login_name()))


@panel.command("list")
def list_panels(form: FormatOption = Format.TABLE) -> None:
    """List the panels, with the last release that each has had."""
    columns = ("name", "genes", "variants", "unmatched", "threshold", "organisation", "literature", "channels")
    with connected() as connection:
        output.print_rows(overview(connection), form, (*columns, "reported"))


@panel.command()
def show(name: Name, as_json: JsonOption = False) -> None:
    """Show a panel's settings, what matched and what didn't."""
    with connected() as connection:
        found = get(connection, name)
        shown = {**describe(connection, found), "channels": channels.listed(connection, found)}
        if as_json:
            output.print_json(shown)
            return
        _report(connection, found, most=None)
    lines = [f"Threshold: {found.threshold:g}", f"Literature search: {'on' if found.literature else 'off'}"]
    lines += textwrap.wrap(f"Genes: {', '.join(shown['genes']) or 'none'}", 100, break_on_hyphens=False)
    lines += [f"Variant {v['entry']}: {', '.join(map(str, v['variation_ids'])) or '?'}" for v in shown["variants"]]
    lines += [f"Channel {c['id']}: {c['kind']}, {c['label']}" for c in shown["channels"]] or ["Channels: none"]
    print(printable("\n".join(lines)))


@panel.command()
def remove(name: Name, yes: Annotated[bool, typer.Option("--yes", help="Even if it has decisions.")] = False) -> None:
    """Remove a panel, with its decisions and digests."""
    with connected() as connection:
        if not yes and editing.has_decisions(connection, get(connection, name)):
            raise UserError(f"{name} has curators' decisions, which would be lost: add --yes to remove it")
        editing.remove(connection, name)
    note(f"Removed {name}.")


@panel.command()
def test(name: Name) -> None:
    """Send a sample digest to each of a panel's channels."""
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
    with _editing(score=score) as connection:
        for applied in panel_files.apply(connection, file, login_name()):
            _note_all(applied.notes)
            _report(connection, applied.panel)
            announce(applied.channels)


@panel.command()
def export(names: Annotated[list[str] | None, typer.Argument(help="Default: every panel.")] = None) -> None:
    """Print panels as TOML, without their channels."""
    with connected() as connection:
        chosen = [get(connection, name) for name in names] if names else every(connection)
        sys.stdout.buffer.write(panel_files.export(connection, chosen).encode())


def _read(argument: str | None, reading: HowToRead, holds: Holds) -> list[Entry]:
    if argument is None:
        return []
    listed = read_argument(argument, replace(reading, holds=holds))
    _note_all(listed.notes)
    return listed.entries


def _note_all(notes: Sequence[str]) -> None:
    for line in notes[:10]:
        note(f"Note: {line}.")
    if len(notes) > 10:
        note(f"And {len(notes) - 10:,} more such notes.")


@contextmanager
def _editing(*, score: bool) -> Iterator[Connection]:
    """Afterwards, score what the edit brought into scope, unless that would take over a backlog or choose a model."""
    with open_store() as store, store.connect() as connection:
        waiting = ledger.backlog(connection, with_next_model=True).jobs
        yield connection
        if not ledger.backlog(connection, with_next_model=True).jobs:
            return
        if waiting or not score or Settings().broker_url or models.active(connection).fingerprint is None:
            note("Summaries are waiting to be scored: a worker, `vuswatch jobs run` or the next ingest does that.")
            return
        with Pipeline(store, Scoring(), reporter=TERMINAL) as steps:
            steps.resume()


def _report(connection: Connection, saved: Panel, most: int | None = _SHOWN_PROBLEMS) -> None:
    shown = describe(connection, saved)
    counts = ", ".join(f"{name} {len(shown[name]):,}" for name in ("genes", "variants", "unmatched"))
    lines = [f"{saved.name}: {counts}" + ("" if shown["checked"] else " (to be matched when a release is loaded)")]
    if shown["checked"] and shown["rows"]:
        outcomes = ", ".join(f"{shown['outcomes'][outcome]:,} {words}" for outcome, words in WORDS.items())
        lines.append(f"Rows {shown['rows']:,}: {outcomes}")
    lines += [f"  {_in_words(problem)}" for problem in shown["problems"][:most]]
    lines += [f"  {row['entry']}: {row['note']}" for row in shown["translated"][:most]]
    if most and max(len(shown["problems"]), len(shown["translated"])) > most:
        lines.append("  `vuswatch panel show` lists the rest.")
    if saved.organisation:
        missing = f"{saved.organisation}, which has no submission in ClinVar as loaded: check its OrgID or exact name"
        lines.append(f"Organisation: {saved.org_name or (missing if shown['checked'] else saved.organisation)}")
    print(printable("\n".join(lines)), flush=True)


def _in_words(problem: Row) -> str:
    where = f" (line {', '.join(map(str, problem['lines'][:5]))})" if problem["lines"] else ""
    guesses = problem["suggestions"] if problem["outcome"] != Outcome.AMBIGUOUS else []
    hint = f". Did you mean {' or '.join(guesses)}?" if guesses else ""
    return f"{problem['entry'][:200]}{where}: {problem['cause']}{hint}"
