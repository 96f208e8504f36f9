import cv2
import numpy as np
import pytest

from saccade.capture.frame_encoder import FrameEncoder
from saccade.models import pictures
from saccade.settings import Settings
from saccade_core.attention.events import ModelRequest, Role, Shot
from saccade_core.observations import Region, Source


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
