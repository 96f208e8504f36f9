"""Whether what a rule holds, does and says may reach a hosted model."""

from saccade_core.observations import Kind, Probe, Source, source_of, topic_of
from saccade_core.rules.definitions import Rule


def is_local_only(rule: Rule, sources: tuple[Source, ...]) -> bool:
    """A watch may have been met on any sensor."""
    probes = [gauge.probe for gauge in rule.measured]
    watches = any(probe.kind is Kind.WATCH for probe in probes)
    served = sources if watches else (source_of(probe, sources) for probe in probes)
    return any(source and source.local_only for source in served)


def is_shared(rule: Rule, sources: tuple[Source, ...]) -> bool:
    """Not if its sensor is closed either: that may be one which is local-only when it is open."""
    probes = (gauge.probe for gauge in rule.measured)
    return not is_local_only(rule, sources) and all(_is_served(it, sources) for it in probes)


def _is_served(probe: Probe, sources: tuple[Source, ...]) -> bool:
    needs_none = probe.kind in (Kind.WATCH, Kind.NAMED) or topic_of(probe)
    return bool(needs_none or source_of(probe, sources))
