import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saccade_core.clx import KEY_NAMES, MODIFIERS, PAD_BUTTONS, parse
from saccade_core.effects import Bend, Control, Note
from saccade_core.senses.events import Sense, Tuning
from saccade_core.senses.reporters import raw, reporter_for

MODES = {
    Sense.KEY: ("event", "filtered", "cooked", "raw"),
    Sense.MOUSE: ("moved", "event", "pos", "delta"),
    Sense.PAD: ("event", "stick", "full"),
    Sense.MIDI: ("on",),
}


class Feed:
    """Polls when due, as the node does."""

    def __init__(self, sense, mode, rate_hz=0.0):
        self.sense, self.t, self.reports = sense, 0.0, []
        self.reporter = reporter_for("source", sense)
        self.tune(mode, rate_hz)

    def tune(self, mode, rate_hz=0.0):
        self.reports += self.reporter.tune(Tuning("source", self.sense, mode, rate_hz), self.t)

    def take(self, *events, every_s=0.01):
        for event in events:
            self.reports += self.reporter.take(event, self.t)
            self.wait(every_s)
        return self

    def wait(self, seconds):
        end = self.t + seconds
        while (due := self.reporter.due) is not None and due <= end:
            self.t = max(self.t, due)
            self.reports += self.reporter.poll(self.t)
            assert self.reporter.due is None or self.reporter.due > self.t, "the node would spin"
        self.t = end
        return self

    def answer(self):
        (report,) = self.reporter.query(self.t)
        assert report.asked
        return f"{report.note} {report.body}".strip()

    @property
    def lines(self):
        return [f"{report.note} {report.body}".strip() for report in self.wait(60).reports]


def typing(text):
    return [e for c in text for e in (raw.KeyDown(1, c.lower(), (), c), raw.KeyUp(1))]


def motion(x, y, dx, dy):
    return raw.PointerAt(x, y), raw.MouseMoved(dx, dy)


characters = st.characters().filter(lambda c: c.isprintable() and not c.isspace())
codes, bits7, unit = st.integers(0, 4), st.integers(0, 127), st.floats(-1, 1)
EVENTS = {
    Sense.KEY: st.builds(raw.KeyUp, codes)
    | st.builds(
        raw.KeyDown,
        codes,
        st.sampled_from(("", *KEY_NAMES, *MODIFIERS, *';#|"{}$:-+[')) | characters,
        st.sampled_from([(), ("shift",), ("ctrl",), ("ctrl", "alt")]),
        st.text(max_size=3),
        st.booleans(),
    ),
    Sense.MOUSE: st.builds(raw.PointerAt, st.integers(0, 9), st.integers(0, 9))
    | st.builds(raw.MouseMoved, st.floats(-1e5, 1e5), unit)
    | st.builds(raw.MouseButton, st.sampled_from(["left", "right"]), st.booleans())
    | st.builds(raw.WheelTurned, st.integers(-90, 90)),
    Sense.PAD: st.builds(raw.PadPressed, st.sampled_from(PAD_BUTTONS), st.booleans())
    | st.builds(raw.PadMoved, st.just("ls"), st.tuples(unit, unit))
    | st.builds(raw.PadMoved, st.just("rt"), st.tuples(st.floats(0, 1)))
    | st.just(raw.PadPlugged(True)),
    Sense.MIDI: st.builds(Note, st.just(""), bits7, bits7)
    | st.builds(Control, st.just(""), bits7, bits7)
    | st.builds(Bend, st.just(""), st.integers(0, 16383)),
}


