"""The launcher installs few libraries at first, and the others when they are needed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from launcher import colcon_package, pins

ROOT = Path(__file__).parents[2]
OPEN_APPRISE = """
from saccade_drivers import extras
print(extras.install_command("apprise").rpartition("/")[2])
extras.provide("apprise", "one of a user's driver")
import apprise
"""


def test_each_part_has_what_the_project_declares_for_it():
    assert set(pins.parts()) == {pins.BASE, *colcon_package.PARTS, pins.ALL}
    for part in (pins.BASE, *colcon_package.PARTS):
        declared = {Requirement(it).name for it in colcon_package.requirements(part)}
        assert declared <= pins.parts()[part] <= pins.parts()[pins.ALL], "run requirements/lock"
    assert pins.text_for(pins.parts()[pins.ALL]) == (pins.REQUIREMENTS / "runtime.txt").read_text()


def test_a_rules_only_agent_and_its_commands_import_nothing_that_comes_later():
    script = """
import importlib, importlib.metadata, sys
from saccade.nodes.__main__ import _node_class
from saccade.settings.nodes import NODES
for node in NODES:
    _node_class(node)
for name in ("cli.app", "run.start", "run.supervisor", "replay.session", "find.search"):
    importlib.import_module(f"saccade.{name}")
import saccade_drivers.backends.local, saccade_drivers.sensors.screen
owners = importlib.metadata.packages_distributions()
print(*{it for module in list(sys.modules) for it in owners.get(module, ())})
"""
    used = subprocess.check_output([sys.executable, "-P", "-c", script], text=True)
    names = {it.lower().replace("_", "-") for it in used.split()}
    later = pins.packages_of(colcon_package.PARTS) - pins.parts()[pins.BASE]
    assert "pydantic" in names and {"torch", "av", "onnxruntime"} <= later
    assert not names & later


@pytest.mark.integration
def test_a_part_is_installed_when_first_needed_and_a_failure_names_the_command(tmp_path):
    for name in ("launcher", "requirements"):
        shutil.copytree(ROOT / name, tmp_path / name)
    venv = tmp_path / ".workspace/standalone/venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    sources = os.pathsep.join(str(ROOT / "src" / it) for it in ("saccade_core", "saccade_drivers"))
    env = os.environ | {"_SACCADE_WORKSPACE": str(venv.parent), "PYTHONPATH": sources}

    def need(**more):
        command = [venv / "bin/python", "-c", OPEN_APPRISE]
        return subprocess.run(command, env=env | more, capture_output=True, text=True, check=False)

    offline = need(PIP_NO_INDEX="1")
    assert "with a network, run" in offline.stderr.splitlines()[-1]
    assert offline.stderr.endswith("saccade install apprise\n")

    first = need()
    assert (first.returncode, first.stdout) == (0, "saccade install apprise\n"), first.stderr
    assert "installing libraries (apprise)" in first.stderr
    assert not list(venv.glob("lib/*/site-packages/numpy"))
    again = need(PIP_NO_INDEX="1")
    assert (again.returncode, again.stderr) == (0, "")
