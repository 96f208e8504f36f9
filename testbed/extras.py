"""The optional libraries, installed on first use under .workspace/extras and kept there.

`python -m testbed.extras ultralytics` prints the path of that extra's Python.
"""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from saccade_drivers.perceivers.yolo_export import offline_environment

ROOT = Path(__file__).resolve().parent.parent
EXTRAS = ROOT / ".workspace" / "extras"
PINS = ROOT / "requirements"
PIP_INSTALL = ("-I", "-m", "pip", "install", "--no-deps", "--require-hashes")
TORCH_AND_CUDA = ("torch==", "torchvision==", "triton==", "nvidia-", "cuda-")


def cached(name: str, inputs: list[Path], make: Callable[[Path], None]) -> Path:
    """The folder that `make` fills. It is made again when one of the inputs has changed."""
    EXTRAS.mkdir(parents=True, exist_ok=True)
    folder = EXTRAS / name
    mark = folder / "made-from"
    content = b"".join(path.read_bytes() for path in inputs) + f"{folder}{sys.version}".encode()
    digest = hashlib.sha256(content).hexdigest()
    with (EXTRAS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not mark.exists() or mark.read_text() != digest:
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            mark.write_text(digest)
    return folder


def call(*command: str | Path, env: dict[str, str] | None = None) -> str:
    """Standard output. Without `env`, the workspace's libraries are hidden from the command."""
    if env is None:
        env = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "LD_LIBRARY_PATH")}
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-4000:]}"
    return done.stdout


def _install_ultralytics(prefix: Path) -> None:
    pins = re.split(r"^(?=\w)", (PINS / "ultralytics.txt").read_text(), flags=re.MULTILINE)
    if shutil.which("micromamba"):
        # conda-forge has a CPU pair of torch and torchvision, a tenth the size of the CUDA wheels.
        versions = dict(pin.split()[0].split("==") for pin in pins if pin)
        call(
            *("micromamba", "create", "--yes", "--prefix", prefix),
            *("--override-channels", "--channel", "conda-forge", "python=3.11", "pip"),
            *(f"pytorch={versions['torch']}=cpu*", f"torchvision={versions['torchvision']}=cpu*"),
        )
        pins = [pin for pin in pins if not pin.startswith(TORCH_AND_CUDA)]
    else:
        call(sys.executable, "-m", "venv", prefix)
    (prefix / "pins.txt").write_text("".join(pins))
    call(prefix / "bin" / "python", *PIP_INSTALL, "-r", prefix / "pins.txt")


def ultralytics_python() -> Path:
    prefix = cached("ultralytics", [PINS / "ultralytics.txt"], _install_ultralytics)
    return prefix / "bin" / "python"


def shapes_model() -> Path:
    """A folder with `shapes.pt`, which finds discs and squares, and its exports."""
    python = ultralytics_python()

    def train(folder: Path) -> None:
        folder.mkdir()
        env = offline_environment(folder) | {"PYTHONPATH": str(ROOT)}
        call(python, "-m", "testbed.train_shapes", folder / "shapes.pt", env=env)

    recipe = [ROOT / "testbed" / name for name in ("shapes.py", "train_shapes.py")]
    return cached("shapes", [PINS / "ultralytics.txt", *recipe], train)


def paddleocr_folder() -> Path:
    """A folder for PYTHONPATH, made as docs/reference/recognition.md tells users to."""
    pins = PINS / "paddleocr.txt"

    def install(folder: Path) -> None:
        call(sys.executable, *PIP_INSTALL, "--target", folder, "-r", pins)

    return cached("paddleocr", [pins], install)


if __name__ == "__main__":
    print({"ultralytics": ultralytics_python, "paddleocr": paddleocr_folder}[sys.argv[1]]())
