"""Times how long each source has been quiet, for the readings of `silent` triggers."""

import math
from collections.abc import Callable, Mapping

from saccade.capture.schedule import EPSILON_S
from saccade_core.observations import Probe, Reading

HeardAt = Callable[[], float]


class Silences:
    """Each plan has its own, and so starts by reading them all."""

    def __init__(self, probes: Mapping[Probe, HeardAt]) -> None:
        self._probes = probes
        self._silent: dict[Probe, bool] = {}

    @property
    def due(self) -> float:
        """When the next one would begin."""
        heard = (it for it in self._probes if self._silent.get(it) is False)
        return min((self._probes[it]() + it.level for it in heard), default=math.inf)

    def ended(self, now: float) -> bool:
        """Whether one that was told of is over."""
        silent = (probe for probe, it in self._silent.items() if it)
        return any(now - self._probes[it]() < it.level - EPSILON_S for it in silent)

    def changes(self, now: float) -> list[Reading]:
        before = self._silent
        self._silent = {
            probe: now - heard_at() >= probe.level - EPSILON_S
            for probe, heard_at in self._probes.items()
        }
        changed = (probe for probe, silent in self._silent.items() if before.get(probe) != silent)
        return [Reading(probe.key, float(self._silent[probe])) for probe in changed]
