"""A class's name says which class it is, in whichever package it is read."""

import re
from collections import Counter
from pathlib import Path

SOURCES = Path(__file__).parents[2] / "src"
# Both classes of each pair are public, or name a message that bags hold.
FIXED_BY_THE_RELEASE = {"Look", "Note", "State"}


def test_no_two_classes_share_a_name():
    texts = (path.read_text() for path in SOURCES.glob("*/saccade*/**/*.py"))
    names = Counter(it for text in texts for it in re.findall(r"(?m)^class ([A-Z]\w*)", text))
    assert {name for name, count in names.items() if count > 1} == FIXED_BY_THE_RELEASE
