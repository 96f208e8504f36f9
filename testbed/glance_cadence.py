"""Runs Glance over footage at a fixed rate, on its model's rests, or behind tripwires."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace

from saccade.evaluation.cores import Cores
from saccade.evaluation.playback import Playback
from saccade.models.briefing import Briefing
from saccade.settings import Settings
from saccade_core.attention.events import (
    Answer,
    ModelReply,
    ModelRequest,
    Percept,
    Role,
    Traits,
    Watch,
)
from saccade_core.observations import Source
from saccade_drivers.sensors import Sensor

FIXED, CHOSEN, TRIPWIRES = "fixed rate", "model's rests", "tripwires"

Judge = Callable[[ModelRequest], Answer]
Footage = Callable[[], tuple[Source, Sensor]]  # from its start, each time


@dataclass
class Watched:
    calls: int = 0
    percepts: list[Percept] = field(default_factory=list)

    @property
    def opened_t(self) -> list[float]:
        return [percept.t for percept in self.percepts for _ in percept.opened]


def watched(
    cadence: str, footage: Footage, watches: tuple[Watch, ...], judge: Judge, settings: Settings
) -> Watched:
    """By Glance alone. A model that chooses its rests always asks for the longest."""
    result, (source, sensor) = Watched(), footage()
    settings = settings.model_copy(update={"adaptive_cadence": cadence != FIXED})
    traits = {Role.GLANCE: Traits(reads=cadence == CHOSEN), Role.FOCUS: None}
    attention = replace(Briefing(settings, (source,), traits).read(), watches=watches)
    attention = replace(attention, learning=replace(attention.learning, on=cadence == TRIPWIRES))

    def ask(request: ModelRequest, previews: Mapping[str, bytes]) -> ModelReply:
        result.calls += 1
        answer = judge(request)
        if cadence == CHOSEN:
            rest_s = attention.max_interval_s
            answer = replace(answer, sighting=replace(answer.sighting, next_look_s=rest_s))
        return ModelReply(request.t, request.role, request.number, "", answer)

    with closing(sensor):
        player = Playback(source, sensor, settings, read=False)
        cores = Cores(attention, ask, player)
        for event in player.inputs():
            result.percepts += (it for it in cores.step(event) if isinstance(it, Percept))
    return result
