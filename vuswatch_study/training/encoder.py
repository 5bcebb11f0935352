"""A pretrained encoder with a new classification head: load it, run it and save it."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError
from shutil import copymode
from typing import Any

import numpy as np
import torch
import transformers
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import ADAPTER_WEIGHTS, MAX_TOKENS, read_json
from vuswatch_core.model.engine.device import choose_device
from vuswatch_core.model.engine.kernels import has_bf16
from vuswatch_core.model.engine.memory import tune_memory
from vuswatch_core.model.engine.threads import single_core_threads, thread_count
from vuswatch_core.progress import Progress
from vuswatch_study.training.metrics import Matrix
from vuswatch_study.training.recipe import Tuning
from vuswatch_study.training.run import find_adapter, find_base, has_safetensors

_PREDICT_BATCH = 16
# On a CPU, fused attention's backward pass is slower than plain products, and dropout in attention is slow too.
_ON_A_CPU: dict[str, Any] = {"attn_implementation": "eager", "attention_probs_dropout_prob": 0.0}


@dataclass(frozen=True)
class Encoder:
    model: Any
    tokenizer: Any
    max_tokens: int
    """The limit when serving, and so when calibrating and testing."""
    whole_base: bool
    """The base has every weight but the head's in safetensors, so an adapter alone can restore the model."""

    def bf16_if_fast(self) -> torch.autocast:
        device = self.model.device.type
        fast = torch.cuda.is_bf16_supported() if device == "cuda" else has_bf16()
        return torch.autocast(device, torch.bfloat16, enabled=fast)

    def _tokens(self, texts: Sequence[str], max_tokens: int = MAX_TOKENS) -> Any:
        # Every new shape compiles and keeps its own CPU kernels, so lengths come in steps.
        limit = min(max_tokens, self.max_tokens)
        stride = math.gcd(limit, 16)
        tokens = self.tokenizer(
            list(texts),
            padding=True,
            pad_to_multiple_of=stride,
            truncation=True,
            max_length=limit,
            return_tensors="pt",
        )
        return tokens.to(self.model.device)

    def forward(self, texts: Sequence[str], max_tokens: int = MAX_TOKENS) -> torch.Tensor:
        logits: torch.Tensor = self.model(**self._tokens(texts, max_tokens)).logits
        return logits.float()

    def logits(self, texts: Sequence[str], progress: Progress) -> Matrix:
        found = self._in_batches(lambda tokens: self.model(**tokens).logits, texts, progress)
        return found.reshape(-1, self.model.config.num_labels)

    def states(self, texts: Sequence[str], progress: Progress) -> Matrix:
        """The last layer's state at each text's first token, which is all that the head reads."""

        def run(tokens: Any) -> Any:
            with self.bf16_if_fast():
                return self.model.base_model(**tokens).last_hidden_state[:, 0].clone()

        return self._in_batches(run, texts, progress)

    def _in_batches(self, run: Callable[[Any], Any], texts: Sequence[str], progress: Progress) -> Matrix:
        """Each core runs its own batch. Cores that shared one would wait for each other on a busy machine."""
        self.model.eval()
        distinct = sorted(dict.fromkeys(texts), key=len)
        batches = [distinct[start : start + _PREDICT_BATCH] for start in range(0, len(distinct), _PREDICT_BATCH)]
        found: dict[str, list[float]] = {}
        pool = single_core_threads(thread_count() if self.model.device.type == "cpu" else 1)
        try:
            results = pool.map(torch.no_grad()(run), map(self._tokens, batches))
            for batch, result in zip(batches, results, strict=True):
                found.update(zip(batch, result.tolist(), strict=True))
                progress(len(found), len(distinct))
        finally:
            pool.shutdown(cancel_futures=True)
        return np.array([found[text] for text in texts])

    @torch.no_grad()
    def rescale(self, scale: float, shift: Sequence[float]) -> None:
        """Fold `logits * scale + shift` into the last layer, so that any loader gets calibrated scores."""
        weight, bias = [p for name, p in self.model.named_parameters() if "classifier" in name and p.requires_grad][-2:]
        weight.mul_(scale)
        bias.mul_(scale).add_(bias.new_tensor(shift))

    def save(self, folder: Path, adapter_only: bool = False) -> None:
        if adapter_only:
            weights = get_peft_model_state_dict(self.model, save_embedding_layers=False)
            save_file(weights, folder / ADAPTER_WEIGHTS, metadata={"format": "pt"})
            settings = {**self.model.peft_config["default"].to_dict(), "inference_mode": True}
            (folder / "adapter_config.json").write_text(json.dumps(settings, indent=2, default=sorted) + "\n")
            self.model.config.save_pretrained(folder)
        else:
            merged = self.model.merge_and_unload() if hasattr(self.model, "peft_config") else self.model
            merged.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        # safetensors writes for the owner alone, and Triton often runs as another user.
        for path in folder.glob("*.safetensors"):
            copymode(folder / "config.json", path)


def _load_adapter(model: Any, name: str) -> None:
    folder = find_adapter(name)
    earlier = read_json(folder / "adapter_config.json")
    base, rank = earlier.get("base_model_name_or_path"), earlier.get("r")
    lora = getattr(model, "peft_config", {}).get("default")
    if not lora or (lora.base_model_name_or_path, lora.r) != (base, rank):
        raise UserError(f"to go on from {name}, give `--base {base} --lora-rank {rank}`, as it was trained with")
    try:
        set_peft_model_state_dict(model, load_file(folder / ADAPTER_WEIGHTS))
    except SafetensorError as error:
        raise UserError(f"cannot read the weights of {name}: {error}") from error


def load_encoder(tuning: Tuning, names: Sequence[str]) -> Encoder:
    folder = find_base(tuning.base)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(tuning.seed)
    tune_memory()
    device = choose_device()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        model, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
            folder,
            id2label=dict(enumerate(names)),
            label2id={name: number for number, name in enumerate(names)},
            dtype=torch.float32,
            use_safetensors=has_safetensors(folder),
            weights_only=True,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
            **(_ON_A_CPU if device.type == "cpu" else {}),
        )
    except (OSError, ValueError, RuntimeError, UnpicklingError, SafetensorError) as error:
        raise UserError(f"cannot use the base {tuning.base!r}: {str(error).splitlines()[0]}") from error
    config = model.config
    room = config.max_position_embeddings - (0 if config.model_type == "bert" else config.pad_token_id + 1)
    if tuning.lora_rank:
        local = Path(tuning.base).expanduser().is_dir()
        lora = LoraConfig(
            task_type="SEQ_CLS",
            r=tuning.lora_rank,
            lora_alpha=2 * tuning.lora_rank,
            target_modules=r"(?!classifier).*\.(query|key|value|dense)",
        )
        model = get_peft_model(model, lora, revision=None if local else folder.name)
        model.peft_config["default"].base_model_name_or_path = str(folder) if local else tuning.base
    if tuning.start_from:
        _load_adapter(model, tuning.start_from)
    whole = has_safetensors(folder) and all(key.startswith("classifier") for key in loading["missing_keys"])
    return Encoder(model=model.to(device), tokenizer=tokenizer, max_tokens=min(MAX_TOKENS, room), whole_base=whole)
