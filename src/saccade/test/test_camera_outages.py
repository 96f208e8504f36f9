"""A camera that works and shows nothing is an outage too."""

import numpy as np
import pytest

from saccade.capture.feed import Feed
from saccade.settings import Settings
from saccade_core.attention.blindness import view_part
from saccade_core.attention.events import Frame, Watch
from saccade_core.attention.plan import Plan
from saccade_core.observations import Region, Source
from saccade_drivers.sensors import Picture

PRESENT = Watch("a person", plan=Plan(ask="a person"))
ABSENT = Watch("nobody", plan=Plan(ask="a person", negated=True))
TAUGHT = Watch("the bench is clear", plan=Plan(taught=True))


@pytest.mark.parametrize(("spec", "fails"), [("webcam", True), ("screen", False)])
def test_a_camera_is_down_while_frozen_or_black_and_a_screen_is_not(spec, fails):
    source = Source(spec, spec, (), 64, 48, senses=("camera" if fails else "screen",))
    feed = Feed(source, True, Settings(frozen_after_s=5), lambda *_: None, print)
    first, second = np.random.default_rng(0).integers(0, 255, (2, 48, 64, 3), np.uint8)
    parts = []
    for t, pixels in ((0, first), (9, first), (10, second), (11, 0 * first)):
        feed.accept(Picture.of(pixels), t)
        feed.send_frame()
        parts.append(feed.part())
    assert [it.down for it in parts] == [False, fails, False, fails]
    assert parts[1].cause == "its picture is frozen" * fails


@pytest.mark.parametrize(
    ("doubt", "watch", "down"),
    [
        ("", ABSENT, False),
        ("covered", PRESENT, True),
        ("covered", TAUGHT, False),
        ("covered", Watch("a person", sensor="rtsp"), False),
        ("too dark", PRESENT, False),
        ("too dark", ABSENT, True),
        ("frozen", ABSENT, None),
    ],
)
def test_a_view_is_down_while_it_blinds_a_watch(doubt, watch, down):
    frame = Frame(0, "webcam", Region(0, 0, 64, 48), "", b"", doubt=doubt)
    assert view_part(frame, [watch]).down is down
