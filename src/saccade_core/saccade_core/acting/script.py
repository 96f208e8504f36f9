"""One running script, and the context that all of them share.

A script is a generator that yields the time at which it wants to go on. It may be woken earlier,
so every wait is a loop.
"""

import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from saccade_core.acting.arbiter import Arbiter
from saccade_core.acting.events import Output
from saccade_core.acting.held import Claim, Grip, Held
from saccade_core.acting.readings import LatestReadings
from saccade_core.acting.ros_outputs import Mismatch, Outlets
from saccade_core.clx.slots import read
from saccade_core.clx.values import Duration, Number, Span, Variable, known
from saccade_core.commands import Command
from saccade_core.effects import Effect
from saccade_core.observations import Probe, Region

Steps = Generator[float, None, None]
Pointer = Callable[[], tuple[int, int] | None]

# Each script has this allowance of steps. Those that outrun it queue for turns, which they share,
# so that many endless loops cost little more than one and delay no other script.
BURST_STEPS = 100
STEPS_PER_S = 1000
_TURN_S = 0.02
_REPLIES_KEPT = 8


class ScriptError(Exception):
    """Ends the script that raised it."""


@dataclass
class ScriptContext:
    tap_s: float
    pointer: Pointer
    sight: LatestReadings
    outlets: Outlets
    arbiter: Arbiter
    mismatches: Mapping[str, Mismatch]  # by topic
    now: float = 0.0
    held: Held = field(default_factory=Held)
    outputs: list[Output] = field(default_factory=list)  # not yet handed to the node
    resting_until: dict[Effect, float] = field(default_factory=dict)  # controls just tapped
    last_turn: float = 0.0
    call_numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))


class RunningScript:
    """A run that is not `live` keeps its timing, but its input goes nowhere."""

    def __init__(
        self, number: int, command: Command, context: ScriptContext, live: bool, excuse: str
    ) -> None:
        self.number = number
        self.command = command
        self.context = context
        self.live = live
        self.excuse = excuse  # why some of its input went nowhere, if that counts as an error
        self.undelivered = ""  # a failure that did not end it
        self.priority = context.arbiter.priority_of(command)
        self.held = context.held if live else Held()
        self.resting_until = context.resting_until if live else {}
        self.variables: dict[str, float | Duration] = {}
        self.awaited: list[Probe] = []
        self.calls: dict[int, str | None] = {}  # each one's error, once it is answered
        self.replies: deque[str] = deque(maxlen=_REPLIES_KEPT)
        self.last_match: Region | None = None
        self.taps = 0
        self.begun = context.now  # moved on by each delay that the script did not ask for
        self._allowance = float(BURST_STEPS)
        self._stepped = context.now

    def _emit(self, effects: Iterable[Effect]) -> None:
        if self.live:
            self.context.outputs += effects

    def apply(self, effect: Effect, grip: Grip = Grip.HOLD, tap: int = 0) -> None:
        self._emit(self.held.apply(effect, Claim(self.number, grip, self.command.by_input, tap)))

    def drop(self, which: Callable[[Effect, Claim], bool]) -> list[Effect]:
        released = self.held.drop(which)
        self._emit(released)
        return released

    def value(self, value: Number | Duration) -> float | Duration:
        if isinstance(value, Variable):
            return read(value, self.variables)
        return value if isinstance(value, Duration) else known(value)

    def amount(self, value: Number | Span) -> float:
        """A number, or a duration in seconds."""
        amount = self.value(value)
        return amount.seconds if isinstance(amount, Duration) else amount

    def whole(self, number: Number) -> int:
        return int(self.amount(number))

    def sleep(self, seconds: float) -> Steps:
        return self.sleep_until(self.context.now + seconds)

    def sleep_until(self, due: float) -> Steps:
        while self.context.now < due:
            yield due

    def step(self) -> Steps:
        """Pays for one step, waiting for a turn if the allowance is spent."""
        context = self.context
        earned = (context.now - self._stepped) * STEPS_PER_S
        self._allowance = min(self._allowance + earned, BURST_STEPS)
        self._stepped = context.now
        if self._allowance >= 1:
            self._allowance -= 1
        else:
            context.last_turn = max(context.last_turn, context.now) + _TURN_S
            yield from self.sleep_until(context.last_turn)
