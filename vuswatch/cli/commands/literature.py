"""`vuswatch literature`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from vuswatch.cli import output
from vuswatch.cli.evidence import PASSAGES_SHOWN, paper_lines
from vuswatch.cli.finding import find_variant
from vuswatch.cli.output import Format, FormatOption
from vuswatch_core.errors import UserError
from vuswatch_core.files.export import printable
from vuswatch_core.literature import classifier, europepmc, shelf, synonyms
from vuswatch_core.literature.search import search as search_papers
from vuswatch_core.literature.settings import LiteratureSettings
from vuswatch_core.literature.synonyms import Names
from vuswatch_core.store.database import connected
from vuswatch_core.store.sql import Connection
from vuswatch_study.literature import clingen, corpus, curation, dataset, evaluation, training
from vuswatch_workers.literature import search_due

literature = typer.Typer(help="Find papers that report a functional assay of a variant.")

_PAPER_COLUMNS = ("pmid", "pmcid", "title", "journal", "year", "code", "probability", "cited", "cited_by", "passages")
LabelledFile = Annotated[Path, typer.Argument(help="Labelled passages, in DAVI's six columns.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Decides what is drawn at random.")]


@literature.command()
def search(
    variant: Annotated[str, typer.Argument(help="As `show` takes it, or a gene and a change: 'PAH p.Arg158Trp'.")],
    gene: Annotated[str | None, typer.Option(help="The gene, if the variant's name has none.")] = None,
    rsid: Annotated[str | None, typer.Option(help="The rsID, for a variant that is not in the store.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Also list the papers with no positive passage.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="Most papers to read. Default: 100.")] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Search Europe PMC for a variant. This sends its names and its gene there."""
    settings = LiteratureSettings()
    model = classifier.load(settings.literature_model)
    with connected(if_missing="temporary") as connection, europepmc.connect() as client:
        variation_id, names = _identify(connection, variant, gene, rsid)
        output.note(f"Searching for {names.gene}: {', '.join(synonym.text for synonym in names.synonyms)}")
        with output.progress("Reading papers") as progress:
            findings = search_papers(client, model, names, limit or settings.literature_papers, progress)
        papers = [{**vars(p), "cited": None, "cited_by": None} for p in findings.papers if every or p.code]
        if variation_id is not None:
            shelf.keep(connection, variation_id, findings, settings.literature_days)
            papers = shelf.with_citations(connection, [{**paper, "variation_id": variation_id} for paper in papers])
    _print_papers(papers, form)
    positive = sum(bool(paper.code) for paper in findings.papers)
    output.note(f"Papers read: {len(findings.read)}. Naming the variant: {len(findings.papers)}. Positive: {positive}.")
    if findings.more:
        output.note("There are more hits: raise --limit to read them.")
    if findings.failed:
        output.note(f"Europe PMC failed to send {', '.join(findings.failed)}: run this again later.")


def _identify(connection: Connection, text: str, gene: str | None, rsid: str | None) -> tuple[int | None, Names]:
    try:
        variation_id = find_variant(connection, text)
    except UserError as error:
        names = synonyms.names(text[:1000], gene, rsid)
        if not (names.gene and names.synonyms):
            raise UserError(f"{error}. For any other variant, give a gene and a change: 'PAH p.Arg158Trp'") from None
        output.note("This is not one variant of the store, so ClinVar's citations can't be checked.")
        return None, names
    stored = shelf.variant(connection, variation_id) or {}
    names = synonyms.names(stored["name"] or "", gene or stored["gene"], stored["rsid"] or rsid, stored["names"])
    if not (names.gene and names.synonyms):
        raise UserError(f"the store has no gene, or no single change or rsID, to search for under {text}")
    return variation_id, names


def _print_papers(papers: Sequence[dict[str, Any]], form: Format) -> None:
    if form is Format.TABLE:
        for paper in papers:
            print(printable("\n".join(paper_lines(paper))), end="\n\n")
    elif form is Format.JSON:
        output.print_rows(papers, form, _PAPER_COLUMNS)
    else:
        rows = ({**p, "passages": [each["text"] for each in p["passages"][:PASSAGES_SHOWN]]} for p in papers)
        output.print_rows(rows, form, _PAPER_COLUMNS)


@literature.command()
def update() -> None:
    """Search now for all that is due at the top of the opted-in panels' queues."""
    with connected() as connection, europepmc.connect() as client, output.progress("Searching") as progress:
        searched = list(search_due(connection, client, progress))
    output.note(f"Variants searched: {len(searched)}." if searched else "Nothing is due for a panel that has opted in.")


def _split(file: Path, seed: int) -> dataset.Parts:
    parts, gap = dataset.split(dataset.read_examples(file), seed)
    if gap > dataset.TOLERANCE:
        output.note(f"The parts' shares differ by up to {gap:.3f}: no split within {dataset.TOLERANCE} was found.")
    return parts