@pytest.mark.parametrize("sense", MODES)
@settings(max_examples=50)
@given(data=st.data())
def test_lines_are_clx_in_order_and_none_comes_while_off(sense, data):
    feed = Feed(sense, "off")
    context = st.tuples(st.sampled_from(("off", *MODES[sense])), st.lists(EVENTS[sense]))
    for mode, events in data.draw(st.lists(context, max_size=3)):
        count = len(feed.reports)
        feed.tune(mode)
        feed.take(*events, every_s=0.07)
        assert mode != "off" or (len(feed.reports), feed.reporter.due) == (count, None)
    reports = feed.wait(60).reports + feed.reporter.query(feed.t)
    assert [report.t for report in reports] == sorted(report.t for report in reports)
    for report in reports:
        assert report.tag == sense.upper()
        assert len(report.body.splitlines()) <= 1
        assert parse(report.body) if report.body else report.note


def test_pictures_and_sound_have_no_reporter():
    senses = (Sense.SCREEN, Sense.CAMERA, Sense.VOICE, Sense.AUDIO)
    assert not any(reporter_for("source", sense) for sense in senses)


@pytest.mark.parametrize("mode", ["off", "event", "filtered"])
@given(key=characters, shifted=st.booleans(), indirect=st.booleans())
def test_no_character_is_told_by_default_even_when_asked(mode, key, shifted, indirect):
    feed = Feed(Sense.KEY, mode).take(raw.KeyDown(1, key, ("shift",) * shifted, key, indirect))
    assert (feed.lines, feed.answer()) == ([], "none")


@given(st.text(st.sampled_from('[KEY t=1]"\\;#{}é '), min_size=1))
def test_a_burst_parses_back_to_its_text_and_holds_no_tag(text):
    lines = Feed(Sense.KEY, "cooked").take(*typing(text)).lines
    assert "".join(statement.text for line in lines for statement in parse(line)) == text
    assert all(line.count("[") == line.count('["') for line in lines)


def test_a_burst_ends_at_a_pause_and_is_bounded():
    feed = Feed(Sense.KEY, "cooked").take(*typing("ab")).wait(1.1).take(*typing("c" * 201))
    assert feed.lines == ['k "ab"', f'k "{"c" * 200}"', 'k "c"']


@pytest.mark.parametrize("before", ["off", "event", "cooked"])
@pytest.mark.parametrize("after", ["off", "event", "cooked", "raw"])
def test_what_was_typed_in_one_mode_stays_out_of_the_next(before, after):
    feed = Feed(Sense.KEY, before).take(*typing("secret")[:-1])
    feed.tune(after)
    assert feed.take(raw.KeyUp(1)).lines == ['k "secret"'] * (before == after == "cooked")


def test_raw_mode_catches_up_on_a_modifier_and_lets_go_with_the_last_of_a_pair():
    feed = Feed(Sense.KEY, "event").take(raw.KeyDown(1, "shift"))
    feed.tune("raw")
    feed.take(raw.KeyDown(3, "a", ("shift",), "A"))
    assert feed.answer() == "k d:shift; k d:a"
    feed.take(raw.KeyDown(2, "shift", ("shift",)), *map(raw.KeyUp, (1, 3, 2)))
    assert feed.lines == ["k d:shift", "k d:a", "k d:shift", "k u:a", "k u:shift"]


def test_a_long_press_is_a_hold_and_wheel_steps_join():
    feed = Feed(Sense.MOUSE, "event").take(raw.PointerAt(520, 295))
    feed.take(raw.MouseButton("left", True), raw.MouseButton("left", False), every_s=0.5)
    feed.take(*[raw.WheelTurned(-1)] * 3, raw.WheelTurned(1))
    assert feed.lines == ["m 520 295 d", "m 520 295 u", "m s -3", "m s 1"]


@pytest.mark.parametrize("rate_hz", [2, 30])
def test_positions_keep_to_their_rate_and_end_where_the_pointer_did(rate_hz):
    events = [event for x in range(1, 1001) for event in motion(x, 7, 1, 0)]
    lines = Feed(Sense.MOUSE, "pos", rate_hz).take(*events, every_s=0.001).lines
    assert abs(len(lines) - 2 * rate_hz) <= 1
    assert lines[-1] == "m 1000 7"


