"""Summaries in two dimensions, before and after fine-tuning (the paper's 4.5)."""

import warnings
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import Checkpoint
from vuswatch_core.model.tokens import Tokenizer
from vuswatch_core.progress import Reporter
from vuswatch_study.training.labelled import Labelled
from vuswatch_study.training.metrics import Matrix

LABS = 5
FEWEST = 10


def require_umap() -> None:
    if not find_spec("umap"):
        raise UserError("`--embeddings` needs UMAP: pip install 'vuswatch[embeddings]'")


def embed(checkpoint: Checkpoint, texts: Sequence[str], reporter: Reporter) -> Matrix:
    """The last layer's state at each text's first token, which is all that the head reads."""
    import torch

    from vuswatch_core.model.engine.device import choose_device
    from vuswatch_core.model.engine.plain import load_model

    encoder = load_model(checkpoint).base_model.to(choose_device())
    packed, _ = Tokenizer(checkpoint.tokenizer, checkpoint.max_tokens).encode(texts)
    states: list[Matrix] = []
    with torch.inference_mode(), reporter.progress("Embedding") as progress:
        for text in packed.split(1):
            progress(len(states), len(texts))
            ids = torch.tensor(text.ids[None], dtype=torch.long, device=encoder.device)
            states.append(encoder(ids).last_hidden_state[0, 0].cpu().numpy().copy())
    return np.array(states)


def project(rows: Sequence[Labelled], states: Matrix, seed: int) -> list[dict[str, Any]]:
    """UMAP with the paper's settings. Only the five largest submitters are named."""
    largest = dict(Counter(row.lab for row in rows if row.lab).most_common(LABS))
    with warnings.catch_warnings(action="ignore"):
        umap, neighbours = import_module("umap"), min(50, len(rows) - 1)
        places = umap.UMAP(neighbours, min_dist=0.2, metric="cosine", random_state=seed).fit_transform(states)
    return [
        {"x": round(x, 3), "y": round(y, 3), "lab": row.lab if row.lab in largest else None, "label": row.label}
        for row, (x, y) in zip(rows, places.tolist(), strict=True)
    ]
