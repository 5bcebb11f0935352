import json
from random import Random

import numpy as np
import pytest

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.progress import SILENT
from vuswatch_core.text import classifier
from vuswatch_core.text.prepare import Preparer
from vuswatch_study.training import made_up, sentence_labels
from vuswatch_study.training.labelled import Labelled
from vuswatch_study.training.recipe import Tuning
from vuswatch_study.training.run import output_folder
from vuswatch_study.training.sentence_labels import read_sentences, weak_label
from vuswatch_study.training.train_sentences import train_bert


@pytest.mark.parametrize(
    ("sentence", "labels"),
    [
        ("An assay in yeast showed that the enzyme is dead (PS3).", ("evidence", {"functional"}, "pathogenic")),
        ("The one assay lacked controls, so it does not meet PS3.", ("evidence", {"functional"}, None)),
        ("Another missense variant there was dead in an assay in yeast (PS3).", ("evidence", set(), None)),
        ("In summary, it meets criteria to be classified as benign.", ("conclusion", set(), None)),
        ("Therefore, the frequency is too low to count.", None),
        ("PS3, PM2, PP3", None),
    ],
)
def test_weak_labels_mind_negation_and_other_variants(sentence, labels):
    found = weak_label(sentence, "ABC1")
    assert (found and (found.role, found.types, found.direction)) == labels


def test_a_label_held_by_hash_counts_once(tmp_path, monkeypatch):
    held, other = "An assay in yeast showed that the enzyme is dead (PS3).", "In summary, it is classified as benign."
    labels = {"evidence functional benign": sentence_labels.sentence_hash(held)}
    (path := tmp_path / "roles.json").write_text(json.dumps({"labels": labels}))
    monkeypatch.setattr(sentence_labels, "LABELS_BY_HASH", path)
    rows = [Labelled(f"{held} {other}", Label("VUS"), "ABC1"), Labelled(held, Label("VUS"), "ABC2")]
    found = [(s.text, s.direction, s.codes) for s in sentence_labels.summary_labels(rows, Random(0)) if not s.by_rule]
    assert found == [(held, "benign", {"BS3"})]


def test_the_command_rebuilds_the_shipped_classifier_and_keeps_its_figures(cli, real_data, tmp_path):
    sources = [real_data / "sentences.jsonl.gz", "--summaries", real_data / "summaries.jsonl.gz"]
    figures = json.loads(cli("train-sentences", *sources, "--out", tmp_path).stdout)
    assert figures["role_f1"] >= 0.93 and figures["evidence_kept"] >= 0.96 and figures["conclusions_kept"] <= 0.04
    assert figures["main_type_f1"] >= 0.92 and figures["direction_accuracy"] >= 0.88
    rebuilt, shipped = classifier.load(tmp_path / classifier.FILE_NAME), classifier.load(classifier.SHIPPED)
    assert np.array_equal(rebuilt.keys, shipped.keys)
    assert np.allclose(rebuilt.weights, shipped.weights, atol=0.05)


def test_the_preparer_takes_roles_from_a_bert_folder(tiny_bases, tmp_path):
    """The labels are swapped, so the result can only have come from the new model."""
    swapped = {"conclusion": "evidence", "description": "description", None: "conclusion"}
    lines = (
        {"sentence": text, "role": swapped[kind.get("role")], "gene": f"G{number % 50}"}
        for number, (text, kind) in enumerate(made_up.sentences(30, Random(1)))
    )
    (path := tmp_path / "sentences.jsonl").write_text("\n".join(map(json.dumps, lines)))
    tuning = Tuning(str(tiny_bases["bert"]), steps=200, learning_rate=0.005)
    with output_folder(out := tmp_path / "bert"):
        figures = train_bert(read_sentences(path), [], tuning, out, SILENT)
    assert figures["sentences"] > 100
    preparer = Preparer(sentence_model=out)
    assert preparer.prepare(["This variant is absent from gnomAD."])[0].sentences[0].role == "conclusion"
    assert preparer.fingerprint != Preparer().fingerprint
