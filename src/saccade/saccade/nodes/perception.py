"""The node in which pixel gauges are read, and all readings become observations."""

from typing import Any

from saccade.capture.observer import Observer
from saccade.graph.messages import Crops, Demand, Glanced, Meta, Readings, WatchStates
from saccade.ros.node import AgentNode
from saccade_core.attention.events import Tick


class Perception(AgentNode):
    name = "perception"

    def __init__(self, executor: Any) -> None:
        super().__init__(executor)
        self._observer = Observer(self.send)

    def on_crops(self, crops: Crops, meta: Meta) -> None:
        self._observer.on_crops(crops)

    def on_recognitions(self, found: Readings, meta: Meta) -> None:
        self._observer.on_recognitions(found)

    def on_readings(self, sensed: Readings, meta: Meta) -> None:
        self._observer.on_readings(sensed)

    def on_ticks(self, tick: Tick, meta: Meta) -> None:
        self._observer.on_ticks(tick)

    def on_glanced(self, glanced: Glanced, meta: Meta) -> None:
        self._observer.on_glanced(glanced)

    def on_watch_states(self, states: WatchStates, meta: Meta) -> None:
        self._observer.on_watch_states(states)

    def on_demands(self, demand: Demand, meta: Meta) -> None:
        self._observer.on_demands(demand, meta.node, fresh=meta.number == 1)


NODE = Perception
