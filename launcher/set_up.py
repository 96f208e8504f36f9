"""First-use set-up of the workspace. Standard library only: nothing else is installed yet.

Each step leaves a mark that names its inputs, so an interrupted set-up resumes and a changed
input repeats only the steps that read it.
"""

from __future__ import annotations

import hashlib
import platform
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path

from . import environment, pins, system_packages
from .messages import PYTHON_ONLY, install_tf2_msgs
from .pins import REQUIREMENTS
from .progress import Log

ROOT = Path(__file__).resolve().parent.parent
MANIFESTS = (
    *("pyproject.toml", "launcher/colcon_package.py", "src/*/setup.*", "src/*/package.xml"),
    *("launch/*.*", "config/agent.yaml"),
)
# The flavours whose ROS comes from wheels: its distribution, and its file in requirements/.
PRIVATE_ROS = {"standalone": ("jazzy", "ros"), "standalone-kilted": ("kilted", "kilted")}
PYTORCH_CPU_BUILDS = "https://download.pytorch.org/whl/cpu"


class Workspace:
    """A virtual environment and a colcon build under `.workspace/FLAVOUR`."""

    def __init__(self, flavour: str) -> None:
        self.flavour = flavour
        self.standalone = flavour in PRIVATE_ROS
        self.distribution, self.ros_pins = PRIVATE_ROS.get(flavour, ("", "ros"))
        self.path = ROOT / ".workspace" / flavour
        self.venv = self.path / "venv"
        self.python = str(self.venv / "bin" / "python")
        self.marks = self.venv / "steps"
        self.log = Log(self.path)

    def step(self, title: str, inputs: Iterable[Path], work: Callable[[], None]) -> None:
        digest = _digest(inputs)
        if not self._is_done(work.__name__, digest):
            self._do(title, [work.__name__], digest, work)

    def _is_done(self, step: str, digest: str) -> bool:
        mark = self.marks / step
        return mark.exists() and mark.read_text() == digest

    def _do(self, title: str, steps: list[str], digest: str, work: Callable[[], None]) -> None:
        for step in steps:
            (self.marks / step).unlink(missing_ok=True)
        print(f"saccade: {title} ...", file=sys.stderr, flush=True)
        work()
        self.marks.mkdir(exist_ok=True)
        for step in steps:
            (self.marks / step).write_text(digest)

    def install(self, name: str, *options: str, folder: Path = REQUIREMENTS) -> None:
        pip = [self.python, "-I", "-m", "pip", "install", "--disable-pip-version-check"]
        self.log.call(*pip, "--no-deps", "--require-hashes", "-r", f"{folder}/{name}.txt", *options)

    def install_parts(self, wanted: Collection[str]) -> None:
        """`saccade_drivers.extras` reads the marks."""
        files = ("runtime.txt", "parts.txt", "torch-cpu.txt", "torch-gpu.txt")
        digest = _digest(REQUIREMENTS / name for name in files)
        undone = {k: it for k, it in pins.parts().items() if not self._is_done(f"part.{k}", digest)}
        if not (missing := [it for it in wanted if it in undone]):
            return
        packages = pins.packages_of(missing)
        steps = [f"part.{part}" for part, its in undone.items() if its <= packages]
        work = partial(self._install_packages, packages)
        self._do(f"installing libraries ({', '.join(missing)})", steps, digest, work)

    def _install_packages(self, packages: set[str]) -> None:
        if any((self.venv / environment.SITE).glob("onnxruntime_gpu-*.dist-info")):
            packages.discard("onnxruntime")  # which would overwrite the user's choice
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "pins.txt").write_text(pins.text_for(packages))
            self.install("pins", folder=Path(folder))
        if "torch" in packages:
            self.install_torch()

    def make_venv(self) -> None:
        for mark in (*self.path.glob("ready.*"), *self.path.glob("*.sh")):
            mark.unlink()
        # It hides the system's packages. Built for an older NumPy, those fail to import beside
        # ours, and transformers imports SciPy wherever it finds one.
        self.log.call(sys.executable, "-m", "venv", "--clear", str(self.venv))
        (self.venv / "made-for").write_text(str(self.path))

    def install_torch(self) -> None:
        if Path("/proc/driver/nvidia").exists() or platform.machine() != "x86_64":
            self.install("torch-gpu")
            return
        try:
            self.install("torch-cpu")
        except subprocess.CalledProcessError:
            self.install("torch-cpu", "--index-url", PYTORCH_CPU_BUILDS)

    def install_ros(self) -> None:
        self.install(self.ros_pins)
        environment.repair_cmake_files(self.venv)

    def build_tf2_msgs(self) -> None:
        install_tf2_msgs(self.venv, self.python, self._for_building(), self.log)

    def _for_building(self) -> dict[str, str]:
        """Make would run the generators of the messages one after another."""
        env = environment.for_building(self.venv, standalone=self.standalone)
        return env | {"CMAKE_GENERATOR": "Ninja"}

    def install_test_tools(self) -> None:
        self.install("test")

    def build(self, *packages: str, options: Collection[str] = ()) -> None:
        for package in packages:
            # Stale generated files would otherwise outlive a removed message or entry point.
            shutil.rmtree(self.path / "build" / package, ignore_errors=True)
            shutil.rmtree(self.path / "install" / package, ignore_errors=True)
        self.log.call(
            *(self.python, "-m", "colcon", "--log-base", str(self.path / "log"), "build"),
            *("--base-paths", str(ROOT / "msg"), str(ROOT / "src")),
            *("--build-base", str(self.path / "build")),
            *("--install-base", str(self.path / "install")),
            *("--metas", str(ROOT / "colcon.meta")),
            *("--packages-select", *packages),
            *("--event-handlers", "console_direct+", *options),
            env=self._for_building() | {"PYTHONDONTWRITEBYTECODE": "1"},  # the copies never run
        )
        for package in packages:
            shutil.rmtree(self.path / "build" / package)

    def build_messages(self) -> None:
        self.build("saccade_msgs", options=("--cmake-args", PYTHON_ONLY) if self.standalone else ())

    def build_packages(self) -> None:
        self.build("saccade_core", "saccade_drivers", "saccade")
        # Where Python is told to write no bytecode, each node would compile all this at each start.
        folders = (str(ROOT / "src"), str(self.path / "install" / "saccade_msgs"))
        self.log.call(self.python, "-m", "compileall", "-q", "-x", "/test/", *folders)

    def package(self) -> None:
        """In a Python of its own, so that it waits for no set-up."""
        with tempfile.TemporaryDirectory() as folder:
            self.log.call(sys.executable, "-m", "venv", folder)
            pip = (f"{folder}/bin/python", "-I", "-m", "pip", "--disable-pip-version-check")
            self.log.call(*pip, "wheel", "--no-deps", "--wheel-dir", folder, str(ROOT))
            (wheel,) = Path(folder).glob("*.whl")
            (ROOT / "dist").mkdir(exist_ok=True)
            for older in ROOT.glob("dist/saccade-*.whl"):
                older.unlink()
            print(shutil.move(wheel, ROOT / "dist"))

    def has_venv(self) -> bool:
        made_for = self.venv / "made-for"
        return (
            made_for.exists()
            and made_for.read_text() == str(self.path)
            and Path(self.python).exists()
            and "include-system-site-packages = false" in (self.venv / "pyvenv.cfg").read_text()
        )

    def set_up(self, goal: str) -> None:
        """`goal` is libraries, run or test."""
        if not self.has_venv():
            print(f"saccade: setting up, once, in {self.path}", file=sys.stderr, flush=True)
            self.make_venv()
        ros = [REQUIREMENTS / f"{self.ros_pins}.txt"]
        # The parts that were asked for before follow their pins.
        before = [it for it in pins.parts() if (self.marks / f"part.{it}").exists()]
        self.install_parts([pins.ALL] if goal == "test" else [pins.BASE, *before])
        if self.standalone:
            name = self.distribution.title()
            self.step(f"installing a private ROS 2 {name}", ros, self.install_ros)
            self.step("building the message of /tf", ros, self.build_tf2_msgs)
        if goal == "test":
            self.step("installing test tools", [REQUIREMENTS / "test.txt"], self.install_test_tools)
        if not (built := goal == "libraries"):
            messages = [*ROOT.glob("msg/*"), *ros]
            self.step("building messages", messages, self.build_messages)
            inputs = [
                path for pattern in MANIFESTS for path in ROOT.glob(pattern) if path.is_file()
            ]
            self.step("building packages", inputs, self.build_packages)
        environment.write_script(ROOT, self.path, private_ros=self.distribution, built=built)


