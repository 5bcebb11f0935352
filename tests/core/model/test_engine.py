import random

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from vuswatch_core.errors import UserError
from vuswatch_core.model import sanity
from vuswatch_core.model.checkpoint import STARTER_FOLDER, download, resolve
from vuswatch_core.model.engine import kernels
from vuswatch_core.model.scorer import open_scorer
from vuswatch_core.text.prepare import Preparer
from vuswatch_study.training.labelled import read_labelled

TOLERANCE = 0.02


def reference(model, tokenizer_folder, texts):
    """Plain transformers in fp32, one text at a time."""
    tokenizer = AutoTokenizer.from_pretrained(tokenizer_folder)
    with torch.inference_mode():
        inputs = (tokenizer(text, truncation=True, max_length=512, return_tensors="pt").input_ids for text in texts)
        return torch.cat([model.eval()(input_ids=ids).logits.softmax(-1) for ids in inputs]).numpy()


def load(folder, **options):
    return AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32, **options)


def score(folder, texts):
    return open_scorer(resolve(str(folder))).score(texts).probabilities


@pytest.fixture(scope="module")
def evidence(real_data):
    rows = [row.text for row in read_labelled(real_data / "summaries.jsonl.gz") if not row.expert]
    return [p.evidence for p in Preparer().prepare(random.Random(0).sample(rows, 120)) if p.status == "ready"]


def test_starter_agrees_with_transformers_and_peft(starter, evidence, texts):
    from peft import PeftModel

    base = resolve("starter").folder
    expected = reference(PeftModel.from_pretrained(load(base, num_labels=3), STARTER_FOLDER), base, evidence + texts)
    assert np.abs(starter.score(evidence + texts).probabilities - expected).max() < TOLERANCE


@pytest.fixture(scope="module")
def bert_base(tmp_path_factory):
    torch.manual_seed(0)
    model = load(base := download("google-bert/bert-base-cased"), num_labels=3)
    model.classifier.weight.data *= 5  # A fresh head says a third for everything, and would agree with anything.
    model.save_pretrained(folder := tmp_path_factory.mktemp("bert-base"))
    AutoTokenizer.from_pretrained(base).save_pretrained(folder)
    return folder


def test_bert_base_agrees_with_transformers(bert_base, evidence):
    texts = [*evidence[:12], "", "Absent.", "the " * 600, "\u4e2d 0.0001 !!!! ...."]
    expected = reference(load(bert_base), bert_base, texts)
    assert np.ptp(expected, axis=0).max() > 3 * TOLERANCE
    scorer = open_scorer(resolve(str(bert_base)))
    together = scorer.score(texts).probabilities
    assert np.abs(together - expected).max() < TOLERANCE
    alone = np.concatenate([scorer.score([text]).probabilities for text in texts])
    assert np.abs(together - alone).max() < TOLERANCE / 2


@pytest.mark.parametrize(
    ("model_type", "settings"),
    [
        ("bert", {"intermediate_size": 64}),
        ("bert", {"intermediate_size": 64, "hidden_act": "relu"}),
        ("roberta", {"intermediate_size": 64, "max_position_embeddings": 514, "type_vocab_size": 1}),
        ("distilbert", {"hidden_dim": 64}),
        ("electra", {"intermediate_size": 64}),
    ],
)
def test_each_architecture_is_exact_in_fp32(make_tiny, word_pieces, texts, monkeypatch, model_type, settings):
    monkeypatch.setenv("VUSWATCH_PRECISION", "fp32")
    folder = make_tiny(model_type, **settings)
    np.testing.assert_allclose(score(folder, texts), reference(load(folder), word_pieces, texts), atol=1e-4)


def test_the_kernels_for_other_hardware_give_the_same(tiny, texts, monkeypatch):
    monkeypatch.setenv("VUSWATCH_PRECISION", "fp32")
    expected = score(tiny, texts)
    monkeypatch.setattr(kernels.Arithmetic, "onednn", not kernels.FP32.onednn and kernels.has_int8())
    np.testing.assert_allclose(score(tiny, texts), expected, atol=1e-4)


def test_the_arithmetic_of_a_gpu_stays_within_tolerance(starter, texts, monkeypatch):
    monkeypatch.setenv("VUSWATCH_PRECISION", "fp16")
    assert np.abs(score("starter", texts[:12]) - starter.score(texts[:12]).probabilities).max() < TOLERANCE


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_cuda_agrees_with_the_cpu(starter, evidence, monkeypatch):
    monkeypatch.setenv("VUSWATCH_DEVICE", "cpu")
    monkeypatch.setenv("VUSWATCH_PRECISION", "fp32")
    assert np.abs(starter.score(evidence).probabilities - score("starter", evidence)).max() < TOLERANCE


def test_a_score_does_not_depend_on_its_neighbours(starter, texts):
    alone = np.concatenate([starter.score([text]).probabilities for text in texts])
    order = np.random.default_rng(0).permutation(np.tile(np.arange(len(texts)), 3))
    together = starter.score([texts[index] for index in order])
    assert np.abs(together.probabilities - alone[order]).max() < TOLERANCE / 2
    assert together.cut == (order == len(texts) - 1).tolist()
    assert starter.score([]).probabilities.shape == (0, 3)


def test_outputs_are_put_in_our_order(tiny, edited, texts):
    rotated = edited(tiny, id2label={"0": "benign", "1": "pathogenic", "2": "uncertain"})
    np.testing.assert_array_equal(score(rotated, texts), score(tiny, texts)[:, [1, 2, 0]])


def test_shards_are_read(tiny, edited, texts):
    (folder := edited(tiny)).joinpath("model.safetensors").unlink()
    load(tiny).save_pretrained(folder, max_shard_size="1MB")
    np.testing.assert_array_equal(score(folder, texts), score(tiny, texts))


@pytest.mark.parametrize("activation", ["gelu", "relu"])
def test_missing_weights_are_never_made_up(tiny, edited, activation):
    folder = edited(tiny, hidden_act=activation)
    kept = {name: value for name, value in load_file(tiny / "model.safetensors").items() if "pooler" not in name}
    save_file(kept, folder / "model.safetensors")
    with pytest.raises(UserError, match=r"lacks.*pooler"):
        open_scorer(resolve(str(folder)))


def test_another_models_tokenizer_is_refused(make_tiny):
    with pytest.raises(UserError, match="more words"):
        open_scorer(resolve(str(make_tiny(vocab_size=1000))))


def test_not_a_number_is_never_a_score(tiny, edited):
    weights = load_file(tiny / "model.safetensors")
    save_file(weights | {"classifier.bias": torch.full([3], torch.nan)}, (folder := edited(tiny)) / "model.safetensors")
    with pytest.raises(ArithmeticError):
        score(folder, ["text"])
    with pytest.raises(UserError, match="damaged"):
        sanity.check(open_scorer(resolve(str(folder))))


@pytest.mark.parametrize("names", [("B/LB", "VUS", "P/LP"), ("VUS", "P/LP", "B/LB"), ("P/LP", "B/LB", "VUS")])
def test_the_check_refuses_swapped_classes(starter, edited, names):
    sanity.check(starter)
    swapped = edited(STARTER_FOLDER, id2label=dict(zip("012", names, strict=True)))
    with pytest.raises(UserError, match="backwards"):
        sanity.check(open_scorer(resolve(str(swapped))))


def test_the_check_refuses_an_untrained_head(make_tiny):
    with pytest.raises(UserError, match="untrained"):
        sanity.check(open_scorer(resolve(str(make_tiny(intermediate_size=64, initializer_range=0.02)))))
