"""Find a checkpoint's files and name their content, without importing torch."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import xxhash
from safetensors import SafetensorError, safe_open

from vuswatch_core.errors import UserError
from vuswatch_core.model.labels import PAPER_ORDER, named_order

DEFAULT_MODEL = "weijiang99/clinvarbert"
STARTER = "starter"
STARTER_FOLDER = Path(__file__).with_name(STARTER)
ADAPTER_WEIGHTS = "adapter_model.safetensors"
MAX_TOKENS = 512
HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)

_VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "merges.txt", "spm.model", "sentencepiece.bpe.model")
_HUB_FILES = [
    *_VOCABULARIES,
    "config.json",
    "tokenizer_config.json",
    "model*.safetensors",
    "model.safetensors.index.json",
    "adapter_config.json",
    ADAPTER_WEIGHTS,
]
# Only the settings that change a score without changing a weight: the others differ by the version that saved them.
_SCORING_SETTINGS = ("model_type", "hidden_act", "num_attention_heads", "num_hidden_layers", "layer_norm_eps")
_ADAPTER_SCORING_SETTINGS = ("r", "lora_alpha", "use_rslora")
_HEAD_ADVICE = (
    ". `vuswatch fit-head {}` fits one in minutes, on the labelled summaries in the store"
    " (if it is empty, first run `update` or `ingest` with `--no-score`)"
)


@dataclass(frozen=True)
class Checkpoint:
    name: str
    """`starter`, an absolute folder or a hub name: `resolve(name, revision)` finds the same checkpoint again."""
    revision: str | None
    """The hub's commit; None for `starter` and for a folder."""
    fingerprint: str
    """32 hex digits, from the content of weights, tokenizer and label order."""
    folder: Path
    """Holds the weights; for an adapter, those of its base."""
    adapter: Path | None
    tokenizer: Path
    order: tuple[int, ...]
    """The output's index for each `Label`, by the names in config.json. The paper's order if they are bare."""
    bare_labels: bool
    """The classes have names such as LABEL_0, so a scorer finds their order by trying the model."""
    config: Mapping[str, Any] = field(compare=False, repr=False)

    @property
    def first_position(self) -> int:
        """RoBERTa and its kin count positions from after the padding token."""
        shifted = self.config.get("model_type") in ("roberta", "xlm-roberta", "camembert", "mpnet")
        return int(self.config.get("pad_token_id", 1)) + 1 if shifted else 0

    @property
    def max_tokens(self) -> int:
        return min(MAX_TOKENS, int(self.config.get("max_position_embeddings", MAX_TOKENS)) - self.first_position)


def resolve(name: str, revision: str | None = None, *, offline: bool = False) -> Checkpoint:
    """The three-class checkpoint that `name` means: `starter`, a folder or a hub name."""
    try:
        return _resolve(name, revision, offline)
    except (UserError, OSError, SafetensorError) as error:
        raise UserError(
            f"cannot use the model {name!r}: {error}. Give another with `--model FOLDER`"
            + (" (`--model starter` needs its base encoder once)" if name == STARTER else ", or try `--model starter`")
        ) from error


def download(name: str, revision: str | None = None, *, offline: bool = False) -> Path:
    """The folder of any model, with or without a head. The hub is asked only for what is not cached."""
    if name and (folder := Path(name).expanduser()).is_dir():
        return folder.resolve()
    if not HUB_NAME.fullmatch(name) or Path(name).exists():
        raise UserError(f"{name!r} is neither a folder nor a hub name")
    try:
        folder = _snapshot(name, revision, cached=True)
        weight_files(folder)
        _vocabulary_files(folder)
    except (OSError, ValueError, UserError):
        if offline:
            raise UserError(f"{name} is not in the Hugging Face cache") from None
        try:
            folder = _snapshot(name, revision, cached=False)
        except Exception as error:  # The hub's client lets its HTTP library's own errors through.
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise UserError(f"{name} is not a folder, and the Hugging Face Hub did not give it ({cause})") from error
    return folder


def _snapshot(name: str, revision: str | None, cached: bool) -> Path:
    from huggingface_hub import snapshot_download  # slow to import, and a model in a folder needs none of it

    return Path(snapshot_download(name, revision=revision, allow_patterns=_HUB_FILES, local_files_only=cached))


def read_json(path: Path) -> dict[str, Any]:
    """A checkpoint's settings file; empty where there is none."""
    try:
        content = json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise UserError(f"{path.name} is not valid JSON ({error})") from error
    if not isinstance(content, dict):
        raise UserError(f"{path.name} is not a JSON object")
    return content


def weight_files(folder: Path) -> list[Path]:
    if (single := folder / "model.safetensors").exists():
        return [single]
    shards = read_json(folder / "model.safetensors.index.json").get("weight_map", {}).values()
    files = [folder / Path(shard).name for shard in sorted(set(shards))]
    if not files or not all(file.exists() for file in files):
        raise UserError("its model.safetensors is missing (pickled weights can run code, so they are not read)")
    return files


def _vocabulary_files(folder: Path) -> list[Path]:
    files = [folder / name for name in _VOCABULARIES if (folder / name).exists()]
    if not files:
        raise UserError("it has no tokenizer files")
    return files[:1] if files[0].name == "tokenizer.json" else files


def _resolve(name: str, revision: str | None, offline: bool) -> Checkpoint:
    own = STARTER_FOLDER if name == STARTER else download(name, revision, offline=offline)
    if name == STARTER:
        revision = None
    elif Path(name).expanduser().is_dir():
        name, revision = str(own), None
    else:
        revision = own.name

    lora = read_json(own / "adapter_config.json")
    base = download(str(lora.get("base_model_name_or_path")), lora.get("revision"), offline=offline) if lora else own
    config = read_json(own / "config.json")
    if lora and not config:
        config = {**read_json(base / "config.json"), "id2label": None}
    if not config:
        raise UserError("it has no config.json")
    weights = [*weight_files(base), *([own / ADAPTER_WEIGHTS] if lora else [])]
    if not _has_head(weights):
        raise UserError("it has no three-class head" + ("" if lora else _HEAD_ADVICE.format(shlex.quote(name))))
    named = named_order(config["id2label"]) if config.get("id2label") else None
    order = named or PAPER_ORDER
    tokenizer = own if any((own / file).exists() for file in _VOCABULARIES) else base

    digest = xxhash.xxh3_128()
    for block in _blocks([*weights, *_vocabulary_files(tokenizer)]):
        digest.update(block)
    lower_case = read_json(tokenizer / "tokenizer_config.json").get("do_lower_case")
    settings = [*map(config.get, _SCORING_SETTINGS), *map(lora.get, _ADAPTER_SCORING_SETTINGS)]
    digest.update(json.dumps([order, lower_case, settings]).encode())
    return Checkpoint(
        name=name,
        revision=revision,
        fingerprint=digest.hexdigest(),
        folder=base,
        adapter=own if lora else None,
        tokenizer=tokenizer,
        order=order,
        bare_labels=not named,
        config=config,
    )


def _has_head(weights: list[Path]) -> bool:
    """Without this, transformers would fill a missing head with random numbers, and those would become scores."""
    for path in weights:
        with safe_open(path, "numpy") as file:
            names = [name for name in file.keys() if "classifi" in name]  # noqa: SIM118
            if any(file.get_slice(name).get_shape()[:1] == [3] for name in names):
                return True
    return False


def _blocks(files: list[Path]) -> Iterator[bytes]:
    for path in files:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                yield block
