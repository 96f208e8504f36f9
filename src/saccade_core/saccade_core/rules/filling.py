"""The values of a rule's placeholders at the moment that it fires."""

import math

from saccade_core.errors import BadInput
from saccade_core.observations import Probe, Source, source_of
from saccade_core.rules.definitions import (
    BOX_KINDS,
    BOX_PLACEHOLDERS,
    MENTION_PLACEHOLDERS,
    Rule,
    box_probe,
)
from saccade_core.rules.describing import mention_of
from saccade_core.rules.gauge_values import GaugeValues


def placeholder_values(
    rule: Rule, values: GaugeValues, sources: tuple[Source, ...]
) -> dict[str, float | str] | None:
    """None if a rule that passes readings on has nothing to pass, which is no fault."""
    if boxed := next((it.gauge for it in rule.trigger if it.gauge.probe.kind in BOX_KINDS), None):
        _place_box(boxed.probe, values, sources)
    found: dict[str, float | str] = {}
    if rule.action.spoken:
        mention = mention_of(rule, values) or ("unknown", "unknown")
        found.update(zip(MENTION_PLACEHOLDERS, mention, strict=True))
    for gauge in rule.action.gauges:
        label, value = gauge.label, values.of(gauge)
        if math.isfinite(value):
            found[label] = value
        elif label in rule.action.spoken:  # an alert is worth more than one of its numbers
            found[label] = "unknown" if math.isnan(value) else "-" * (value < 0) + "infinite"
        elif rule.repeats_each_reading and math.isnan(value):
            return None
        else:
            raise BadInput(f"{{{label}}} has no usable value")
    return found


def _place_box(probe: Probe, values: GaugeValues, sources: tuple[Source, ...]) -> None:
    box, source = values.signals[probe.key].box, source_of(probe, sources)
    corner = (source.left, source.top) if source else (0, 0)
    for axis, name in enumerate(BOX_PLACEHOLDERS):
        if signal := values.signals.get(box_probe(name).key):
            signal.value = corner[axis] + box.centre[axis] if box else math.nan
