"""One slow perceiver: opened when it is first needed, and asked only what it can read."""

from collections.abc import Callable, Iterable
from typing import Any

from saccade.graph.messages import Audio, Crop
from saccade.settings import Settings
from saccade_core.errors import BadInput
from saccade_core.observations import SOUND_KINDS, Kind, Probe, ProbeKey, Reading
from saccade_drivers import registry

WAITING = "the rules that need this wait; the others run"


def driver_for(source: str, probe: Probe) -> tuple[str, str]:
    """Kinds that one class serves share it. Sound has a past, so each source gets its own."""
    driver = registry.find("perceiver", probe.kind).value
    return driver, source if probe.kind in SOUND_KINDS else ""


class Recogniser:
    def __init__(self, kind: Kind, settings: Settings, warn: Callable[[str], None]) -> None:
        self._kind, self._settings, self._warn = kind, settings, warn
        self._perceiver: Any = None
        self._usable: dict[ProbeKey, bool] = {}
        self.failure = ""  # why the perceiver cannot be opened

    def prepare(self, probes: Iterable[Probe]) -> None:
        """A new demand tries each probe again: its model or template may be there by now."""
        self._usable.clear()
        self._open()
        self._ready(probes)

    def read(self, crop: Crop, probes: list[Probe]) -> list[Reading]:
        return self._ask(
            probes, lambda ready: self._perceiver.read(crop.pixels, crop.region, ready)
        )

    def hear(self, audio: Audio, probes: list[Probe], speaking: bool) -> list[Reading]:
        def ask(ready: list[Probe]) -> Any:
            if speaking and hasattr(self._perceiver, "hear_over_own_voice"):
                return self._perceiver.hear_over_own_voice(audio.samples, ready)
            return self._perceiver.hear(audio.samples, ready)

        return self._ask(probes, ask)

    def _ask(self, probes: list[Probe], ask: Callable[[list[Probe]], Any]) -> list[Reading]:
        if self._perceiver is None and not self.failure:  # the input has overtaken its demand
            self._open()
        ready = self._ready(probes)
        try:
            return list(ask(ready)) if ready else []
        except Exception as error:  # a library that chokes on one input must not end the run
            self._warn(f"the {self._kind} perceiver failed: {error}")
            return []

    def _ready(self, probes: Iterable[Probe]) -> list[Probe]:
        return [] if self.failure else [probe for probe in probes if self._can_read(probe)]

    def _open(self) -> None:
        try:
            if self._perceiver is None:
                self._perceiver = registry.load("perceiver", self._kind)(self._settings)
            self.failure = ""
        except BadInput as error:
            self.failure = str(error)

    def _can_read(self, probe: Probe) -> bool:
        if probe.key not in self._usable:
            try:
                self._perceiver.prepare(probe)
                self._usable[probe.key] = True
            except BadInput as error:
                self._warn(f"{error} ({WAITING})")
                self._usable[probe.key] = False
        return self._usable[probe.key]
