"""Options that several commands take."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from vuswatch_core.text.prepared import Filter

Model = Annotated[
    str | None,
    typer.Option(
        "--model",
        envvar="VUSWATCH_MODEL",
        help="`starter`, a folder or a hub name. Default: the store's model, or else ClinVar-BERT.",
    ),
]
TextFilter = Annotated[
    Filter | None,
    typer.Option(
        "--filter",
        case_sensitive=False,
        help="Which sentences the model reads. Default: the store's, or evidence-only.",
    ),
]
SentenceModel = Annotated[
    Path | None, typer.Option("--sentence-model", help="A folder from `train-sentences`. Default: the shipped one.")
]
Genes = Annotated[
    str | None,
    typer.Option(
        "--genes",
        envvar="VUSWATCH_GENES",
        help="Score only these genes, and what panels watch: a file, BRCA1,TP53 or `all`. "
        "The store remembers it. A new store scores all.",
    ),
]
Score = Annotated[
    bool, typer.Option("--score/--no-score", help="With --no-score no model is loaded, and jobs stay pending.")
]
Wait = Annotated[bool, typer.Option("--wait/--no-wait", help="Wait until the scoring is done.")]
AllowRemovals = Annotated[
    bool, typer.Option("--allow-removals", help="Accept a release that removes over 2% of submissions.")
]
Rebaseline = Annotated[
    bool, typer.Option("--rebaseline", help="Accept another format or an older date, and raise no alerts.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Count the changes, and store nothing.")]
Gene = Annotated[list[str] | None, typer.Option("--gene", help="Only this gene. Repeat it, or write BRCA1,TP53.")]
Panel = Annotated[str | None, typer.Option("--panel", help="Only this panel's.")]
MinPoints = Annotated[
    int | None, typer.Option("--min-points", min=-999, max=999, help="ACMG points, or points against if benign.")
]
ModelCheck = Annotated[
    bool, typer.Option("--model-check/--no-model-check", help="First try the model on clear-cut summaries.")
]


def day(name: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(name, formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=help)
    return option


ReleaseDate = Annotated[datetime | None, day("--release-date", "The date of a file that has none.")]


def scope(genes: str | None) -> frozenset[str] | Literal["all"] | None:
    if genes is None:
        return None
    if genes.strip().lower() == "all":
        return "all"
    from vuswatch_core.panels.lists import gene_symbols  # the commands that only read have no use for this reader

    return frozenset(gene_symbols(genes))
