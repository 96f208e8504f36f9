"""What rule files mean, and their normal form."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saccade_core.errors import BadInput
from saccade_core.observations import Kind, Probe, Region
from saccade_core.rules import (
    MAX_RULES,
    RuleFile,
    render_table,
    where,
)
from saccade_core.rules.parsing.outline import outline_of
from testbed.rule_texts import DECOYS, GAUGE, RULE, parse, triggered

EVERYTHING = """\
version = 1

[gauge.battery]
topic = "/battery"
field = "cells[3].percentage"

[gauge.door]
source = "webcam"
change = "glance"

[gauge.hp]
region = [10, 30, 200, 8]
color = "#dd2222"
tolerance = 40

[gauge.motion]
change = "1.5s"

[gauge.score]
region = [0, 0, 90, 20]
read = "number"

[gauge.shade]
dark = 80

[[rule]]
id = "dodge"
trigger = { hp = [">0.07", "<0.3"], score = "==-5" }
action = "k esc"
hold = "100ms"
cooldown = "2s"
repeat = "250ms"
priority = -2
origin = "learned"
state = "shadow"
expect = { hp = ">0.1", within = "2s" }
confidence = 0.87
note = "Say \\"when\\" — 日本"

[[rule]]
trigger = { ocr_contains = "Save as", source = "screen", region = [8, 6, 200, 60] }
action = "m {cx} {cy} c"

[[rule]]
trigger = { template = "images/ok.png", object = "person", confidence = 0.8 }
action = "look"

[[rule]]
trigger = { voice_keyword = "stop", audio_event = "bang", app = "xterm" }
action = "k a"

