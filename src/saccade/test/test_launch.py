"""`ros2 launch saccade agent.launch.py` starts the graph that `saccade run` does.

The ROS wheels lack `launch`. So most tests start the launch file's one process as it does.
"""

import ast
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import ament_index_python
import psutil
import pytest
import yaml
from ament_index_python import get_package_prefix, get_package_share_path

from saccade.cli import launched
from saccade.settings import Settings
from saccade.settings.nodes import NODES
from testbed.desktop import eventually
from testbed.regression_bag import BAG

ROOT = Path(__file__).parents[3]
LAUNCH_FILE = ROOT / "launch" / "agent.launch.py"
NOT_IN_THE_WHEELS = {"launch", "launch_ros"}
WITHOUT_WEB = set(NODES) - {"web"}


def roots(statement):
    names = [it.name for it in statement.names]
    return {
        it.partition(".")[0]
        for it in ([statement.module] if hasattr(statement, "module") else names)
    }


def test_the_launch_files_imports_load_in_a_python_that_has_only_ros(tmp_path):
    tree = ast.parse(LAUNCH_FILE.read_text())
    imports = [it for it in ast.walk(tree) if isinstance(it, ast.Import | ast.ImportFrom)]
    allowed = {*sys.stdlib_module_names, "yaml", "ament_index_python", *NOT_IN_THE_WHEELS}
    assert {name for it in imports for name in roots(it)} <= allowed

    for package in (yaml, ament_index_python):
        (tmp_path / package.__name__).symlink_to(Path(package.__file__).parent)
    installed = get_package_share_path("saccade") / "launch" / LAUNCH_FILE.name
    statements = [it for it in imports if not roots(it) & NOT_IN_THE_WHEELS]
    statements += [it for it in tree.body if isinstance(it, ast.Assign)]
    script = [
        f"import sys; sys.path.append({str(tmp_path)!r}); __file__ = {str(installed)!r}",
        *map(ast.unparse, statements),
        "print(*ARGUMENTS)",
    ]
    listed = subprocess.check_output(
        [sys.executable, "-I", "-S", "-c", "\n".join(script)], text=True
    )
    assert set(listed.split()) == {*Settings.model_fields, *launched.OWN_ARGUMENTS} - {"run_id"}


def test_no_file_in_the_root_can_be_taken_for_the_launch_file():
    assert not [it for it in ROOT.glob("src/*/") if (ROOT / it.name).is_file()]


@pytest.fixture
def launch(saccade, tmp_path):
    """Starts the launch file's process from a parent of its own, and gives that and its output."""
    parents = []

    def launch(*ros_arguments, **given):
        given = {"namespace": saccade.namespace, "home": saccade.home} | given
        variable = {launched.VARIABLE: json.dumps({k: str(v) for k, v in given.items()})}
        agent = Path(get_package_prefix("saccade"), "lib", "saccade", "agent")
        command = ["sh", "-c", '"$@"; exit $?', "sh", agent, "--ros-args", *ros_arguments]
        with (output := tmp_path / "output").open("w") as file:
            parents.append(
                psutil.Popen(command, env=os.environ | variable, stdout=file, stderr=file)
            )
        return parents[-1], output.read_text

    yield launch
    for parent in parents:
        if parent.poll() is None:
            parent.kill()
            parent.wait()


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_runs_every_node_with_ros_arguments_and_none_outlives_the_launch(
    launch, saccade, ros, tmp_path
):
    events, config = tmp_path / "events", tmp_path / "robot.yaml"
    config.write_text(f"/**:\n  ros__parameters:\n    events: {events}\n")
    parent, output = launch("-r", "stop:=halt", params_file=config, remap="arm:=enable")
    eventually(lambda: events.exists() and '"ready"' in events.read_text(), 120)
    space = f"/{saccade.namespace}"
    eventually(
        lambda: (
            {name for name, it in ros.get_node_names_and_namespaces() if it == space} == WITHOUT_WEB
        ),
        60,
    )
    eventually(
        lambda: (
            {f"{space}/halt", f"{space}/enable"} <= dict(ros.get_service_names_and_types()).keys()
        ),
        60,
    )

    processes = parent.children(recursive=True)
    parent.terminate()
    eventually(lambda: all(map(gone, processes)), 120)
    (bag,) = saccade.home.glob("bags/*")
    assert f"The home is {saccade.home}" in output() and f"saccade replay {bag}" in output()
    assert "Identical" in saccade("replay", bag, "--check").finish().out


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"glance_fps": "fast"}, "glance_fps = 'fast': "),
        ({"log_level": "loud"}, "log_level = 'loud': choose from debug"),
        ({"params_file": "/no/such.yaml"}, "/no/such.yaml: cannot be read"),
        ({"replay": "/no/such"}, "/no/such: "),
        ({"from_a_later_release": "1"}, "from_a_later_release is no setting"),
    ],
)
def test_bad_input_is_one_message_and_a_failure(launch, given, message):
    parent, output = launch(**given)
    assert parent.wait(120) == 2
    (line,) = output().splitlines()
    assert line.startswith(message)


def test_replay_starts_the_replayer_alone(launch, saccade, ros, tmp_path):
    bag = shutil.copytree(BAG, tmp_path / 'a "bag": é #1')
    parent, output = launch(replay=bag)
    eventually(lambda: "Waiting for: ros2 bag play" in output() or parent.poll(), 120)
    assert str(bag) in output()
    eventually(
        lambda: ("replayer", f"/{saccade.namespace}/replay") in ros.get_node_names_and_namespaces(),
        60,
    )
    (replayer,) = parent.children(recursive=True)
    replayer.send_signal(signal.SIGINT)
    assert parent.wait(60) == 0


@pytest.mark.skipif(
    not shutil.which("ros2"), reason="the ROS wheels lack `ros2`: source a full ROS 2"
)
def test_ros2_launch_runs_it_from_the_workspaces_root(saccade, tmp_path):
    events = tmp_path / "events"
    arguments = {"namespace": saccade.namespace, "home": saccade.home, "events": events}
    command = ["ros2", "launch", "--noninteractive", "saccade", "agent.launch.py"]
    command += [f"{name}:={value}" for name, value in arguments.items()]
    assert subprocess.run([*command, "glance_fps:=fast"], cwd=ROOT, check=False).returncode == 1
    with subprocess.Popen(command, cwd=ROOT) as launch:
        try:
            eventually(lambda: events.exists() and '"utterance"' in events.read_text(), 120)
        finally:
            launch.send_signal(signal.SIGINT)
    assert launch.returncode == 0
    assert "warning" not in [json.loads(line)["kind"] for line in events.read_text().splitlines()]
    (bag,) = saccade.home.glob("bags/*")
    assert saccade("replay", bag, "--check").finish().err == ""
