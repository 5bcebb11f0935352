"""Every command, grouped by job. A command's module is imported only when that command is run."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any, NamedTuple

import typer
from typer.core import TyperGroup


class Entry(NamedTuple):
    module: str
    """In `vuswatch.cli.commands`."""
    purpose: str


MENU = {
    "Try it": {
        "demo": Entry("demo", "Load two made-up releases; show the table and an alert"),
        "synth": Entry("synth", "Write made-up ClinVar releases of any size"),
    },
    "Say what to watch": {
        "panel": Entry("panel", "Manage the genes and variants that a group watches"),
        "channel": Entry("channel", "Choose where a panel's digests go"),
    },
    "Load ClinVar": {
        "update": Entry("update", "Fetch and load the newest release"),
        "watch": Entry("update", "Run `update` now and every day"),
        "ingest": Entry("ingest", "Load a release from a file"),
    },
    "Read the results": {
        "rank": Entry("rank", "List the variants most worth another look"),
        "show": Entry("read", "Show one variant, and why it is or isn't ranked"),
        "explain": Entry("explain", "Show how each sentence moves a score"),
        "literature": Entry("literature", "Find papers that report an assay of a variant"),
        "submissions": Entry("read", "List the current submissions, with their scores"),
        "changes": Entry("read", "List what a release added, changed and removed"),
        "releases": Entry("read", "List the releases that were loaded"),
        "alerts": Entry("alerts", "List the alerts that were raised"),
        "digests": Entry("alerts", "List a panel's digests, or print one"),
    },
    "Curate": {
        "serve": Entry("serve", "Run the review app and its API"),
        "user": Entry("user", "Manage the app's users and their roles"),
        "queue": Entry("review", "List or export a review queue"),
        "reconcile": Entry("reconcile", "Set a lab's reported variants beside ClinVar"),
        "decide": Entry("review", "Take up, assign, dismiss or snooze variants"),
        "workbook": Entry("workbook", "Export variants' codes and evidence for curation"),
        "undo": Entry("review", "Undo a decision"),
        "audit": Entry("review", "List who decided what, and when"),
    },
    "Work with models": {
        "score": Entry("score", "Score the summaries in a file, with no store"),
        "model": Entry("model", "Show or change the store's model"),
        "train": Entry("train", "Fine-tune a model on labelled summaries"),
        "fit-head": Entry("fit_head", "Give an encoder a head, from the store's summaries"),
        "train-sentences": Entry("train", "Train the classifier of sentences"),
        "evaluate": Entry("evaluate", "Test models on unseen genes and against assays"),
        "backtest": Entry("backtest", "Test an old release's ranking on later outcomes"),
        "outlook": Entry("backtest", "Show or change the model behind the outlooks"),
    },
    "Keep it running": {
        "status": Entry("status", "Show the release, the model and the work left"),
        "jobs": Entry("jobs", "List, retry or run the unfinished jobs"),
        "outbox": Entry("alerts", "List the messages that are yet to be delivered"),
        "worker": Entry("worker", "Run jobs from the broker"),
        "health": Entry("health", "Check the `watch` or `worker` on this host"),
        "triton": Entry("triton", "Serve models on NVIDIA Triton"),
        "triton-health": Entry("triton", "Check that Triton can run an inference"),
        "backup": Entry("backup", "Save the whole store in one file"),
        "restore": Entry("backup", "Load a backup"),
        "migrate": Entry("backup", "Create the store's schema, or update it"),
    },
}
ENTRIES = {name: entry for group in MENU.values() for name, entry in group.items()}


class _LazyCommands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        module = import_module(f"vuswatch.cli.commands.{ENTRIES[name].module}")
        return typer.main.get_group(module.app).commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(ENTRIES)

    def __len__(self) -> int:
        return len(ENTRIES)


class Menu(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = _LazyCommands()  # type: ignore[assignment]

    def list_commands(self, ctx: Any) -> list[str]:
        return list(ENTRIES)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, ENTRIES))
        for title, group in MENU.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), entry.purpose) for name, entry in group.items()])
