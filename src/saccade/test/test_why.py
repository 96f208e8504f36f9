"""`saccade why`, on the regression bag."""

import json

import cv2
import pytest

from saccade.bag.reader import Bag
from saccade.cli.why import why
from saccade.replay.why.moment import BagTimes
from saccade_core.errors import BadInput
from testbed.regression_bag import ALERT, BAG, WATCH
from testbed.regression_events import recorded
from testbed.robot_rules import rule
from testbed.simulated_run import RULES, SimulatedRun, replayed


@pytest.fixture
def ask(capsys):
    def ask(time, bag=BAG):
        why(bag, str(time))
        return capsys.readouterr().out

    return ask


def test_a_command_is_traced_to_its_rule_its_reading_and_the_gate(ask):
    (t,) = (it["t"] for it in recorded()["command"] if it["rule"] == "refilled")
    told = ask(t)
    for cause in ("rule refilled fired", "which is > 0.8", "hold of 0.2 s", "performed: disarmed"):
        assert cause in told
    assert "low (`k left`): coolant read 0.9" in told and "which is not < 0.3" in told


def test_an_alert_is_traced_to_what_each_model_saw(saccade, tmp_path):
    (alert,) = recorded()["utterance"]
    told = saccade("why", BAG, alert["t"], "--save", tmp_path / "seen").finish().out
    assert f'Alert "{ALERT}"' in told and "to speak: it was grey before" in told
    assert f'Glance found "{WATCH}" met' in told

    glance, focus = (next(tmp_path.glob(f"seen/{role}-*")) for role in ("glance", "focus"))
    assert json.loads((focus / "reply.json").read_text())["answer"]["judgement"]["text"] == ALERT
    assert WATCH in (glance / "prompt.txt").read_text()
    widths = [
        max(cv2.imread(str(it)).shape[1] for it in call.glob("image-*")) for call in (glance, focus)
    ]
    assert widths == [160, 640]  # Glance got a smaller copy


def test_a_silence_is_explained(ask, tmp_path):
    told = ask(0.6)
    assert "No command and no alert" in told and "Glance found it not met" in told
    assert "screen had been black or down" in ask(11)

    rules = RULES + 'cooldown = "15s"\n' + rule('diagnostics = { name = "motor" }')
    told = ask(17.5, SimulatedRun(tmp_path, "run", rules=rules).go_on(20).end())
    assert "fell in the cooldown of 15 s after 7.50 s" in told
    assert 'diagnostics "/diagnostics motor" was unknown' in told


def test_a_time_is_seconds_minutes_or_the_clock():
    timeline = BagTimes(Bag(BAG))
    assert {timeline.find(it) for it in ("5", "5.0s", "t=5", "0:05", "0:00:05")} == {5.0}
    clock = timeline.clock(5)
    assert 4 <= timeline.find(clock) == timeline.find(clock.split()[1]) <= 5
    with pytest.raises(BadInput, match="outside the bag"):
        timeline.find("99")
    with pytest.raises(BadInput, match="is no time"):
        timeline.find("soon")


def test_each_part_of_an_expression_is_shown(ask, tmp_path):
    gauge = '[gauge.used]\nexpr = "1 - level"\n'
    draining = rule('used = ">0.32", when = "rate(level, 2s) < -0.05"', id="draining")
    bag = SimulatedRun(tmp_path, "run", rules=gauge + draining + RULES).go_on(10).end()
    told = ask(3.5, bag)
    for part in ("used read 0.35, which is > 0.32", "rate(level, 2s) was -0.1", "-0.05 was true"):
        assert part in told
    assert "rate(level, 2s) was unknown" in ask(1, bag)

    _, outputs = replayed(bag, RULES + rule('when = "highest(level, 1200ms) < 0.52"', "k b"))
    assert [it.t for it in outputs["commands"] if it.clx == "k b"] == [6.2]  # between two readings
