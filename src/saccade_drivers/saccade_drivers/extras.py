"""What is not installed with saccade at first. The launcher's workspace gets it on demand.

Elsewhere it is named, with a command that installs it. The commands name the libraries themselves,
as no package index has saccade.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable
from importlib import invalidate_caches, metadata
from importlib.util import find_spec
from pathlib import Path

from saccade_core.errors import Unavailable
from saccade_drivers.program import program

_EXTRA_OF_MODULE = {
    module: extra
    for extra, modules in {
        "local": ("torch", "transformers", "tokenizers", "onnx", "ml_dtypes"),
        "vision": ("onnxruntime", "rapidocr", "omegaconf", "norfair", "scipy"),
        "speech": ("faster_whisper", "ctranslate2"),
        "desktop": ("Xlib", "mss", "evdev"),
        "dask": ("dask", "distributed"),
        "apprise": ("apprise",),
        "mcp": ("mcp",),
        "pad": ("pygame",),
        "midi": ("mido", "rtmidi"),
        "media": ("av", "pillow_heif"),
    }.items()
    for module in modules
}


def provide(*extras: str) -> None:
    """Installs those that the launcher has pins for, which may take minutes. Raises `Unavailable`.

    So it is called at the start, or on a thread that loads a model.
    """
    if not (missing := [it for it in extras if is_deferred(it)]):
        return
    workspace = Path(os.environ["_SACCADE_WORKSPACE"])
    done = subprocess.run(
        [sys.executable, "-B", "-E", "-m", "launcher.set_up", workspace.name, "parts", *missing],
        cwd=workspace.parents[1],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        check=False,
    )
    invalidate_caches()
    if done.returncode:
        raise Unavailable(
            f"the libraries for {', '.join(missing)} could not be installed "
            f"({workspace / 'set-up.log'} has the cause): with a network, run "
            + install_command(*missing)
        )


def is_deferred(extra: str) -> bool:
    """The launcher can install it, and has not yet."""
    if not (folder := os.environ.get("_SACCADE_WORKSPACE")):
        return False
    workspace = Path(folder)
    if (workspace / "venv" / "steps" / f"part.{extra}").exists():
        return False
    parts = (workspace.parents[1] / "requirements" / "parts.txt").read_text().splitlines()
    return extra == "all" or any(line.startswith(f"{extra}:") for line in parts)


def requirements(extra: str, of: metadata.Distribution | None = None) -> list[str]:
    """By default saccade's own: colcon installs the drivers by themselves, the wheel with all."""
    names = ("saccade_drivers", "saccade")
    of = of or next((it for name in names for it in metadata.distributions(name=name)), None)
    marked = re.compile(rf"""(.+?) *; *extra == ["']{re.escape(extra)}["']""")
    return [found[1] for it in (of and of.requires) or () if (found := marked.fullmatch(it))]


def pip() -> list[str]:
    """For the Python that runs saccade, which a bare `pip` need not be."""
    if not find_spec("pip") and shutil.which("uv"):
        return ["uv", "pip", "install", "--python", sys.executable]
    return [sys.executable, "-P", "-m", "pip", "install"]


def pip_command(*words: str) -> str:
    if "_SACCADE_CHECKOUT" in os.environ:
        return f"{program()} {shlex.join(['exec', 'pip', 'install', *words])}"
    return shlex.join([*pip(), *words])


def install_command(*extras: str) -> str:
    if all(map(is_deferred, extras)):
        return " ".join((program(), "install", *extras))
    return pip_command(*(it for extra in extras for it in requirements(extra)))


def pins(name: str) -> str:
    """The pins of an extra that is installed apart, as a word of a command."""
    places = (f"share/saccade_drivers/requirements/{name}.txt", f"requirements/{name}.txt")
    paths = (folder / it for it in places for folder in Path(__file__).parents[:5])
    return shlex.quote(str(next(filter(Path.is_file, paths), places[-1])))


def lacking(extras: Iterable[str], of: metadata.Distribution | None) -> str:
    """What is missing of these extras, as the end of a sentence; empty if nothing is."""
    missing = {it: extra for extra in extras for it in requirements(extra, of) if _is_absent(it)}
    if not missing:
        return ""
    return f"needs the extra {', '.join(dict.fromkeys(missing.values()))}: {pip_command(*missing)}"


def explained(error: ImportError) -> str:
    extra = _EXTRA_OF_MODULE.get((error.name or "").partition(".")[0])
    if not (extra and isinstance(error, ModuleNotFoundError)):
        return str(error)
    return f"{error}. It is in the extra {extra}: {install_command(extra)}"


def _is_absent(requirement: str) -> bool:
    """A library's build for GPUs, such as onnxruntime-gpu, is installed in its place."""
    name = re.split(r"[^\w.-]", requirement, maxsplit=1)[0]
    return not any(any(metadata.distributions(name=it)) for it in (name, f"{name}-gpu"))
