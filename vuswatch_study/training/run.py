"""What every training command has: a base, and a folder of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree

from filelock import FileLock, Timeout
from huggingface_hub import hf_hub_download

from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import ADAPTER_WEIGHTS, STARTER, STARTER_FOLDER, download, read_json
from vuswatch_core.progress import Reporter as Reporter
from vuswatch_study.training.split import RECORD

_PYTORCH_WEIGHTS = "pytorch_model.bin"
_FAMILIES = ("bert", "roberta", "xlm-roberta")
UNFINISHED = ".unfinished"


@contextmanager
def output_folder(folder: Path) -> Iterator[None]:
    """Hold a folder that is new, empty or left by an unfinished run. A finished model is never overwritten."""
    unfinished = folder / UNFINISHED
    try:
        if folder.is_dir() and any(folder.iterdir()) and not unfinished.is_dir():
            raise UserError(f"{folder} is not empty: give `--out` a new folder")
        unfinished.mkdir(parents=True, exist_ok=True)
        lock = FileLock(unfinished / "lock", timeout=0).acquire()
    except Timeout as error:
        raise UserError(f"another training run is writing to {folder}") from error
    except OSError as error:
        raise UserError(f"cannot write to {folder}: {error.strerror}") from error
    finished = False
    try:
        with lock:
            yield
        finished = True
    finally:
        if finished or not any(unfinished.glob("*.pt")):
            rmtree(unfinished)


def has_safetensors(folder: Path) -> bool:
    return any(folder.glob("model*.safetensors"))


def _fetch_pytorch_weights(name: str, folder: Path) -> None:
    """Older encoders have no safetensors. transformers reads this format as weights only, so no code in it can run."""
    if Path(name).expanduser().is_dir():
        raise UserError(f"it has neither model.safetensors nor {_PYTORCH_WEIGHTS}")
    try:
        hf_hub_download(name, _PYTORCH_WEIGHTS, revision=folder.name)
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        raise UserError(f"the hub gave neither model.safetensors nor {_PYTORCH_WEIGHTS}") from error


def find_adapter(name: str) -> Path:
    folder = STARTER_FOLDER if name == STARTER else Path(name).expanduser()
    if not all((folder / file).is_file() for file in (ADAPTER_WEIGHTS, "adapter_config.json", RECORD)):
        raise UserError(f"`--from` takes `starter` or a folder from `train --adapter-only`, not {name}")
    return folder


def find_base(name: str) -> Path:
    """The base's folder, checked before any long work."""
    try:
        folder = download(name)
        if not has_safetensors(folder) and not (folder / _PYTORCH_WEIGHTS).exists():
            _fetch_pytorch_weights(name, folder)
        if (family := read_json(folder / "config.json").get("model_type")) not in _FAMILIES:
            raise UserError(f"its model_type is {family!r}, not BERT or RoBERTa")
    except UserError as error:
        raise UserError(f"cannot use the base {name!r}: {error}. Give another with `--base`") from error
    return folder
