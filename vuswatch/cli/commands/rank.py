"""`rank`: the prioritization table, on the screen, as a file, or as a VCF."""

import sys
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

from vuswatch.cli import options
from vuswatch.cli.output import Format, LimitOption, note, print_rows, row_limit
from vuswatch.cli.reports import MAIN_COLUMNS, provenance
from vuswatch_core.clinvar.genome import named_build
from vuswatch_core.errors import UserError
from vuswatch_core.files import export
from vuswatch_core.files.output import COMPRESSED, open_output
from vuswatch_core.panels.panel import get_if_named
from vuswatch_core.priority import listing, status, vcf
from vuswatch_core.priority.chosen import chosen_variants
from vuswatch_core.priority.filters import Sort, split_symbols
from vuswatch_core.priority.row import TABLE_COLUMNS
from vuswatch_core.ranking.rules import HIGH, Direction
from vuswatch_core.store.database import connected

RankFormat = Literal["table", "json", "csv", "tsv", "xlsx", "vcf"]


def _format_of(asked: str | None, file: Path | None) -> str:
    """The format that was asked for, or else the one that the file's name ends in."""
    if not file:
        return asked or "table"
    compressed = file.suffix.lower() in COMPRESSED
    form = asked or Path(file.stem if compressed else file.name).suffix.lower().removeprefix(".")
    if form == "table" or form not in get_args(RankFormat):
        raise UserError(f"say what to write to {file}: --format json, csv, tsv, xlsx or vcf")
    if form == "xlsx" and compressed:
        raise UserError("a workbook is compressed already: end its name in .xlsx")
    return form


def _layout(form: str, build: str | None, *, chr_prefix: bool) -> vcf.VcfLayout:
    if form != "vcf" and (build or chr_prefix):
        raise UserError("--build and --chr-prefix are for --format vcf: the other formats have both builds")
    if not (known := named_build(build or "GRCh38")):
        raise UserError(f"the build is GRCh37 or GRCh38, not {build!r}")
    return vcf.VcfLayout(build=known, chr_prefix=chr_prefix)


def rank(
    gene: options.Gene = None,
    panel: Annotated[str | None, typer.Option(help="Only what this panel watches, at its threshold.")] = None,
    direction: Annotated[Direction, typer.Option(case_sensitive=False)] = Direction.PATHOGENIC,
    sort: Annotated[
        Sort, typer.Option(case_sensitive=False, help="`priority` is high votes first, then the rest by outlook.")
    ] = Sort.PRIORITY,
    min_points: options.MinPoints = None,
    limit: LimitOption = None,
    asked_format: Annotated[
        RankFormat | None,
        typer.Option("--format", case_sensitive=False, help="Default: by the name of --output, or else a table."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="Write this file. A .vcf.gz is bgzipped and indexed."),
    ] = None,
    build: Annotated[str | None, typer.Option(help="A VCF's genome build: GRCh38 (the default) or GRCh37.")] = None,
    chr_prefix: Annotated[bool, typer.Option("--chr-prefix", help="In a VCF, write chr1 and chrM.")] = False,
) -> None:
    """The prioritization table: the variants most worth another look come first."""
    file = None if output == Path("-") else output
    form, genes = _format_of(asked_format, file), split_symbols(gene)
    layout = _layout(form, build, chr_prefix=chr_prefix)
    with (
        connected() as connection,
        open_output(file, is_vcf=form == "vcf") if file else nullcontext(sys.stdout.buffer) as out,
    ):
        watcher = get_if_named(connection, panel)
        about = status.provenance(connection)
        footer = provenance(about["release_date"], about["model"])
        limit = row_limit(Format.TABLE, limit) if form == "table" else limit
        ranked = listing.ranked(
            connection, direction, genes=genes, panel=watcher, sort=sort, min_points=min_points, limit=limit
        )
        with closing(ranked) as rows:
            if form == "vcf":
                first = None if limit is None and min_points is None else [row["variation_id"] for row in rows]
                chosen = chosen_variants(connection, genes, watcher) if first is None else first
                if left_out := vcf.write(connection, out, layout, chosen, watcher.threshold if watcher else HIGH):
                    note(
                        f"Left out for having no VCF alleles on {layout.build}: {len(left_out):,} of the table's "
                        "variants. The header's vuswatch_left_out_ids names them, and the other formats have them."
                    )
            elif file:
                export.write(rows, TABLE_COLUMNS, form, out, [footer])
            else:
                print_rows(rows, Format(form), TABLE_COLUMNS, MAIN_COLUMNS, about=[footer])
    if not about["loaded"]:
        note("No release is loaded yet: run `vuswatch update`, or `vuswatch ingest FILE`.")
    elif about["unfinished"]:
        note("Some summaries are not scored yet, so votes may be missing: see `vuswatch status`.")
    if form == "table":
        label = "P/LP" if direction is Direction.PATHOGENIC else "B/LB"
        note(f"outlook is the estimated chance of being {label} within a year.")
        note("points add up the ACMG codes that labs state, or that a model infers from their summaries.")
        note("lof_doubt marks truncating variants whose gene has no established loss-of-function mechanism.")
    note(footer)
