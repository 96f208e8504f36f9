"""What each `src/*/setup.py` gives setuptools, read from `pyproject.toml` and its `package.xml`.

Run as a script, it prints the requirements of the extras that it is given; `.` is the
dependencies, and `base` what a checkout installs first. `--parts` names what it installs later.
"""

from __future__ import annotations

import re
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
_MANIFEST = tomllib.loads((ROOT / "pyproject.toml").read_text())
PROJECT = _MANIFEST["project"]
EXTRAS = PROJECT["optional-dependencies"]
DEFERRED = _MANIFEST["tool"]["saccade"]["deferred"]
PARTS = (*DEFERRED, "onnx", "local", "vision", "speech", "apprise", "mcp", "pad")


def requirements(extra: str) -> list[str]:
    """With those of the extras that it includes."""
    dependencies = {re.split(r"[~=]", it)[0]: it for it in PROJECT["dependencies"]}
    if extra in DEFERRED:
        return [dependencies[name] for name in DEFERRED[extra]]
    if extra == "base":
        later = {name for names in DEFERRED.values() for name in names}
        # An effector opens on the actuator's thread, which must wait for no download.
        devices = (it for name in ("desktop", "midi") for it in EXTRAS[name])
        return [*(it for name, it in dependencies.items() if name not in later), *devices]
    found = []
    for entry in PROJECT["dependencies"] if extra == "." else EXTRAS[extra]:
        if entry.startswith("saccade["):
            included = entry.removeprefix("saccade[").removesuffix("]").split(",")
            found += [it for name in included for it in requirements(name)]
        else:
            found.append(entry)
    return list(dict.fromkeys(found))


def describe(
    name: str, shared: Sequence[str] = (), scripts: Sequence[str] = (), programs: Sequence[str] = ()
) -> dict[str, Any]:
    """`shared` are patterns of the checkout's files, which the package's `share/` links to.

    They must be named from within the package. `colcon build --symlink-install` repeats each path
    under its build folder, so a `../../config` would replace files of the user's workspace.
    """
    folder = ROOT / "src" / name
    files: dict[str, list[str]] = {}
    for path in sorted(it.relative_to(ROOT) for pattern in shared for it in ROOT.glob(pattern)):
        files.setdefault(f"share/{name}/{path.parent}", []).append(f"share/{path}")
    manifest = ElementTree.parse(folder / "package.xml")
    modules = [it.parent.relative_to(folder) for it in folder.glob(f"{name}/**/__init__.py")]
    entry_points = {
        group: [f"{key} = {it}" for key, it in entries.items() if it.startswith(f"{name}.")]
        for group, entries in PROJECT["entry-points"].items()
    }
    extras = {it: requirements(it) for it in EXTRAS} if name == "saccade_drivers" else {}
    return {
        "name": name,
        "version": manifest.findtext("version"),
        "license": manifest.findtext("license"),
        "packages": sorted(".".join(it.parts) for it in modules),
        "package_data": {"": ["*", "prompts/*"]},
        "data_files": [
            ("share/ament_index/resource_index/packages", [f"resource/{name}"]),
            (f"share/{name}", ["package.xml"]),
            *files.items(),
            *([("bin", list(programs))] if programs else []),
        ],
        "extras_require": extras | {"test": ["pytest"]},
        "entry_points": entry_points | {"console_scripts": list(scripts)},
    }


if __name__ == "__main__":
    if sys.argv[1:] == ["--parts"]:
        print(*PARTS)
    else:
        print(*(it for extra in sys.argv[1:] for it in requirements(extra)), sep="\n")
