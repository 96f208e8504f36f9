from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from saccade_core.acting import Finished, Outcome
from saccade_core.effects import Bend, Button, Call, Control, Drive, Key, Note, PadAxis, PadButton
from saccade_core.observations import Reading, Region
from testbed.actuation import Rig
from testbed.clx_scripts import scripts

robot = st.sampled_from(
    ["ros roll 1; k d:a", "ros roll 0", "ros creep | ros dock 2", "ros light on"]
)
submissions = st.tuples(st.just("submit"), st.one_of(scripts(), scripts(), robot), st.booleans())
others = st.one_of(
    st.tuples(st.sampled_from(["human_input", "stop", "arm"])),
    st.tuples(
        st.sampled_from(["refuse", "restore"]), st.sampled_from(["desktop", "pad", "midi", "ros"])
    ),
    st.tuples(st.sampled_from(["see", "oversleep"]), st.sampled_from([0, 1])),
)
pauses = st.sampled_from([0, 0.001, 0.02, 0.04, 0.15])
histories = st.lists(
    st.tuples(st.booleans().flatmap(lambda b: others if b else submissions), pauses),
    min_size=3,
    max_size=8,
)


def left_held(effects):
    """What real devices would still hold, worked out from the effects alone."""
    state = {}
    for effect in effects:
        match effect:
            case Key(name, down) | Button(name, down) | PadButton(name, down):
                state[type(effect), name] = down
            case PadAxis(name, value):
                state[name] = value != 0
            case Note(port, note, velocity):
                state[port, note] = velocity > 0
            case Bend(port, value):
                state[port, "bend"] = value != 8192
            case Control(port, 64, value):
                state[port, "sustain"] = value > 0
            case Drive(topic, output):
                state[topic] = bool(output)
            case Call(output, number, values):
                state[output, number] = values is not None
    return [control for control, held in state.items() if held]


def happen(rig, event):
    match event:
        case "submit", script, by_input:
            rig.submit(script, by_input=by_input)
        case "see", value:
            rig.call(
                "observe", [Reading(p.key, value, Region(1, 1, 4, 4)) for p in rig.core.wanted]
            )
        case "oversleep", seconds:
            rig.now += seconds
            rig.call("advance")
        case "refuse", device:
            rig.call("refuse", device, "unplugged")
        case "restore", device:
            rig.core.restore(device)
        case ("arm",):
            rig.core.arm()
        case (method,):
            rig.call(method)


@given(histories)
def test_nothing_stays_held_and_every_command_is_answered_once(history):
    rig = Rig(pointer=(0, 0), pause_s=0.03)
    for event, pause_s in history:
        happen(rig, event)
        rig.wait(pause_s)
        # The guardian knows only `releases`, and must be able to clear up at any moment.
        assert len(left_held(rig.all())) == len(rig.core.releases)
        assert left_held([*rig.all(), *rig.core.releases]) == []

    rig.call("stop")
    assert left_held(rig.all()) == []
    assert (rig.core.running, rig.core.due, rig.core.wanted, rig.core.releases) == (0, None, (), ())
    answered = Counter(outcome.command for outcome in rig.all(Outcome))
    assert answered == Counter(finished.command for finished in rig.all(Finished))
    assert answered.total() == sum(event[0] == "submit" for event, _ in history)


@settings(max_examples=50)
@given(histories)
def test_a_disarmed_agent_sends_no_input(history):
    rig = Rig(armed=False)
    for event, pause_s in history:
        if event != ("arm",):
            happen(rig, event)
        rig.wait(pause_s)
    assert rig.all() == []
