"""Starts the agent. Every setting is a launch argument: list them with --show-args.

`ros2` runs in the system's Python, which lacks the agent's libraries. So this file imports nothing
of the agent's, and leaves the checks and the nodes to one process, which is that of `saccade run`.
"""

import json
from pathlib import Path

import yaml
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription

ARGUMENTS = yaml.safe_load(Path(__file__).with_name("arguments.yaml").read_text("utf-8"))


def start(context: LaunchContext) -> list[Node]:
    given = {name: value for name in ARGUMENTS if (value := context.launch_configurations[name])}
    agent = Node(
        package="saccade",
        executable="agent",
        exec_name="saccade",
        additional_env={"_SACCADE_LAUNCH_ARGUMENTS": json.dumps(given)},
        output="screen",
        sigterm_timeout="35",  # a recorder that lags has 30 s to finish
        on_exit=after_exit,
    )
    return [agent]


def after_exit(event: ProcessExited, context: LaunchContext) -> list[Shutdown]:
    if context.is_shutdown:
        return []
    if event.returncode:  # only an exception makes `ros2 launch` exit with a failure
        raise RuntimeError(f"saccade ended with code {event.returncode}, for the reason above")
    return [Shutdown()]


def generate_launch_description() -> LaunchDescription:
    # An empty default leaves the setting to the environment, `.env` and the parameter file.
    declared = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])