def _digest(inputs: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(inputs))).hexdigest()


def main(flavour: str, goal: str, *parts: str) -> None:
    """With the goal `parts`, it adds those to a workspace that is set up."""
    if unknown := [it for it in parts if it not in pins.parts()]:
        sys.exit(f'saccade: there is no part "{unknown[0]}": choose from {", ".join(pins.parts())}')
    if not (3, 11) <= sys.version_info[:2] <= (3, 14):
        sys.exit(f"saccade: python3 is {platform.python_version()}; it must be 3.11 to 3.14")
    for number in (signal.SIGINT, signal.SIGTERM):  # a shell's background job ignores the first
        signal.signal(number, signal.default_int_handler)
    workspace = Workspace(flavour)
    if workspace.standalone and platform.machine() != "x86_64" and goal != "package":
        sys.exit("saccade: ROS 2 wheels exist for x86-64 only: install Jazzy and source it first")
    with workspace.log.alone():
        (ROOT / ".workspace" / "COLCON_IGNORE").touch()
        if goal == "parts":
            workspace.install_parts(parts or [pins.ALL])
            return
        system_packages.require(goal, workspace.log.call)
        if goal == "package":
            workspace.package()
        else:
            workspace.set_up(goal)


if __name__ == "__main__":
    main(*sys.argv[1:])
