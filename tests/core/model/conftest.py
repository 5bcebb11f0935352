import json
import shutil

import pytest

from vuswatch_core.model.checkpoint import STARTER_FOLDER, download, read_json, resolve
from vuswatch_core.model.clear_cut import CLEAR_CUT
from vuswatch_core.model.scorer import open_scorer


@pytest.fixture(scope="session")
def texts():
    """Made-up texts from one token to past the limit."""
    clear = [text for group in CLEAR_CUT.values() for text in group]
    return [*clear, "", "p.Arg495Gln", "β-globin\tc.20A>T 日本語 [SEP]", " ".join(clear[:5]), " ".join(clear * 2)]


@pytest.fixture(scope="session")
def starter():
    return open_scorer(resolve("starter"))


@pytest.fixture(scope="session")
def word_pieces():
    return download(read_json(STARTER_FOLDER / "adapter_config.json")["base_model_name_or_path"])


@pytest.fixture(scope="session")
def make_tiny(tmp_path_factory, word_pieces):
    """A two-layer classifier with random weights, large enough that its outputs differ from text to text."""
    import torch
    from transformers import AutoConfig, AutoModelForSequenceClassification

    def make(model_type="bert", seed=0, folder=None, **settings):
        folder = folder or tmp_path_factory.mktemp(model_type)
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.2}
        config = AutoConfig.for_model(model_type, **{"vocab_size": 30522, "num_labels": 3, **sizes, **settings})
        torch.manual_seed(seed)
        model = AutoModelForSequenceClassification.from_config(config)
        for name, parameter in model.named_parameters():
            if "bias" in name or "norm" in name.lower():
                parameter.data += torch.randn_like(parameter) / 10
        model.save_pretrained(folder)
        for name in ("tokenizer.json", "tokenizer_config.json", "vocab.txt"):
            shutil.copy(word_pieces / name, folder)
        return folder

    return make


@pytest.fixture(scope="session")
def tiny(make_tiny):
    return make_tiny(intermediate_size=64)


@pytest.fixture
def edited(tmp_path):
    """A copy of a checkpoint with other values in its config.json."""

    def edit(folder, **values):
        copy = shutil.copytree(folder, tmp_path / f"copy {len(list(tmp_path.iterdir()))}")
        (copy / "config.json").write_text(json.dumps(read_json(copy / "config.json") | values))
        return copy

    return edit
