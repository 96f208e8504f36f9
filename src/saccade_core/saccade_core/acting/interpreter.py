"""Runs a script's structure, waits and requests."""

import itertools
import math
from collections.abc import Generator
from typing import assert_never

from saccade_core import clx
from saccade_core.acting import input_effects
from saccade_core.acting.arbiter import Bid
from saccade_core.acting.events import Look, Output, Referred, Say
from saccade_core.acting.ros_outputs import Manner, Outlet
from saccade_core.acting.script import RunningScript, ScriptError, Steps
from saccade_core.clx import statements as st
from saccade_core.clx.errors import shown
from saccade_core.clx.needs import VERB_OF
from saccade_core.clx.slots import bind
from saccade_core.clx.values import Text
from saccade_core.commands import Scan
from saccade_core.effects import Call, Drive, Publish, Value

# Returns the label that a `j` is looking for, if it left the block.
Flow = Generator[float, None, str | None]


def interpret(run: RunningScript, script: clx.Script) -> Flow:
    labels = {s.name: index for index, s in enumerate(script) if isinstance(s, st.LabelStatement)}
    index = 0
    while index < len(script):
        label = yield from _statement(run, script[index])
        if label is not None and label not in labels:
            return label
        index = index + 1 if label is None else labels[label]
    return None


def _statement(run: RunningScript, statement: clx.Statement) -> Flow:
    yield from run.step()
    if isinstance(statement, st.InputStatement):
        yield from input_effects.perform(run, statement)
    elif isinstance(statement, st.FlowStatement):
        return (yield from _flow(run, statement))
    elif isinstance(statement, st.RosStatement):
        yield from _ros(run, statement)
    else:
        run.context.outputs.append(_request(run, statement))
    return None


def _flow(run: RunningScript, statement: st.FlowStatement) -> Flow:
    match statement:
        case st.WaitStatement(duration):
            yield from run.sleep(run.amount(duration))
        case st.WaitForStatement():
            yield from _wait_for(run, statement)
        case st.RepeatStatement(count, body):
            return (yield from _repeat(run, run.whole(count), body))
        case st.ParallelStatement(branches):
            yield from _together([_statement(run, branch) for branch in branches])
        case st.AssignStatement(name, value):
            run.variables[name] = run.value(value)
        case st.JumpStatement(label):
            return label
        case st.LabelStatement():
            pass
        case _:
            assert_never(statement)
    return None


def _request(run: RunningScript, statement: st.RequestStatement) -> Output:
    match statement:
        case st.LookStatement():
            return Look()
        case st.SayStatement(text):
            return Say(str(text), run.command, run.context.now - run.begun)
        case st.ScanStopStatement(name):
            return Scan(name, "", run.command.origin)
    bound = clx.render((bind(statement, run.variables),))
    if isinstance(statement, st.ScanStatement):
        return Scan(statement.id, bound, run.command.origin)
    return Referred(VERB_OF[type(statement)], bound, run.command.origin)


def _ros(run: RunningScript, statement: st.RosStatement) -> Steps:
    outlet = run.context.outlets[statement.name]
    values = outlet.checked(
        [it if isinstance(it, Text) else run.amount(it) for it in statement.values]
    )
    if run.live and (mismatch := run.context.mismatches.get(outlet.target)):
        run.undelivered = f"ros {outlet.name}: {mismatch.cause}"
        if outlet.manner is Manner.DRIVE and not outlet.halts(values):
            raise ScriptError(run.undelivered)
    if outlet.manner is Manner.PUBLISH:
        run.apply(Publish(outlet.name, values))
    elif outlet.manner is Manner.DRIVE:
        _drive(run, outlet, values)
    elif run.live:
        number = next(run.context.call_numbers)
        run.calls[number] = None
        run.apply(Call(outlet.name, number, values))
        while run.calls[number] is None:
            yield math.inf
        if error := run.calls.pop(number):
            raise ScriptError(f"ros {outlet.name}: {error}")


def _drive(run: RunningScript, outlet: Outlet, values: tuple[Value, ...]) -> None:
    """A script that is outranked goes on, so that its loop drives again once the way is clear."""
    if not run.live:
        return
    arbiter, topic = run.context.arbiter, outlet.target
    bid = Bid(run.priority, outlet.halts(values), run.command.rule, run.number)
    if not bid.zero and arbiter.is_blind(run.command):
        raise ScriptError(f"ros {outlet.name}: a gauge of its rule is unknown")
    if objection := arbiter.objection(topic, bid):
        run.excuse = objection
    else:
        arbiter.grant(topic, bid)
        run.apply(Drive(topic) if bid.zero else Drive(topic, outlet.name, values))


def _repeat(run: RunningScript, count: int, body: clx.Script) -> Flow:
    for _ in range(count) if count else itertools.count():
        if not body:
            yield from run.step()
        elif (label := (yield from interpret(run, body))) is not None:
            return label
    return None


def _together(branches: list[Flow]) -> Steps:
    while True:
        waiting = [(branch, due) for branch in branches if (due := next(branch, None)) is not None]
        if not waiting:
            return
        branches = [branch for branch, _ in waiting]
        yield min(due for _, due in waiting)


def _wait_for(run: RunningScript, wait: st.WaitForStatement) -> Steps:
    probe, timeout_s = wait.probe, run.amount(wait.timeout)
    deadline = run.context.now + timeout_s
    run.awaited.append(probe)
    while True:
        reading = run.context.sight.of(probe)
        # NaN is neither: text that could not be read is not thereby gone.
        if reading.value == 0 if wait.gone else reading.value > 0:
            break
        if run.context.now >= deadline:
            what = "window " * wait.window + shown(probe.text)
            state = "go" if wait.gone else "appear"
            raise ScriptError(f"wf timed out: {what} did not {state} within {timeout_s:g} s")
        yield deadline
    run.awaited.remove(probe)
    if not (wait.gone or wait.window):
        run.last_match = reading.box
