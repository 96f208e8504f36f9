"""Gauges of MQTT topics, from the rule file to the firing, in memory."""

import math

import pytest

from saccade.bag.black_box_topics import kept_topics
from saccade.capture.payload_gauge import PAYLOAD
from saccade.settings import Settings
from saccade_core.attention.events import Proposal
from saccade_core.errors import BadInput
from saccade_core.learning import vetting
from saccade_core.rules import RuleFile, check_sources, parse_table, render_table
from saccade_drivers.sensors import Message
from testbed.robot_rules import RobotRules, rule

TOPIC = "mqtt:Lab 2/freezer"


def text(keys="", trigger='a = ">0"'):
    return f'[gauge.a]\nmqtt = "Lab 2/freezer"\n{keys}\n{rule(trigger, "look")}'


def table(written):
    return parse_table((RuleFile("rules.toml", written),))


def hear(rules, payload, t, retained=False):
    rules.run_to(t - 1e-5)
    message = Message(TOPIC, PAYLOAD, lambda: payload, latched=retained, late=retained)
    rules.gauges.take(message, t)


def course(rules):
    rules.run_to(math.inf)
    return [(round(t, 1), str(value)) for t, _, value in rules.readings]


@pytest.mark.parametrize(
    ("keys", "payload", "value", "warning"),
    [
        ("", "-78.5", -78.5, ""),
        ("", "+021.5", 21.5, ""),
        ("", "True", 1, ""),
        ('equals = "on"', "ON", 1, ""),
        ('equals = "on"', "OFF", 0, ""),
        ('equals = "on"', "unavailable", math.nan, ""),
        ('equals = "unavailable"', "unavailable", 1, ""),
        ('field = "contact"', '{"contact": false}', 0, ""),
        ('field = "DS18B20-1.Temperature"', '{"DS18B20-1": {"Temperature": "4.5"}}', 4.5, ""),
        ("field = '\"Room 1.a\"[-1].t'\ncontains = 'x y'", '{"Room 1.a":[{"t":"aX  Y"}]}', 1, ""),
        ('field = "[0]"', "[3]", 3, ""),
        ('field = "t"\nequals = "on"', '{"t": null}', math.nan, ""),
        ('field = "t"', "", math.nan, ""),
        ("", "ON", math.nan, "add equals"),
        ("", "21,5", math.nan, "no number"),
        ("", "1e999", math.nan, "no number"),
        ("", '{"t": 1}', math.nan, 'one of "t"'),
        ('field = "temp"', '{"Temp": 1}', math.nan, 'did you mean "Temp"'),
        ('field = "t"', "[" * 100_000, math.nan, "not JSON"),
    ],
    ids=lambda it: str(it)[:30],
)
def test_a_payload_is_read_or_is_unknown_with_the_cause(keys, payload, value, warning):
    parsed = table(text(keys))
    assert table(render_table(parsed)).probes == parsed.probes
    assert check_sources(parsed, ()) == [] and kept_topics(parsed.probes, (), Settings()) == {}
    rules = RobotRules(text(keys))
    hear(rules, payload, 1)
    assert course(rules)[0] == (1, str(float(value)))
    assert [warning in it for it in rules.warnings] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("written", "cause"),
    [('mqtt = "lab/#"', "one MQTT topic"), ('mqtt = "a"\nfield = "a b"', "in quotes")],
)
def test_a_mistake_has_its_line(written, cause):
    with pytest.raises(BadInput, match=rf"rules.toml:\d.*{cause}"):
        table(f"[gauge.a]\n{written}")


def test_a_probe_that_stops_reporting_is_unknown_and_a_door_keeps_its_state():
    probe, door = RobotRules(text()), RobotRules(text('equals = "open"'))
    for n in range(8):
        hear(probe, str(-80 - n), 60 * n)
        hear(door, ("open", "shut")[n % 2], 60 * n)
    assert course(probe)[-1] == (420 + 180, "nan")
    assert course(door)[-1] == (420, "0.0")


def test_a_retained_value_is_of_unknown_age():
    lasting, ageing = RobotRules(text('max_age = "never"')), RobotRules(text('max_age = "10s"'))
    for rules in (lasting, ageing):
        hear(rules, "1", 1, retained=True)
        hear(rules, "2", 5)
        hear(rules, "2", 30, retained=True)
    assert course(lasting) == [(1.1, "1.0"), (5, "2.0")]
    assert course(ageing) == [(1.1, "nan"), (5, "2.0"), (15, "nan")]


@pytest.mark.parametrize(
    ("keys", "payload", "value"),
    [("", "-80", "nan"), ("", "0", "nan"), ("", "true", "1.0"), ('equals = "1"', "1", "1.0")],
)
def test_by_default_a_retained_number_is_unknown_and_a_retained_state_stands(keys, payload, value):
    rules = RobotRules(text(keys))
    hear(rules, payload, 1, retained=True)
    assert course(rules) == [(1.1, value)]
    assert rules.gauges.has_stopped(TOPIC, 600) is None


def test_a_probe_with_no_steady_pace_is_unknown_and_down_after_two_hours():
    probe, door = RobotRules(text()), RobotRules(text('equals = "-80"'))
    for rules in (probe, door):
        hear(rules, "-80", 10)
    assert [probe.gauges.has_stopped(TOPIC, t) for t in (7200, 7220)] == [False, True]
    assert course(probe) == [(10, "-80.0"), (7210, "nan")]
    assert course(door) == [(10, "1.0")] and door.gauges.has_stopped(TOPIC, 1e7) is False


def test_without_the_broker_a_gauge_is_unknown_until_its_next_message():
    rules = RobotRules(text('max_age = "never"'))
    hear(rules, "1", 1)
    rules.gauges.forget([TOPIC], 2)
    rules.gauges.restate(3)
    hear(rules, "1", 4, retained=True)
    assert course(rules) == [(1, "1.0"), (2, "nan"), (3, "nan"), (4.1, "1.0")]


def test_a_learned_rule_reads_only_the_topics_that_the_user_s_do():
    draft = vetting.drafted(Proposal("cold", text(trigger='a = "<-90"')))
    vetting.check_fit(draft, table(text()))
    with pytest.raises(BadInput, match="a learned one may not"):
        vetting.check_fit(draft, table(text().replace("freezer", "door")))
