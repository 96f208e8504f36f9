import shutil

import pytest

from benchmarks import keyword

pytestmark = pytest.mark.integration


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is missing")
def test_both_sides_find_the_word_and_the_reading_follows_it():
    ours, stock, _, delay = keyword.run(rounds=1).timings
    assert (ours.missed, stock.missed) == (0, 0)
    assert len(delay.samples_ms) == 1
    assert delay.median_ms > 0
