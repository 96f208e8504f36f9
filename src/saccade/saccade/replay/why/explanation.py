"""The account of a moment: what happened then with its causes, and then what did not."""

from collections.abc import Iterable, Iterator

from saccade.replay.why import reflexes, watches
from saccade.replay.why.evidence import BEFORE_S, NEAR_S, Evidence
from saccade_core.commands import Command

EVENTS_TOLD = 5
RULES_TOLD = 20


def account(evidence: Evidence) -> Iterator[str]:
    commands, decisions = _commands(evidence), evidence.near("decisions")[:EVENTS_TOLD]
    events = [(it.t, f"Command `{it.clx}`", reflexes.causes(it, evidence)) for it in commands]
    for it in decisions:
        title = f'Alert "{it.text}"' if it.speak and it.text else "No alert"
        events.append((it.t, title, watches.causes(it, evidence)))
    for t, title, causes in sorted(events, key=lambda event: abs(event[0] - evidence.t)):
        yield from _block(f"{title} at {t:.2f} s", causes)
    if not events:
        yield from ("", f"No command and no alert within {NEAR_S:g} s of it.")

    fired = {command.rule for command in (*evidence.near("commands"), *_speaking_late(evidence))}
    quiet = [rule for rule in evidence.rules if rule.name not in fired]
    quiet.sort(key=lambda rule: rule.name not in evidence.stretches)  # those that came nearest
    lines = [f"{it.name} (`{it.action.text}`): {reflexes.silence(it, evidence)}" for it in quiet]
    if len(lines) > RULES_TOLD:
        lines[RULES_TOLD:] = [f"and {len(lines) - RULES_TOLD} more"]
    yield from _block("Rules that gave no command", lines)

    attention, judged = evidence.attention, {decision.watch for decision in decisions}
    for watch in attention.watches if attention.glance else ():
        if watch.name not in judged:
            yield from _block(f'No alert for "{watch.name}"', watches.silence(watch, evidence))
    if attention.glance and not (attention.watches or judged):
        yield from _block("No alert, and no watch was set", watches.silence(None, evidence))
    stopped = ["the agent had been stopped, so it performed no input"] * evidence.safety.stopped
    warned = [
        f"warning at {t:.1f} s: {it}" for t, it in evidence.warnings if evidence.t - t < BEFORE_S
    ]
    yield from _block("Also", [*stopped, *watches.hindrances(evidence), *warned])


def calls(evidence: Evidence) -> list[watches.Call]:
    """Those behind the nearest decision; without one, each role's latest."""
    behind = [watches.calls_behind(it, evidence) for it in evidence.near("decisions")[:1]]
    return behind[0] if any(behind) else watches.latest_calls(evidence)


def _commands(evidence: Evidence) -> list[Command]:
    """The nearest of each rule. Those of the command line are known from the gate alone."""
    nearest: dict[tuple[str, str], Command] = {}
    gated = (it.command for it in evidence.near("outcomes"))
    for command in (*evidence.near("commands"), *gated, *_speaking_late(evidence)):
        nearest.setdefault((command.origin, command.rule or command.clx), command)
    return [*nearest.values()][:EVENTS_TOLD]


def _speaking_late(evidence: Evidence) -> Iterator[Command]:
    """The firings whose scripts had waited, and came to a `v` near the moment."""
    for said in evidence.near("rule_utterances"):
        fired = (it for it in evidence.of("commands") if it.t <= said.seen_t)
        yield from [it for it in fired if it.trigger and it.trigger == said.reason][-1:]


def _block(title: str, lines: Iterable[str]) -> Iterator[str]:
    if told := [f"  - {line}" for line in lines]:
        yield from ("", f"{title}:", *told)
