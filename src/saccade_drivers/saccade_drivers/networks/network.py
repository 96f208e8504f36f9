"""Runs what a recipe has saved."""

import ctypes
import os
from pathlib import Path
from typing import Any

import psutil
from numpy.typing import NDArray

from saccade_core.errors import Unavailable
from saccade_drivers.networks.onnx_sessions import open_session


class Network:
    """Several threads may run it at once. With `threads` 0 it takes one for each core."""

    def __init__(self, path: Path, threads: int, *, gpu: bool = True) -> None:
        file = Path(f"{path}.onnx")
        try:
            self._session = open_session(file, threads or _cores(), gpu=gpu, shared=True)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise Unavailable(
                f"cannot load a converted model ({cause}): delete {path.parent} to convert it again"
            ) from error
        _release_freed_memory()

    def run(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        return list(self._session.run(None, inputs))


def _cores() -> int:
    """Left to choose, ONNX Runtime pins a thread to each core, whichever this process may use."""
    allowed = len(os.sched_getaffinity(0))
    return min(allowed, psutil.cpu_count(logical=False) or allowed)


def _release_freed_memory() -> None:
    """Loading makes two passing copies of the weights, whose memory glibc would keep."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
