"""The environment variables and path repairs that make the workspace usable."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

SITE = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
PACKAGES = ("saccade", "saccade_drivers", "saccade_core", "saccade_msgs")
# What a sourced ROS and install space set. `stop.sh` keeps it, for a stop from any other shell.
SOURCED = ("ROS_DISTRO", "AMENT_PREFIX_PATH", "LD_LIBRARY_PATH", "PYTHONPATH")


def for_wheels(distribution: str) -> dict[str, str]:
    """Without the mark the ROS wheels start Python a second time, to set the library path."""
    return {"_ROS_WHEELS_BOOTSTRAP_COMPLETE": "1", "ROS_DISTRO": distribution}


def ros_paths(venv: Path, *, standalone: bool) -> dict[str, list[Path]]:
    paths = {"PATH": [venv / "bin"]}
    if standalone:
        paths["AMENT_PREFIX_PATH"] = [venv]
        paths["CMAKE_PREFIX_PATH"] = [venv]
        paths["LD_LIBRARY_PATH"] = [venv / "lib", *sorted((venv / SITE).glob("ros_*.libs"))]
    return paths


def with_paths(paths: Mapping[str, list[Path]]) -> dict[str, str]:
    """This process's environment, with these entries first."""
    env = dict(os.environ)
    for name, entries in paths.items():
        every = [*map(str, entries), *env.get(name, "").split(os.pathsep)]
        env[name] = os.pathsep.join(dict.fromkeys(filter(None, every)))
    return env


def for_building(venv: Path, *, standalone: bool) -> dict[str, str]:
    env = with_paths(ros_paths(venv, standalone=standalone))
    return env | {"VIRTUAL_ENV": str(venv), "MAKEFLAGS": f"-j{os.cpu_count()}"}


def write_script(root: Path, workspace: Path, *, private_ros: str, built: bool) -> None:
    """Write `env.sh`, or `libraries.sh` for packages that are `built` elsewhere.

    colcon's own set-up script takes too long to run at every start. `private_ros` is the
    distribution of the venv's ROS, if it has one.
    """
    venv = workspace / "venv"
    paths = ros_paths(venv, standalone=bool(private_ros))
    if not built:
        prefixes = [workspace / "install" / package for package in PACKAGES]
        paths["AMENT_PREFIX_PATH"] = prefixes + paths.get("AMENT_PREFIX_PATH", [])
        paths["LD_LIBRARY_PATH"] = [prefixes[-1] / "lib", *paths.get("LD_LIBRARY_PATH", [])]
        # Sources come first, so that an edit needs no build.
        sources = sorted(path.parent for path in root.glob("src/*/package.xml"))
        paths["PYTHONPATH"] = sources + [prefix / SITE for prefix in prefixes]
    values = {"VIRTUAL_ENV": str(venv), "_SACCADE_FLAVOUR": workspace.name}
    values["_SACCADE_WORKSPACE"] = str(workspace)  # where the product asks for more libraries
    if (root / "pyproject.toml").exists():  # and not the launcher's copy in an install space
        values["_SACCADE_CHECKOUT"] = str(root)
    if private_ros:
        values |= for_wheels(private_ros)
    lines = _exports(values)
    for name, entries in paths.items():
        joined = shlex.quote(os.pathsep.join(map(str, entries)))
        lines.append(f'export {name}={joined}"${{{name}:+:${name}}}"')
    _replace(workspace / ("libraries.sh" if built else "env.sh"), lines)
    sourced = {name: os.environ.get(name, "") for name in SOURCED}
    _replace(workspace / "stop.sh", _exports(sourced) + lines)


def _exports(values: Mapping[str, str]) -> list[str]:
    return [f"export {name}={shlex.quote(value)}" for name, value in values.items()]


def _replace(script: Path, lines: list[str]) -> None:
    """In one step, as a stop may read it at any moment."""
    new = script.with_name(f"{script.name}.{os.getpid()}")
    new.write_text("\n".join(lines) + "\n")
    new.replace(script)


def repair_cmake_files(venv: Path) -> None:
    """Point the wheels' CMake files at this machine: they name the paths of their builder."""
    tinyxml = subprocess.check_output(["c++", "-print-file-name=libtinyxml2.so"], text=True)
    repairs = {
        r"/opt/python/[\w-]+/include/python[\d.]+": sysconfig.get_path("include"),
        r"/opt/python/[\w-]+/lib/python[\d.]+/site-packages": str(venv / SITE),
        r"/usr/lib64/libtinyxml2\.so": os.path.normpath(tinyxml.strip()),
    }
    for path in venv.glob("share/*/cmake/*.cmake"):
        before = text = path.read_text()
        for pattern, local in repairs.items():
            text = re.sub(pattern, local, text)
        if text != before:
            path.unlink()  # it may be a hard link into an installer's cache
            path.write_text(text)
