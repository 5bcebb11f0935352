import shutil
import subprocess
import sys

import pytest
from safetensors.numpy import load_file, save_file

from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import STARTER_FOLDER, resolve
from vuswatch_core.model.labels import named_order


@pytest.mark.parametrize(
    ("names", "order"),
    [
        (["LABEL_0", "LABEL_1", "LABEL_2"], None),
        (["B/LB", "P/LP", "VUS"], (1, 2, 0)),
        (["Uncertain significance", "Benign/Likely benign", "Pathogenic/Likely pathogenic"], (2, 0, 1)),
        (["likely_benign", "variant of unknown significance", "LP_P"], (2, 1, 0)),
        (["PLP", "BLB", "vus"], (0, 2, 1)),
    ],
)
def test_labels_are_read_in_any_order_and_spelling(names, order):
    assert named_order(dict(zip("012", names, strict=True))) == order


@pytest.mark.parametrize(
    "names",
    [["negative", "neutral", "positive"], ["P", "LP", "B"], ["non-pathogenic", "VUS", "benign"], ["P/LP", "B/LB"]],
)
def test_other_labels_are_refused(names):
    with pytest.raises(UserError, match="P/LP, VUS and B/LB"):
        named_order(dict(zip("012", names, strict=False)))


def test_the_fingerprint_follows_content_and_not_place(tiny, edited, monkeypatch):
    first = resolve(str(tiny))
    moved = edited(tiny, transformers_version="4.0.0", id2label={"0": "P/LP", "1": "VUS", "2": "B/LB"})
    monkeypatch.chdir(moved.parent)
    assert (resolve(moved.name).name, resolve(moved.name).fingerprint) == (str(moved), first.fingerprint)

    reordered = edited(tiny, id2label={"0": "B/LB", "1": "VUS", "2": "P/LP"})
    cased, retrained = edited(tiny), edited(tiny)
    (cased / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    weights = load_file(tiny / "model.safetensors")
    save_file(weights | {"classifier.bias": weights["classifier.bias"] + 1}, retrained / "model.safetensors")
    assert len({resolve(str(folder)).fingerprint for folder in (tiny, reordered, cased, retrained)}) == 4


def test_starter_is_the_same_model_in_a_folder(tmp_path):
    copy = shutil.copytree(STARTER_FOLDER, tmp_path / "mine")
    assert resolve(str(copy)).fingerprint == resolve("starter").fingerprint


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "pickled"),
        (lambda f: (f / "model.safetensors").write_bytes(b"version https://git-lfs"), "header"),
        (lambda f: (f / "config.json").write_text("{"), "not valid JSON"),
        (lambda f: (f / "config.json").unlink(), "no config.json"),
        (lambda f: [(f / name).unlink() for name in ("tokenizer.json", "vocab.txt")], "no tokenizer"),
        (shutil.rmtree, "neither a folder nor a hub name"),
    ],
)
def test_a_damaged_folder_is_one_line_that_names_the_ways_out(tiny, edited, damage, cause):
    damage(folder := edited(tiny))
    with pytest.raises(UserError, match=rf"\A.*{cause}.*--model FOLDER.*--model starter.*\Z"):
        resolve(str(folder))


def test_an_encoder_with_no_head_is_refused(word_pieces):
    with pytest.raises(UserError, match="no three-class head"):
        resolve(str(word_pieces))


def test_offline_a_cached_model_resolves_without_torch_and_another_fails(monkeypatch, cli):
    fingerprint = resolve("starter").fingerprint
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    code = (
        "import sys; from vuswatch_core.model.checkpoint import resolve;"
        "print(resolve('starter').fingerprint, {'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{fingerprint} set()\n"
    (line,) = cli("score", "-", "--model", "nobody/nothing", input="A summary.", status=2).stderr.splitlines()
    assert "--model starter" in line
