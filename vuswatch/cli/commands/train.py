"""`train` and `train-sentences`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from vuswatch.cli import output
from vuswatch_core.errors import UserError
from vuswatch_core.files.jsonl import is_json_lines
from vuswatch_core.text.prepared import Filter
from vuswatch_producer.releases import read_release
from vuswatch_study.training.card import figures_table
from vuswatch_study.training.labelled import Labelled, from_release, read_labelled
from vuswatch_study.training.recipe import BIOBERT, SCREEN_GENES, Recipe, Tuning
from vuswatch_study.training.run import find_base, output_folder
from vuswatch_study.training.sentence_labels import read_sentences
from vuswatch_study.training.train_sentences import train_bert, train_linear

Out = Annotated[Path, typer.Option(help="A new folder. Run the same command again to resume after a kill.")]
Base = Annotated[str, typer.Option(help="The BERT or RoBERTa checkpoint to start from: a hub name or a folder.")]
Epochs = Annotated[float, typer.Option(min=0.001, max=1000, help="Passes over the data, but 300 steps at least.")]
Steps = Annotated[int | None, typer.Option(min=1, help="An exact number of steps, instead of --epochs.")]
BatchSize = Annotated[int, typer.Option(min=1, help="Examples in each step.")]
Rate = Annotated[float | None, typer.Option(min=1e-9, max=1, help="Default: 2e-5, or 1e-3 with LoRA.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32, help="Decides the gene split, the sampling and the new weights.")]


class SentenceKind(StrEnum):
    LINEAR = "linear"
    BERT = "bert"


def read_summaries(path: Path, variants: Path | None = None) -> list[Labelled]:
    """Labelled summaries from JSON Lines or a ClinVar release, told apart by content."""
    if is_json_lines(path):
        return read_labelled(path)

    if rows := list(from_release(read_release(path, variants))):
        return rows
    raise UserError(f"{path} has no germline submission with both a summary and a class")


def train(
    release: Annotated[Path, typer.Argument(help="A ClinVar release, or JSON Lines with text, label and gene.")],
    out: Out,
    base: Base = BIOBERT,
    variants: Annotated[Path | None, typer.Option(help="variant_summary, for the genes of submission_summary.")] = None,
    filter: Annotated[Filter, typer.Option(case_sensitive=False, help="Which sentences to keep.")] = Recipe.filter,
    sentence_model: Annotated[Path | None, typer.Option(help="A folder from train-sentences.")] = None,
    hold_out: Annotated[str, typer.Option(help="Genes never to train on, with commas.")] = ",".join(SCREEN_GENES),
    epochs: Epochs = Tuning.epochs,
    steps: Steps = None,
    batch_size: BatchSize = Tuning.batch_size,
    learning_rate: Rate = None,
    weight_decay: Annotated[float, typer.Option(min=0, max=1, help="AdamW's.")] = Tuning.weight_decay,
    max_tokens: Annotated[int, typer.Option(min=8, max=512, help="Where training cuts a text.")] = Tuning.max_tokens,
    lora_rank: Annotated[int, typer.Option(min=0, max=256, help="Tune with LoRA of this rank. 0: every weight.")] = 0,
    adapter_only: Annotated[bool, typer.Option("--adapter-only", help="Save the LoRA adapter, unmerged.")] = False,
    start_from: Annotated[str | None, typer.Option("--from", help="An adapter to go on training.")] = None,
    drop_sentences: Annotated[float, typer.Option(min=0, max=0.9, help="Chance of dropping each sentence.")] = 0,
    distil: Annotated[float, typer.Option(min=0, max=1, help="Share of each target taken from TF-IDF.")] = 0,
    made_up: Annotated[float, typer.Option(min=0, max=0.9, help="Share of examples that are made up.")] = 0,
    composed: Annotated[float, typer.Option(min=0, max=0.9, help="Share composed from real sentences.")] = 0,
    pairs: Annotated[float, typer.Option(min=0, max=0.9, help="Share that are minimal pairs.")] = 0,
    seed: Seed = 0,
    as_json: output.JsonOption = False,
) -> None:
    """Fine-tune a model on labelled summaries, as ClinVar-BERT was, and test it on unseen genes."""
    if not release.is_file():
        raise UserError(f"{release} is not a file")
    tuning = Tuning(
        base=base,
        steps=steps,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        weight_decay=weight_decay,
        max_tokens=max_tokens,
        lora_rank=lora_rank,
        seed=seed,
        start_from=start_from,
    )
    held_out = tuple(hold_out.upper().replace(",", " ").split())
    recipe = Recipe(
        tuning=tuning,
        filter=filter,
        sentence_model=sentence_model,
        held_out=held_out,
        drop_sentences=drop_sentences,
        distil=distil,
        made_up=made_up,
        composed=composed,
        pairs=pairs,
        adapter_only=adapter_only,
    )
    with output_folder(out):
        find_base(base)
        rows = read_summaries(release, variants)

        from vuswatch_study.training.train import train as run

        record = run(rows, recipe, out, output.TERMINAL)
    if as_json:
        output.print_json({key: value for key, value in record.items() if key != "groups"})
    else:
        print(figures_table(record))
    output.note(f"Use it with `--model {out}`. Its card is {out / 'README.md'}.")


def train_sentences(
    sentences: Annotated[Path, typer.Argument(help="JSON Lines with sentence, role, gene, types and direction.")],
    out: Out,
    kind: Annotated[SentenceKind, typer.Option(case_sensitive=False, help="The shipped kind or the paper's.")] = (
        SentenceKind.LINEAR
    ),
    summaries: Annotated[Path | None, typer.Option(help="A release or labelled summaries, for weak labels.")] = None,
    base: Annotated[str | None, typer.Option(help=f"For --kind bert. Default: {BIOBERT}.")] = None,
    epochs: Epochs = Tuning.epochs,
    steps: Steps = None,
    batch_size: BatchSize = Tuning.batch_size,
    learning_rate: Rate = None,
    seed: Seed = 0,
) -> None:
    """Train the classifier that tells evidence from description and conclusion, and print its figures as JSON."""
    if base and kind is SentenceKind.LINEAR:
        raise UserError("the linear kind has no base: add `--kind bert`, or leave out `--base`")
    with output_folder(out):
        labelled = read_sentences(sentences)
        rows = read_summaries(summaries) if summaries else []
        if kind is SentenceKind.LINEAR:
            figures = train_linear(labelled, rows, seed, out, output.TERMINAL)
        else:
            tuning = Tuning(
                base=base or BIOBERT,
                steps=steps,
                epochs=epochs,
                batch_size=batch_size,
                learning_rate=learning_rate,
                seed=seed,
            )
            figures = train_bert(labelled, rows, tuning, out, output.TERMINAL)
    output.print_json(figures)
