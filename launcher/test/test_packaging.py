"""The wheel and the colcon packages. `.ci/wheel` goes on to build the messages and run the demo."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import saccade
from launcher import colcon_package
from saccade_core.errors import Unavailable
from saccade_drivers import extras, registry

pytestmark = pytest.mark.integration

ROOT = Path(__file__).parents[2]
OURS = ("PYTHONPATH", "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH", "VIRTUAL_ENV", "_SACCADE", "_ROS")
BARE = {name: value for name, value in os.environ.items() if not name.startswith(OURS)}


def run(*command, **options):
    return subprocess.run(command, env=BARE, capture_output=True, text=True, check=False, **options)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    clone = tmp_path_factory.mktemp("a clone")
    for name in ("pyproject.toml", "colcon.meta", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    for name in ("bin", "launcher", "msg", "requirements", "src"):
        shutil.copytree(ROOT / name, clone / name, symlinks=True)
    (clone / "dist").mkdir()
    (clone / "dist" / "saccade-0.0.1-py3-none-any.whl").touch()
    done = run(clone / "bin/saccade", "package", cwd="/")
    assert done.returncode == 0, done.stderr
    (built,) = (clone / "dist").iterdir()
    assert done.stdout == f"{built}\n"
    return built


def test_the_wheel_carries_every_file_of_the_packages_and_the_messages(wheel):
    sources = {
        str(path.relative_to(folder.parent))
        for folder in ROOT.glob("src/*/saccade*/")
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and ".egg-info" not in str(path)
    }
    sources |= {f"saccade_launcher/msg/{path.name}" for path in ROOT.glob("msg/*")}
    carried = set(zipfile.ZipFile(wheel).namelist())
    assert "saccade/models/prompts/glance.md" in sources and sources <= carried
    assert not [name for name in carried if "/test/" in name or name.endswith(".pyc")]


def test_installed_without_ros_it_gives_the_command_that_brings_it(wheel, tmp_path):
    python = tmp_path / "bin" / "python"
    run(sys.executable, "-m", "venv", tmp_path)
    assert run(python, "-m", "pip", "install", "--no-deps", "--no-compile", wheel).returncode == 0
    done = run(tmp_path / "bin" / "saccade", "demo", cwd=tmp_path)
    assert done.returncode == 1 and "ROS 2 is missing" in done.stderr
    program, *words = shlex.split(done.stderr.rpartition(": ")[2])
    assert (Path(program).parent, words[:4]) == (python.parent, ["-P", "-m", "pip", "install"])
    needed = colcon_package.requirements("standalone")
    assert set(map(Requirement, words[4:])) == set(map(Requirement, needed))

    script = "from saccade_drivers import extras, registry; print(extras.pins('paddleocr'));"
    done = run(python, "-c", script + "registry.load('sensor', 'midi')", cwd=tmp_path)
    assert re.search(r"needs the extra midi: .* pip install 'mido~=\S+ 'python-rt", done.stderr)
    assert Path(done.stdout.strip()).read_text().startswith("aiohappyeyeballs==")


def test_a_driver_names_what_it_lacks_and_no_more(tmp_path, monkeypatch):
    info = tmp_path / "lab-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(
        "Name: lab\nRequires-Dist: numpy; extra == 'heat'\n"
        "Requires-Dist: a-camera>=2; extra == 'heat'\nRequires-Dist: a-lamp; extra == 'light'\n"
    )
    (info / "entry_points.txt").write_text("[lab]\nhot = json:loads [heat]\ncold = json:loads\n")
    entries = {it.name: it for it in metadata.PathDistribution(info).entry_points}
    monkeypatch.setattr(registry, "_entries", lambda role: entries)
    monkeypatch.setenv("_SACCADE_CHECKOUT", str(ROOT))
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.chdir(ROOT)
    assert registry.load("sensor", "cold")("1") == 1
    with pytest.raises(Unavailable) as refusal:
        registry.load("sensor", "hot")
    assert str(refusal.value) == (
        "the sensor \"hot\" needs the extra heat: bin/saccade exec pip install 'a-camera>=2'"
    )
    assert "extra desktop" in extras.explained(ModuleNotFoundError("gone", name="Xlib.ext"))


def test_the_pins_meet_what_the_project_declares():
    pinned = "".join(path.read_text() for path in ROOT.glob("requirements/[rt]*.txt"))
    pins = dict(re.findall(r"^([\w.-]+)==(\S+)", pinned, re.MULTILINE))
    for extra in (".", *colcon_package.EXTRAS):
        for it in map(Requirement, colcon_package.requirements(extra)):
            assert pins[it.name] in it.specifier, f"{it}: run requirements/lock"


def test_the_core_and_its_tests_import_only_what_rosdep_installs():
    """`colcon test` runs them in the system's Python."""
    core, imported = ROOT / "src/saccade_core", set()
    for path in core.glob("*/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported.update(it.name for it in node.names)
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module)
    libraries = {it.partition(".")[0] for it in imported} - sys.stdlib_module_names
    declared = re.findall(r"_depend>python3-([a-z]+)", (core / "package.xml").read_text())
    assert libraries - {"saccade_core", "testbed"} == set(declared)


def test_the_colcon_packages_share_out_every_driver_under_one_version():
    packages = [colcon_package.describe(it.parent.name) for it in ROOT.glob("src/*/package.xml")]
    assert {it["version"] for it in packages} == {saccade.__version__}
    assert f"<version>{saccade.__version__}<" in (ROOT / "msg" / "package.xml").read_text()
    for group, entries in colcon_package.PROJECT["entry-points"].items():
        shared_out = [entry for it in packages for entry in it["entry_points"][group]]
        assert sorted(shared_out) == sorted(f"{name} = {it}" for name, it in entries.items())
        for name, target in entries.items():
            needs = metadata.EntryPoint(name, target, group).extras
            assert set(needs) <= {*colcon_package.EXTRAS, *colcon_package.DEFERRED}
