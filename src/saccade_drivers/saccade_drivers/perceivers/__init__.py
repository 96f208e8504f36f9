"""Perceivers turn pixels or sound into readings.

The entry point is named for the probe kind that it serves, and is called as `open(settings)` when
the first such probe is wanted. It raises `Unavailable` if its model is missing.
"""

from collections.abc import Sequence
from typing import Protocol

from saccade_core.observations import Probe, Reading, Region
from saccade_drivers.sensors import Pixels, Samples


class Perceiver(Protocol):
    def prepare(self, probe: Probe) -> None:
        """Get ready for a probe, or raise `BadInput` saying why it can never be read."""


class PicturePerceiver(Perceiver, Protocol):
    def read(self, pixels: Pixels, region: Region, probes: Sequence[Probe]) -> list[Reading]:
        """One reading for each probe. `pixels` show `region`; boxes are in the source's pixels."""


class SoundPerceiver(Perceiver, Protocol):
    """If it has `hear_over_own_voice`, that takes the place of `hear` while the agent speaks."""

    def hear(self, samples: Samples, probes: Sequence[Probe]) -> list[Reading]:
        """The changes that the next samples of one source bring, in order. All start at 0."""
