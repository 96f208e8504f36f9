import re

import pytest

from benchmarks import detection, scan
from saccade_core.errors import BadInput, Unavailable
from testbed import extras

pytestmark = pytest.mark.integration


def test_detection_without_ultralytics_names_the_fix(tmp_path):
    with pytest.raises(Unavailable, match=re.escape("requirements/ultralytics.txt")):
        detection.run(str(tmp_path / "python"))


@pytest.mark.timeout(1200)
def test_detection_refuses_weights_that_are_missing(tmp_path):
    with pytest.raises(BadInput, match=r"is not a \.pt file"):
        detection.run(str(extras.ultralytics_python()), str(tmp_path / "yolo11n.pt"))


def test_a_scan_counts_what_its_baseline_counts():
    assert scan.run().targets[1].met
