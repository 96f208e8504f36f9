"""Gets a model's files from the Hugging Face Hub, once."""

import errno
import hashlib
from dataclasses import dataclass
from pathlib import Path

from saccade_core.errors import Unavailable
from saccade_drivers.networks.conversion import NO_ROOM, say

WEIGHTS = "model.safetensors"
READ_ONLY = (errno.EROFS, errno.EACCES)


@dataclass(frozen=True)
class HubModel:
    name: str  # on the hub, or a folder
    revision: str = ""  # a commit; empty for the main branch, as it was when first downloaded
    files: tuple[str, ...] = ("config.json", WEIGHTS)
    # A mirror may keep the main branch alone. That serves too, if its weights have this digest.
    weights_sha256: str = ""
    weights: str = WEIGHTS
    advice: str = ""  # what else the user can do if it cannot be downloaded

    @property
    def folder(self) -> Path | None:
        """None unless its name is a folder's."""
        try:
            path = Path(self.name).expanduser()
            return path.resolve() if path.is_dir() else None
        except (RuntimeError, OSError):  # an unknown user after "~", or too long a name
            return None


def downloaded(model: HubModel) -> Path | None:
    """The folder with the model's files, if they are on this machine. It touches no network."""
    if folder := model.folder:
        if missing := [file for file in model.files if not (folder / file).is_file()]:
            raise Unavailable(f"the model folder {folder} lacks {', '.join(missing)}")
        return folder

    from huggingface_hub import try_to_load_from_cache

    for revision in _revisions(model):
        try:
            paths = [
                try_to_load_from_cache(model.name, it, revision=revision) for it in model.files
            ]
        except ValueError:
            raise Unavailable(
                f"the model {model.name} is neither a folder nor a Hugging Face name"
            ) from None
        if all(isinstance(path, str) for path in paths):
            folder = Path(paths[0]).parent
            if _is_pinned_model(model, revision, folder):
                return folder
    return None


def download(model: HubModel) -> Path:
    """The folder with the model's files. Once they are all cached, no network is touched."""
    if folder := downloaded(model):
        return folder

    from huggingface_hub import constants, hf_hub_download

    say(f"downloading the model {model.name}, once")
    causes = []
    for revision in _revisions(model):
        try:
            paths = [hf_hub_download(model.name, it, revision=revision) for it in model.files]
        except Exception as error:  # the hub's client raises the errors of several libraries
            if isinstance(error, OSError) and error.errno in (*NO_ROOM, *READ_ONLY):
                raise Unavailable(
                    f"cannot keep the model {model.name} in {constants.HF_HUB_CACHE}: "
                    f"{error.strerror}. Make room there, or set HF_HOME to another folder"
                ) from error
            causes.append(str(error).strip().partition("\n")[0].rstrip("."))
        else:
            if _is_pinned_model(model, revision, folder := Path(paths[0]).parent):
                return folder
    raise Unavailable(
        f"cannot download the model {model.name}: {causes[0]}. "
        f"Check its name and the network{model.advice and ', or '}{model.advice}"
    )


def _revisions(model: HubModel) -> list[str]:
    return [model.revision or "main", *(["main"] if model.weights_sha256 else [])]


def _is_pinned_model(model: HubModel, revision: str, folder: Path) -> bool:
    if revision == (model.revision or "main"):
        return True
    with (folder / model.weights).open("rb") as weights:
        return hashlib.file_digest(weights, "sha256").hexdigest() == model.weights_sha256
