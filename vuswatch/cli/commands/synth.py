"""`synth`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from vuswatch.cli import output
from vuswatch_study.synthetic.plan import Plan
from vuswatch_study.synthetic.releases import write_tables, write_vcv
from vuswatch_study.synthetic.summaries import read_texts


def synth(
    folder: Annotated[Path, typer.Argument(help="Where to write the releases.")],
    variants: Annotated[int, typer.Option(help="How many variants week 0 has. ClinVar has 4,500,000.")] = 1000,
    week: Annotated[
        list[int] | None, typer.Option(help="A week to write; repeat it for more. Default: 0 and 1.")
    ] = None,
    layout: Annotated[
        Literal["vcv", "table"], typer.Option("--format", case_sensitive=False, help="VCV XML, or the two tables.")
    ] = "vcv",
    seed: Annotated[int, typer.Option(help="The same seed and options give the same releases.")] = 0,
    weekly_change: Annotated[float, typer.Option(help="The share of variants that a week adds or alters.")] = 0.005,
    bulk_size: Annotated[int, typer.Option(help="How many summaries one lab rewords in the bulk week.")] = 0,
    bulk_week: Annotated[int, typer.Option(help="The week in which it does.")] = 1,
    texts: Annotated[Path | None, typer.Option(help="JSON Lines (text, label) to draw the summaries from.")] = None,
    gzip: Annotated[bool, typer.Option("--gzip/--plain", help="Compress the files.")] = True,
) -> None:
    """Write made-up ClinVar releases, of any size, and print their paths."""
    plan = Plan(
        variants=variants,
        seed=seed,
        weekly_change=weekly_change,
        bulk_week=bulk_week,
        bulk_size=bulk_size,
        texts=read_texts(texts) if texts else {},
    )
    weeks = week or [0, 1]
    for number in weeks:
        plan.size(number)  # refuses a week out of range before any is written
    for number in weeks:
        released, suffix = plan.release_date(number), ".gz" if gzip else ""
        with output.progress(f"Week {number}") as progress:
            if layout == "vcv":
                paths = [write_vcv(folder / f"synthetic_{released}.xml{suffix}", plan, number, progress)]
            else:
                paths = [folder / f"{kind}_summary_{released}.txt{suffix}" for kind in ("submission", "variant")]
                write_tables(paths[0], paths[1], plan, number, progress)
        print(*paths, sep="\n")
