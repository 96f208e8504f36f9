"""A plain `colcon build`, and what its programs do in a Python that has none of our libraries.

The messages take minutes to build, and the libraries to install: both are this checkout's.
"""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from launcher import progress, set_up
from testbed.desktop import eventually

pytestmark = pytest.mark.integration

ROOT = Path(__file__).parents[2]
OURS = (
    "PYTHONPATH",
    "LD_LIBRARY_PATH",
    "AMENT_",
    "VIRTUAL_ENV",
    "_SACCADE",
    "SACCADE",
    "_ROS",
    "ROS_DISTRO",
    "COLCON",
)
BARE = {name: value for name, value in os.environ.items() if not name.startswith(OURS)}
BARE["PATH"] = os.pathsep.join((str(Path(sys.base_prefix, "bin")), os.defpath))
FLAVOUR = os.environ.get("_SACCADE_FLAVOUR", "standalone")


def copy_of_checkout(folder):
    shutil.copytree(
        ROOT / "src",
        folder / "src",
        symlinks=True,
        ignore=shutil.ignore_patterns("__pycache__", "test"),
    )
    for name in ("bin", "launcher", "launch", "config", "requirements", "msg"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "colcon.meta"):
        shutil.copy(ROOT / name, folder)
    return folder


def lend_libraries(root):
    """As a set-up that has installed them."""
    ours, venv = Path(sys.prefix), root / ".workspace" / FLAVOUR / "venv"
    venv.mkdir(parents=True)
    for path in ours.iterdir():
        if path.name == "steps":
            shutil.copytree(path, venv / path.name)
        elif path.name != "made-for":
            (venv / path.name).symlink_to(path)
    (venv / "made-for").write_text(str(venv.parent))


