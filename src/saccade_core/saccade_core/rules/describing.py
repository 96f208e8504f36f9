"""A rule's trigger in words, and the values that it saw."""

from dataclasses import replace

from saccade_core.carryover import NamedNumber
from saccade_core.commands import Command
from saccade_core.observations import PICTURE_KINDS, Kind, Source, source_of
from saccade_core.rules.definitions import SHARE_KINDS, Condition, Rule, measured_in, named_in
from saccade_core.rules.expressions import Reference, text_of, timed_parts
from saccade_core.rules.gauge_values import GaugeValues
from saccade_core.rules.parsing.triggers import EVENTS
from saccade_core.topic_probes import DIAGNOSTIC_LEVELS, LOG_LEVELS, Mention

_LEVELS = {Kind.LOG: LOG_LEVELS, Kind.DIAGNOSTIC: DIAGNOSTIC_LEVELS}


def trigger_in_words(rule: Rule) -> str:
    return " and ".join(_in_words(it, alone=len(rule.trigger) == 1) for it in rule.trigger)


def mention_of(rule: Rule, values: GaugeValues) -> Mention | None:
    """The status or the log line that last met its trigger."""
    keys = (it.gauge.probe.key for it in reversed(rule.trigger))
    said = next(filter(None, (values.signals[it].mention for it in keys if it.kind in _LEVELS)), "")
    return Mention.parse(said) if said else None


def described(
    command: Command, rule: Rule, values: GaugeValues, sources: tuple[Source, ...]
) -> Command:
    """With what an incident tells of it."""
    seen = {it.name: values.of(it) for it in named_in(rule.inputs) if it.name not in EVENTS}
    for part in (part for it in rule.inputs for part in timed_parts(Reference(it))):
        if part.name != "known":
            seen[text_of(part)] = values.history_of(part).at(values.t)
    pictured = (it.probe for it in measured_in(rule.inputs) if it.probe.kind in PICTURE_KINDS)
    cameras = filter(None, (source_of(probe, sources) for probe in pictured))
    return replace(
        command,
        severity=rule.severity.value,
        values=tuple(NamedNumber(name, float(value)) for name, value in seen.items()),
        trigger=": ".join(
            filter(None, (trigger_in_words(rule), *(mention_of(rule, values) or ())))
        ),
        camera=next((it.name for it in cameras), ""),
    )


def _in_words(condition: Condition, alone: bool) -> str:
    name, probe = condition.gauge.name, condition.gauge.probe
    if not name:
        return probe.text if alone or " or " not in probe.text else f"({probe.text})"
    if probe.kind is Kind.SILENT:
        return f"{probe.source or 'the sensor'} is silent for {probe.level:g} s"
    if levels := _LEVELS.get(probe.kind):
        level = next(word for word in levels if levels[word] == probe.level)
        return " ".join((name, level, *(f'"{it}"' for it in Mention.parse(probe.text) if it)))
    if name in EVENTS:
        return f'{name} "{condition.gauge.template or probe.text}"'
    share = probe.kind in SHARE_KINDS or condition.as_percentage
    limit = f"{100 * condition.threshold:g}%" if share else f"{condition.threshold:g}"
    return f"{name} {condition.comparison} {limit}"
