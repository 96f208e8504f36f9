"""Builds messages with CMake alone: ours for the wheel, and the one that ROS's wheels lack."""

from __future__ import annotations

import json
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import environment, system_packages
from .progress import Log

# ROS's wheels have no program in C++, whose message code is more than half of the build.
PYTHON_ONLY = "-DSACCADE_PYTHON_ONLY=ON"
# Not a folder of the checkout, where colcon or rosdep could take it for the real package.
TF2_MSGS = {
    "msg/TFMessage.msg": "geometry_msgs/TransformStamped[] transforms\n",
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.20)
project(tf2_msgs)
find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
rosidl_generate_interfaces(tf2_msgs msg/TFMessage.msg DEPENDENCIES geometry_msgs)
ament_package()
""",
    "package.xml": """<package format="3">
  <name>tf2_msgs</name>
  <version>0.0.0</version>
  <description>The message of /tf alone, for a ROS that has no tf2.</description>
  <maintainer email="maintainers@saccade.invalid">The saccade project</maintainer>
  <license>Apache-2.0</license>
  <depend>geometry_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
""",
}


def install_tf2_msgs(prefix: Path, python: str, env: dict[str, str], log: Log) -> None:
    """rclpy cannot subscribe to /tf without its type, even for the bytes alone."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source")
        (source / "msg").mkdir(parents=True)
        for name, text in TF2_MSGS.items():
            (source / name).write_text(text)
        _cmake_install(source, Path(folder, "build"), prefix, python, env, log)


def build_once(carried: Path, folder: Path, *, standalone: bool) -> None:
    """For the wheel. It leaves the venv as pip made it."""
    log, build, install = Log(folder), folder / "build", folder / "install"
    with log.alone():
        if (folder / "ready").exists():  # another start built them meanwhile
            return
        system_packages.require("messages", log.call)
        print(f"saccade: building messages, once, in {folder} ...", file=sys.stderr, flush=True)
        shutil.rmtree(build, ignore_errors=True)
        prefix = _repaired_copy(build / "ros") if standalone else Path(sys.prefix)
        env = environment.for_building(prefix, standalone=standalone)
        meta = json.loads((carried / "colcon.meta").read_text())
        options = meta["names"]["saccade_msgs"]["cmake-args"] + [PYTHON_ONLY] * standalone
        _cmake_install(carried / "msg", build, install, sys.executable, env, log, options)
        if standalone:
            install_tf2_msgs(install, sys.executable, env, log)
        shutil.rmtree(build)
        (folder / "ready").touch()


def _cmake_install(
    source: Path,
    build: Path,
    prefix: Path,
    python: str,
    env: dict[str, str],
    log: Log,
    options: Sequence[str] = ("-DBUILD_TESTING=OFF",),
) -> None:
    log.call(
        *("cmake", "-S", str(source), "-B", str(build), *options),
        f"-DCMAKE_INSTALL_PREFIX={prefix}",
        f"-DPython3_EXECUTABLE={python}",
        f"-DPYTHON_INSTALL_DIR={environment.SITE}",
        env=env,
    )
    log.call("cmake", "--build", str(build), "--target", "install", env=env)


def _repaired_copy(prefix: Path) -> Path:
    """The ROS wheels' prefix with CMake files of its own, and links to all else."""
    (prefix / "share").mkdir(parents=True)
    for name in ("bin", "include", "lib", "lib64", "tools"):
        (prefix / name).symlink_to(Path(sys.prefix, name))
    for package in Path(sys.prefix, "share").iterdir():
        if (package / "cmake").is_dir():
            shutil.copytree(package, prefix / "share" / package.name)
        else:
            (prefix / "share" / package.name).symlink_to(package)
    environment.repair_cmake_files(prefix)
    return prefix
