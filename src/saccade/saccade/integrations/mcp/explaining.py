"""The tool `why`."""

from collections.abc import Iterator
from typing import Any

from saccade.bag.reader import Bag
from saccade.integrations.mcp.session import Session
from saccade.replay.why import explanation, reflexes, watches
from saccade.replay.why.evidence import Evidence, gather
from saccade.replay.why.moment import BagTimes

WITHHELD = (
    "This run has a local-only sensor, or lacks a mask that is set now. Left out are the rules "
    "and alerts that may rest on that, the watches that stayed quiet, and the warnings"
)


def why(session: Session, run: str, t: str) -> dict[str, Any]:
    times = BagTimes(bag := session.run(run))
    moment = times.find(t) if t else times.last.t
    evidence = gather(times.leading_to(moment), moment)
    found = {"run": bag.run_id, "t": moment, "time": times.dated(moment)}
    sources = session.marked(bag.sources)
    unmasked = any(session.later_masks(it, bag.settings) for it in sources if it.pictured)
    if not (unmasked or any(it.local_only for it in sources)):
        return found | {"account": [*filter(None, explanation.account(evidence))]}
    lines = [*_of_rules(session, bag, evidence)]
    if sources == bag.sources and not unmasked:  # then the run's own marks can be trusted
        lines += _of_alerts(evidence)
    return found | {"note": WITHHELD, "account": lines}


def _of_rules(session: Session, bag: Bag, evidence: Evidence) -> Iterator[str]:
    """A rule's name may have meant another rule a moment before."""
    commands = evidence.near("commands")
    for rule in evidence.rules:
        versions = [rule, *(it.rule for it in evidence.stretches.get(rule.name, ()))]
        if any(session.withholds(it, bag.sources, bag.settings) for it in versions):
            continue
        if command := next((it for it in commands if it.rule == rule.name), None):
            yield f"Command `{command.clx}` at {command.t:.2f} s:"
            yield from (f"  - {it}" for it in reflexes.causes(command, evidence))
        else:
            silence = reflexes.silence(rule, evidence)
            yield f"Rule {rule.name} (`{rule.action.text}`) gave no command: {silence}"


def _of_alerts(evidence: Evidence) -> Iterator[str]:
    """A decision to stay quiet has no mark, and so is never told."""
    if any(it.local_only and it.escalate for it in evidence.of("percepts")):
        return
    evidence.entries.pop("commands", None)  # any rule may have asked for the look
    shared = {(it.text, it.watch) for it in evidence.near("utterances") if not it.local_only}
    shared -= {(it.text, it.watch) for it in evidence.near("utterances") if it.local_only}
    for decision in evidence.near("decisions"):
        if decision.speak and decision.watch and (decision.text, decision.watch) in shared:
            yield f'Alert "{decision.text}" at {decision.t:.2f} s:'
            yield from (f"  - {it}" for it in watches.causes(decision, evidence))
