"""A `diagnostics` rule runs once for each device, with its own edge, hold, cooldown and repeat.

Beside the reading of a `diagnostics` probe, which is 1 while any status matches, capture gives one
for each device. Until one of those has been 1, the rule runs on the first alone.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from saccade_core.observations import Kind, Probe, ProbeKey
from saccade_core.rules.definitions import Condition, Rule

MAX_DEVICES = 256  # of one probe


def status_probe(rule: Rule) -> Probe | None:
    probes = (it.gauge.probe for it in rule.trigger)
    return next((it for it in probes if it.kind is Kind.DIAGNOSTIC), None)


def device_of(rule: Rule) -> str:
    """Empty for a rule that is no device's copy."""
    probe = status_probe(rule)
    return probe.device if probe else ""


def for_each_device(rules: Iterable[Rule], devices: Mapping[ProbeKey, list[str]]) -> Iterator[Rule]:
    """`devices` are by the key of their probe."""
    for rule in rules:
        if devices and (probe := status_probe(rule)) and probe.key in devices:
            for device in devices[probe.key]:
                yield replace(rule, trigger=tuple(_narrowed(it, device) for it in rule.trigger))
        else:
            yield rule


def _narrowed(condition: Condition, device: str) -> Condition:
    probe = condition.gauge.probe
    if probe.kind is not Kind.DIAGNOSTIC:
        return condition
    own = replace(probe, device=device)
    return replace(condition, gauge=replace(condition.gauge, probe=own))
