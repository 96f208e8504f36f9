"""The tools `status` and `stop`."""

from typing import Any

from saccade.home import watch_file
from saccade.home.stop_file import UNANSWERED, StopFile
from saccade.integrations.mcp import BY
from saccade.integrations.mcp.session import Session
from saccade.settings import Settings
from saccade_core.errors import BadInput
from saccade_core.rules import Table, render_table
from saccade_core.rules.privacy import is_local_only, reads_local_only

_SHARED = (
    *("namespace", "run", "phase", "armed", "stopped", "ros_outputs", "moving", "watches"),
    *("models", "tokens_today", "daily_token_cap", "reflex_latency_ms", "drops"),
)


def status(session: Session) -> dict[str, Any]:
    sources, last = session.sources, session.last_run
    found: dict[str, Any] = {"running": bool(session.agent), "home": str(session.home.path)}
    ages = {}
    if session.agent:
        from saccade.ros.agent_status import survey

        surveyed = survey(session.agent, session.settings)
        found |= {key: surveyed[key] for key in _SHARED}
        ages = {it["name"]: it["data_age_s"] for it in surveyed["sensors"]}
        # A node's latest warning may quote any sensor.
        told = ("level",) if session.settings.local_only else ("level", "message")
        nodes = surveyed["nodes"].items()
        found["nodes"] = [{"name": name, **{key: it[key] for key in told}} for name, it in nodes]
    else:
        found |= {
            "note": "No agent runs on this home. Its recordings can still be read",
            "last_run": last and last.run_id,
            "armed": False,
            "stopped": StopFile(session.home.path).is_set,
            "watches": [{"name": it.name} for it in watch_file.read(session.home.path)],
        }
    found["sensors"] = [
        {"name": it.name, "local_only": True}
        if it.local_only
        else {"name": it.name, "spec": it.spec, "width": it.width, "height": it.height}
        | {"data_age_s": ages.get(it.name)}
        for it in sources
    ]
    try:
        table = session.table
    except BadInput as error:
        return found | {"rules_error": str(error)}
    tripwires = [it for it in table.rules if it.guards and not it.proposed_by]
    theirs = {gauge.name for rule in tripwires for gauge in rule.gauges}
    gauges = [
        it for it in table.gauges if not (it.name in theirs or reads_local_only([it], sources))
    ]
    rules = [it for it in table.rules if not (it in tripwires or is_local_only(it, sources))]
    return found | {
        "gauges": [_toml(Table(gauges=(it,))) for it in gauges],
        "rules": [_toml(Table(rules=(it,))) for it in rules],
    }


def _toml(table: Table) -> str:
    return render_table(table).partition("\n\n")[2]


def stop(session: Session) -> dict[str, Any]:
    """It reads no settings, so that no typo in a file stands in its way."""
    agent, notes = session.agent, []
    try:
        notes, kept = [StopFile(session.home.path).set(BY)], True
    except BadInput as error:
        if not agent:
            raise
        notes, kept = [str(error)], False
    if not agent:
        answer = (
            "No agent runs on this home, and none elsewhere was asked. The next one here starts "
            "stopped, until a person runs `saccade resume`"
        )
    elif not (answer := _ask(session, latched=kept and agent.has_actuator)):
        raise BadInput(
            "NOT STOPPED: the agent's actuator does not answer. Tell the user now, so that they "
            "can use the stop hotkey or the robot's own emergency stop"
        )
    return {
        "stopped": True,
        "running": bool(agent),
        "note": ". ".join(filter(None, [answer, *notes])),
    }


def _ask(session: Session, *, latched: bool) -> str:
    """Empty if the stop is not in force."""
    assert session.agent
    run = session.agent.run_id
    try:
        from saccade.ros.remote_agent import remote

        with remote(session.agent, Settings()) as link:
            answer = link.stop_all({run}, {run} if latched else set(), only_these=True)[run]
    except Exception:  # the file is written, whatever keeps ROS from starting
        answer = ""
    return answer or UNANSWERED * latched
