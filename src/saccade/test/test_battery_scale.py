import math
from types import SimpleNamespace

import pytest
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Float32

from saccade.robot.battery_scale import BatteryScale
from saccade.robot.message_fields import FieldReader
from testbed.robot_bags import both_ways
from testbed.robot_rules import RobotRules, gauge, rule

CHARGE = gauge("charge", "/battery", "percentage")


def played(table, percentages):
    rules = RobotRules(table)
    rules.play("/battery", [(t, BatteryState(percentage=it)) for t, it in enumerate(percentages)])
    return rules


@pytest.mark.parametrize("full", [1, 100])
@pytest.mark.parametrize("low", ["<25%", "<0.25", "<25"])
def test_driver_and_rule_may_each_count_either_way(full, low):
    shares = [0.9, 0.5, 0.26, 0.24, 0.1, 0.012, 0.009, 0.0]
    rules = played(CHARGE + rule(f'charge = "{low}"'), [it * full for it in shares])
    assert [it.t for it in rules.commands] == [3]
    assert ["from 0 to 100" in it for it in rules.warnings] == [True] * (full == 100)
    assert rules.reflexes.take_warnings() == []


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        ([0.98, 1.04, 0.97], [0.98, 1.04, 0.97]),
        ([1.1, 1.0, 1.1], [math.nan, 1.0, 1.1]),
        ([0.0, 1.2, 2.0, 1.2, 1.0], [0.0, math.nan, 0.02, 0.012, 0.01]),
        ([0.5, 255.0, -1.0, math.inf, math.nan, 0.5], [0.5, *[math.nan] * 4, 0.5]),
    ],
)
def test_an_overshoot_or_a_placeholder_is_no_other_scale(sent, read):
    scale = BatteryScale(lambda text: None)
    shares = [scale.share(BatteryState(percentage=it)) for it in sent]
    assert shares == pytest.approx(read, nan_ok=True)


@pytest.mark.parametrize(("charge", "sent", "read"), [(0.04, 0.8, 0.008), (5.0, 1.05, 1.05)])
def test_charge_and_capacity_settle_a_doubt(charge, sent, read):
    for message in both_ways(BatteryState(percentage=sent, charge=charge, capacity=5.0)):
        reader = FieldReader("percentage", BatteryScale(lambda text: None))
        assert reader.read(message) == pytest.approx(read)


@pytest.mark.parametrize("later", [1.5, 0.2])
def test_a_scale_that_the_charge_only_suggested_is_corrected(later):
    scale = BatteryScale(lambda text: None)
    sent = [BatteryState(percentage=0.3, charge=it, capacity=5.0) for it in (0.015, later)]
    assert [scale.share(it) for it in sent] == pytest.approx([0.003, 0.3])


def test_batteries_inside_another_message():
    class Pack(SimpleNamespace):
        @staticmethod
        def get_fields_and_field_types():
            return {"batteries": "", "percentage": ""}

    pack = Pack(batteries=[BatteryState(percentage=it) for it in (80.0, 40.0)], percentage=60.0)
    scale = BatteryScale(lambda text: None)
    assert FieldReader("min(batteries.percentage)", scale).read(pack) == 0.4
    assert FieldReader("percentage", scale).read(pack) == 60


def test_the_scale_outlasts_a_change_of_the_rules():
    rules = played(CHARGE + rule('charge = ">90%"'), [3.0, 0.9])
    rules.load(gauge("left", "/battery", "percentage", max_age="9s") + rule('left = "<1%"'))
    assert rules.fired == ["1"]


def test_thresholds_on_both_scales_are_named():
    rules = played(CHARGE + rule('charge = "<0.3"') + rule('charge = "<10"'), [0.5, 0.4])
    assert ["thresholds alike" in it for it in rules.warnings] == [True]


@pytest.mark.parametrize(("limit", "warns"), [("<15%", True), ("<15", False), (">120%", False)])
def test_any_other_share_that_reads_over_1_is_named_at_once_and_once(limit, warns):
    rules = RobotRules(gauge("tank", "/tank", "data") + rule(f'tank = "{limit}"'))
    said = []
    for t, level in enumerate([1.0, 64.0, 63.0]):
        rules.hear("/tank", Float32(data=level), t)
        said.append(rules.reflexes.take_warnings())
    warning = (
        'rules.toml:5: gauge "tank" reads 64, but "<15%" takes it for a share from 0 to 1: '
        'if it counts to 100, write "<15"'
    )
    assert said == [[], [warning] * warns, []]
