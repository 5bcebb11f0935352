import pytest
import torch

from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import resolve
from vuswatch_core.model.engine import device
from vuswatch_core.model.scorer import open_scorer


@pytest.fixture(autouse=True)
def device_files(tmp_path, monkeypatch):
    """A machine whose torch has no CUDA, with a /dev of its own."""
    monkeypatch.setattr(device, "_DEVICE_FILES", tmp_path)
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return tmp_path


def test_a_gpu_beside_a_cpu_build_is_a_warning_and_scoring_goes_on(device_files, tiny, caplog):
    (device_files / "nvidia0").touch()
    assert open_scorer(resolve(str(tiny))).score(["text"]).probabilities.sum() == pytest.approx(1)
    assert "runs on the CPU" in caplog.text and "without CUDA" in caplog.text and "TORCH_INDEX" in caplog.text


@pytest.mark.parametrize(
    ("available", "cause"),
    [(False, "The NVIDIA driver on your system is too old"), (True, "CUDA error: no kernel image is available")],
)
def test_an_old_driver_or_gpu_is_named(device_files, monkeypatch, caplog, available, cause):
    def fail(*_, **__):
        raise RuntimeError(f"{cause}\nMore advice.")

    (device_files / "nvidia0").touch()
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: available)
    monkeypatch.setattr(torch, "ones", fail)
    assert device.choose_device().type == "cpu"
    assert f"({cause})" in caplog.text
    monkeypatch.setenv("VUSWATCH_DEVICE", "cuda")
    with pytest.raises(UserError, match=cause):
        device.choose_device()


@pytest.mark.parametrize(
    ("file", "variables"),
    [("nvidiactl", {}), ("nvidia0", {"VUSWATCH_DEVICE": "cpu"}), ("nvidia0", {"CUDA_VISIBLE_DEVICES": ""})],
)
def test_no_warning_without_a_gpu_or_when_the_cpu_is_asked_for(device_files, monkeypatch, caplog, file, variables):
    (device_files / file).touch()
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert (device.choose_device().type, caplog.text) == ("cpu", "")
