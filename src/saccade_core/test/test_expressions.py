"""Expressions: how they are read and printed, and what they compute."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saccade_core import clx
from saccade_core.errors import BadInput
from saccade_core.observations import Kind, Observation, Probe, Reading, Region, Source
from saccade_core.rules import Reflexes, RuleFile, RuleTable, parse_table, render_table
from saccade_core.rules.gauge_values import GaugeValues
from saccade_core.rules.privacy import is_local_only

NAN = math.nan
DECLARED = "".join(f'[gauge.{it}]\nmax_age = "never"\n' for it in ("a", "b", "m", "a-b", "2d"))


def files(text):
    return (RuleFile("r.toml", text + "\n" + DECLARED),)


def rule(trigger, action="k a", *more):
    trigger = trigger if trigger.startswith("{") else f'"{trigger}"'
    return "\n".join(["[[rule]]", f"trigger = {trigger}", f"action = '{action}'", *more, ""])


def running(text):
    reflexes = Reflexes()
    reflexes.step(RuleTable(1, files(text), ("drive",)))
    return reflexes


def seen(t, **values):
    keys = (Probe(Kind.NAMED, text=it.replace("_", "-"), level=math.inf).key for it in values)
    return Observation(t, tuple(map(Reading, keys, values.values())))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * a - b / 4", 6),
        ("a - b - 1", -2),
        ("-a * -(b)", 12),
        ("a-b", 7),
        ("A-B-a", 4),
        ("b-a", 1),
        ("hypot(a, b) + min(a, b, 1) + max(a, b) + abs(a - b)", 11),
        ("clamp(b / 0.5, 0, a) + clamp(a, 5, 1)", 8),
        ("180deg + 250 ms + 50% + 2s", math.pi + 2.75),
        ("90\u00b0 + 90 \u00b0 + 1rad + .5 + 1e\u22121", math.pi + 1.6),
        ("b \u2013 a \u00d7 2 \u00f7 \u22123", 6),
        ("1 < a < b", 1),
        ("not a > b and (a = 3 or b ≠ 4)", 1),
        ("a / (b - 4)", NAN),
        ("m + 1", NAN),
        ("min(a, m)", NAN),
        ("max(m, a)", NAN),
        ("m != 1", NAN),
        ("not m > 1", NAN),
        ("m > 1 or a > 1", 1),
        ("m > 1 or a < 1", NAN),
        ("m > 1 and a < 1", 0),
        ("m > 1 and a", NAN),
    ],
)
def test_what_an_expression_computes(text, expected):
    gauge = parse_table(files(f'[gauge.x]\nexpr = "{text}"')).gauges[-1]
    values = GaugeValues()
    values.follow([gauge])
    values.observe(seen(0, a=3, b=4, a_b=7))
    assert values.of(gauge) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        (rule("abs(a - b > 1"), "2:25", 'add ")"'),
        (rule("a > / 1"), "2:16", "expected a gauge or a number"),
        (rule("a b > 1"), "2:14", "expected an operator"),
        (rule("a > 1 && b > 1"), "2:18", 'write "and"'),
        (rule("a > 0,5"), "2:17", "decimal point"),
        (rule("a > 5min"), "2:16", "the units are"),
        (rule("a < 0.5 m"), "2:16", "the units are"),
        (rule("a => 1"), "2:15", "the comparisons are"),
        (rule("a > 1)"), "2:17", "closes nothing"),
        (rule("a > pi / 2"), "2:16", "write 180deg"),
        (rule("a < inf"), "2:16", "a large number"),
        (rule("(0<" * 25 + "a" + "<1)" * 25 + "+1 or b"), "2:70", "the limit is 256"),
        (rule("abz(a) > 1"), "2:12", 'did you mean "abs"'),
        (rule("__import__(a)"), "2:12", "unknown function"),
        (rule("clamp(a, 1) > 1"), "2:12", "clamp(value, low, high)"),
        (rule("a - b"), "2:12", "is a number"),
        (rule("a > 1 or a + 1"), "2:21", "is a number"),
        (rule("1 < 2"), "2", "reads no gauge"),
        (rule("mean(a, 2) > 1"), "2:20", "with its unit"),
        (rule("mean(a, 86401s) > 1"), "2:20", "beyond the limits"),
        (rule("mean(hz(a, 1s), 2s) > 1"), "2:17", "changes between readings"),
        (rule("age(a + b) > 1"), "2:16", "gauge of a topic"),
        (rule("front-dst > 1") + '[gauge.front-dist]\nexpr = "a"', "2:12", '"front-dist"?'),
        (rule("(" * 500 + "a" + ")" * 500), "2:44", "the limit is 32"),
        (rule("not " * 2000 + "a"), "2:140", "the limit is 32"),
        (rule(" or ".join(["a > 1"] * 100)), "2:12", "the limit is 256"),
        (rule('{ key = "a", when = "\\u0061 >" }'), "2:40", "ends too early"),
        ('[gauge.x]\nexpr = """\na + \\\n  b +\n  * 2"""', "5:3", "no powers"),
        ('[gauge.x]\nexpr = "1 + y"\n[gauge.y]\nexpr = "1 + x"', "2:13", "x needs y needs x"),
        ('[gauge.x]\nexpr = "x"', "2:9", "x needs x"),
        ('[gauge.x]\nexpr = "a"\nmax_age = "1s"', "3", "does not go with expr"),
        (rule("a", "ros drive {a * c} 0"), "3:26", 'no gauge is named "c"'),
        (rule("a", "ros drive {c * 2} 0"), "3:22", 'no gauge is named "c"'),
        (rule("a", "ros drive {a *} 0"), "3:25", "ends too early"),
        (rule('{ rosout = "error" }', 'k "{message}"'), "3", "only in the text of v"),
        (rule("a", "k a", 'repeat = "always"'), "4", '"reading" or a duration'),
        (rule("a", "k a", 'severity = "warn"'), "4", '"warning"?'),
        ("".join(rule(f"mean(a, {n + 1}s) > 1") for n in range(257)), "770", "different windows"),
    ],
    ids=lambda it: it[-20:],
)
def test_a_mistake_gets_its_line_its_column_and_its_cause(text, place, cause):
    with pytest.raises(BadInput) as refusal:
        parse_table(files(text))
    assert str(refusal.value).startswith(f"r.toml:{place}: ") and cause in str(refusal.value)


def test_gauges_cannot_double_their_way_past_the_limits():
    doubling = "".join(f'[gauge.g{n + 1}]\nexpr = "g{n} + g{n}"\n' for n in range(1500))
    with pytest.raises(BadInput, match="too many parts"):
        parse_table(files(doubling))


def test_doubts_name_their_column():
    table = parse_table(files(rule("a > sped", 'v "{a is low} {json: 1}"')))
    assert [it.split(": ")[:2] for it in table.warnings] == [
        ["r.toml:2:16", 'no gauge is named "sped", so its rule waits for a node to publish it'],
        ["r.toml:3:17", '"{a is low}" stays as text'],
    ]


def test_braces_in_text_that_name_no_gauge_stay_and_a_misspelt_one_is_told():
    text = '[gauge.speed]\nexpr = "a"\n' + rule("a", 'k "{max(1, 2)} {sped}"')
    assert running(text).step(seen(0, a=1))[0].clx == 'k "{max(1, 2)} {sped}"'
    (warning,) = parse_table(files(text)).warnings
    assert warning.startswith("r.toml:5:27: ") and warning.endswith('did you mean "speed"?')


def test_both_ends_of_a_range_are_limits_of_its_gauge():
    (condition,) = parse_table(files(rule("0.1 <= a < 0.3"))).rules[0].trigger
    limits = [(it.comparison, it.threshold) for it in condition.comparisons]
    assert limits == [(">=", 0.1), ("<", 0.3)]


NUMBERS = st.recursive(
    st.sampled_from(["a", "B", "a-b", "2d", "0", "1.50", "20 DEG", "7%", "1e-7", "mean(a,2000ms)"]),
    lambda it: st.one_of(
        st.builds("{} {} {}".format, it, st.sampled_from("+-*/"), it),
        st.builds(str.format, st.sampled_from(["({})", "-{}", "abs({})", "(not {} > 1)"]), it),
        st.builds("({}<{}<=1 OR (known(a) and b))".format, it, it),
    ),
    max_leaves=6,
)


@settings(max_examples=60)
@given(NUMBERS)
def test_the_normal_form_reads_back_as_the_same_table(number):
    action = f'r 2 {{m -5 +5}}; ros drive {{{number}-m}} -{{m}}; v "{{ {number} + m }}"'
    text = f'[gauge.x]\nexpr = "{number}"\n' + rule(f"{number} > m", action, 'repeat = "Reading"')
    text += rule('{ x = ">1", key = "a", when = "b" }', "k a", 'severity = "ERROR"', 'expect = "b"')
    table = parse_table(files(text))
    again = parse_table((RuleFile("r.toml", render_table(table)),))
    assert again == table and render_table(again) == render_table(table)


def test_a_table_trigger_joins_an_expr_gauge_and_when():
    gauges = '[gauge.twice]\nexpr = "2 * gap"\n[gauge.gap]\nexpr = "abs(a - b)"\n'
    reflexes = running(gauges + rule('{ twice = ">2", when = "m" }', "p lt {gap / 4}"))
    steps = [seen(0, a=0, b=2), seen(1, m=1), seen(2, a=1, b=3), seen(3, a=3), seen(4, b=0)]
    fired = [[it.clx for it in reflexes.step(each)] for each in steps]
    assert fired == [[], ["p lt 0.5"], [], [], ["p lt 0.75"]]


def test_a_gauge_may_still_be_called_when():
    reflexes = running('[gauge.when]\nmax_age = "never"\n' + rule('{ when = ">1" }'))
    assert reflexes.step(seen(0, when=2))


def test_a_zero_is_held_while_the_expression_is_unknown():
    reflexes = running(rule("a < 1 or b < 1", "ros drive 0 0"))
    held = []
    for t, values in enumerate([{"a": 0, "b": 5}, {"a": NAN}, {"b": NAN}, {"a": 5}, {"b": 5}]):
        reflexes.step(seen(t, **values))
        held.append(any(it.holds for it in reflexes.holding))
    assert held == [True, True, True, True, False]


def test_the_first_value_of_a_gauge_in_the_action_is_a_reading_to_pass_on():
    reflexes = running("[gauge.dim]\ndark = 9\n" + rule("a", "p lt {dim}", 'repeat = "reading"'))
    assert reflexes.step(seen(0, a=1)) == []
    dim = Probe(Kind.DARK, level=9).key
    steps = (Observation(1, (Reading(dim, it),)) for it in (0.5, 0.5, NAN, 0.25))
    assert [it.clx for each in steps for it in reflexes.step(each)] == ["p lt 0.5", "p lt 0.25"]


def test_a_placeholder_computes_with_the_box():
    reflexes = running(rule('{ ocr_contains = "OK" }', "m {cx + 10} {CY} c"))
    found = Reading(Probe(Kind.TEXT, text="OK").key, 1, Region(0, 0, 20, 40))
    assert reflexes.step(Observation(0, (found,)))[0].clx == "m 20 20 c"


def test_an_alert_carries_its_values_and_outlives_an_unknown_one():
    alert = rule("gap > 1", 'v "{gap} {m} {b}"', 'severity = "critical"')
    reflexes = running('[gauge.gap]\nexpr = "a - 1"\n' + alert + rule("gap > 1"))
    spoken, quiet = reflexes.step(seen(0, a=3, b=math.inf))
    assert clx.parse(spoken.clx)[0].text == "2 unknown infinite"
    assert (spoken.severity, spoken.trigger) == ("critical", "gap > 1")
    values = {it.name: it.value for it in spoken.values}
    assert values == pytest.approx({"gap": 2, "a": 3, "m": NAN, "b": math.inf}, nan_ok=True)
    assert not (quiet.values or quiet.severity)


def test_a_local_only_sensor_counts_wherever_the_rule_reads_it():
    sources = (Source("screen", "screen", (Kind.DARK,), 9, 9, local_only=True),)
    gauges = '[gauge.dim]\ndark = 9\n[gauge.x]\nexpr = "dim * 2"\n'
    table = parse_table(files(gauges + rule("x > 1") + rule("a", 'v "{x}"') + rule("a")))
    assert [is_local_only(it, sources) for it in table.rules] == [True, True, False]