def _train(file: Path, seed: int, form: Format) -> training.Training:
    parts = _split(file, seed)
    trained = training.train(parts, seed=seed)
    sizes = ", ".join(f"{name} {len(part)}" for name, part in trained.parts._asdict().items())
    output.note(f"Passages: {sizes}; short or duplicate {sum(map(len, parts)) - sum(map(len, trained.parts))}.")
    rows = []
    for features, fitted in trained.models.items():
        model = fitted.classifier
        output.note(f"{features}: C {model.evidence.c:.3g}, loss {fitted.loss:.3f}, threshold {model.threshold:.3f}")
        rows += evaluation.table(model, trained.parts.test)
    rows.sort(key=lambda row: row["perspective"], reverse=True)
    rows += evaluation.code_table(trained.models[trained.best].classifier, trained.parts.test)
    output.print_rows(rows, form, evaluation.COLUMNS)
    return trained


@literature.command()
def train(
    file: LabelledFile,
    out: Annotated[Path, typer.Option(help="The classifier to write, for VUSWATCH_LITERATURE_MODEL.")],
    seed: Seed = 0,
    form: FormatOption = Format.TABLE,
) -> None:
    """Train a passage classifier as DAVI does, and report on the test part."""
    if out.is_dir() or not out.parent.is_dir() or out.resolve() == file.resolve():
        raise UserError(f"--out must name a file of its own in a folder that exists, not {out}")
    trained = _train(file, seed, form)
    out.write_text(trained.models[trained.best].classifier.model_dump_json() + "\n", "utf-8")
    output.note(f"Wrote {out}, with {trained.best} features: they had the lowest cross-validated loss.")
    if not trained.learned_codes:
        output.note("Too few passages have an Evidence Code, so the shipped model of PS3 against BS3 is kept.")


@literature.command()
def evaluate(
    file: LabelledFile,
    model: Annotated[str | None, typer.Option(help="A classifier, or `shipped`. Default: train and compare.")] = None,
    whole: Annotated[bool, typer.Option(help="Test --model on the whole file, not on its test part.")] = False,
    seed: Seed = 0,
    form: FormatOption = Format.TABLE,
) -> None:
    """Report DAVI's Table 5, by sentence and by article."""
    if not model:
        if whole:
            raise UserError("--whole needs a --model that was trained on other passages")
        _train(file, seed, form)
        return
    loaded = classifier.load(None if model == "shipped" else Path(model))
    examples = dataset.read_examples(file) if whole else training.thin(_split(file, seed), loaded.evidence.idf).test
    rows = evaluation.table(loaded, examples) + evaluation.code_table(loaded, examples)
    output.print_rows(rows, form, evaluation.COLUMNS)


@literature.command()
def curate(
    export: Annotated[Path, typer.Argument(help="An export of the ClinGen Evidence Repository.")],
    gene: Annotated[list[str] | None, typer.Option(help="Only this gene; repeat it for more.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Most variants to search for.")] = None,
    seed: Seed = 0,
    form: FormatOption = Format.CSV,
) -> None:
    """Print passages on ClinGen's PS3 and BS3 variants in DAVI's columns, ready to label."""
    genes = {symbol.upper() for symbol in gene or ()}
    eligible = curation.eligible(clingen.read_curations(export))
    if not (wanted := [each for each in eligible if not genes or each.gene.upper() in genes][:limit]):
        raise UserError(f"{export.name} has no variant {'of those genes ' * bool(genes)}with PS3 or BS3 and a PMID")
    rows: list[dict[str, object]] = []
    with (
        connected(if_missing="temporary") as connection,
        europepmc.connect() as client,
        output.progress("Searching") as progress,
    ):
        for done, each in enumerate(wanted):
            progress(done, len(wanted))
            # The export has no rsIDs.
            stored = shelf.variant(connection, each.variation_id) or {"rsid": None}
            rows += curation.rows(client, each, synonyms.names(each.variant, each.gene, stored["rsid"]), seed)
    output.print_rows(rows, form, curation.SHEET)
    output.note(f"Passages: {len(rows)}, on {len({row[curation.SHEET[0]] for row in rows})} of {len(wanted)} variants.")


@literature.command("corpus")
def build_corpus(
    sentences: Annotated[Path, typer.Argument(help="Labelled sentences, as for `train-sentences`.")],
    export: Annotated[Path, typer.Argument(help="An export of the ClinGen Evidence Repository.")],
    abstracts: Annotated[Path, typer.Argument(help="A table of pmid, abstract and functional_experiment.")],
    form: FormatOption = Format.CSV,
) -> None:
    """Print the labelled passages that the shipped classifier is trained on."""
    output.print_rows(map(corpus.row, corpus.build(sentences, export, abstracts)), form, corpus.SHEET)
