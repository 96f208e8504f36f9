"""Keeps converted models in the user's cache."""

import contextlib
import hashlib
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from saccade_core.errors import Unavailable
from saccade_drivers import extras
from saccade_drivers.networks.conversion import convert_once, is_whole
from saccade_drivers.networks.hub import HubModel, download, downloaded

KEPT = 2  # conversions of one model, so that two versions of saccade can share the cache


@dataclass(frozen=True)
class Recipe:
    """`module` has a function `export(source: Path, target: Path)`. Only the child imports it."""

    module: str
    version: int  # raised whenever it would write something else


def cache_folder(kind: str) -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(cache, "saccade", kind).absolute()


def is_converted(model: HubModel, recipe: Recipe) -> bool:
    """It touches no network."""
    return bool(_is_pinned(model) or downloaded(model)) and is_whole(_place(model, recipe))


def converted(model: HubModel, recipe: Recipe) -> Path:
    """The folder that the recipe has filled. Raises `Unavailable`."""
    extras.provide("local")
    target = _place(model, recipe)
    if not is_whole(target):
        if lacking := extras.lacking(["local"], None):
            raise Unavailable(f"the model {model.name} {lacking}")
        convert_once(f"the model {model.name}", recipe.module, download(model), target)
        _delete_older(target)
    return target


def _is_pinned(model: HubModel) -> bool:
    return bool(model.revision) and not model.folder


def _place(model: HubModel, recipe: Recipe) -> Path:
    """The name's last part changes with the model's files and the recipe's version.

    It does not change with the libraries: an ONNX file outlasts those that wrote it.
    """
    origin: object = model.revision
    if not _is_pinned(model):
        paths = [download(model) / file for file in model.files]
        origin = [(str(it), it.stat().st_size, it.stat().st_mtime_ns) for it in paths]
    name = re.sub(r"[^\w.-]", "-", model.folder.name if model.folder else model.name)
    which = _digest(str(model.folder or model.name), recipe.module)
    return cache_folder("networks") / f"{name}-{which}-{_digest(origin, recipe.version)}"


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


def _delete_older(target: Path) -> None:
    """An agent that uses one of them has its files open or in memory."""
    pattern = f"{target.name.rpartition('-')[0]}-????????"
    with contextlib.suppress(OSError):  # another process is deleting them too
        others = set(target.parent.glob(pattern)) - {target}
        for folder in sorted(others, key=lambda it: -it.stat().st_mtime_ns)[KEPT - 1 :]:
            shutil.rmtree(folder)
            Path(f"{folder}.lock").unlink(missing_ok=True)
