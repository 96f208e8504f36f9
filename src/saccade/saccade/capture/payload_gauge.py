"""An MQTT topic's payload, or one field of its JSON, as a gauge."""

import math
from collections.abc import Callable, Sequence

from saccade_core.errors import BadInput, quoted
from saccade_core.mqtt_probes import is_measurement, read_payload
from saccade_core.topic_probes import FieldTest

PAYLOAD = "mqtt"  # the type of such a `Message`, which reads as text; `latched` if it is retained
MEASUREMENT_LASTS_S = 7200.0  # at no steady pace: probes that send on change also send each hour


class PayloadGauge:
    by_name = True  # each has a freshness of its own, as only some fields are flags

    def __init__(self, topic: str, text: str, warn: Callable[[str], None]) -> None:
        self._topic, self._test, self._warn = topic, FieldTest.parse(text), warn
        self._warned = False

    def plan(self, thresholds: Sequence[float]) -> None:
        self._warned = False

    def concerns(self, payload: str, t: float | None = None) -> bool:
        return True

    def lasts_s(self, payload: str) -> float:
        """Where neither a `max_age` nor the topic's pace says."""
        return MEASUREMENT_LASTS_S if is_measurement(payload, self._test) else math.inf

    def read(self, payload: str) -> float:
        try:
            return read_payload(payload, self._test)
        except BadInput as error:
            if not self._warned:
                self._warned = True
                place = f" at {quoted(self._test.field)}" if self._test.field else ""
                self._warn(f"{self._topic} has no number{place}, as {error}")
            return math.nan
