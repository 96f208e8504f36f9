from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from saccade_core import clx
from saccade_core.clx import ClxError, StreamParser, fill, parse, render
from testbed.clx_scripts import PLACEHOLDERS, scripts

FRAGMENTS = [
    *clx.VERBS,
    *' \n;#|{}"\\$:@~+-=!0.',
    *("{cx}", "$x", "1", "ms", "a", "c-", "d:", "dark>", "cooldown", "window", "nan", "1e9"),
    *("\x00", "\ud800", "\u2028", "İ", "ß", "²"),
]
noise = st.lists(st.sampled_from(FRAGMENTS), max_size=4).map("".join)


@st.composite
def damaged_scripts(draw):
    """Mostly right, so that the parser gets far before it meets the fault."""
    text = draw(scripts(placeholders=True))
    at = draw(st.integers(0, len(text)).map(lambda from_end: len(text) - from_end))
    return text[:at] + draw(noise) + text[at + draw(st.integers(0, 3)) :]


def streamed(chunks):
    stream, statements = StreamParser(PLACEHOLDERS), []
    try:
        for chunk in chunks:
            statements += stream.feed(chunk)
        statements += stream.finish()
    except ClxError as error:
        return statements, error.args
    return statements, None


@settings(max_examples=150)
@given(damaged_scripts() | st.text())
def test_any_text_gives_a_script_that_round_trips_or_a_located_error(text):
    try:
        script = parse(text, PLACEHOLDERS)
    except ClxError as error:
        assert 1 <= error.column <= len(text.split("\n")[error.line - 1]) + 1
        assert error.cause.isprintable()
    else:
        assert parse(render(script), PLACEHOLDERS) == script


@given(scripts(placeholders=True))
def test_the_normal_form_is_one_line_and_round_trips(text):
    script = parse(text, PLACEHOLDERS)
    assert len(render(script).splitlines()) == 1
    assert parse(render(script), PLACEHOLDERS) == script


@given(st.text(max_size=3) | noise, st.sampled_from(["", "c-", "Shift+", "s-"]))
def test_a_chord_in_normal_form_is_a_key_statement(key, prefix):
    normal = None
    with suppress(ClxError):
        normal = clx.parse_chord(prefix + key)
    if normal:
        assert render(parse(f"k {normal}")) == f"k {normal}"
        assert clx.split_chord(normal) == clx.split_chord((prefix + key).strip())


@given(scripts(placeholders=True) | damaged_scripts(), st.integers(1, 12))
def test_any_chunking_gives_the_same_result(text, size):
    statements, error = streamed(text[at : at + size] for at in range(0, len(text), size))
    assert (statements, error) == streamed([text])
    try:
        assert (parse(text, PLACEHOLDERS), None) == (tuple(statements), error)
    except ClxError as whole:
        assert whole.args == error


@given(
    scripts(placeholders=True),
    st.floats(allow_nan=False, allow_infinity=False) | st.floats(-2, 2),
    noise | st.text(),
)
def test_a_filled_value_cannot_add_or_change_a_command(text, cx, label):
    script = parse(text + '\nk "{label}"; m {cx} {cx}', PLACEHOLDERS)
    if "ros" in clx.devices(script):
        cx %= 1e9  # ros refuses a huge number, where the others clamp it
    filled = fill(script, {"cx": cx, "label": label})
    read_back = parse(render(filled))
    assert read_back == filled
    assert list(map(type, clx.walk(read_back))) == list(map(type, clx.walk(script)))
    assert read_back[-2].text.splitlines() in ([], [read_back[-2].text])
    assert not read_back[-1].relative
