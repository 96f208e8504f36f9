"""What `agent.launch.py` runs: the graph as `saccade run` starts it, or the replayer.

The launch arguments come in a variable, as `ros2 launch` logs a command line and a sensor's address
may hold a password. The command line holds ROS's arguments, for every node.
"""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from saccade.cli.errors import main
from saccade.graph.lifecycle import NODE_ENVIRONMENT
from saccade.run import handover
from saccade_core.errors import BadInput

if TYPE_CHECKING:
    from saccade.settings import Settings

VARIABLE = "_SACCADE_LAUNCH_ARGUMENTS"
LOG_LEVELS = ("debug", "info", "warn", "error", "fatal")
OWN_ARGUMENTS = {
    "params_file": "A config file.",
    "log_level": f"Of ROS's logs: {', '.join(LOG_LEVELS)}. Unless set elsewhere: info",
    "replay": "A bag to replay as `ros2 bag play` plays it, in place of a live run.",
}
REPLAY_PATHS = ("replay", "rules", "events")


def launch() -> NoReturn:
    given: dict[str, str] = json.loads(os.environ.get(VARIABLE) or "{}")
    level = given.get("log_level", "info")
    if level.rpartition(":=")[2].lower() not in LOG_LEVELS:
        raise BadInput(f"log_level = {level!r}: choose from {', '.join(LOG_LEVELS)}")
    ros_arguments = ["--log-level", level, *(it for it in sys.argv[1:] if it != "--ros-args")]
    if "replay" in given:
        _replay(given, ros_arguments)
    with handover.supervisor() as supervisor:
        from saccade.cli.run import run_graph
        from saccade.run.start import with_defaults

        settings = with_defaults(_settings(given), endless=True)
        print(f"The home is {settings.home}; runs are recorded in its bags/", flush=True)
        run_graph(supervisor, settings, ros_arguments=ros_arguments)


def _settings(given: Mapping[str, str]) -> "Settings":
    from saccade.settings import Settings, layers

    flags = {name: value for name, value in given.items() if name not in OWN_ARGUMENTS}
    if unknown := sorted(flags.keys() - Settings.model_fields.keys()):
        raise BadInput(f"{unknown[0]} is no setting of this saccade: run `colcon build` again")
    config = given.get("params_file")
    return layers.load(flags, Path(config).expanduser() if config else None)


def _replay(given: Mapping[str, str], ros_arguments: list[str]) -> NoReturn:
    """A config file's rules and event log are those of live runs, so only arguments count."""
    from saccade.bag.reader import Bag
    from saccade_core.rules import check_sources, parse_table
    from saccade_drivers.rule_files import read_rule_file

    settings = _settings(given)
    paths = {name: Path(given[name]).expanduser() for name in REPLAY_PATHS if name in given}
    bag = Bag(paths["replay"])
    if "rules" in paths:
        check_sources(parse_table((read_rule_file(paths["rules"]),)), bag.sources)
    namespace = settings.namespace if "namespace" in settings.model_fields_set else bag.namespace
    words = ["-r", f"__ns:=/{namespace}/replay"]
    for name, path in paths.items():
        words += ["-p", f"{name}:={json.dumps(str(path), ensure_ascii=False)}"]
    command = [sys.executable, "-P", "-m", "saccade.nodes.replayer", "--ros-args"]
    environment = NODE_ENVIRONMENT | dict(os.environ) | {"SACCADE_TRANSPORT": settings.transport}
    os.execve(sys.executable, [*command, *words, *ros_arguments], environment)


if __name__ == "__main__":
    main(launch)
