"""All of `docker/` and the workflow that can be checked without a container engine."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from saccade.ros.transport import ROOM_FOR_LARGE_BYTES
from testbed.extras import cached, call

ROOT = Path(__file__).parents[2]
LINTERS = ("actionlint=1.7.12", "docker-compose=5.5.1", "shellcheck=0.11.0")


@pytest.fixture(scope="module")
def linters():
    if not shutil.which("micromamba"):
        pytest.skip("the linters are installed with micromamba, which is missing")

    def install(prefix):
        channel = ("--override-channels", "--channel", "conda-forge")
        call("micromamba", "create", "--yes", "--prefix", prefix, *channel, *LINTERS)

    return cached("linters", [Path(__file__)], install) / "bin"


def test_the_scripts_and_the_workflow_pass_their_linters(linters):
    scripts = [
        ROOT / "bin/saccade",
        ROOT / "requirements/lock",
        ROOT / "src/saccade/resource/bin/saccade",
    ]
    scripts += [
        it for it in (*ROOT.glob("docker/*"), *ROOT.glob(".ci/*")) if os.access(it, os.X_OK)
    ]
    assert call(linters / "shellcheck", *scripts) == ""
    workflows = ROOT.glob(".github/workflows/*")
    assert call(linters / "actionlint", "-shellcheck", linters / "shellcheck", *workflows) == ""


def test_the_unit_is_valid():
    command = [
        "systemd-analyze",
        "verify",
        "--recursive-errors=no",
        ROOT / "docker/saccade.service",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


def test_compose_gives_room_for_frames_and_opens_no_port_to_the_network(linters):
    def services(*options):
        base = (linters / "docker-compose", "--file", ROOT / "docker/compose.yaml")
        return json.loads(call(*base, *options, "config", "--format", "json"))["services"]

    (agent,) = services().values()
    assert int(agent["shm_size"]) > ROOM_FOR_LARGE_BYTES and "ports" not in agent
    assert all(Path(it["source"]).is_file() for it in agent["volumes"] if it["type"] == "bind")
    joined = services("--file", ROOT / "docker/compose.host.yaml", "--profile", "ollama")
    assert joined["saccade"]["ipc"] == joined["saccade"]["network_mode"] == "host"
    assert [it["host_ip"] for it in joined["ollama"]["ports"]] == ["127.0.0.1"]


def test_the_image_sets_up_once_from_what_it_copies_and_then_only_runs(tmp_path):
    """The real scripts and launcher. ROS, and Python with its minutes of set-up, are stand-ins."""
    image = tmp_path / "image"
    for line in (ROOT / "docker/Dockerfile").read_text().splitlines():
        if line.startswith("COPY "):
            *sources, target = line.split()[1:]
            (image / target).mkdir(parents=True, exist_ok=True)
            for source in (ROOT / it for it in sources):
                if source.is_dir():
                    shutil.copytree(source, image / target, symlinks=True, dirs_exist_ok=True)
                else:
                    shutil.copy(source, image / target)
    (tmp_path / "setup.bash").write_text(
        'export ROS_DISTRO=jazzy AMENT_PREFIX_PATH=/ros$UNSET; [ "$#" = 0 ]\n'
    )
    (tmp_path / "python3").write_text(
        '#!/bin/sh\necho "set up $4"; w=$PWD/.workspace/$4; mkdir -p $w/venv/bin $w/build\n'
        'ln -s /bin/echo $w/venv/bin/python; echo "PATH=$w/venv/bin" >$w/env.sh\n'
    )
    (tmp_path / "python3").chmod(0o755)
    (tmp_path / "saccade").symlink_to(image / "docker/in-ros")
    env = {"PATH": f"{tmp_path}:{os.defpath}", "ROS_SETUP": str(tmp_path / "setup.bash")}

    assert call(image / "docker/install", env=env).startswith("set up jazzy\n")
    assert not (image / ".workspace/jazzy/build").exists()
    assert call("saccade", "status", "--json", env=env) == "-P -m saccade status --json\n"
