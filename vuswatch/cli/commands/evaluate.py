"""`evaluate`."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TypeVar

import orjson
import typer

from vuswatch.cli import output
from vuswatch.cli.commands.train import read_summaries
from vuswatch.cli.options import SentenceModel
from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import DEFAULT_MODEL, resolve
from vuswatch_core.text.prepared import Filter
from vuswatch_study.validation import pages, study
from vuswatch_study.validation.assays import AssayFile, read_assays
from vuswatch_study.validation.embeddings import require_umap
from vuswatch_study.validation.functional import Shares

_T = TypeVar("_T")
_FIGURES = ("accuracy", "f1", "auroc", "vus_high")


class End(StrEnum):
    LOW = "low"
    HIGH = "high"


def evaluate(
    data: Annotated[Path, typer.Argument(help="A ClinVar release, or JSON Lines with text, label and gene.")],
    model: Annotated[
        list[str] | None, typer.Option(help="`starter`, a folder or a hub name; repeat it to compare several.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The HTML report. The JSON is written beside it.")] = Path(
        "evaluation.html"
    ),
    variants: Annotated[Path | None, typer.Option(help="variant_summary, for the genes of submission_summary.")] = None,
    filters: Annotated[list[Filter] | None, typer.Option("--filter", help="Test on these. Default: all.")] = None,
    base: Annotated[list[str] | None, typer.Option(help="An encoder to show untuned. Default: the models'.")] = None,
    functional: Annotated[list[Path] | None, typer.Option(help="A table of functional scores; repeatable.")] = None,
    gene: Annotated[list[str] | None, typer.Option(help="The gene of --functional: once, or for each.")] = None,
    damaging_is: Annotated[list[End] | None, typer.Option(help="Its damaging end: once, or for each.")] = None,
    damaging_share: Annotated[float, typer.Option(help="The share of variants that is called P/LP.")] = 0.211,
    functional_share: Annotated[float, typer.Option(help="The share that is called B/LB.")] = 0.725,
    experts: Annotated[bool, typer.Option("--experts", help="Test on expert panels' summaries too.")] = False,
    embeddings: Annotated[bool, typer.Option("--embeddings", help="Draw UMAPs; needs the extra of that name.")] = False,
    sentence_model: SentenceModel = None,
    limit: Annotated[int, typer.Option(min=1, max=50_000, help="Most summaries to test on.")] = 5000,
    resamples: Annotated[int, typer.Option(min=100, max=10_000, help="For the bootstrap intervals.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
    as_json: output.JsonOption = False,
) -> None:
    """Test models on summaries of unseen genes, on how they weigh evidence, and against functional assays."""
    files = functional or []
    page, json_file = _outputs(out, [data, *files])

    if embeddings:
        require_umap()
    genes, ends = _for_each(gene, files, "--gene"), _for_each(damaging_is, files, "--damaging-is")
    assay_files = map(AssayFile, files, genes, ends)
    plan = study.Study(
        shares=Shares(damaging=damaging_share, functional=functional_share),
        assays=[assay for file in assay_files for assay in read_assays(file)],
        checkpoints=list(dict.fromkeys(map(resolve, model or [DEFAULT_MODEL]))),
        filters=tuple(dict.fromkeys(filters or Filter)),
        bases=base,
        sentence_model=sentence_model,
        experts=experts,
        embeddings=embeddings,
        limit=limit,
        resamples=resamples,
        seed=seed,
    )
    report = study.evaluate(read_summaries(data, variants), plan, output.TERMINAL)
    content = orjson.dumps(report, option=orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS).decode()
    pages.write_file(json_file, content + "\n")
    pages.write_file(page, pages.report_page(report))
    if as_json:
        print(content)
    else:
        rows = (row | {key: pages.figure(row[key]) for key in _FIGURES} for row in report["classification"])
        output.print_rows(rows, output.Format.TABLE, ("tested_on", "model", "trained_on", "n", *_FIGURES))
        if checks := [row | {"result": pages.figure(row["result"], ".2f")} for row in report["behaviour"]]:
            output.print_rows(checks, output.Format.TABLE, ("title", "model", "n", "result", "wanted", "outcome"))
    for line in (*report["notes"], f"Wrote {page} and {json_file}."):
        output.note(line)


def _for_each(values: list[_T] | None, files: list[Path], option: str) -> list[_T | None]:
    if values and (not files or len(values) not in (1, len(files))):
        raise UserError(f"{option} describes --functional: give it once for all files, or once for each")
    return [values[number % len(values)] if values else None for number in range(len(files))]


def _outputs(out: Path, inputs: list[Path]) -> tuple[Path, Path]:
    """Checked before the work, which can take long."""
    stem = out.with_suffix("") if out.suffix.lower() in (".html", ".htm", ".json") else out
    if out.is_dir():
        stem = out / "evaluation"
    paths = (out if out.suffix.lower() in (".html", ".htm") else Path(f"{stem}.html"), Path(f"{stem}.json"))
    if not os.access(stem.parent, os.W_OK) or not stem.parent.is_dir():
        raise UserError(f"cannot write the report in {stem.parent}: it is not a folder that can be written to")
    if clash := {path.resolve() for path in paths} & {path.resolve() for path in inputs}:
        raise UserError(f"the report would overwrite {clash.pop()}: choose another name with --out")
    return paths
