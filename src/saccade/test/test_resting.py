"""Resting saves calls, and opens the very incidents that glancing at the full rate opens."""

import json
import math
import os
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

from saccade.evaluation.cores import Cores
from saccade.models import pictures
from saccade.settings import Settings
from saccade_core.attention.events import (
    Answer,
    Attention,
    Frame,
    ModelReply,
    Percept,
    Role,
    Sighting,
    Tick,
    Today,
    Traits,
    Verdict,
    Watch,
    digest_of,
)
from saccade_core.observations import PICTURE_KINDS, Region
from saccade_core.rules import RuleFile, RuleTable
from saccade_core.senses.events import Sense
from saccade_drivers.perceivers.likeness import look_alike
from testbed import glance_cadence
from testbed.attending import CAMERA, MIC, PERSON, SCORER, Rig
from testbed.footage import Room
from testbed.providers import quiet_answer
from testbed.still_camera import StillCamera

WIRED_CAMERA = replace(CAMERA, kinds=tuple(PICTURE_KINDS))
WIRE = f"""
gauge.moved = {{ source = "webcam", change = "glance" }}
gauge.met = {{ watch = "{PERSON.text}" }}

[[rule]]
id = "wire"
trigger = {{ moved = ">0.01", met = "==0" }}
action = "look"
origin = "learned"
state = "live"
"""


@pytest.mark.parametrize("seed", range(int(os.environ.get("RESTING_SEEDS", "10"))))
def test_resting_opens_each_incident_when_the_full_rate_does(seed, tmp_path):
    names = ("a crate", "a cart")[: 1 + (seed % 3 == 0)]
    room, settings = Room(seed, names), Settings(home=str(tmp_path))
    fixed, *resting = (
        glance_cadence.watched(
            cadence, room.footage, tuple(map(Watch, names)), room.judge, settings
        )
        for cadence in (glance_cadence.FIXED, glance_cadence.CHOSEN, glance_cadence.TRIPWIRES)
    )

    def incidents(watched):
        return [(it.t, it.opened) for it in watched.percepts if it.opened]

    assert incidents(fixed)
    for watched in resting:
        assert incidents(watched) == incidents(fixed)
        assert watched.calls <= fixed.calls
    assert resting[0].calls < fixed.calls


def resting(rig, until, **seen):
    rig.run(until, lambda: rig.see(next_look_s=15, **seen))


@pytest.mark.parametrize(("gone", "incidents"), [({7.5}, 1), ({6.5, 7.5}, 2), ({7.5, 8.5}, 2)])
def test_a_moving_visitor_is_glanced_at_every_other_beat_and_no_gap_is_missed(gone, incidents):
    rig = Rig(PERSON, focus=None)
    rig.looks_alike = False

    def answer():
        while request := rig.waiting.get(Role.GLANCE):
            rig.see(request.t not in gone, next_look_s=15)

    rig.run(20, answer)
    assert rig.times(Role.GLANCE)[:5] == [0.5, 1.5, 3.5, 5.5, 7.5]
    assert sum(bool(it.opened) for it in rig.all(Percept)) == incidents


def test_a_new_line_ends_a_rest():
    rig = Rig(PERSON, sources=(CAMERA, MIC))
    resting(rig, 4)
    rig.tell("mic", Sense.VOICE, '"help"')
    resting(rig, 8)
    assert rig.times(Role.GLANCE) == [0.5, 4.5]


def test_a_watch_that_wakes_ends_a_rest():
    rig = Rig(PERSON, replace(Watch("a fire"), snoozed_until_unix_s=104))
    rig.feed(Today(100))
    resting(rig, 8)
    assert rig.times(Role.GLANCE) == [0.5, 4.5]


def test_without_a_watch_a_change_ends_a_rest_too():
    rig = Rig()
    resting(rig, 4)
    rig.looks_alike = False
    resting(rig, 5)
    assert rig.times(Role.GLANCE) == [0.5, 4.5]


def test_a_verdict_that_changes_on_pictures_that_look_alike_stops_the_resting():
    rig = Rig(PERSON, focus=None)
    resting(rig, 10)
    resting(rig, 20, met=True)
    assert rig.times(Role.GLANCE) == [0.5, 15.5, 16.5, 17.5, 18.5, 19.5]


@pytest.mark.parametrize(
    ("reads", "next_look_s"), [(False, 0), (False, 0.001), (True, 0), (True, 3)]
)
def test_a_model_that_never_rests_is_not_asked_about_noise_at_every_beat(reads, next_look_s):
    camera, asked_t, opened_t = StillCamera(96, 54, noise=2), [], []

    def ask(request, previews):
        asked_t.append(request.t)
        seen = Sighting(verdicts=(Verdict("lit", 250 <= request.t < 252),), next_look_s=next_look_s)
        return ModelReply(request.t, request.role, request.number, "", Answer(sighting=seen))

    longest_s, traits = Settings().glance_max_interval, Traits(reads=reads)
    settings = Attention((Watch("lit"),), 1, longest_s, focus=False, glance_traits=traits)
    cores = Cores(replace(settings, checks_rests=True), ask)
    for t in range(255):
        image = pictures.jpeg(camera.picture(lamp=250 <= t < 252), 85)
        for event in (Frame(t, "cam", Region(0, 0, 96, 54), digest_of(image), image), Tick(t)):
            opened_t += (it.t for it in cores.step(event) if isinstance(it, Percept) and it.opened)
    assert len([t for t in asked_t if 100 <= t < 220]) == 2
    assert opened_t == [250] and {252, 253} <= set(asked_t)


