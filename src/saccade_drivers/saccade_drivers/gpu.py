"""A library may find a GPU that it cannot run on: an older one, a Jetson's, or one that is full."""

import logging
import os
from importlib.util import find_spec
from pathlib import Path

_CAUSE_CHARACTERS = 200
# On a PC, on two generations of Jetson and under WSL.
_NVIDIA_DEVICES = ("nvidiactl", "nvgpu", "nvhost-gpu", "dxg")


def pytorch_has_gpu() -> bool:
    """Told without importing PyTorch, which would stay in this process for good."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    torch = find_spec("torch")
    if not (torch and torch.origin):
        return False
    libraries = Path(torch.origin).with_name("lib")
    if (libraries / "libtorch_hip.so").exists():
        return Path("/dev/kfd").exists() or Path("/dev/dxg").exists()
    has_device = any(Path("/dev", name).exists() for name in _NVIDIA_DEVICES)
    return has_device and (libraries / "libtorch_cuda.so").exists()


def warn_of_fallback(library: str, cause: Exception | str) -> None:
    first_line = str(cause).strip().partition("\n")[0][:_CAUSE_CHARACTERS]
    logging.warning(
        "%s cannot use the GPU, and goes on with the processor: %s",
        library,
        first_line or type(cause).__name__,
    )
