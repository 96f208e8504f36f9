import cv2
import numpy as np
import pytest

from saccade.capture.feed import Feed
from saccade.capture.frame_encoder import FrameEncoder
from saccade.models import pictures
from saccade.settings import Settings
from saccade_core.attention.blindness import FIRST_PICTURE
from saccade_core.attention.events import ModelRequest, Role, Shot
from saccade_core.observations import Region, Source
from saccade_drivers.sensors import Picture, stub


def sent_for(width, height, **settings):
    blotches = np.random.default_rng(0).integers(0, 256, (9, 16, 3), np.uint8)
    sent = {}
    encoder = FrameEncoder(
        Source("cam", "cam", ()), True, Settings(**settings), sent.__setitem__, print
    )
    encoder.send(cv2.resize(blotches, (width, height)), 1.0)
    return sent


def shown(sent, max_px, region=None):
    frame, preview = sent["frames"], sent["previews"]
    shots = (Shot.of(frame, region=region),)
    request = ModelRequest(1.0, Role.GLANCE, 1, shots, (), images=(frame.image,))
    return pictures.fitted(request, max_px, 85, {preview.digest: preview.image}).images[0]


def decoded(image):
    return cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR).astype(int)


@pytest.mark.parametrize("size", [(1920, 1080), (1081, 1919), (3840, 2160), (769, 400)])
def test_a_preview_shows_what_scaling_the_frame_would(size):
    sent = sent_for(*size, glance_backend="ollama")
    assert shown(sent, 768) is sent["previews"].image
    quick, slow = (
        decoded(shown(sent, 768)),
        decoded(pictures.fit(sent["frames"].image, None, 768, 85)),
    )
    assert quick.shape == slow.shape and np.abs(quick - slow).mean() < 4


def test_focus_and_a_watch_on_a_region_get_no_preview():
    sent = sent_for(1920, 1080, glance_backend="ollama")
    assert shown(sent, 0) is sent["frames"].image
    assert decoded(shown(sent, 768, Region(10, 10, 200, 100))).shape == (100, 200, 3)


@pytest.mark.parametrize(
    ("width", "settings"),
    [(768, {}), (1920, {"glance_max_dim": 0}), (1920, {"glance_backend": "local"})],
)
def test_none_is_made_that_would_not_be_used(width, settings):
    assert list(sent_for(width, 400, **{"glance_backend": "ollama"} | settings)) == ["frames"]


def doubts(spec, pictures, *, until=0, **settings):
    """Of the frames that are sent for a picture each second, and then none."""
    sent = []
    source = Source(spec, spec, (), 640, 480, senses=("screen",) * (spec == "screen"))
    feed = Feed(source, True, Settings(**settings), lambda *it: sent.append(it), print)
    for t in range(max(until, len(pictures))):
        if t < len(pictures):
            feed.accept(Picture.of(pictures[t]), t)
        feed.expire(t)
        feed.send_frame()
    return [(frame.t, frame.doubt) for topic, frame in sent if topic == "frames"]


def test_a_dark_or_covered_camera_is_doubted_whatever_its_noise_and_its_clock():
    noise = np.random.default_rng(0).normal(0, 1, (480, 640, 3))
    slope = np.linspace(60, 180, 640)[:, None]
    scenes = stub.draw(0) * 0.3, stub.draw(0) * 0.06, slope + 3 * noise, slope + 12 * noise
    pictures = [it.clip(0, 255).astype(np.uint8) for it in scenes]
    for it in pictures:
        cv2.putText(it, "2030-01-31 18:00:00", (10, 30), 0, 1, (255, 255, 255), 2)
    assert [it for _, it in doubts("file", pictures)] == ["", "too dark", "covered", "covered"]
    for it in pictures:
        it[100:300, 200:400] = 0
    assert [it for _, it in doubts("file", pictures[2:], masks=["200 100 200 200"])] == [
        "covered"
    ] * 2
    assert not any(doubt for _, doubt in doubts("screen", pictures))


def test_a_camera_freezes_or_stops_where_a_screen_or_a_file_only_stands_still():
    still = [stub.draw(0)] * 12
    first = (0, FIRST_PICTURE)
    assert doubts("webcam", [*still, stub.draw(4)]) == [first, (10, "frozen"), (12, "")]
    assert doubts("webcam", still[:4], until=12) == [first, (7, "frozen")]
    assert doubts("screen", still) == doubts("file", still, until=20) == [(0, "")]
    assert doubts("webcam", still, frozen_after_s=0) == [(0, "")]


def test_a_file_freezes_once_it_has_shown_a_cameras_noise():
    noise = np.random.default_rng(0).normal(0, 2, (8, 480, 640, 1))
    filmed = list((stub.draw(0) + noise).clip(0, 255).astype(np.uint8))
    assert doubts("file", filmed + filmed[-1:] * 11)[-2:] == [(7, ""), (17, "frozen")]
    drawn = [stub.draw(t) for t in range(8)]
    assert not any(doubt for _, doubt in doubts("file", drawn + drawn[-1:] * 11))
