"""Runs what a recipe has saved."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from saccade_core.errors import Unavailable
from saccade_drivers.networks.onnx_sessions import open_session


class Network:
    """Several threads may run it at once."""

    def __init__(self, path: Path, threads: int) -> None:
        try:
            self._session = open_session(Path(f"{path}.onnx"), threads)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise Unavailable(
                f"cannot load a converted model ({cause}): delete {path.parent}, and it is made again"
            ) from error

    def run(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        return list(self._session.run(None, inputs))
