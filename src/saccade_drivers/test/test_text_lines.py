import pytest
from hypothesis import given
from hypothesis import strategies as st

from saccade_core.observations import Region
from saccade_drivers.perceivers.text_lines import Line, find_phrase, in_reading_order


def line(text, x=0, y=0):
    """Each character is 10 pixels wide."""
    return Line(text, 1.0, tuple(Region(x + 10 * i, y, 10, 20) for i in range(len(text))))


def covered(text, box):
    return box and text[box.x // 10 : (box.x + box.width) // 10]


@pytest.mark.parametrize(
    ("text", "phrase", "found"),
    [
        ("Cancel OK", "ok", "OK"),
        ("BOOK look OKAY OK2", "OK", None),
        ("(OK!)", "OK", "OK"),
        ("Save  As…", "save as", "Save  As"),
        ("Save As…", "save as...", "Save As…"),
        ("Save As", "save as...", None),
        ("Hello, world", "hello world", "Hello, world"),
        ("notable", "not able", None),
        ("You can’t go", "can", None),
        ("You can’t go", "can't", "can’t"),
        ("Version 3.5", "5", None),
        ("Straße zu", "STRASSE", "Straße"),
        ("Café", "cafe\u0301", "Café"),
        ("réfuse", "Refuse", "réfuse"),
        ("バス", "ハス", None),
        ("请点击确定按钮", "确定", "确定"),
        ("按OK键", "ok", "OK"),
        ("C and C++", "c++", "C++"),
        ("abc", ".*", None),
    ],
)
def test_phrases_are_whole_words_in_any_case(text, phrase, found):
    assert covered(text, find_phrase([line(text)], phrase)) == found


def test_a_button_wins_over_the_sentence_that_names_it():
    lines = [line("Press OK to go on"), line("OK", 300, 90)]
    assert find_phrase(lines, "OK") == Region(300, 90, 20, 20)


@given(st.text(min_size=1), st.text())
def test_any_text_can_be_searched_for_any_phrase(text, phrase):
    whole = line(text)
    box = find_phrase([whole], phrase)
    assert box is None or box.fits(whole.box.width, whole.box.height)


def test_rows_go_down_and_only_close_pieces_join():
    pieces = [line("last", 0, 50), line("far", 300, 0), line("OVER", 48, 0), line("GAME", 0, 3)]
    assert [found.text for found in in_reading_order(pieces)] == ["GAME OVER", "far", "last"]