[[rule]]
trigger = { key = "c-f8", pad = "a", midi_note = 60, silent = { source = "/scan", for = "5s" } }
action = "p a"
enabled = false
"""


def test_the_normal_form_of_a_normal_file_is_that_file():
    assert render_table(parse(EVERYTHING)) == EVERYTHING
    assert parse(EVERYTHING).warnings == ()


def test_probes_and_devices_are_those_of_enabled_rules():
    table = parse(EVERYTHING)
    assert table.probes == (
        Probe(Kind.COLOR, "", Region(10, 30, 200, 8), "#dd2222", 40),
        Probe(Kind.NUMBER, "", Region(0, 0, 90, 20)),
        Probe(Kind.TEXT, "screen", Region(8, 6, 200, 60), "Save as"),
        Probe(Kind.TEMPLATE, text="rules/images/ok.png", level=0.8),
        Probe(Kind.OBJECT, text="person", level=0.8),
        Probe(Kind.KEYWORD, text="stop"),
        Probe(Kind.SOUND, text="bang"),
        Probe(Kind.APP, text="xterm"),
    )
    assert table.devices == {"desktop"}


def test_the_first_published_table_loads_with_its_one_warning(shared_data):
    table = parse((shared_data / "rules" / "seed.toml").read_text())
    assert len(table.rules) == 3
    (warning,) = table.warnings
    assert warning.startswith('rules/r.toml:2: no gauge is named "hp_ratio"')


@pytest.mark.parametrize(
    ("clean", "as_written"),
    [
        ("\n", "\r\n"),
        ("version = 1\n", ""),
        ('"<0.3"', '" < 0.30 "'),
        ('"<0.3"', '"<30%"'),
        ('"<0.3"', '"< 30 %"'),
        ('"<0.3"', '"<.3"'),
        ('">0.07"', '">7%"'),
        ('"==-5"', '"= −5.0"'),
        ('hp = [">0.07", "<0.3"], score = "==-5"', 'SCORE = "==-5", Hp = ["<0.3", ">0.07"]'),
        ("[gauge.hp]", '[Gauge."HP"]'),
        ("[[rule]]\ntrigger = { ocr_contains", "[[Rule]]\nTRIGGER = { OCR_Contains"),
        ('"#dd2222"', '"#D22"'),
        ('"#dd2222"', "[221, 34, 34]"),
        ("tolerance = 40\n", ""),
        ("dark = 80", "dark = 80.0"),
        ('"k esc"', '"k   Escape # leave"'),
        ('"100ms"', '"0.1 S"'),
        ("0.87", '"87%"'),
        (', within = "2s"', ""),
        ("{cx}", "{CX}"),
        ('"images/ok.png"', "'.\\images\\ok.png'"),
        ('"screen"', '"Screen"'),
        ('"c-f8"', '"c-F8"'),
        ('pad = "a"', 'pad = "A"'),
        ("Save as", " Save\u00a0 as"),
        ("Say ", "Say\u00a0"),
        ("= 60", '= "60"'),
    ],
)
def test_other_spellings_mean_the_same(clean, as_written):
    assert clean in EVERYTHING
    table = parse(EVERYTHING.replace(clean, as_written))
    assert table == parse(EVERYTHING)
    assert render_table(table) == EVERYTHING


def test_files_form_one_table():
    table = parse(RULE + RULE + 'id = "b"', GAUGE + RULE)
    assert [rule.name for rule in table.rules] == ["1", "b", "3"]
    assert (table.warnings, len(table.probes)) == ((), 1)
    assert where(table, table.probes[0]) == "live.toml:1"


def test_the_limit_on_rules_is_for_the_whole_table():
    with pytest.raises(BadInput, match=r"^live\.toml:4: too many rules"):
        parse(RULE * (MAX_RULES - 1), RULE * 2)


def test_two_files_must_agree_on_a_gauge():
    assert len(parse(GAUGE, GAUGE).gauges) == 1
    with pytest.raises(BadInput, match=r"^live\.toml:2: .*differently at rules/r\.toml:1"):
        parse(GAUGE, "\n" + GAUGE.replace("200", "100"))


def toml_string(text):
    return '"' + "".join(f"\\U{ord(character):08x}" for character in text) + '"'


WORDS = st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1)


@given(
    words=WORDS,
    note=st.text(),
    threshold=st.floats(allow_nan=False, allow_infinity=False),
    amount=st.integers(1, 3000),
    unit=st.sampled_from(["ms", "s", "f", ".25ms", ".001s"]),
)
def test_the_normal_form_reads_back_as_the_same_table(words, note, threshold, amount, unit):
    words = toml_string(words)
    text = triggered(f'"größe" = "<{threshold}", ocr_contains = {words}, template = {words}')
    table = parse(f'{text}note = {toml_string(note)}\nhold = "{amount}{unit}"')
    assert parse(render_table(table)) == table


@given(
    st.lists(st.tuples(st.integers(0, len(EVERYTHING)), st.integers(0, 12), st.text(max_size=3)))
)
def test_a_damaged_file_loads_or_gets_one_located_line(edits):
    text = EVERYTHING
    for start, length, insertion in edits[:2]:
        text = text[:start] + insertion + text[start + length :]
    try:
        table = parse(text)
    except BadInput as error:
        path, line, cause = str(error).split(":", 2)
        assert path == "rules/r.toml" and 1 <= int(line) <= text.count("\n") + 1
        assert cause.isprintable()
    else:
        assert parse(render_table(table)) == table


@given(st.integers(0, len(EVERYTHING)))
def test_a_half_written_file_is_refused_or_is_a_start_of_the_table(length):
    try:
        table = parse(EVERYTHING[:length])
    except BadInput:
        return
    assert table.rules[:-1] == parse(EVERYTHING).rules[: max(0, len(table.rules) - 1)]


def key_paths(value, path=()):
    steps = value.items() if isinstance(value, dict) else enumerate(value)
    for step, inner in steps:
        yield (*path, step)
        if isinstance(inner, dict | list):
            yield from key_paths(inner, (*path, step))


@pytest.mark.parametrize(
    "text",
    [
        EVERYTHING,
        DECOYS,
        "a . 'b.c' . \"d\\u0065\" = 1979-05-27 07:32:00.5+01:00 # x\n[[t.u]]\n[[t.u]]\n[t.u.v]",
        "a = [[1.5e-3, +inf], [], {b = {}}, ]\n'' = ''''a'''''\nc = \"\"\nd = \"\"\"\\\n\"\"\"",
        "[[a]]\n[[a.b]]\n[[a]]\n[[a.b]]\nc = 1\n[[a.b]]\nd.e = 2",
    ],
    ids=range(5),
)
def test_the_outline_finds_every_key_that_tomllib_does(text):
    assert set(outline_of(RuleFile("f", text)).lines) == set(key_paths(tomllib.loads(text)))
