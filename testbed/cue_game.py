"""A drawn game with three cues among distractions, and a player of it. Both follow from a seed."""

import bisect
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

WIDTH, HEIGHT = 960, 540
BACKGROUND, RED, GREEN, GREY, BLACK = 0xC8D2DC, 0xD02020, 0x20A040, 0x505050, 0x181818
CUES = {"a": "a lamp lights", "h": "a bar falls below 30%", "space": "an obstacle nears"}
GAPS_S = (1.7, 3.0)
REACTION_S = (0.2, 0.3)
TAP_S = 0.08
MISTAKES = 0.1  # of the cues are missed, and as many presses answer none

_LEAD_IN_S = 1.5
_BAR_PX, _LOW = 300, 0.3
_ZONE_X, _GROUND_Y = 300, 480
_BALL_COLOURS = (RED, RED, GREEN, BLACK, 0x2050D0, 0xE0B020)


class Shape(NamedTuple):
    x: int
    y: int
    width: int
    height: int
    colour: int  # 0xRRGGBB
    oval: bool = False


class Press(NamedTuple):
    t: float
    key: str
    held_s: float = TAP_S


def moments(dice: random.Random, count: int, gaps_s: tuple[float, float] = GAPS_S) -> list[float]:
    times = [_LEAD_IN_S + dice.random()]
    while len(times) < count:
        times.append(times[-1] + dice.uniform(*gaps_s))
    return times


def latest(times: Sequence[float], t: float) -> int:
    """The index of the last that has come; -1 before the first."""
    return bisect.bisect(times, t) - 1


class Distractions:
    """Balls that roam over everything and lamps that flash at random, some in the cues' colours."""

    def __init__(self, dice: random.Random, length_s: float) -> None:
        self._balls = [
            (colour, dice.randint(20, 44), [dice.uniform(0.05, 0.35) for _ in "xy"], dice.random())
            for colour in _BALL_COLOURS
        ]
        self._lamps = [
            (Shape(x, y, 48, 48, colour, True), moments(dice, int(length_s) + 1, (0.8, 3.5)))
            for x, y, colour in ((720, 60, RED), (420, 220, RED), (80, 260, GREEN))
        ]

    def shapes(self, t: float) -> Iterator[Shape]:
        for lamp, times in self._lamps:
            yield lamp if 0 <= t - times[latest(times, t)] < 0.5 else lamp._replace(colour=GREY)
        for colour, size, speeds, phase in self._balls:
            x, y = (abs((phase + t * speed) % 2 - 1) for speed in speeds)
            yield Shape(int(x * (WIDTH - size)), int(y * (HEIGHT - size)), size, size, colour, True)


class Game:
    def __init__(self, seed: int, events: int) -> None:
        dice = random.Random(seed)
        self.events = {key: moments(dice, events) for key in CUES}
        self.length_s = max(times[-1] for times in self.events.values()) + _LEAD_IN_S
        self._distractions = Distractions(dice, self.length_s)
        self._obstacles = [
            (t, dice.uniform(380, 520), dice.randint(24, 44), dice.randint(40, 80))
            for t in self.events["space"]
        ]

    def shapes(self, t: float) -> Iterator[Shape]:
        """From the back to the front."""
        yield Shape(0, 0, WIDTH, HEIGHT, BACKGROUND)
        lit = 0 <= t - self.events["a"][latest(self.events["a"], t)] < 0.6
        yield Shape(820, 60, 48, 48, RED if lit else GREY, True)
        yield Shape(40, 40, _BAR_PX, 16, GREY)
        yield Shape(40, 40, round(_BAR_PX * self._level(t)), 16, GREEN)
        yield Shape(0, _GROUND_Y, WIDTH, 4, BLACK)
        for near_t, speed, width, height in self._obstacles:
            if -width < (x := round(_ZONE_X + (near_t - t) * speed)) < WIDTH:
                yield Shape(x, _GROUND_Y - height, width, height, BLACK)
        yield from self._distractions.shapes(t)

    def _level(self, t: float) -> float:
        """It drains from full at a pace of its own, and is filled half a second after the event."""
        times = self.events["h"]
        index = latest(times, t - 0.5) + 1
        if index == len(times):
            return 1.0
        full_t = times[index - 1] + 0.5 if index else 0.0
        return max(0.0, 1 - (1 - _LOW) * (t - full_t) / (times[index] - full_t))


def played(events: Mapping[str, Sequence[float]], seed: int) -> list[Press]:
    """As many presses as events: late, and some of them at the wrong time."""
    dice, presses = random.Random(seed), []
    for key, times in events.items():
        wrong = round(MISTAKES * len(times))
        for t in dice.sample(list(times), len(times) - wrong):
            presses.append(Press(t + dice.uniform(*REACTION_S), key))
        presses += [Press(dice.uniform(times[0], times[-1]), key) for _ in range(wrong)]
    return sorted(presses)


def at_random(events: Mapping[str, Sequence[float]], seed: int) -> list[Press]:
    dice = random.Random(seed)
    return sorted(
        Press(dice.uniform(times[0], times[-1]), key)
        for key, times in events.items()
        for _ in times
    )


def delays(
    events: Sequence[float], presses: Sequence[float], within_s: float
) -> tuple[list[float], int]:
    """The delay of each event's answer, if it had one, and the number of other presses."""
    answers: dict[int, float] = {}
    for t in presses:
        if 0 <= t - events[index := latest(events, t)] <= within_s:
            answers.setdefault(index, t - events[index])
    return list(answers.values()), len(presses) - len(answers)
