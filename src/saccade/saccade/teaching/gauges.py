"""Serves `Kind.TAUGHT`: the examples' verdict as a gauge, with no watch and no Glance."""

import logging
import math
from collections.abc import Sequence

from saccade.settings import Settings
from saccade.teaching.judge import ExampleJudge
from saccade_core.observations import Probe, ProbeKey, Reading, Region
from saccade_drivers.networks.store import is_converted
from saccade_drivers.perceivers import encoder
from saccade_drivers.perceivers.likeness import pixels_look_alike
from saccade_drivers.sensors import Pixels

log = logging.getLogger(__name__)


class TaughtGauges:
    def __init__(self, settings: Settings) -> None:
        encoder.fetch()
        self._judge = ExampleJudge(settings, log.warning)
        self._judged: dict[ProbeKey, Pixels] = {}

    @staticmethod
    def to_fetch(settings: Settings) -> str:
        return "" if is_converted(encoder.MODEL, encoder.RECIPE) else encoder.MODEL.name

    def prepare(self, probe: Probe) -> None:
        """One that is not taught yet is read all the same, as it may be taught at any time."""
        self._judged.clear()
        if not self._judge.fit(probe.text, probe.source, probe.region).classifier:
            log.warning(
                'the gauge taught = "%s" is unknown until it has a yes and a no example%s: '
                "give it some with `saccade watch teach`",
                probe.text,
                " of its region" * bool(probe.region),
            )

    def read(self, pixels: Pixels, region: Region, probes: Sequence[Probe]) -> list[Reading]:
        return [Reading(probe.key, self._value(pixels, probe)) for probe in probes]

    def _value(self, pixels: Pixels, probe: Probe) -> float:
        # The features of the earlier picture are at hand, so a camera's noise costs no encoding.
        earlier = self._judged.get(probe.key)
        if earlier is None or not pixels_look_alike(earlier, pixels):
            earlier = self._judged[probe.key] = pixels.copy()
        taught = self._judge.judge_view(probe.text, earlier, probe.source, probe.region)
        return math.nan if taught is None or taught.met is None else float(taught.met)
