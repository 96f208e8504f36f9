"""Thresholds that no reading can change."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saccade_core.attention.events import Proposal
from saccade_core.errors import BadInput
from saccade_core.learning import vetting
from saccade_core.observations import Observation, Reading
from saccade_core.rules import RuleFile, parse_table
from saccade_core.rules.gauge_values import GaugeValues
from saccade_core.rules.ranges import range_of

GAUGES = """
gauge.hp = { color = "#d02020" }
gauge.people = { count = "person" }
gauge.speed = { topic = "/odom", field = "twist.twist.linear.x" }
gauge.charge = { topic = "/battery", field = "percentage" }
gauge.ahead = { topic = "/scan", field = "nearest()" }
gauge.double = { expr = "2 * hp" }
"""


def text_of(trigger):
    return f'{GAUGES}[[rule]]\ntrigger = {trigger}\naction = "look"\n'


@pytest.mark.parametrize(
    ("trigger", "told"),
    [
        ('{ hp = ">150%" }', "hp > 150% can never be met"),
        ('{ hp = "<150%" }', "hp < 150% is always met"),
        ('{ hp = "<-5%" }', "can never be met"),
        ('{ hp = ">-5%", speed = ">1" }', "is always met"),
        ('{ hp = ">=0" }', "is always met"),
        ('{ hp = ">100%" }', "can never be met"),
        ('"150% < hp or speed > 1"', "can never be met"),
        ('"mean(hp, 5s) == 2"', "never below 0 or above 1"),
        ('"double > 2.5"', "never below 0 or above 2"),
        ('"people < 0"', "can never be met"),
        ('"abs(speed) > -1"', "is always met"),
        ('"ahead < -0.1"', "can never be met"),
        ('"age(speed) < 0s"', "can never be met"),
        ('{ charge = "<150%" }', "is always met"),
        ('{ speed = [">2", "<1"] }', "at once"),
        ('"speed > 1 and hp < 0.5 and speed <= 1"', "at once"),
    ],
)
def test_it_loads_with_a_warning_and_is_refused_as_a_proposal(trigger, told):
    (warning,) = parse_table((RuleFile("my.toml", text_of(trigger)),)).warnings
    assert warning.startswith("my.toml:9: ") and told in warning
    with pytest.raises(BadInput, match=told):
        vetting.drafted(Proposal("new", text_of(trigger)))


@pytest.mark.parametrize(
    "trigger",
    [
        *('{ hp = "<=0" }', '{ hp = ">=100%" }', '{ hp = [">=0", "<0.3"] }', '{ charge = "<20" }'),
        *('"speed > 150%"', '"rate(hp, 5s) < -5%"', '"hp - double < -0.5"', '"people > 200"'),
        *('"speed > 2 or speed < 1"', '"speed >= 1 and speed <= 1"', '"not known(hp)"'),
    ],
)
def test_one_that_a_reading_can_change_is_let_be(trigger):
    assert parse_table((RuleFile("", text_of(trigger)),)).warnings == ()


EXPRESSIONS = st.recursive(
    st.sampled_from(["hp", "speed", "people", "0", "2", "-1"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [f"({{}} {it} {{}})" for it in "+-*/<"]
            + [
                "abs({})",
                "-({})",
                "min({}, {})",
                "max({}, {})",
                "hypot({}, {})",
                "clamp({}, -1, 1)",
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=5,
)


@given(EXPRESSIONS, st.floats(0, 1), st.floats(-1e6, 1e6), st.integers(0, 50))
def test_no_value_lies_outside_its_range(expression, hp, speed, people):
    try:
        table = parse_table((RuleFile("", f'{GAUGES}gauge.it.expr = "{expression}"'),))
    except BadInput:  # as for a division by 0
        return
    gauges, values = {it.name: it for it in table.gauges}, GaugeValues()
    values.follow(table.gauges)
    given = {"hp": hp, "speed": speed, "people": people}
    values.observe(Observation(0, tuple(Reading(gauges[it].probe.key, given[it]) for it in given)))
    value, (low, high) = values.of(gauges["it"]), range_of(gauges["it"].expression)
    assert math.isnan(value) or low <= value <= high


def test_a_scan_cannot_want_more_dark_pixels_than_its_region_has():
    def warnings(pixels):
        text = text_of('"hp < 0.5"').replace("look", f"scan s 0 0 4 5 dark>{pixels} {{ look }}")
        return parse_table((RuleFile("", text),)).warnings

    assert not warnings(19) and "20 pixels" in warnings(20)[0]
