"""From a script to its normal form, which parses back to the same script."""

from typing import assert_never

from saccade_core.clx import statements as st
from saccade_core.clx.keys import join_chord
from saccade_core.clx.sense_grammar import BARE_WORD
from saccade_core.clx.values import (
    Duration,
    Number,
    Placeholder,
    Text,
    TextTemplate,
    Variable,
    spell,
)

_ESCAPES = str.maketrans({"\n": r"\n", "\t": r"\t", '"': r"\"", "\\": "\\\\"})
_HOLDS = {st.Stroke.TAP: "", st.Stroke.DOWN: "d:", st.Stroke.UP: "u:"}
_CLICKS = {st.Stroke.TAP: "c", st.Stroke.DOWN: "d", st.Stroke.UP: "u"}
_BUTTONS = {"left": "", "right": ":r", "middle": ":m"}


def render(script: st.Script) -> str:
    """One line, with "; " between statements."""
    return "; ".join(map(_statement, script))


def _statement(statement: st.Statement) -> str:
    if isinstance(statement, st.InputStatement):
        words = _input(statement)
    elif isinstance(statement, st.FlowStatement):
        words = _flow(statement)
    else:
        words = _request(statement)
    return " ".join(filter(None, words))


def _input(statement: st.InputStatement) -> list[str]:
    match statement:
        case st.KeyStatement(stroke, modifiers, key):
            return ["k", _HOLDS[stroke] + join_chord(modifiers, key)]
        case st.TypeStatement(text):
            return ["k", _quoted(text)]
        case st.ClickStatement():
            return ["m", _click(statement)]
        case st.MoveStatement(x, y, relative, glide, click):
            place = [_signed(x), _signed(y)] if relative else [_value(x), _value(y)]
            return ["m", *_glided(place, glide), _click(click)]
        case st.MoveToMatchStatement(click):
            return ["m", "@last", _click(click)]
        case st.ScrollStatement(steps):
            return ["m", "s", _value(steps)]
        case st.PadButtonStatement(stroke, button):
            on_dpad = stroke is st.Stroke.TAP and button in st.DPAD
            return ["p", "dp" if on_dpad else "", _HOLDS[stroke] + button]
        case st.PadAxisStatement(control, values, glide):
            return ["p", control, *_glided([*map(_value, values)], glide)]
        case st.MidiStatement(port, message, values):
            return [port and f"@{port}:", "M", message, *map(_value, values)]
    assert_never(statement)


def _flow(statement: st.FlowStatement) -> list[str]:
    match statement:
        case st.WaitStatement(duration):
            return ["w", _value(duration)]
        case st.WaitForStatement(text, timeout, window, gone):
            return ["wf", "!" * gone + "window " * window + _quoted(text), _value(timeout)]
        case st.RepeatStatement(count, body):
            return ["r", _value(count), "{", render(body), "}"]
        case st.ParallelStatement(branches):
            return [" | ".join(map(_statement, branches))]
        case st.AssignStatement(name, value):
            return [f"${name}", "=", _value(value)]
        case st.LabelStatement(name):
            return [f":{name}"]
        case st.JumpStatement(label):
            return ["j", label]
    assert_never(statement)


def _request(statement: st.RequestStatement) -> list[str]:
    match statement:
        case st.RosStatement():  # first, as a guard prints one for each command
            return ["ros", statement.name, *map(_ros_value, statement.values)]
        case st.ScanStatement():
            return ["scan", statement.id, *_scan(statement), "{", render(statement.body), "}"]
        case st.ScanStopStatement(name):
            return ["scan_stop", name]
        case st.LookStatement():
            return ["look"]
        case st.SayStatement(text):
            return ["v", _quoted(text)]
        case st.SenseStatement(sensor, settings):
            return ["S", sensor, *_settings(settings)]
        case st.QueryStatement(sensor, settings):
            return ["?", sensor, *_settings(settings)]
    assert_never(statement)


def _value(value: Number | Duration) -> str:
    match value:
        case Duration(amount, unit):
            return _value(amount) + unit
        case Variable(name, _, negated):
            return "-" * negated + f"${name}"
        case Placeholder(name, _, negated):
            return "-" * negated + f"{{{name}}}"
    return spell(value)


def _signed(number: Number) -> str:
    text = _value(number)
    return text if text.startswith("-") else f"+{text}"


def _quoted(text: Text) -> str:
    parts = text.parts if isinstance(text, TextTemplate) else (text,)
    inner = "".join(p.translate(_ESCAPES) if isinstance(p, str) else _value(p) for p in parts)
    return f'"{inner}"'


def _click(click: st.ClickStatement | None) -> str:
    return _CLICKS[click.stroke] + _BUTTONS[click.button] if click else ""


def _glided(words: list[str], glide: Duration | Variable | None) -> list[str]:
    return [f"~{words[0]}", *words[1:], _value(glide)] if glide else words


def _scan(scan: st.ScanStatement) -> list[str]:
    words = [*map(_value, scan.region), f"dark>{_value(scan.pixels)}"]
    if scan.brightness != st.DEFAULT_BRIGHTNESS:
        words.append(f"bright<{_value(scan.brightness)}")
    if scan.cooldown != st.DEFAULT_COOLDOWN:
        in_ms = isinstance(scan.cooldown, Duration) and scan.cooldown.unit == "ms"
        words += "cooldown", _value(scan.cooldown).removesuffix("ms" if in_ms else "")
    return words


def _ros_value(value: Number | Text) -> str:
    if isinstance(value, float):
        return spell(value)
    if isinstance(value, str) and BARE_WORD.fullmatch(value):
        return value
    return _quoted(value) if isinstance(value, Text) else _value(value)


def _settings(settings: tuple[st.Setting, ...]) -> list[str]:
    return [word for s in settings for word in (s.name, s.mode, *map(_value, s.values))]
