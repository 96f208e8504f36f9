import pytest

from benchmarks import transcription
from saccade_core.errors import Unavailable
from saccade_drivers.settings.sound import SoundSettings
from testbed.sounds import people

pytestmark = pytest.mark.integration


def test_read_sentences_are_transcribed_no_worse_than_by_stock():
    people("librivox/*.wav")  # skips where they are missing
    report = transcription.run(SoundSettings())
    (target,) = report.targets
    assert target.met, target.claim
    assert [len(timing.samples_ms) for timing in report.timings] == [5, 5]


@pytest.mark.parametrize(
    ("heard", "errors"),
    [("Mr. Ill-disposed, sir!", 0), ("mister well disposed", 2), ("a mister ill sir", 2), ("", 4)],
)
def test_word_errors_count_edits_and_ignore_the_way_of_writing(heard, errors):
    assert transcription.word_errors("mister ill disposed sir", heard) == errors


def test_missing_clips_are_named_with_their_package(monkeypatch, tmp_path):
    monkeypatch.setattr(transcription, "_CLIPS", tmp_path)
    with pytest.raises(Unavailable, match="pocketsphinx-testdata"):
        transcription.run()
