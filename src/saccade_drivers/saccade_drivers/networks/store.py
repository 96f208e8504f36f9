"""Converts a model once, in a child process, and keeps the result in the user's cache."""

import fcntl
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from saccade_core.errors import Unavailable
from saccade_drivers import extras
from saccade_drivers.networks.hub import HubModel, download, downloaded

CONTENTS = "contents.json"  # each file's size, by which a damaged conversion is known
LIBRARIES = ("torch", "transformers", "onnxruntime")


@dataclass(frozen=True)
class Recipe:
    """`module` has a function `export(source: Path, target: Path)`. Only the child imports it."""

    module: str
    version: int  # raised whenever it would write something else


def is_converted(model: HubModel, recipe: Recipe) -> bool:
    """It touches no network."""
    return bool(_is_pinned(model) or downloaded(model)) and _is_whole(_place(model, recipe))


def converted(model: HubModel, recipe: Recipe) -> Path:
    """The folder that the recipe has filled. Raises `Unavailable`."""
    target = _place(model, recipe)
    if _is_whole(target):
        return target
    source = download(model)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with Path(f"{target}.lock").open("w") as lock:
            _take(lock.fileno(), model)
            if not _is_whole(target):  # another process may have held the lock to make it
                _say(f"converting the model {model.name}, once, into {target}")
                _convert(recipe, source, target, lock.fileno())
    except OSError as error:
        raise Unavailable(
            f"cannot keep the model {model.name} in {target.parent}: {error.strerror}. "
            "Make room there, or set XDG_CACHE_HOME to another folder"
        ) from error
    except Unavailable as error:
        raise Unavailable(f"cannot convert the model {model.name}: {error}") from error
    return target


def draft_of(target: Path) -> Path:
    return Path(f"{target}.unfinished")


def _is_pinned(model: HubModel) -> bool:
    return bool(model.revision) and not model.folder


def _place(model: HubModel, recipe: Recipe) -> Path:
    """Named for all that the result depends on, so that a change to any converts it again."""
    origin: object = model.revision
    if not _is_pinned(model):
        paths = [download(model) / file for file in model.files]
        origin = [(str(it), it.stat().st_size, it.stat().st_mtime_ns) for it in paths]
    try:
        versions = [metadata.version(library) for library in LIBRARIES]
    except metadata.PackageNotFoundError as error:
        lacking = extras.lacking(["local"], None) or f"needs {error.name}"
        raise Unavailable(f"the model {model.name} {lacking}") from error
    digest = hashlib.sha256(repr((origin, recipe.module, recipe.version, versions)).encode())
    name = re.sub(r"[^\w.-]", "-", model.folder.name if model.folder else model.name)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    return cache / "saccade" / "networks" / f"{name}-{digest.hexdigest()[:12]}"


def _is_whole(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / CONTENTS).read_text())
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError, AttributeError):
        return False


def _take(lock: int, model: HubModel) -> None:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        _say(f"waiting for another process, which is preparing the model {model.name}")
        fcntl.flock(lock, fcntl.LOCK_EX)


def _convert(recipe: Recipe, source: Path, target: Path, lock: int) -> None:
    """The child holds the lock too, so that it stays the only writer if this process is killed."""
    command = [sys.executable, "-P", "-m", f"{__package__}.convert", recipe.module]
    try:
        child = subprocess.run(
            [*command, str(source), str(target)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            pass_fds=[lock],
            check=False,
        )
    finally:
        shutil.rmtree(draft_of(target), ignore_errors=True)
    if child.returncode == -signal.SIGKILL:
        raise Unavailable("its conversion was killed, perhaps for lack of memory")
    if child.returncode:
        said = child.stdout.strip().splitlines()
        if said and (number := re.match(r"\[Errno (\d+)\]", said[-1])):
            raise OSError(int(number[1]), os.strerror(int(number[1])))
        raise Unavailable(said[-1] if said else f"its conversion ended with {child.returncode}")


def _say(step: str) -> None:
    print(f"saccade: {step} ...", file=sys.stderr, flush=True)
