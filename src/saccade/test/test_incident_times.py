"""When an incident is said to have happened, in memory."""

import math
import threading
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from saccade.capture.recording_clock import RecordingClock
from saccade.nodes.actuator.incidents import Incidents
from saccade.nodes.run_clock import RunClock
from saccade.replay.why import explanation
from saccade.replay.why.evidence import Evidence
from saccade.settings import Settings
from saccade_core.acting import Actuation, Policy, Say
from saccade_core.attention.events import Tick, Utterance
from saccade_core.commands import Command, Origin
from saccade_drivers.sensors import Picture

START_NS = 1_700_000_000 * 10**9
META = SimpleNamespace(run="run", node="actuator", epoch=0, number=1)


def incident_of(script, handled_at, recording_clock=None):
    """Of a firing at 0.4 s. The actuator has a turn at each time, and capture never answers."""
    node = SimpleNamespace(settings=Settings(), sources=(), send=lambda *_: META)
    clock, told = RunClock(lockstep=True, beside_capture=True), []
    incidents = Incidents(node, clock, lambda said, meta, incident: told.append(incident))
    incidents.date_by(recording_clock or Tick(0))
    core, (first, *later) = Actuation(Policy()), handled_at
    outputs = core.submit(Command(0.4, script, Origin.USER, "low"), first)
    outputs += (it for t in later for it in core.advance(t))
    clock.reached(handled_at[-1])
    (said,) = (it for it in outputs if isinstance(it, Say))
    incidents.add_statement(said.text, said.command, said.after_s, local_only=False)
    incidents.work(math.inf)
    return told[0]


@pytest.mark.parametrize(
    ("script", "handled_at", "t"),
    [
        ('v "low"', [3.7], 0.4),
        ('w 50ms; v "low"', [0.4, 3.7], 0.4),
        ('w 5s; v "low"', [0.5, 5.5], 5.5),
    ],
)
def test_a_v_has_the_capture_time_unless_its_script_puts_it_off(script, handled_at, t):
    assert incident_of(script, handled_at).t == t


def test_a_recording_dates_an_incident_though_capture_does_not_answer():
    incident = incident_of('v "low"', [3.7], Tick(0, stamp_ns=START_NS))
    assert incident.unix_ns == START_NS + 4 * 10**8


def test_why_finds_the_firing_of_a_v_that_was_put_off():
    evidence = Evidence(5.5)
    fired = Command(0.4, 'w 5s; v "low"', Origin.USER, "low", trigger="level < 9")
    said = Utterance(5.5, "low", reason=fired.trigger, seen_t=5.5)
    for topic, payload in (("commands", fired), ("rule_utterances", said)):
        evidence.entries[topic].append(SimpleNamespace(payload=payload, meta=META))
    assert f"Command `{fired.clx}` at 0.40 s:" in explanation.account(evidence)


def test_a_recording_with_no_clock_waits_for_the_one_that_dates_the_run():
    heard, stamps = threading.Event(), []
    clock = RecordingClock(["stub", "file"], lambda *_: heard.set())
    picture = Picture.of(np.zeros((2, 2, 3), np.uint8), 0.0)

    def play_stub():
        clock.start_together("stub", picture)
        stamps.append(clock.stamp_ns(0))

    (thread := threading.Thread(target=play_stub)).start()
    heard.wait()
    clock.start_together("file", replace(picture, recorded_ns=START_NS))
    thread.join()
    assert stamps == [START_NS]