def test_deltas_add_up_though_each_is_under_a_pixel():
    lines = Feed(Sense.MOUSE, "delta").take(*motion(5, 5, 0.25, -0.5) * 100).lines
    moves = [parse(line)[0] for line in lines]
    assert (sum(move.x for move in moves), sum(move.y for move in moves)) == (25, -50)


@pytest.mark.parametrize(
    ("mode", "lines"),
    [
        ("event", ["p ls 0.5 0", "p rt 0.6", "p d:a", "p u:a", "p ls 0 0"]),
        ("stick", ["p ls 0.5 0", "p ls 0.55 0", "p ls 0 0"]),
        ("full", ["p ls 0.5 0", "p ls 0.55 0", "p rt 0.6", "p d:a", "p u:a", "p ls 0 0"]),
    ],
)
def test_each_pad_mode_tells_its_share(mode, lines):
    tilts = [raw.PadMoved("ls", (x, 0.0)) for x in (0.5, 0.55, 0.0)]
    presses = raw.PadMoved("rt", (0.6,)), raw.PadPressed("a", True), raw.PadPressed("a", False)
    assert Feed(Sense.PAD, mode).take(*tilts[:2], *presses, tilts[2], every_s=1).lines == lines


def test_a_direction_is_a_tap_and_then_a_hold_if_it_lasts():
    events = raw.PadPressed("right", True), raw.PadPressed("right", False)
    feed = Feed(Sense.PAD, "event").take(*events).take(*events, every_s=1)
    assert feed.lines == ["p dp right", "p dp right", "p d:right", "p u:right"]


def test_a_wheel_is_thinned_to_its_latest_value_but_a_pedal_is_not():
    sweep = [Control("", 1, value) for value in range(81)]
    events = *sweep, Control("", 64, 127), Control("", 64, 0), Note("", 60, 100)
    feed = Feed(Sense.MIDI, "on").take(*events, every_s=0.001)
    assert feed.lines == ["M cc 1 0", "M cc 1 80", "M cc 64 127", "M cc 64 0", "M n 60 100"]
    assert feed.answer() == "M n 60 100"


def test_a_busy_title_is_thinned_but_a_new_program_is_told_at_once():
    feed = Feed(Sense.APP, "off").take(raw.WindowActive("Player", "0"))
    feed.tune("on")
    feed.take(*(raw.WindowActive("Player", str(n)) for n in range(1, 4))).wait(5)
    feed.take(raw.WindowActive("Player", "3", geometry=(1, 2, 3, 4)))
    feed.take(raw.WindowActive("Game", "Go", fullscreen=True), raw.WindowActive(excluded=True))
    assert feed.lines == [
        *('name="Player" title="0"', 'name="Player" title="3"'),
        *('name="Game" title="Go" fullscreen=true', "withheld"),
    ]


@given(st.text(min_size=1), st.sampled_from([1, 1000]))
def test_text_from_the_world_is_one_short_line_without_a_tag(text, times):
    text *= times
    (clip,) = Feed(Sense.CLIP, "on").take(raw.Clipped(raw.CopiedText(text))).lines
    (app,) = Feed(Sense.APP, "on").take(raw.WindowActive(text, text)).lines
    for line in (clip, app):
        assert line.isprintable()
        assert "[" not in line
        assert len(line) < 520


def test_a_copy_made_while_off_is_told_only_when_asked():
    copied = raw.Clipped(raw.CopiedText("a"))
    feed = Feed(Sense.CLIP, "off").take(copied)
    feed.tune("on")
    assert (feed.take(copied).lines, feed.answer()) == ([], 'text "a"')


def test_the_machine_is_told_at_its_rate():
    state = raw.SystemState("linux", 12.2, 0.5, 2**33, 2**34, 85, False, (2560, 1600), 60)
    line = "os=linux cpu=12% load=0.5 mem=8.0GB/16.0GB battery=85% display=2560x1600@60Hz"
    assert Feed(Sense.SYS, "on", 0.2).take(*[state] * 10, every_s=1).lines == [line] * 3
