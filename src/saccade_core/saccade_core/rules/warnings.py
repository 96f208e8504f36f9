"""Warnings about rules that load, but may not do what their author meant."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from saccade_core.errors import quoted, suggestion
from saccade_core.observations import Kind, ProbeKey
from saccade_core.rules.definitions import Condition, Gauge, Rule
from saccade_core.rules.ranges import threshold_faults

_INSTANTS = {Kind.KEYWORD: "a spoken keyword", Kind.LOG: "a log line"}
_MOST_SUGGESTIONS = 10  # each one searches all the gauges


def doubts_about(rules: Sequence[Rule], gauges: Mapping[str, Gauge]) -> tuple[str, ...]:
    doubts: list[str] = []
    unknown_names = count()
    for rule in (rule for rule in rules if rule.enabled):
        for gauge in rule.measured:
            if gauge.probe.kind is Kind.NAMED and gauge.name not in gauges:
                candidates = gauges if next(unknown_names) < _MOST_SUGGESTIONS else {}
                doubts.append(f"{gauge.place}: {_no_gauge(gauge.name, candidates)}")
        for condition in _comparisons(rule):
            doubts += [f"{condition.place}: {cause}" for cause in _never_changes(condition, rule)]
        doubts += (f"{place}: {cause}" for place, cause in threshold_faults(rule))
        doubts += rule.action.doubts
    return tuple(dict.fromkeys(doubts))


def taken_for_shares(rules: Sequence[Rule]) -> dict[ProbeKey, Condition]:
    """The gauges whose scale only a reading can tell, and that rules compare with a percentage.

    One that is also compared with more than 100%, as a load may be, is expected to pass 1.
    """
    percentages = [it for rule in rules for it in _comparisons(rule) if it.as_percentage]
    unbounded = {it.gauge.probe.key for it in percentages if it.threshold > 1}
    return {
        it.gauge.probe.key: it
        for it in reversed(percentages)
        if it.gauge.probe.kind in (Kind.TOPIC, Kind.NAMED) and it.gauge.probe.key not in unbounded
    }


def no_share(condition: Condition, value: float) -> str:
    meant = f"{condition.comparison}{condition.threshold * 100:g}"
    return (
        f'{condition.place}: gauge {quoted(condition.gauge.name)} reads {value:g}, but "{meant}%" '
        f'takes it for a share from 0 to 1: if it counts to 100, write "{meant}"'
    )


def _comparisons(rule: Rule) -> Iterator[Condition]:
    return (it for condition in rule.conditions for it in condition.comparisons)


def _no_gauge(name: str, candidates: Mapping[str, Gauge]) -> str:
    advice = suggestion(name, candidates) or f"define it as [gauge.{name}]"
    return f"no gauge is named {quoted(name)}, so its rule waits for a node to publish it: {advice}"


def _never_changes(condition: Condition, rule: Rule) -> Iterator[str]:
    name, kind = condition.gauge.name, condition.gauge.probe.kind
    if kind is Kind.NUMBER and condition.as_percentage:
        meant = f'"{condition.comparison}{condition.threshold * 100:g}"'
        yield f"gauge {quoted(name)} reads 30% on screen as 30, not 0.3: did you mean {meant}?"
    if kind in _INSTANTS and rule.hold_s and condition in rule.trigger:
        yield f"{_INSTANTS[kind]} lasts only an instant, so with a hold this rule never fires"
