"""A config, a rule file and a home that the first release wrote, which must open whole."""

import shutil

import pytest

from saccade.home import watch_file
from saccade.home.memory_search import search_of
from saccade.learning.rule_history import RuleHistory
from saccade.settings import layers
from saccade_core.attention.events import Watch
from saccade_core.observations import Region
from saccade_core.rules import parse_table
from saccade_drivers.rule_files import read_rule_file

TRIPWIRES = ["tripwire-de78c6-starts", "tripwire-de78c6-ends"]


@pytest.fixture
def released(shared_data, tmp_path):
    return shutil.copytree(shared_data / "released", tmp_path / "released")


def test_every_released_file_loads(released, caplog):
    home, unread = released / "home", {it for it in released.rglob("*") if it.is_file()}

    def taken(path):
        unread.remove(released / path)
        return released / path

    settings = layers.load({"home": str(home)}, taken("agent.yaml"))
    assert (settings.glance_fps, settings.backend_of("focus")[0]) == (2, "stub")
    assert settings.ros_outputs["drive"].topic == "/cmd_vel"

    table = parse_table(
        tuple(read_rule_file(taken(it)) for it in ("panel.toml", "home/rules/live.toml"))
    )
    assert ([it.id for it in table.enabled_rules], table.warnings) == (
        ["low-coolant", *TRIPWIRES],
        (),
    )

    assert watch_file.read(taken("home/watches.toml").parent) == (
        Watch("the lamp is red"),
        Watch("the door is open", "", Region(0, 0, 100, 100), 22 * 60, 7 * 60),
    )

    for number in (1, 2):
        version = RuleHistory(taken(f"home/rules/history/{number:06}.json").parent)[number]
        assert (version.act, list(version.subjects)) == ("fit", TRIPWIRES)
    assert version.table == (home / "rules/live.toml").read_text()

    taken("home/memory/session-20261230-023248-3812ca.md")
    memory = search_of(home)
    memory.refresh()
    assert "low-coolant: 1 times" in str(memory.recall("coolant")) and not memory.faults

    assert (unread, caplog.text) == (set(), "")
