"""Passes over, in bulk, the messages of a topic in which no gauge crosses a threshold.

That is nearly all of them, and each would otherwise cost ten times its decoding. The topic's meter
ends up as if it had taken them one by one.
"""

import math
import struct
from collections.abc import Sequence
from contextlib import suppress
from operator import le
from typing import cast

from saccade.bag.storage import Stream
from saccade.capture.topic_gauges import TopicGauges
from saccade.robot.bag_sensor import Decoding
from saccade.robot.field_row import FieldRow
from saccade.robot.message_types import field_definitions
from saccade.robot.packed_row import PackedRow
from saccade_core.observations import Kind, Probe
from saccade_drivers.sensors import Message

LONGEST_GAP_S = 0.25  # after more, a message may end an expiry, and a slow topic gains nothing
TRIES = 3  # to find a message that has all the fields


class Skimmer:
    """Nothing else may reach the meter or the rules until `catch_up`."""

    def __init__(self, gauges: TopicGauges, stream: Stream, probes: Sequence[Probe]) -> None:
        self.heard_t = -math.inf  # of the topic's last message, whoever took it
        self._gauges, self._meter = gauges, gauges.meter(stream.topic)
        self._stream = stream
        self._packed: PackedRow | None = None
        silences_s = (it.level / 2 for it in probes if it.kind is Kind.SILENT)
        self._longest_gap_s = min([LONGEST_GAP_S, *silences_s])
        self._row: FieldRow | None = None
        self._tries = TRIES
        self._bands: tuple[list[float], list[float]] | None = None
        self._taken: list[tuple[float, tuple[float, ...]]] = []
        self._renewed = 0  # of those
        self._last: Message

    def takes(self, message: Message, t: float) -> bool:
        if t - self.heard_t > self._longest_gap_s or not (
            row := self._row or self._lay_out(message)
        ):
            return False
        if self._bands is None:
            self._bands = self._meter.throttle.bands(row.keys)
        values = self._packed.read(cast(Decoding, message.read).data) if self._packed else None
        if values is None:
            values = row.read(message.read()) if row.keys else ()
        lows, highs = self._bands
        if values is None or not (all(map(le, lows, values)) and all(map(le, values, highs))):
            return False
        self._taken.append((t, values))
        self._last, self.heard_t = message, t
        return True

    def _lay_out(self, message: Message) -> FieldRow | None:
        if self._tries:
            self._tries -= 1
            self._row = self._meter.row_like(message)
            self._packed = self._pack(self._row, message) if self._row else None
        return self._row

    def _pack(self, row: FieldRow, message: Message) -> PackedRow | None:
        """Only if it reads in this message just what decoding does."""
        stream, data = self._stream, cast(Decoding, message.read).data
        if stream.serialization == "cdr" and 0 < len(row.places) == len(row.keys):
            types = field_definitions(stream.ros_type, stream.definition.decode(errors="replace"))
            with suppress(LookupError, ValueError, struct.error):
                packed = PackedRow(types, stream.ros_type, data, row.places)
                if packed.read(data) == row.read(message.read()):
                    return packed
        return None

    def renew(self) -> None:
        """Puts off the topic's expiries and silences, and no more."""
        if times := [t for t, _ in self._taken[self._renewed :]]:
            self._gauges.renew(self._last, times)
            self._renewed = len(self._taken)

    def catch_up(self) -> None:
        if self._taken and self._row:
            self.renew()
            self._gauges.pass_over(self._last.topic, self._row.keys, self._taken)
            self._taken, self._renewed = [], 0
        self._bands = None
