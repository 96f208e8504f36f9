"""What a rule file is refused or warned for, and at which line."""

import pytest

from saccade_core.errors import BadInput
from saccade_core.rules import (
    MAX_FILE_BYTES,
    MAX_GAUGES,
    MAX_RULES,
)
from testbed.rule_texts import DECOYS, GAUGE, RULE, parse, triggered


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (RULE + 'cooldown = "5"', 4, 'cooldown = "5" needs a unit: write "5ms" or "5s"'),
        (RULE + "\n\nhold = 0.5", 6, "needs a unit"),
        (DECOYS + RULE + 'cooldown = "5"', 15, "needs a unit"),
        (DECOYS + DECOYS.replace('">0"', '">0",\n"<x"'), 22, "should be a comparison"),
        ("rule = [\n{trigger = {a = '>1'}, action = 'k a'},\n{acton = 1}]", 3, '"action"?'),
        (RULE + 'hold = "-1s"', 4, "not a usable duration"),
        (RULE + 'hold = "soon"', 4, "not a usable duration"),
        (RULE + 'repeat = "0s"', 4, 'at least "1ms"'),
        (RULE + 'cooldwon = "5s"', 4, 'unknown key "cooldwon": did you mean "cooldown"?'),
        (RULE + "zzz = 1", 4, "the keys here are id, trigger"),
        (RULE + 'Action = "k a"', 4, "repeats the key of line 3"),
        (RULE + 'action = "k a"', 4, "only once"),
        (RULE + "confidence = nan", 4, "from 0 to 1"),
        (RULE + "confidence = 87", 4, "from 0 to 1"),
        (RULE + "priority = true", 4, "whole number"),
        (RULE + "enabled = 2020-01-01", 4, "true or false"),
        (RULE + 'origin = "focus"', 4, "choose from user, learned"),
        (RULE + 'id = "scan:1"', 4, "reserved"),
        (RULE + 'id = "a"\n' + RULE + 'id = "a"', 8, 'r.toml:4 is also called "a"'),
        (RULE + RULE + "id = 1", 7, 'also called "1"'),
        (RULE + 'expect = { hp = ">0", within = 2 }', 4, "needs a unit"),
        (RULE + 'expect = { hp = ">0", witin = "2s" }', 4, '"within"?'),
        (RULE + "hold = 100ms", 4, "put text in quotes"),
        (RULE + "note = “low”", 4, "straight quotes"),
        (RULE + 'note = "low\n\n', 4, "close the quotes"),
        (RULE + 'note = """low\n\n' + RULE, 4, "close the quotes"),
        ("```toml\n" + RULE + "```", 1, "Markdown fence"),
        (RULE + "hold =\u00a0'1s'", 4, "no-break"),
        (RULE + "enabled = False", 4, "lower case"),
        ("\n[[rule]]\naction = 'k a'", 2, "has no trigger"),
        ("[[rule]]\ntrigger = { hp = '<1' }", 1, "has no action"),
        ("[[rule]]\n[rule.trigger]\nhp = '<1'\naction = 'k a'", 4, "belongs to the rule"),
        ("[rule]\naction = 'k a'", 1, "double brackets"),
        ("[[rules]]", 1, '"rule"?'),
        ("\naction = 'k a'", 2, "outside any rule"),
        ("[[gauge]]", 1, "[gauge.hp]"),
        ("rule = [1]", 1, "should be a table"),
        ("macros = 1\nversion = 2", 2, "later format"),
        (triggered(""), 3, "is empty"),
        (triggered('hp = "<nan"'), 3, "finite number"),
        (triggered("hp = nan"), 3, "finite number"),
        (triggered('hp = "<1e999"'), 3, "finite number"),
        (triggered("hp = 0.3"), 3, 'write "<0.3"'),
        (triggered('hp = "<0,3"'), 3, "decimal point"),
        (triggered('hp = "<1 000"'), 3, "should be a comparison"),
        (triggered("hp = []"), 3, "should be a comparison"),
        (triggered('ocr_contain = "OK"'), 3, '"ocr_contains"?'),
        (triggered('says = "hello"'), 3, "voice_keyword"),
        (triggered('ocr_contains = " "'), 3, "is empty"),
        (triggered('hp = "<1", region = [0, 0, 5, 5]'), 3, "goes only with"),
        (triggered('object = "cat", confidence = 0'), 3, "would match anything"),
        (triggered('audio_event = "beeb"'), 3, '"beep"?'),
        (triggered('key = "nokey"'), 3, "is not a key"),
        (triggered('pad = "z"'), 3, "is unknown"),
        (triggered('template = "img\\test.png"'), 3, "for a backslash"),
        ("[gauge]\ndark = 80", 2, "outside any gauge"),
        (triggered("midi_note = 128"), 3, "0 to 127"),
        (triggered('silent = { source = "mic" }'), 3, "how long"),
        (triggered('hp = "<1"', "k a\nfly"), 2, "in its line 2"),
        (triggered('hp = "<1"', "# nothing"), 2, "does nothing"),
        (triggered('hp = "<1"', "m {cx} {cy}"), 2, "needs ocr_contains"),
        (triggered('mana = "<1"', "p lt {hp}"), "2:17", "unknown placeholder"),
        (GAUGE.replace("color", "colour"), 3, '"color"?'),
        (GAUGE.replace("#d02020", "red"), 3, "#rrggbb"),
        (GAUGE.replace("200", "0"), 2, "no area"),
        (GAUGE.replace("10", "-10"), 2, "off any picture"),
        (GAUGE.replace("200", "nan"), 2, "four whole numbers"),
        (GAUGE.replace(", 8", ""), 2, "four whole numbers"),
        (GAUGE.replace("8]", "8\n\n"), 2, "end with ]"),
        (GAUGE + "tolerance = 0.1", 4, "0 to 255"),
        (GAUGE + "dark = 80", 4, "does not go with color"),
        (GAUGE.replace("hp", "key"), 1, "reserved"),
        (GAUGE.replace("hp", '"a b"'), 1, "cannot name a gauge"),
        ("[gauge.hp]\nregion = [0, 0, 1, 1]", 1, "measures nothing"),
        ("[gauge.a]\nchange = 'glanse'", 2, '"glance" or a duration'),
        ("[gauge.a]\nread = 'numbers'", 2, '"number"?'),
        ("[gauge.a]\ntopic = '/battery'", 2, "needs a field"),
        ("[gauge.a]\ntopic = '/a b'\nfield = 'x'", 2, "ROS topic"),
        ("[gauge.a]\ntopic = '/a'\nfield = 'x()'", 3, "should be a path"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else None,
)
def test_a_mistake_gets_its_line_and_its_cause(text, line, cause):
    with pytest.raises(BadInput) as refusal:
        parse(text)
    assert str(refusal.value).startswith(f"rules/r.toml:{line}: ")
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#" * (MAX_FILE_BYTES + 1), "too large"),
        (RULE * (MAX_RULES + 1), f":{3 * MAX_RULES + 1}: too many rules"),
        ("".join(f"gauge.g{n}.dark = 1\n" for n in range(MAX_GAUGES + 1)), "too many gauges"),
        ("a = " + "[" * 100_000, "nested too deeply"),
        ("a = " + "{a=" * 100_000, "nested too deeply"),
        ("a" + ".a" * 100_000 + " = 1", "nested too deeply"),
        ("[a" + ".a" * 100_000 + "]", "nested too deeply"),
        ("a = [" + "1," * 100_000 + "]", "too many items"),
        ("a = " + "9" * 100_000, "longer than"),
    ],
    ids=lambda text: text[:16],
)
def test_limits(text, cause):
    with pytest.raises(BadInput, match=cause):
        parse(text)


def test_the_most_rules_allowed_load():
    assert len(parse(GAUGE + RULE * MAX_RULES).rules) == MAX_RULES


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        (triggered('hpp = "<0.3"') + GAUGE, 'did you mean "hp"?'),
        (triggered('hp = "<30"') + GAUGE, 'did you mean "<30%"?'),
        (triggered('n = "<30%"') + "[gauge.n]\nread = 'number'", 'did you mean "<30"?'),
        (triggered('voice_keyword = "go"') + "hold = '1s'", "never fires"),
    ],
)
def test_a_doubtful_rule_loads_with_a_warning(text, doubt):
    (warning,) = parse(text).warnings
    assert warning.startswith("rules/r.toml:3: ") and doubt in warning
