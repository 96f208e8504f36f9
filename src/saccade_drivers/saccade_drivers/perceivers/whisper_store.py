"""Finds a Whisper model in CTranslate2's format, converting it once if it comes in another."""

import hashlib
import os
import re
from pathlib import Path

from saccade_core.errors import Unavailable
from saccade_drivers import extras
from saccade_drivers.networks.conversion import convert_once, say
from saccade_drivers.networks.store import cache_folder

# Without its own tokenizer, faster-whisper would go to the network at every start.
_NEEDED_FILES = ("model.bin", "config.json", "tokenizer.json")
# Data alone: neither code nor pickles.
_DOWNLOADED = ["*.json", "*.txt", "model.bin", "model.safetensors", "model-*-of-*.safetensors"]
_RECIPE = "saccade_drivers.perceivers.whisper_export"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def whisper_folder(name: str, setting: str) -> Path:
    """`name` is a folder or a Hugging Face name. `setting` is what messages call it."""
    extras.provide("speech")
    folder = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises on an unknown user)
    fix = (
        f"set {setting} to a Hugging Face name such as openai/whisper-tiny and run once with "
        "a network, or to a folder that holds a Whisper model and its tokenizer.json"
    )
    try:
        if _is_ready(folder):
            return folder
        if folder.is_dir():
            return _converted(folder.resolve(), _folder_key(folder))
        if not _HUB_NAME.fullmatch(name):
            raise Unavailable("there is no such folder")
        return _converted(name, name.replace("/", "--"))
    except (Unavailable, OSError) as error:
        raise Unavailable(f'cannot get the speech model "{name}" ({error}): {fix}') from error


def _is_ready(folder: Path) -> bool:
    return all((folder / name).is_file() for name in _NEEDED_FILES)


def _folder_key(folder: Path) -> str:
    """Changes with the files, so that a model trained again is converted again."""
    files = sorted(path for path in folder.resolve().iterdir() if path.is_file())
    stamps = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return f"folder-{hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]}"


def _converted(source: Path | str, key: str) -> Path:
    """`source` is a folder, or a name on the hub."""
    target = cache_folder("whisper") / key
    if not _is_ready(target):
        folder = source if isinstance(source, Path) else _download(source)
        convert_once(f"the speech model {source}", _RECIPE, folder, target, _is_ready)
    return target


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    say(f"downloading the speech model {name}")
    try:
        return Path(snapshot_download(name, allow_patterns=_DOWNLOADED))
    except Exception as error:  # the hub's client raises the errors of several libraries
        raise Unavailable(str(error).strip().partition("\n")[0].rstrip(".")) from error
