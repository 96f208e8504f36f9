"""The arguments of `k`, `m`, `p` and `M`."""

from saccade_core.clx import statements as st
from saccade_core.clx.cursor import COORDINATE, TokenCursor
from saccade_core.clx.errors import ClxError, unknown
from saccade_core.clx.keys import split_chord
from saccade_core.clx.values import Bounds

_DISTANCE = Bounds("a distance", -32_767, 32_767, whole=True)
_SCROLL = Bounds("a scroll", -100, 100, whole=True)
_STICK = Bounds("a stick's position", -1, 1)
_TRIGGER = Bounds("a trigger's position", 0, 1)
_NOTE = Bounds("a note", 0, 127, whole=True)

_MIDI_MESSAGES = {
    "n": (_NOTE, Bounds("a velocity", 0, 127, whole=True)),
    "o": (_NOTE,),
    "cc": (Bounds("a controller", 0, 127, whole=True), Bounds("a value", 0, 127, whole=True)),
    "pb": (Bounds("a pitch bend", 0, 16_383, whole=True),),
    "pc": (Bounds("a program", 0, 127, whole=True),),
}

_HOLDS = {"d:": st.Stroke.DOWN, "u:": st.Stroke.UP}
_CLICKS = {
    letter + suffix: st.ClickStatement(stroke, button)
    for letter, stroke in {"c": st.Stroke.TAP, "d": st.Stroke.DOWN, "u": st.Stroke.UP}.items()
    for suffix, button in {"": "left", ":l": "left", ":r": "right", ":m": "middle"}.items()
}


def key(cursor: TokenCursor) -> st.Statement:
    if cursor.ahead.kind == "text":
        return st.TypeStatement(cursor.text("text to type"))
    stroke, chord = _stroke(cursor.word("a key, or text in double quotes"))
    return st.KeyStatement(stroke, *split_chord(chord))


def mouse(cursor: TokenCursor) -> st.Statement:
    if cursor.has_number:
        return _move(cursor)
    if not cursor.has_argument:
        cursor.take()
        raise cursor.expected('a position or a click, as in "m 500 300" or "m c"')
    word = cursor.choice("mouse action", (*_CLICKS, "s", "@last"))
    if word == "s":
        return st.ScrollStatement(cursor.number(_SCROLL))
    return st.MoveToMatchStatement(_click(cursor)) if word == "@last" else _CLICKS[word]


def pad(cursor: TokenCursor) -> st.Statement:
    stroke, name = _stroke(cursor.word("a gamepad button, stick or trigger").lower())
    if stroke is st.Stroke.TAP and name == "dp":
        return st.PadButtonStatement(stroke, cursor.choice("direction", st.DPAD))
    if stroke is st.Stroke.TAP and name in st.PAD_AXES and cursor.has_argument:
        return _axes(cursor, name)
    if name not in st.PAD_BUTTONS and name not in st.DPAD:
        raise ClxError(unknown("gamepad button", name, st.PAD_BUTTONS))
    return st.PadButtonStatement(stroke, name)


def midi(cursor: TokenCursor, port: str = "") -> st.Statement:
    message = cursor.choice("MIDI message", _MIDI_MESSAGES)
    values = tuple(cursor.number(bounds) for bounds in _MIDI_MESSAGES[message])
    return st.MidiStatement(port, message, values)


def _stroke(word: str) -> tuple[st.Stroke, str]:
    stroke = _HOLDS.get(word[:2].lower())
    return (st.Stroke.TAP, word) if stroke is None else (stroke, word[2:])


def _click(cursor: TokenCursor) -> st.ClickStatement | None:
    if cursor.has_number:
        cursor.take()
        raise cursor.expected('a click or the end (a glide is written "m ~800 400 200ms")')
    return _CLICKS[cursor.choice("click", _CLICKS)] if cursor.has_argument else None


def _move(cursor: TokenCursor) -> st.MoveStatement:
    word = cursor.take().text
    first = word.removeprefix("~")
    signed = cursor.ahead.text.startswith(("+", "-"))
    relative = first.startswith(("+", "-")) or (signed and first == "0")
    bounds = _DISTANCE if relative else COORDINATE
    x = cursor.number(bounds, first)
    if signed and not relative:
        raise ClxError('sign both numbers to move by them ("m +5 -3"), or neither to move there')
    y = cursor.number(bounds)
    glide = cursor.duration() if word != first else None
    return st.MoveStatement(x, y, relative, glide, _click(cursor))


def _axes(cursor: TokenCursor, control: str) -> st.PadAxisStatement:
    is_stick = len(st.PAD_AXES[control]) == 2
    bounds = _STICK if is_stick else _TRIGGER
    word = cursor.word(bounds.what)
    values = [cursor.number(bounds, word.removeprefix("~"))]
    if is_stick:
        values.append(cursor.number(bounds))
    glide = cursor.duration() if word.startswith("~") else None
    return st.PadAxisStatement(control, tuple(values), glide)