def shell(script, cwd, env=BARE):
    return subprocess.run(
        ["bash", "-c", script], cwd=cwd, env=env, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize(
    ("place", "options"),
    [(".", []), ("src/saccade", ["--symlink-install", "--merge-install"])],
    ids=["as the workspace", "under another"],
)
def test_after_a_plain_build_the_command_runs_with_no_venv_by_hand(tmp_path, place, options):
    workspace = tmp_path / "ws"
    checkout = copy_of_checkout(workspace / place)
    if place != ".":
        (workspace / "config").mkdir()
        (workspace / "config/agent.yaml").write_text("the user's own")
    build = [sys.executable, "-m", "colcon", "build", "--packages-ignore", "saccade_msgs", *options]
    subprocess.run(build, cwd=workspace, env=BARE, check=True)
    assert place == "." or (workspace / "config/agent.yaml").read_text() == "the user's own"
    # As if the system's Python had built it.
    for script in workspace.glob("install/**/lib/saccade/*"):
        body = script.read_text().partition("\n")[2]
        script.write_text(f"#!{sys._base_executable}\n{body}")

    lend_libraries(checkout)
    ros = {} if FLAVOUR == "standalone" else {"ROS_DISTRO": FLAVOUR}
    ask = "import pydantic, saccade.settings.layers as it;"
    ask += "print(pydantic.VERSION[0], it.default_home(), it.__file__)"
    script = f". {workspace}/install/local_setup.bash && saccade exec python -c '{ask}'"
    done = shell(script, "/", BARE | ros)
    assert done.returncode == 0, done.stderr
    version, home, module = done.stdout.split()
    assert (version, Path(home)) == ("2", checkout)
    assert Path(module).relative_to(workspace).parts[0] in ("install", "build")
    assert not (checkout / ".workspace" / FLAVOUR / "build").exists()
    assert len(list(workspace.glob("install/**/share/saccade/launch/*.*"))) == 2

    # In a shell that has sourced nothing, a stop uses that set-up and waits for no other.
    done = shell("bin/saccade stop --help", checkout)
    assert (done.returncode, done.stderr) == (0, "") and "--namespace" in done.stdout

    if not options:  # an install space that was copied to another machine
        (checkout / "bin").rename(checkout / "gone")
        lend_libraries(workspace / "install/saccade/share/saccade")
        done = shell(script, "/", BARE | ros | {"XDG_DATA_HOME": "/data"})
        assert done.stdout.split()[:2] == ["2", "/data/saccade"], done.stderr


def test_a_stop_before_the_first_set_up_is_kept_and_sets_nothing_up(tmp_path):
    checkout = copy_of_checkout(tmp_path)
    done = shell("bin/saccade stop", checkout)
    assert done.returncode == 1 and f"The stop is kept in {checkout}" in done.stderr
    shell("../bin/saccade stop --namespace bench --home mine", checkout / "config")
    assert (checkout / "stop.json").exists() and (checkout / "config/mine/stop.json").exists()
    assert not (checkout / ".workspace").exists()


def test_a_stop_does_not_rely_on_the_set_up_of_a_checkout_that_has_moved(tmp_path):
    checkout = copy_of_checkout(tmp_path)
    (workspace := checkout / ".workspace/standalone").joinpath("venv").mkdir(parents=True)
    (workspace / "venv/made-for").write_text("/moved/.workspace/standalone")
    (workspace / "env.sh").write_text("PATH=/moved/.workspace/standalone/venv/bin")
    assert "The stop is kept" in shell("bin/saccade stop", checkout).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_launcher_alone_ends_its_set_up(tmp_path, number):
    checkout = copy_of_checkout(tmp_path)
    python = checkout / ".workspace/standalone/venv/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f"#!/bin/sh\n: >{tmp_path}/pip-runs\nexec sleep 600\n")  # an endless download
    python.chmod(0o755)
    (python.parents[1] / "made-for").write_text(str(python.parents[2]))
    shutil.copy(Path(sys.prefix, "pyvenv.cfg"), python.parents[1])
    launcher = psutil.Popen(
        ["env", "--default-signal", checkout / "bin/saccade", "demo"],
        env=BARE,
        stderr=subprocess.PIPE,
        text=True,
    )
    eventually((tmp_path / "pip-runs").exists, 120)
    children = launcher.children(recursive=True)
    launcher.send_signal(number)
    assert "set-up interrupted" in launcher.communicate()[1] and launcher.returncode
    eventually(
        lambda: not any(it.is_running() and it.status() != psutil.STATUS_ZOMBIE for it in children),
        60,
    )


def test_a_signal_that_comes_while_a_step_starts_ends_that_step(tmp_path, monkeypatch):
    started = []

    class Interrupted(subprocess.Popen):
        def __init__(self, *words, **options):
            super().__init__(*words, **options)
            started.append(self)
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(subprocess, "Popen", Interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            progress.Log(tmp_path).call("sleep", "100")
    finally:
        signal.signal(signal.SIGINT, before)
    assert started[0].wait() == -signal.SIGINT


def test_progress_comes_in_whole_lines_where_there_is_no_terminal(tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "REPEAT_EVERY_S", 0.01)
    monkeypatch.setattr(sys, "stderr", (tmp_path / "shown").open("w"))
    script = (
        f"echo Downloading torch; until grep -q Downloading {tmp_path}/shown; do sleep 0.05; done"
    )
    with sys.stderr:
        progress.Log(tmp_path).call("sh", "-c", script)
    assert " s  Downloading torch\n" in (tmp_path / "shown").read_text()


def test_a_venv_that_shows_the_systems_packages_is_made_anew(tmp_path, monkeypatch):
    monkeypatch.setattr(set_up, "ROOT", tmp_path)
    workspace = set_up.Workspace("jazzy")
    workspace.path.mkdir(parents=True)
    workspace.make_venv()
    assert workspace.has_venv()
    config = workspace.venv / "pyvenv.cfg"
    config.write_text(config.read_text().replace("packages = false", "packages = true"))
    assert not workspace.has_venv()


def test_pytest_starts_beside_the_plugins_of_a_sourced_ros(tmp_path):
    """These have the names of ROS's plugins, and the hook argument that pytest has removed."""
    (tmp_path / "ros_plugin.py").write_text("def pytest_pycollect_makemodule(path, parent): ...\n")
    (info := tmp_path / "ros_plugin-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: ros_plugin\nVersion: 1\n")
    entries = "".join(f"launch_{it} = ros_plugin\n" for it in ("testing", "ros", "testing_ros"))
    (info / "entry_points.txt").write_text(f"[pytest11]\n{entries}")
    env = os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"}
    done = shell(
        f"{sys.executable} -m pytest --collect-only src/saccade_core/test/test_clx.py",
        ROOT,
        env,
    )
    assert done.returncode == 0, done.stdout + done.stderr
