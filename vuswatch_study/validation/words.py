"""Where the model looks: each word's attention, and NMF factors of the neurons that it sets off (the paper's 4.4)."""

import warnings
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from sklearn.decomposition import NMF

from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import Checkpoint
from vuswatch_core.model.engine.plain import load_model
from vuswatch_core.model.tokens import Tokenizer
from vuswatch_study.training.metrics import Matrix

TOP_WORDS = 6
_FEED_FORWARD = ("intermediate.dense", "ffn.lin1", "ffn")


@dataclass(frozen=True)
class Word:
    before: str
    """What stands between it and the previous word."""
    text: str
    weight: float
    """Its share of the first token's attention, over all layers and heads."""
    factors: list[float]
    """Its strength in each factor, where the factor's strongest word has 1."""


def weigh_words(checkpoint: Checkpoint, text: str, factors: int) -> list[Word]:
    """The words of as much of `text` as the model reads."""
    tokenizer = Tokenizer(checkpoint.tokenizer).backend
    tokenizer.enable_truncation(checkpoint.max_tokens)
    encoding = tokenizer.encode(text)
    attention, activations = _look_inside(checkpoint, encoding.ids)
    word_of = encoding.word_ids
    inside = (index for index, word in enumerate(word_of) if word is not None)
    pieces = [list(indices) for _, indices in groupby(inside, word_of.__getitem__)]
    weights = np.array([attention[indices].sum() for indices in pieces])
    strengths = _factorise(np.array([activations[indices].mean(axis=0) for indices in pieces]), factors)
    words, position = [], 0
    for indices, weight, row in zip(pieces, (weights / weights.sum()).tolist(), strengths.tolist(), strict=True):
        start, end = encoding.offsets[indices[0]][0], encoding.offsets[indices[-1]][1]
        words.append(Word(before=text[position:start], text=text[start:end], weight=weight, factors=row))
        position = end
    return words


def top_words(words: list[Word], factor: int) -> list[str]:
    strongest = sorted(words, key=lambda word: -word.factors[factor])
    return list(dict.fromkeys(word.text for word in strongest if word.factors[factor] > 0))[:TOP_WORDS]


@torch.inference_mode()
def _look_inside(checkpoint: Checkpoint, ids: list[int]) -> tuple[Matrix, Matrix]:
    model = load_model(checkpoint, attn_implementation="eager")
    layers: list[torch.Tensor] = []
    for name, module in model.named_modules():
        if name.endswith(_FEED_FORWARD) and isinstance(module, torch.nn.Linear):
            module.register_forward_hook(lambda _module, _input, output: layers.append(output[0].relu()))
    attentions = model(torch.tensor([ids]), output_attentions=True).attentions
    if not layers or not attentions:
        raise UserError(f"words cannot be weighed in a {checkpoint.config['model_type']} model: use `--factors 0`")
    return torch.cat(attentions)[:, :, 0].mean((0, 1)).numpy(), torch.cat(layers, dim=1).numpy()


def _factorise(activations: Matrix, factors: int) -> Matrix:
    model = NMF(min(factors, *activations.shape), init="nndsvd", max_iter=300, tol=1e-3, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # About convergence, which a picture does not need.
        strengths = model.fit_transform(activations)
    return np.asarray(strengths / np.maximum(strengths.max(axis=0), 1e-12))
