"""Every command, grouped by job. A command's module is imported only when that command is run."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import Any, NamedTuple

import typer
from typer.core import TyperGroup


class Command(NamedTuple):
    target: str
    """A module of `vuswatch.cli.commands`, and its function or, for a command with subcommands, its Typer."""
    purpose: str


MENU = {
    "Try it": {
        "demo": Command("demo:demo", "Load two made-up releases; show the table and an alert"),
        "synth": Command("synth:synth", "Write made-up ClinVar releases of any size"),
    },
    "Say what to watch": {
        "panel": Command("panel:panel", "Manage the genes and variants that a group watches"),
        "channel": Command("channel:channel", "Choose where a panel's digests go"),
    },
    "Load ClinVar": {
        "update": Command("update:update", "Fetch and load the newest release"),
        "watch": Command("update:watch", "Run `update` now and every day"),
        "ingest": Command("ingest:ingest", "Load a release from a file"),
    },
    "Read the results": {
        "rank": Command("rank:rank", "List the variants most worth another look"),
        "show": Command("read:show", "Show one variant, and why it is or isn't ranked"),
        "explain": Command("explain:explain", "Show how each sentence moves a score"),
        "literature": Command("literature:literature", "Find papers that report an assay of a variant"),
        "submissions": Command("read:list_submissions", "List the current submissions, with their scores"),
        "changes": Command("read:changes", "List what a release added, changed and removed"),
        "releases": Command("read:releases", "List the releases that were loaded"),
        "alerts": Command("alerts:alerts", "List the alerts that were raised"),
        "digests": Command("alerts:digests", "List a panel's digests, or print one"),
    },
    "Curate": {
        "serve": Command("serve:serve", "Run the review app and its API"),
        "user": Command("user:user", "Manage the app's users and their roles"),
        "queue": Command("review:list_queue", "List or export a review queue"),
        "reconcile": Command("reconcile:reconcile_list", "Set a lab's reported variants beside ClinVar"),
        "decide": Command("review:decide", "Take up, assign, dismiss or snooze variants"),
        "workbook": Command("workbook:workbook", "Export variants' codes and evidence for curation"),
        "undo": Command("review:undo", "Undo a decision, or an edit of a panel"),
        "audit": Command("review:audit", "List who decided what, and when"),
    },
    "Work with models": {
        "score": Command("score:score", "Score the summaries in a file, with no store"),
        "model": Command("model:model_app", "Show or change the store's model"),
        "train": Command("train:train", "Fine-tune a model on labelled summaries"),
        "fit-head": Command("fit_head:fit_head", "Give an encoder a head, from the store's summaries"),
        "train-sentences": Command("train:train_sentences", "Train the classifier of sentences"),
        "evaluate": Command("evaluate:evaluate", "Test models on unseen genes and against assays"),
        "backtest": Command("backtest:backtest", "Test an old release's ranking on later outcomes"),
        "outlook": Command("backtest:outlook", "Show or change the model behind the outlooks"),
    },
    "Keep it running": {
        "status": Command("status:status", "Show the release, the model and the work left"),
        "jobs": Command("jobs:jobs_app", "List, retry or run the unfinished jobs"),
        "outbox": Command("alerts:list_outbox", "List the messages that are yet to be delivered"),
        "worker": Command("worker:worker", "Run jobs from the broker"),
        "health": Command("health:health", "Check the `watch` or `worker` on this host"),
        "triton": Command("triton:triton", "Serve models on NVIDIA Triton"),
        "triton-health": Command("triton:triton_health", "Check that Triton can run an inference"),
        "backup": Command("backup:backup", "Save the whole store in one file"),
        "restore": Command("backup:restore", "Load a backup"),
        "migrate": Command("backup:migrate", "Create the store's schema, or update it"),
    },
}
ENTRIES = {name: entry for group in MENU.values() for name, entry in group.items()}


class _Subcommands(TyperGroup):
    """Lists them when none is given, and cuts no description short."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if args or self.invoke_without_command else ["--help"])

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, command.get_short_help_str(200)) for name, command in self.commands.items()])


class _LazyCommands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        target = resolve_name(f"vuswatch.cli.commands.{ENTRIES[name].target}")
        app = typer.Typer(rich_markup_mode=None)
        if isinstance(target, typer.Typer):
            app.add_typer(target, name=name, cls=_Subcommands)
        else:
            app.command(name)(target)
        return typer.main.get_group(app).commands[name]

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
