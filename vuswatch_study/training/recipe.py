"""The settings of a training run. The defaults are the paper's. Light to import."""

from dataclasses import dataclass
from pathlib import Path

from vuswatch_core.errors import UserError
from vuswatch_core.text.prepared import Filter

BIOBERT = "dmis-lab/biobert-v1.1"
SCREEN_GENES = ("BRCA1", "HRAS", "LDLR", "PTEN", "TP53")
"""The genes of the paper's functional screens."""


@dataclass(frozen=True)
class Tuning:
    base: str = BIOBERT
    steps: int | None = None
    """None for `epochs` passes, but at least enough steps for a small file to teach something."""
    epochs: float = 3
    batch_size: int = 16
    learning_rate: float | None = None
    """None for 2e-5, or 1e-3 with LoRA."""
    weight_decay: float = 0.01
    max_tokens: int = 512
    lora_rank: int = 0
    """0 tunes every weight."""
    seed: int = 0
    start_from: str | None = None
    """An adapter to go on training: `starter`, or a folder that `--adapter-only` wrote."""

    @property
    def rate(self) -> float:
        return self.learning_rate or (1e-3 if self.lora_rank else 2e-5)

    def steps_for(self, epoch: int) -> int:
        return self.steps or max(round(self.epochs * epoch / self.batch_size), 300)


@dataclass(frozen=True)
class Recipe:
    tuning: Tuning = Tuning()
    filter: Filter = Filter.EVIDENCE_ONLY
    sentence_model: Path | None = None
    held_out: tuple[str, ...] = SCREEN_GENES
    drop_sentences: float = 0
    """The chance of leaving each sentence out of an example. Above 0, order is varied and ACMG codes are hidden too."""
    distil: float = 0
    """The share of each target that comes from the TF-IDF model."""
    made_up: float = 0
    """The share of examples that are made up."""
    composed: float = 0
    """The share of examples that are composed from real sentences, and labelled by their points."""
    pairs: float = 0
    """The share of examples that are minimal pairs: a summary with and without a sentence whose points are known."""
    adapter_only: bool = False
    head_only: bool = False
    """Fit only a head, and leave the encoder as it is. Of `tuning`, only the base and the seed then count."""

    def __post_init__(self) -> None:
        if round(self.made_up + self.composed + self.pairs, 6) > 0.9:
            raise UserError("`--made-up`, `--composed` and `--pairs` must add up to at most 0.9: the rest is real text")
