import re

import pytest

from benchmarks import click, detection, ocr, scan
from saccade_core.errors import BadInput, Unavailable
from testbed import extras

pytestmark = pytest.mark.integration


def test_ocr_reads_the_same_text_as_its_baseline():
    report = ocr.run(rounds=2)
    assert [len(timing.samples_ms) for timing in report.timings] == [2, 2]
    assert report.targets[1].met
    assert not report.targets[1].claim.startswith("0 of")
    assert "same text for 2 of 2" in report.notes[0]


def test_detection_without_ultralytics_names_the_fix(tmp_path):
    with pytest.raises(Unavailable, match=re.escape("requirements/ultralytics.txt")):
        detection.run(str(tmp_path / "python"))


@pytest.mark.timeout(1200)
def test_detection_refuses_weights_that_are_missing(tmp_path):
    with pytest.raises(BadInput, match=r"is not a \.pt file"):
        detection.run(str(extras.ultralytics_python()), str(tmp_path / "yolo11n.pt"))


def test_each_painted_word_is_clicked():
    (timing,) = click.run(rounds=2).timings
    assert (len(timing.samples_ms), timing.missed) == (2, 0)


def test_a_scan_counts_what_its_baseline_counts():
    assert scan.run().targets[1].met
