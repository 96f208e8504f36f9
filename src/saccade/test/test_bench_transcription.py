import pytest

from benchmarks import transcription
from saccade_core.errors import Unavailable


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
