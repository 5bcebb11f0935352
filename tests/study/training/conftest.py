import json
import re
from random import Random

import pytest

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_study.training import made_up
from vuswatch_study.training.labelled import Labelled


@pytest.fixture(scope="session")
def rows():
    random = Random(0)
    genes = ["BRCA1", *(f"G{number}" for number in range(39))]
    return [
        Labelled(" ".join(made_up.evidence(label, random)), label, gene, f"lab {copy}", year=2020)
        for gene in genes
        for label in Label
        for copy in range(3)
    ]


@pytest.fixture(scope="session")
def labelled_file(rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("labelled") / "summaries.jsonl"
    lines = ({"text": row.text, "label": row.label, "gene": row.gene, "submitter": row.lab} for row in rows)
    path.write_text("\n".join(map(json.dumps, lines)))
    return path


@pytest.fixture(scope="session")
def tiny_bases(rows, tmp_path_factory):
    """A BERT and a RoBERTa with one small layer of random weights, and a vocabulary of the made-up words."""
    import torch
    import transformers

    words = sorted({word for row in rows for word in re.findall("[a-z]+", row.text.lower())})
    vocabulary = {word: number for number, word in enumerate(["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", *words])}
    folders = {}
    for family in ("bert", "roberta"):
        folders[family] = folder = tmp_path_factory.mktemp(family)
        sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
        config = transformers.AutoConfig.for_model(
            family, vocab_size=len(vocabulary), max_position_embeddings=130, pad_token_id=1, type_vocab_size=2, **sizes
        )
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
        transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return folders
