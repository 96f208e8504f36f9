"""Turns .pt weights into ONNX, once. ultralytics is AGPL, and runs only in a process of its own."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from saccade_core.errors import BadInput, Unavailable
from saccade_drivers import extras
from saccade_drivers.networks.store import cache_folder

INSTALL = (
    f"python3 -m venv ~/yolo && ~/yolo/bin/pip install --no-deps -r {extras.pins('ultralytics')}"
)
EXPORT_LIMIT_S = 600

_EXPORT = """
import sys
from ultralytics import YOLO
YOLO(sys.argv[1]).export(format="onnx", dynamic=True, simplify=False, imgsz=320, device="cpu")
"""
_HAS_ULTRALYTICS = """
import sys
from importlib.util import find_spec
sys.exit(not (find_spec("ultralytics") and find_spec("onnx")))
"""


def offline_environment(folder: Path) -> dict[str, str]:
    """For a process with ultralytics: no analytics or installs, and settings in `folder`."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return inherited | {
        "YOLO_OFFLINE": "1",
        "YOLO_AUTOINSTALL": "0",
        "YOLO_VERBOSE": "0",
        "YOLO_CONFIG_DIR": str(folder),
        "ULTRALYTICS_SAFE_LOAD": "1",  # a .pt file is a pickle, which could otherwise run code
        "ORT_DISABLE_TELEMETRY": "1",
    }


def ultralytics_python(python: str, how_to_name_it: str) -> str:
    """The interpreter, checked. An empty name stands for this one."""
    python = str(Path(python).expanduser()) if python else sys.executable
    found = shutil.which(python)
    if not found or subprocess.run([found, "-I", "-c", _HAS_ULTRALYTICS], check=False).returncode:
        raise Unavailable(
            f"{python} is not a Python with ultralytics and onnx, which are an extra: "
            f"{INSTALL}, then {how_to_name_it} ~/yolo/bin/python"
        )
    return str(Path(found).absolute())


def exported(weights: Path, python: str, cache: Path | None = None) -> Path:
    """The weights as an ONNX model that takes any size, kept in `cache` or the user's."""
    content = weights.read_bytes()
    cache = (cache or cache_folder("yolo")).absolute()
    model = cache / f"{hashlib.sha256(content).hexdigest()[:32]}.onnx"
    if model.is_file():
        return model
    python = ultralytics_python(python, "set yolo_python to")
    cache.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=cache) as folder:
        # A copy, since ultralytics writes beside the weights, and downloads some by their name.
        copy = Path(folder, "weights.pt")
        copy.write_bytes(content)
        try:
            subprocess.run(
                [python, "-I", "-c", _EXPORT, copy],
                env=offline_environment(copy.parent),
                capture_output=True,
                text=True,
                timeout=EXPORT_LIMIT_S,
                check=True,
            )
        except subprocess.TimeoutExpired as error:
            raise BadInput(f"exporting {weights} took over {EXPORT_LIMIT_S} s") from error
        except subprocess.CalledProcessError as error:
            cause = error.stderr.strip().rpartition("\n")[2].replace(str(copy), weights.name)
            raise BadInput(f"ultralytics cannot export {weights}: {cause}") from error
        copy.with_suffix(".onnx").replace(model)
    return model
