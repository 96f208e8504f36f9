"""Whether what a rule holds, does and says may reach a hosted model."""

from collections.abc import Iterable

from saccade_core.observations import Kind, Probe, Source, source_of, topic_of
from saccade_core.rules.definitions import Gauge, Rule, probes_of


def reads_local_only(gauges: Iterable[Gauge], sources: tuple[Source, ...]) -> bool:
    """Through their expressions too."""
    served = (source_of(probe, sources) for probe in probes_of(gauges))
    return any(source and source.local_only for source in served)


def is_local_only(rule: Rule, sources: tuple[Source, ...]) -> bool:
    """A watch may have been met on any sensor."""
    if any(gauge.probe.kind is Kind.WATCH for gauge in rule.measured):
        return any(source.local_only for source in sources)
    return reads_local_only(rule.measured, sources)


def is_shared(rule: Rule, sources: tuple[Source, ...]) -> bool:
    """Not if its sensor is closed either: that may be one which is local-only when it is open."""
    probes = (gauge.probe for gauge in rule.measured)
    return not is_local_only(rule, sources) and all(_is_served(it, sources) for it in probes)


def _is_served(probe: Probe, sources: tuple[Source, ...]) -> bool:
    needs_none = probe.kind in (Kind.WATCH, Kind.NAMED) or topic_of(probe)
    return bool(needs_none or source_of(probe, sources))
