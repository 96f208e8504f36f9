"""The arguments of `wf`, `S`, `?` and `ros`."""

import re

from saccade_core.clx import statements as st
from saccade_core.clx.cursor import TokenCursor
from saccade_core.clx.errors import ClxError, unknown
from saccade_core.clx.values import ANY_NUMBER, Bounds, Duration, Number, Text

# Text that `ros` takes without quotes. "nan" and "inf" must not pass for numbers further on.
BARE_WORD = re.compile(r"(?!(?i:nan|inf|infinity)\Z)[A-Za-z_][A-Za-z0-9_]*")

_DEFAULT_TIMEOUT = Duration(5, "s")
# CapsLockX tells these apart by the accessibility tree. To OCR they are all text.
_TEXT_ROLES = ("txt", "btn", "field")

_CAMERAS = ("screen", "webcam", "camera", "rtsp", "http", "av", "file", "bag", "topic", "stub")
_CAMERA = re.compile(rf"(?:{'|'.join(_CAMERAS)})(?:[_:][0-9]+)?|bag_[a-z0-9_]+")
_MODES = {
    "screen": ("ocr", "image", "delta", "yolo", "full", "live"),
    "key": ("event", "filtered", "cooked", "raw"),
    "mouse": ("moved", "event", "pos", "delta"),
    "pad": ("event", "stick", "full"),
    "voice": ("stt", "level", "audio"),
    "audio": ("level", "fft"),
}
_MODES_WITH_RATE = {("mouse", "pos"), ("pad", "stick"), ("pad", "full"), ("audio", "level")}
_SETTINGS = {
    **dict.fromkeys(_MODES, ("on", "off", "mode")),
    **dict.fromkeys(("app", "midi", "clip"), ("on", "off")),
    "screen": ("on", "off", "mode", "fps", "res", "region", "full"),
    "all": ("on", "off", "low", "high"),
}
_QUERIES = ("screen", "mouse", "key", "pad", "app", "clip", "time", "sys")

_RATE = Bounds("a rate in Hz", 0.001, 1000)
_SETTING_BOUNDS = {
    "fps": Bounds("a frame rate", 0.001, 240),
    "res": Bounds("a resolution", 16, 8192, whole=True),
}


def wait_for(cursor: TokenCursor) -> st.Statement:
    gone, role = False, ""
    text: Text | None = None
    while text is None and cursor.ahead.kind == "word":
        word = cursor.take().text
        gone |= word.startswith("!")
        word = word.removeprefix("!")
        if not role and word.lower() in ("window", *_TEXT_ROLES):
            role = word.lower()
        elif word[:1].isalpha() and word.isalnum() and cursor.ahead.kind != "text":
            text = word
        elif word:
            raise cursor.expected('the text to wait for in double quotes, or "window" before it')
    if text is None:
        text = cursor.text("the text to wait for")
    if isinstance(text, str) and not text.strip():
        raise ClxError("the text to wait for is empty")
    timeout = cursor.duration() if cursor.has_argument else _DEFAULT_TIMEOUT
    return st.WaitForStatement(text, timeout, role == "window", gone)


def sense(cursor: TokenCursor) -> st.Statement:
    sensor, kind = _sensor(cursor, tuple(_SETTINGS))
    settings = [_setting(cursor, kind)]
    while cursor.has_argument:
        settings.append(_setting(cursor, kind))
    return st.SenseStatement(sensor, tuple(settings))


def query(cursor: TokenCursor) -> st.Statement:
    sensor, kind = _sensor(cursor, _QUERIES)
    settings = []
    while kind == "screen" and cursor.has_argument:
        name = cursor.choice("query", ("ocr", "yolo", "region"))
        settings.append(st.Setting(name, values=cursor.region() if name == "region" else ()))
    return st.QueryStatement(sensor, tuple(settings))


def ros(cursor: TokenCursor) -> st.Statement:
    name = cursor.name("the name of an output")
    values: list[Number | Text] = []
    while cursor.has_argument:
        if cursor.ahead.kind == "text":
            values.append(cursor.text("a value"))
        elif BARE_WORD.fullmatch(cursor.ahead.text):
            values.append(cursor.take().text)
        else:
            values.append(cursor.number(ANY_NUMBER))
    return st.RosStatement(name, tuple(values))


def _sensor(cursor: TokenCursor, kinds: tuple[str, ...]) -> tuple[str, str]:
    """Its name, and its row in the tables: every camera shares the screen's."""
    name = cursor.word("a sensor").lower()
    kind = "screen" if _CAMERA.fullmatch(name) else name
    if kind not in kinds:
        raise ClxError(unknown("sensor", name, {*kinds, *_CAMERAS}))
    return name, kind


def _setting(cursor: TokenCursor, kind: str) -> st.Setting:
    name = cursor.choice("setting", _SETTINGS[kind])
    if name == "mode":
        mode = cursor.choice("mode", _MODES[kind])
        has_rate = (kind, mode) in _MODES_WITH_RATE and cursor.has_number
        rate = (cursor.number(_RATE),) if has_rate else ()
        return st.Setting(name, "event" if mode == "filtered" else mode, rate)
    if name in _SETTING_BOUNDS:
        return st.Setting(name, values=(cursor.number(_SETTING_BOUNDS[name]),))
    return st.Setting(name, values=cursor.region() if name == "region" else ())
