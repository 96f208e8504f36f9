"""Keeps every running script going, each at its own pace."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from saccade_core.acting import fair_share
from saccade_core.acting.interpreter import Flow, interpret
from saccade_core.acting.plan import ScriptPlan
from saccade_core.acting.script import RunningScript, ScriptContext, ScriptError
from saccade_core.clx import ClxError
from saccade_core.commands import Command
from saccade_core.observations import Probe

MAX_SCRIPTS = 64


@dataclass(frozen=True, slots=True)
class EndedScript:
    run: RunningScript
    failure: str = ""


@dataclass(slots=True)
class _Task:
    run: RunningScript
    devices: frozenset[str]  # that it really drives
    steps: Flow
    due: float


class Scheduler:
    """Effects go to the stage's outputs; the scripts that ended are returned."""

    def __init__(self, context: ScriptContext) -> None:
        self._context = context
        self._tasks: dict[int, _Task] = {}
        self._numbers = itertools.count(1)

    def __len__(self) -> int:
        return len(self._tasks)

    @property
    def due(self) -> float | None:
        return min((task.due for task in self._tasks.values() if task.due < math.inf), default=None)

    @property
    def awaited(self) -> Iterator[Probe]:
        return (probe for task in self._tasks.values() for probe in task.run.awaited)

    def has_room(self, command: Command, live: bool) -> bool:
        """Dry runs are counted apart, so those left over cannot shut out an armed agent."""
        if len(self._tasks) < MAX_SCRIPTS:
            return True
        runs = (task.run for task in self._tasks.values() if task.run.live == live)
        used = Counter(fair_share.sender_of(run.command) for run in runs)
        return fair_share.has_room(used, fair_share.sender_of(command), MAX_SCRIPTS)

    def start(
        self, command: Command, plan: ScriptPlan, live: bool, excuse: str
    ) -> list[EndedScript]:
        run = RunningScript(next(self._numbers), command, self._context, live, excuse)
        devices = plan.own_devices if live else frozenset()
        task = _Task(run, devices, interpret(run, plan.script), self._context.now)
        self._tasks[run.number] = task
        return self._resume([task])

    def advance(self) -> list[EndedScript]:
        due = [task for task in self._tasks.values() if task.due <= self._context.now]
        return self._resume(sorted(due, key=lambda task: task.due))

    def wake_watchers(self) -> list[EndedScript]:
        return self._resume([task for task in self._tasks.values() if task.run.awaited])

    def answer(self, number: int, reply: str, error: str) -> list[EndedScript]:
        callers = [task for task in self._tasks.values() if number in task.run.calls]
        for task in callers:
            task.run.calls[number] = error
            task.run.replies += [reply] if reply else []
        return self._resume(callers)

    def cancel(self, which: Callable[[Command, frozenset[str]], bool]) -> list[Command]:
        """Ends the scripts picked by their command and devices, and lets go of what they hold."""
        runs = [task.run for task in self._tasks.values() if which(task.run.command, task.devices)]
        for run in runs:
            self._abandon(run)
        return [run.command for run in runs]

    def _resume(self, tasks: list[_Task]) -> list[EndedScript]:
        ended = []
        for task in tasks:
            run = task.run
            run.begun += max(0.0, self._context.now - task.due)
            try:
                task.due = next(task.steps)
            except StopIteration:
                del self._tasks[run.number]
                run.held.leave(run.number)
                self._context.arbiter.ended(run.number)
                ended.append(EndedScript(run, run.undelivered))
            except (ScriptError, ClxError) as error:
                self._abandon(run)
                ended.append(
                    EndedScript(run, error.cause if isinstance(error, ClxError) else str(error))
                )
        return ended

    def _abandon(self, run: RunningScript) -> None:
        del self._tasks[run.number]
        run.drop(lambda _, claim: claim.script == run.number)
        self._context.arbiter.ended(run.number)
        # No one should queue behind the turns that it booked.
        self._context.last_turn = self._context.now
