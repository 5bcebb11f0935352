import json
import shutil
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from vuswatch.cli.commands.train import read_summaries
from vuswatch_core.errors import UserError
from vuswatch_core.model.summaries import load_scorer
from vuswatch_core.progress import SILENT
from vuswatch_core.text.prepare import Preparer
from vuswatch_study.training import corpus, finetune
from vuswatch_study.training.metrics import classes, measure
from vuswatch_study.training.recipe import Recipe, Tuning
from vuswatch_study.training.run import find_base, output_folder
from vuswatch_study.training.split import read_seen_genes
from vuswatch_study.training.train import train


def run(rows, recipe, folder, reporter=SILENT):
    with output_folder(folder):
        return train(rows, recipe, folder, reporter)


def test_the_command_writes_a_model_that_has_learned(cli, labelled_file, tiny_bases, tmp_path):
    options = ["--base", tiny_bases["bert"], "--out", tmp_path, "--steps", 200, "--learning-rate", 0.005, "--json"]
    record = json.loads(cli("train", labelled_file, *options).stdout)
    assert record["test"]["all"]["model"]["accuracy"] > 0.6
    assert sum(record["sides"]["held out"].values()) > 0
    assert {"README.md", "config.json", "model.safetensors", "tokenizer.json"} <= {f.name for f in tmp_path.iterdir()}
    assert "not empty" in cli("train", labelled_file, *options, status=2).stderr


@pytest.mark.parametrize(
    ("family", "rank", "adapter_only"), [("bert", 0, False), ("bert", 4, True), ("roberta", 4, False)]
)
def test_serving_gives_the_calibrated_figures_of_training(rows, tiny_bases, tmp_path, family, rank, adapter_only):
    tuning = Tuning(str(tiny_bases[family]), steps=60, learning_rate=0.01, lora_rank=rank)
    recipe = Recipe(
        tuning, drop_sentences=0.1, distil=0.2, made_up=0.2, composed=0.1, pairs=0.1, adapter_only=adapter_only
    )
    record = run(rows, recipe, tmp_path)
    seen = read_seen_genes(tmp_path)
    assert "BRCA1" not in seen.trained | seen.calibrated and not seen.trained & seen.calibrated
    tests, _ = corpus.examples([row for row in rows if row not in seen], Preparer())
    served = load_scorer(str(tmp_path), check=False).score([example.evidence for example in tests]).probabilities
    figures = measure(classes(example.row.label for example in tests), served)
    assert figures == pytest.approx(record["test"]["all"]["model"], abs=0.04)


def test_a_killed_run_resumes_to_the_same_weights(rows, tiny_bases, tmp_path, monkeypatch):
    def die_at_ten(done, total):
        if (done, total) == (10, 20):
            raise KeyboardInterrupt

    monkeypatch.setattr(finetune, "SAVE_SECONDS", 0)
    recipe = Recipe(Tuning(str(tiny_bases["bert"]), steps=20, learning_rate=0.01), drop_sentences=0.1)
    run(rows, recipe, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        run(rows, recipe, tmp_path / "killed", replace(SILENT, progress=lambda title: nullcontext(die_at_ten)))
    notes = []
    run(rows, recipe, tmp_path / "killed", replace(SILENT, note=notes.append))
    assert any(note.startswith("Resuming at step") for note in notes)
    whole, resumed = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "killed"))
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole)


def test_training_goes_on_from_an_adapter_and_never_tests_on_its_genes(rows, tiny_bases, tmp_path):
    tuning = Tuning(str(tiny_bases["bert"]), steps=5, learning_rate=0.01, lora_rank=4)
    run(rows, Recipe(tuning, adapter_only=True), tmp_path / "first")
    # Another seed splits the genes differently, and so small a rate leaves the adapter as it was.
    onward = replace(tuning, steps=1, learning_rate=1e-9, seed=1, start_from=str(tmp_path / "first"))
    record = run(rows, Recipe(onward, adapter_only=True), tmp_path / "second")

    first, second = (load_file(tmp_path / name / "adapter_model.safetensors") for name in ("first", "second"))
    assert all(np.allclose(first[name], second[name], atol=1e-6) for name in first if "lora" in name)
    seen = read_seen_genes(tmp_path / "second")
    assert read_seen_genes(tmp_path / "first").trained < seen.trained
    unseen, _ = corpus.examples([row for row in rows if row not in seen], Preparer())
    assert record["test"]["all"]["model"]["n"] == len(unseen)

    with pytest.raises(UserError, match="--lora-rank 4"):
        run(rows, Recipe(replace(onward, lora_rank=0)), tmp_path / "other rank")
    with pytest.raises(UserError, match="--adapter-only"):
        run(rows, Recipe(replace(onward, start_from=tuning.base)), tmp_path / "no adapter")


def test_a_missing_class_is_named(rows, tiny_bases, tmp_path):
    with pytest.raises(UserError, match="no B/LB summary"):
        run([row for row in rows if row.label != "B/LB"], Recipe(Tuning(str(tiny_bases["bert"]))), tmp_path)
    assert not any(tmp_path.iterdir())


def test_a_file_of_training_genes_alone_still_trains(rows, tiny_bases, tmp_path):
    recipe = Recipe(Tuning(str(tiny_bases["bert"]), steps=2))
    record = run([replace(row, gene="BRCA2") for row in rows], recipe, tmp_path)
    assert record["test"]["all"]["model"] == {"n": 0}


def test_two_runs_cannot_share_a_folder(tmp_path):
    with output_folder(tmp_path), pytest.raises(UserError, match="another training run"), output_folder(tmp_path):
        pass


def test_a_base_in_the_older_format_trains(rows, tiny_bases, tmp_path):
    weights = shutil.copytree(tiny_bases["bert"], tmp_path / "base") / "model.safetensors"
    original = load_file(weights)
    torch.save({name: torch.tensor(array) for name, array in original.items()}, weights.with_name("pytorch_model.bin"))
    weights.unlink()
    run(rows, Recipe(Tuning(str(weights.parent), steps=1)), tmp_path / "out")
    name = "embeddings.word_embeddings.weight"
    assert np.allclose(load_file(tmp_path / "out/model.safetensors")[f"bert.{name}"], original[name], atol=1e-3)


def test_a_base_without_weights_is_refused(tmp_path):
    with pytest.raises(UserError, match="--base"):
        find_base(str(tmp_path))


def test_a_release_gives_each_labelled_summary_once(real_data):
    found = read_summaries(real_data / "clinvar/rcv_old/release_2020-03-02.xml.gz")
    assert len({row.scv for row in found}) == len(found) > 400
    assert sum(bool(row.gene) for row in found) > 0.9 * len(found)
