"""A checkpoint's tensors under plain names, with any LoRA adapter merged in."""

import math
import re
from collections.abc import Mapping
from typing import Any

from safetensors.torch import load_file
from torch import Tensor

from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import ADAPTER_WEIGHTS, Checkpoint, read_json, weight_files

_VARIANTS = ("use_dora", "rank_pattern", "alpha_pattern", "lora_bias", "fan_in_fan_out", "alora_invocation_tokens")


def read_weights(checkpoint: Checkpoint) -> dict[str, Tensor]:
    """Names lose the architecture's prefix, which an encoder saved on its own does not have."""
    prefix = re.compile(rf"^(base_model\.model\.)?((ro)?berta?\.|{re.escape(checkpoint.config['model_type'])}\.)?")

    def plain(name: str) -> str:
        name = name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
        return prefix.sub("", name).replace(".base_layer.", ".")

    files = weight_files(checkpoint.folder)
    weights = {plain(name): tensor for file in files for name, tensor in load_file(file).items()}
    if checkpoint.adapter:
        adapter = load_file(checkpoint.adapter / ADAPTER_WEIGHTS)
        scale = _scale(read_json(checkpoint.adapter / "adapter_config.json"))
        _merge(weights, {plain(name): tensor for name, tensor in adapter.items()}, scale)
    return weights


def _scale(lora: Mapping[str, Any]) -> float:
    start = lora.get("init_lora_weights", True)
    if lora.get("peft_type") != "LORA" or any(map(lora.get, _VARIANTS)) or start not in (True, False, "gaussian"):
        raise UserError("only plain LoRA adapters are read: merge this one with peft's merge_and_unload() and save it")
    return float(lora["lora_alpha"] / (math.sqrt(lora["r"]) if lora.get("use_rslora") else lora["r"]))


def _merge(weights: dict[str, Tensor], adapter: Mapping[str, Tensor], scale: float) -> None:
    weights.update({name: tensor for name, tensor in adapter.items() if ".lora_" not in name})
    for name, down in adapter.items():
        if name.endswith(".lora_A.weight"):
            target, up = name.replace(".lora_A", ""), adapter[name.replace("lora_A", "lora_B")]
            weights[target] = weights[target].float().addmm(up.float(), down.float(), alpha=scale)
        elif name.endswith(".lora_embedding_A"):
            target, up = name.replace("lora_embedding_A", "weight"), adapter[name.removesuffix("A") + "B"]
            weights[target] = weights[target].float().addmm(down.float().T, up.float().T, alpha=scale)
