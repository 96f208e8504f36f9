"""The events of a run, live or replayed, and the console's account of them."""

import math
import re
import select
import sys
from typing import Any

from saccade.graph.messages import Fault, Page, Phase, Run, Safety
from saccade_core.acting import Outcome
from saccade_core.attention.events import Decision, ModelReply, Percept, Utterance
from saccade_core.incidents import Incident
from saccade_core.learning.events import Review
from saccade_core.rules import RuleTable
from saccade_core.senses.events import Signal
from saccade_drivers.incident_json import incident_json
from saccade_drivers.speakers.terminal import narrate, write_line

Event = dict[str, Any]
REPEAT_S = 1.0  # a firing that follows its like within this is not worth a line of its own
_NUMBER = re.compile(r"-?[\d.]+")


def event_of(payload: object, now: float) -> Event | None:
    """`now` dates the payloads that carry no time of their own."""

    def event(kind: str, t: float, **fields: object) -> Event:
        return {"kind": kind, "t": round(t, 6), **fields}

    def fields(*names: str) -> dict[str, object]:
        return {name: getattr(payload, name) for name in names}

    def marks() -> dict[str, object]:
        return {name: value for name, value in fields("unconfirmed").items() if value}

    match payload:
        case Run(Phase.RUNNING):
            return event("ready", 0.0)
        case Outcome(command, executed, reason):
            rule = int(command.rule) if command.rule.isdecimal() else command.rule or None
            about = {"clx": command.clx, "origin": command.origin, "rule": rule}
            return event("command", command.t, **about, executed=executed, reason=reason or None)
        case ModelReply(t, answer=answer, error=error):
            tokens = {"tokens_in": answer.tokens_in, "tokens_out": answer.tokens_out}
            return event(
                "model_call", t, **fields("role", "backend"), **tokens, error=error or None
            )
        case Percept(t):
            return event("percept", t, **fields("summary", "salience", "escalate", "watches"))
        case Decision(t):
            return event("decision", t, **fields("speak", "text", "reason"), **marks())
        case Utterance(t, text, watch):
            return event("utterance", t, text=text, watch=watch or None, **marks())
        case Incident():
            return {"kind": "incident", **incident_json(payload)}
        case Signal(t):
            return event("signal", t, **fields("text", "tokens", "asked"))
        case RuleTable(version):
            return event("rule_table", now, version=version)
        case Safety():
            return event("safety", now, **fields("armed", "stopped"))
        case Review(t):
            return event("learning", t, **fields("subject", "accepted", "text"))
        case Page(url):
            return event("web", now, url=url)
        case Fault(text):
            return event("warning", now, text=text)
    return None


def print_warning(text: str) -> None:
    write_line(f"saccade: warning: {text}", sys.stderr)


class Console:
    """Quiet glances and repeats overwrite one another. Utterances are the print speaker's."""

    def __init__(self) -> None:
        self._met: object = None
        self._fired: dict[tuple[object, str], float] = {}

    def show(self, event: Event) -> None:
        t = event["t"]
        match event:
            case {"kind": "warning", "text": text}:
                print_warning(text)
            case {"kind": "ready"}:
                narrate(t, "ready", "watching; Ctrl-C ends the run")
            case {"kind": "command", "clx": clx, "rule": rule, "reason": reason}:
                why_not = f"; not performed: {reason}" if reason else ""
                who = f"rule {rule}" if rule else event["origin"]
                text = f"{clx}  ({who}{why_not})"
                # A guard relays other numbers with each of a planner's commands.
                like = _NUMBER.sub("", text) if clx.startswith("ros ") and rule else text
                again = t - self._fired.get((rule, like), -math.inf) < REPEAT_S
                self._fired = {it: at for it, at in self._fired.items() if t - at < REPEAT_S}
                self._fired[rule, like] = t
                narrate(t, "reflex" if rule else "do", text, passing=again or clx == "look")
            case {"kind": "percept", "summary": summary, "salience": salience} if (
                event["escalate"] or event["watches"] != self._met
            ):
                self._met = event["watches"]
                narrate(t, "glance", f"{summary}  ({salience:.2f})")
            case {"kind": "percept", "summary": summary, "salience": salience}:
                narrate(t, "glance", f"{summary}  ({salience:.2f})", passing=True)
            case {"kind": "decision", "speak": False, "reason": reason}:
                narrate(t, "focus", f"stays quiet: {reason}")
            case {"kind": "incident"}:
                narrate(t, "alert", _summary_of(event))
            case {"kind": "signal", "asked": True, "text": text}:
                narrate(t, "answer", text)
            case {"kind": "rule_table", "version": version} if version > 1:
                narrate(t, "rules", f"reloaded, as version {version}")
            case {"kind": "learning", "subject": subject, "text": text}:
                narrate(t, "reflect", f"{subject}: {'refused: ' * (not event['accepted'])}{text}")
            case {"kind": "web", "url": url}:
                narrate(t, "page", url)
            case {"kind": "safety", "stopped": True}:
                narrate(t, "safety", "STOPPED until `saccade resume`")
            case {"kind": "safety", "armed": False}:
                narrate(t, "safety", "resumed, and still disarmed")
            case {"kind": "safety"}:
                narrate(t, "safety", "armed; `saccade stop` or the hotkey stops")


def _summary_of(incident: Event) -> str:
    """All but its text, which is the speakers' to say."""
    rule, watch, pose = incident["rule"], incident["watch"], incident["pose"]
    parts = [f"{incident['severity']} from {incident['agent']}"]
    parts += [f"rule {rule}"] if rule else [f'watch "{watch}"'] if watch else []
    parts += [f"{name}={it:.6g}" for name, it in incident["values"].items() if it is not None]
    if pose:
        parts.append(f"at {pose['x']:.2f} {pose['y']:.2f} {pose['frame']}".rstrip())
    return f"incident {incident['id']}  ({', '.join(parts)})"


def has_room(*descriptors: int) -> bool:
    """Whether a line can be written to each without waiting."""
    try:
        return len(select.select([], descriptors, [], 0)[1]) == len(descriptors)
    except OSError:  # closed, so nothing waits on it
        return True
