"""`explain`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from vuswatch.cli import output
from vuswatch.cli.finding import find_variant
from vuswatch.cli.options import ModelCheck, SentenceModel
from vuswatch_core.errors import UserError
from vuswatch_core.files.export import printable
from vuswatch_core.model import sanity
from vuswatch_core.model.checkpoint import DEFAULT_MODEL, resolve
from vuswatch_core.model.scorer import open_scorer
from vuswatch_core.priority import models, variants
from vuswatch_core.priority.models import Model
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import connected
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.prepared import Filter
from vuswatch_study.validation import explanation, pages

_MOST_WORDS = 12


def explain(
    scv: Annotated[str | None, typer.Argument(help="A submission in the store.")] = None,
    text: Annotated[str | None, typer.Option(help="A summary to explain instead; needs no store.")] = None,
    model: Annotated[str | None, typer.Option(help="Default: the store's; with --text, ClinVar-BERT.")] = None,
    text_filter: Annotated[Filter | None, typer.Option("--filter", help="Default: the store's.")] = None,
    sentence_model: SentenceModel = None,
    model_check: ModelCheck = True,
    factors: Annotated[int, typer.Option(min=0, max=32, help="NMF factors. 0 gives only the sentences.")] = 8,
    html: Annotated[Path | None, typer.Option(help="Also write a page with the words shaded.")] = None,
    as_json: output.JsonOption = False,
) -> None:
    """Show how each sentence moves a summary's score, and which words the model attends to."""
    if (scv is None) == (text is None):
        raise UserError("give either an SCV accession or `--text SUMMARY`")
    chosen = Model()
    if scv is not None:
        scv, text, chosen = _stored(scv)
    if model is not None:
        chosen = replace(chosen, name=model, revision=None, checkpoint_fingerprint=None)
    checkpoint = resolve(DEFAULT_MODEL if chosen.name is None else chosen.name, chosen.revision)
    if chosen.checkpoint_fingerprint not in (None, checkpoint.fingerprint):
        raise UserError(f"{checkpoint.name} has changed since the store was scored: name it with --model to go on")
    sentences = sentence_model or (Path(chosen.sentence_model) if chosen.sentence_model else None)
    preparer = Preparer(text_filter or Filter(chosen.filter), sentences)
    scorer = open_scorer(checkpoint, Settings().triton_url)
    if model_check and not chosen.checkpoint_fingerprint:
        sanity.check(scorer)

    result = {"scv": scv, **explanation.explain(text, preparer, checkpoint, scorer, factors)}
    if html:
        pages.write_file(html, pages.explanation_page(result))
    if as_json:
        output.print_json(result)
    else:
        _print(result)


def _stored(identifier: str) -> tuple[str, str | None, Model]:
    scv = identifier.strip().upper().partition(".")[0]
    with connected(if_missing="refuse") as connection:
        variant = variants.describe(connection, find_variant(connection, identifier))
        summaries = {
            row["scv"]: row["summary"] for row in variant["submissions"] if row["summary"] or row["scv"] == scv
        }
        if scv not in summaries:
            listed = ", ".join(list(summaries)[:8]) or "none"
            raise UserError(f"{identifier} is not a current SCV. The variant's submissions with a summary: {listed}")
        return scv, summaries[scv], models.active(connection)


def _print(result: dict[str, Any]) -> None:
    def effect(sentence: dict[str, Any], key: str) -> str:
        return f"{sentence[key]:+.3f}" if sentence[key] is not None else "" if sentence["kept"] else "not read"

    print("P/LP {p_pathogenic:.3f}   VUS {p_uncertain:.3f}   B/LB {p_benign:.3f}".format(**result))
    print(printable(f"{result['model']}, on {result['filter']} text{', cut at the limit' if result['cut'] else ''}\n"))
    rows = (
        {
            "on P/LP": effect(sentence, "effect_pathogenic"),
            "on B/LB": effect(sentence, "effect_benign"),
            "without it": sentence["label_without"],
            "sentence": sentence["text"],
        }
        for sentence in result["sentences"]
    )
    output.print_rows(rows, output.Format.TABLE, ("on P/LP", "on B/LB", "without it", "sentence"))
    if words := [token for token in result["tokens"] if any(map(str.isalnum, token["text"]))]:
        heaviest = sorted(words, key=lambda token: -token["weight"])[:_MOST_WORDS]
        print(printable("\nMost attended: " + ", ".join(f"{t['text']} {t['weight']:.1%}" for t in heaviest)))
    for number, factor in enumerate(result["factors"], 1):
        print(printable(f"Factor {number}: {' '.join(factor['words'])}"))
    output.note(result["notice"])
