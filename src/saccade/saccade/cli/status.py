"""`saccade status`."""

import json
import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from saccade.cli import options


def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    namespace: options.Namespace = None,
    config: options.Config = None,
    home: options.Home = None,
) -> None:
    """Show the running agent. Exits with 1 if none runs, or if one of its nodes is silent.

    saccade status --json --namespace robot1
    """
    from saccade.cli.do import find_agent
    from saccade.home.stop_file import StopFile
    from saccade.ros.agent_status import survey
    from saccade.settings import layers
    from saccade_drivers.program import program
    from saccade_drivers.speakers.terminal import write_line

    settings = layers.load({"namespace": namespace, "home": home}, config)
    found = survey(find_agent(settings, namespace), settings)
    if as_json:
        print(json.dumps(found))
    elif found["running"]:
        for label, lines in _sections(found):
            for number, line in enumerate(lines or ["none"]):
                write_line(f"{'' if number else label:<9}{line}")
    if not found["running"]:
        write_line(
            f"no agent runs on the home {settings.home}, and none answers in {found['namespace']}: "
            f"start one with `{program()} run`, or check --home, --namespace and ROS_DOMAIN_ID",
            sys.stderr,
        )
        if (stop := StopFile(settings.home)).is_set:
            write_line(f"the home was {stop.account}, until `saccade resume`", sys.stderr)
    silent = any(node["level"] == "silent" for node in found.get("nodes", {}).values())
    raise typer.Exit(int(silent or not found["running"]))


def _sections(found: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    yield "Agent", [f"{found['namespace']}, run {found['run']}, {found['phase']}"]
    yield "Safety", [_safety(found)]
    if outputs := found["ros_outputs"]:
        moving = ", ".join(found["moving"]) or "nothing"
        yield "Outputs", [f"{', '.join(outputs)}; moving: {moving}"]
    yield "Sensors", [_sensor(sensor) for sensor in found["sensors"]]
    yield "Watches", [it["name"] + " (snoozed)" * it["snoozed"] for it in found["watches"]]
    rules = found["rules"]
    yield "Rules", [f"{it['name']}: {it['action']} ({it['origin']}, {it['state']})" for it in rules]
    yield "Models", [_model(role, model) for role, model in found["models"].items()]
    if cap := found["daily_token_cap"]:
        yield "Tokens", [f"{found['tokens_today']:,} of {cap:,} today"]
    if (latency_ms := found["reflex_latency_ms"]) is not None:
        yield "Reflexes", [f"{latency_ms:g} ms from reading to actuator, the recent median"]
    yield "Drops", [f"{it['count']:,} of {it['topic']} at {it['node']}" for it in found["drops"]]
    bag = found["bag"]
    state = f"{bag['messages'] or 0:,} messages" if bag["recording"] else "NOT RECORDING"
    yield "Bag", [f"{bag['path'] or found['run']} ({state})"]
    yield "Nodes", [_node(name, node) for name, node in found["nodes"].items()]


def _safety(found: dict[str, Any]) -> str:
    if found["stopped"]:
        return "STOPPED until `saccade resume`"
    if found["armed"] is None:
        return "unknown: the actuator does not answer"
    return "ARMED" if found["armed"] else "disarmed: commands are dry runs"


def _sensor(sensor: dict[str, Any]) -> str:
    parts = [
        f"{sensor['name']} ({sensor['spec']})"
        if sensor["name"] != sensor["spec"]
        else sensor["name"]
    ]
    parts += [f"{sensor['width']}x{sensor['height']}"] if sensor["width"] else []
    parts += [] if sensor["data_age_s"] is None else [f"last heard {sensor['data_age_s']:g} s ago"]
    return ", ".join(parts)


def _model(role: str, model: dict[str, Any]) -> str:
    if not model["calls"]:
        return f"{role}: {model['backend']}, no calls"
    calls = f"{model['calls']:,} call{'s' * (model['calls'] > 1)}"
    return (
        f"{role}: {model['backend']}, {calls} ({model['failed_calls']:,} failed), "
        f"{model['tokens_in']:,} tokens in, {model['tokens_out']:,} out, "
        f"the latest in {model['latency_s']:g} s"
    )


def _node(name: str, node: dict[str, Any]) -> str:
    return f"{name:<14}" + (
        "ok" if node["level"] == "ok" else f"{node['level'].upper()}: {node['message']}"
    )
