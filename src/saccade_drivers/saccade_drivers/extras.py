"""Names what is not installed with saccade, with a command that installs it.

The commands name the libraries themselves, as no package index has saccade.
"""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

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
    }.items()
    for module in modules
}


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


def install_command(extra: str) -> str:
    return pip_command(*requirements(extra))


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