def glanced_t(seconds, *, trips=(), moves=(), doubts_from=math.inf):
    """Of an embedded model that always says no, on a still camera. Trips are of a tripwire."""
    rig = Rig(PERSON, glance=SCORER, focus=None, sources=(WIRED_CAMERA,))
    if trips:
        rig.feed(RuleTable(1, (RuleFile("live.toml", WIRE),)))
    for t in range(seconds):
        rig.looks_alike = t not in moves
        rig.tick(t, look=t in trips)
        wanted = rig.glance.to_compare(ModelReply(t, Role.GLANCE, 0, ""))
        if wanted and rig.looks_alike:
            rig.glance.step(wanted[0])
        rig.see(next_look_s=0.001 * (t >= doubts_from))
    return rig.times(Role.GLANCE)


def test_a_tripwire_is_heeded_unless_it_keeps_tripping_for_nothing():
    seldom = range(100, 1000, 100)
    assert set(seldom) <= set(glanced_t(1000, trips=seldom))
    noisy_then_quiet = [*range(5, 130, 5), 270]
    assert glanced_t(280, trips=noisy_then_quiet) == [0, 5, 10, 15, 75, 135, 195, 255, 270]


def test_a_model_in_doubt_about_a_new_picture_earns_its_rests_afresh():
    sure, unsure = (glanced_t(360, moves=[300], doubts_from=it) for it in (math.inf, 300))
    assert [t for t in sure if t >= 300] == [300, 301, 302]
    assert [t for t in unsure if t >= 300] == [*range(300, 311), 320, 340]


def test_a_region_is_compared_alone_and_at_its_own_scale():
    dark = np.full((1080, 1920, 3), 60, np.uint8)
    lit = dark.copy()
    lit[500:503, 900:903] = 160
    before, after = (pictures.jpeg(it, 90) for it in (dark, lit))
    assert not look_alike(before, after, Region(880, 480, 40, 40))
    assert look_alike(before, after, Region(0, 0, 400, 400))
    assert not look_alike(before, b"no image")


PASSINGS = [(6, 10), (14, 17), (21, 24)]


def write_passings(path):
    """The first of three is large, and the camera's exposure jumps with it."""
    with av.open(str(path), "w") as video:
        stream = video.add_stream("mpeg4", rate=2, width=480, height=270, bit_rate=10**6)
        for t in np.arange(0, 34, 0.5):
            pixels = np.full((270, 480, 3), 90 if t < 6 else 170, np.uint8)
            for (start, end), size in zip(PASSINGS, (200, 16, 16), strict=True):
                if start <= t < end:
                    pixels[32 : 32 + size, 32 : 32 + size] = (20, 20, 240)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        video.mux(stream.encode())


def minds_red(request):
    if request.task == "judge":
        return {"speak": True, "text": "Red.", "reason": "scripted"}
    pixels = cv2.imdecode(np.frombuffer(request.images[0], np.uint8), cv2.IMREAD_COLOR)
    watches = [{"number": 1, "met": bool(pixels[40, 40, 2] > 200)}]
    return quiet_answer(request) | {"watches": watches, "next_look_s": 15}


def test_run_finds_each_passing_and_eval_makes_the_same_calls(saccade, provider, tmp_path):
    provider.answer = minds_red
    write_passings(video := tmp_path / "passings.mp4")
    labels = tmp_path / "passings.json"
    labels.write_text(json.dumps({"video": video.name, "watch": "red", "intervals": PASSINGS}))
    models = ("--glance", "ollama", "--focus", "ollama")
    quiet = os.environ | {"SACCADE_SIGNALS": "off"}

    def asked():
        """With whether the model was told of tripwires."""
        requests, provider.requests = provider.requests, []
        return [(it.task, it.images, "Tripwires: set" in it.prompt) for it in requests]

    words = ("--sensor", f"file:{video}", "--watch", "red", "--lockstep", "--compact", *models)
    run = saccade("run", *words, environment=quiet).finish()
    of_run = asked()
    assert [it["t"] for it in run.events("utterance")] == [start for start, _ in PASSINGS]
    assert len(of_run) < 25 and of_run[-1][2]
    saccade("eval", labels, *models, "--home", tmp_path / "other", environment=quiet).finish()
    assert asked() == of_run
    saccade.replays(run)
