"""Tripwires: their fit, and how Glance rests behind them."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import attention as bench
from saccade.learning.tripwires import Tripwires
from saccade.models import pictures
from saccade_core.attention.events import Attention, Frame, Percept, Question, Role, Shot, Watch
from saccade_core.learning.editing import with_learned
from saccade_core.observations import PICTURE_KINDS, Kind, Region
from saccade_core.rules import RuleFile, RuleTable, State, parse_table
from saccade_drivers.backends.local import AT_ONCE_S
from saccade_drivers.learners.tripwire import MOST_SHARE, TripwireFit
from testbed.attending import CAMERA, PERSON, SCORER, SCREEN, Rig

CAMERA, SCREEN = (replace(it, kinds=tuple(PICTURE_KINDS)) for it in (CAMERA, SCREEN))
GREY = pictures.jpeg(np.full((48, 64, 3), 128, np.uint8), 90)
WIRE = f"""
[gauge.moved]
source = "webcam"
change = "glance"

[gauge.met]
watch = "{PERSON.text}"

[[rule]]
id = "wire"
trigger = {{ moved = ">0.01", met = "==0" }}
action = "look"
origin = "learned"
state = "live"
"""


def table(text):
    return RuleTable(1, (RuleFile("live.toml", text),))


def rig(text=WIRE, watches=(PERSON,), sources=(CAMERA,), **changes):
    made = Rig(*watches, glance=SCORER, sources=sources, focus=SCORER, **changes)
    made.glance.step(table(text))
    return made


def test_a_guarded_watch_is_still_looked_at_every_minute():
    guarded = rig()
    guarded.run(130, guarded.see)
    assert guarded.times(Role.GLANCE) == [0.5, 60.5, 120.5]


@pytest.mark.parametrize(
    "unguarded",
    [
        {"text": ""},
        {"text": WIRE.replace('"live"', '"shadow"')},
        {"text": WIRE.replace("==0", "==1")},
        {"watches": (PERSON, Watch("a fire"))},
        {"sources": (CAMERA, SCREEN)},
        {"heeds_tripwires": False},
    ],
)
def test_the_embedded_model_never_rests_while_anything_is_unguarded(unguarded):
    watching = rig(**unguarded)
    watching.run(4, watching.see)
    assert watching.times(Role.GLANCE) == [0.5, 1.5, 2.5, 3.5]


def test_a_trip_ends_the_rest_at_no_more_than_the_full_rate_and_so_does_losing_the_wire():
    guarded = rig()
    guarded.run(3, guarded.see)
    guarded.run(5, guarded.see, look=True)
    guarded.run(8, guarded.see)
    guarded.glance.step(table(""))
    guarded.run(10, guarded.see)
    assert guarded.times(Role.GLANCE) == [0.5, 3.5, 4.5, 5.5, 8.5, 9.5]


def test_a_tripwire_that_never_trips_hides_nothing():
    dull = rig(WIRE.replace(">0.01", ">0.48"))
    dull.run(5, dull.see)
    dull.looks_alike = False
    dull.run(6, lambda: dull.see(met=True))
    assert [it.t for it in dull.all(Percept) if it.opened] == [5.5]


def test_a_scorer_in_doubt_does_not_rest():
    doubting = rig()
    doubting.run(3, lambda: doubting.see(next_look_s=AT_ONCE_S))
    assert doubting.times(Role.GLANCE) == [0.5, 1.5, 2.5]


def test_a_tripwire_goes_with_its_watch_or_its_source():
    wires = Tripwires()
    wires.follow(parse_table(table(WIRE).files))
    stale = []
    for watch, source in ((PERSON, CAMERA), (Watch("a fire"), CAMERA), (PERSON, SCREEN)):
        wires.attention = Attention(watches=(watch,), sources=(source,))
        stale.append(wires.stale())
    assert stale == [[], ["wire"], ["wire"]]


def test_a_change_of_exposure_between_a_no_and_a_yes_raises_no_threshold():
    fit = TripwireFit()
    for level, met in [(60, False)] * 5 + [(200, True)] * 5:
        fit.add(np.full((90, 160, 3), level, np.uint8), met)
    found = fit.threshold()
    assert (found.gap, found.share) == (1.0, MOST_SHARE)


def test_a_stored_tripwire_that_is_too_dull_is_fitted_again():
    def drafts(wires):
        for t in range(4):
            wires.see(frame := Frame(t, "webcam", Region(0, 0, 64, 48), "grey", GREY))
            questions = (Question(PERSON.name, shots=(0,)),)
            percept = Percept(t, "", 0, False, (), (), (Shot.of(frame),), questions)
            yield from (draft for refit in wires.learn(percept) for draft in refit.drafts)

    first, later = Tripwires(), Tripwires()
    first.attention = later.attention = Attention(watches=(PERSON,), sources=(CAMERA,))
    file = RuleFile("live.toml", "")
    for draft in drafts(first):
        file = with_learned(file, replace(draft.rules[0], state=State.LIVE), draft)
    later.follow(parse_table((replace(file, text=file.text.replace(">0.005", ">0.48")),)))
    shares = [
        max(it.threshold for it in new.rules[0].trigger if it.gauge.probe.kind is Kind.CHANGE)
        for new in drafts(later)
    ]
    assert shares == [MOST_SHARE] * 2


def test_the_benchmark_finds_every_event_on_a_fraction_of_the_calls():
    report = bench.run(length_s=200)
    rows = {line[:14].strip(): line[14:].split() for line in report.notes[1:]}
    calls, found = ({name: int(row[at]) for name, row in rows.items()} for at in (0, 1))
    assert found[bench.CHOSEN] == found[bench.TRIPWIRES] == found[bench.FIXED] > 1
    assert calls[bench.TRIPWIRES] < calls[bench.FIXED] / 4 and report.targets[0].met
