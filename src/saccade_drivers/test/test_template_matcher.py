import cv2
import numpy as np
import pytest

from saccade_core.errors import BadInput
from saccade_core.observations import Kind, Probe, Region
from saccade_drivers.perceivers.template import TemplateMatcher
from saccade_drivers.settings.vision import VisionSettings

REGION = Region(300, 200, 160, 120)
PLACE = Region(340, 230, 24, 16)


def noise(seed, height, width):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def flat(colour, height=REGION.height, width=REGION.width):
    return np.full((height, width, 3), colour, np.uint8)


def pasted(screen, image, where=True):
    np.copyto(screen[30:46, 40:64], image, where=where, casting="unsafe")
    return screen


ICON = noise(1, 16, 24)


@pytest.fixture
def match(tmp_path):
    matcher = TemplateMatcher(VisionSettings())

    def match(image, screen, level=0.0):
        cv2.imwrite(str(tmp_path / "icon.png"), image)
        probe = Probe(Kind.TEMPLATE, text=str(tmp_path / "icon.png"), level=level)
        matcher.prepare(probe)
        view = np.dstack([screen, screen[:, :, 0]])[:, :, :3]
        view.flags.writeable = False
        (reading,) = matcher.read(view, REGION, [probe])
        assert (reading.probe, reading.value) == (probe.key, reading.box is not None)
        return reading.box

    return match


def test_a_copy_is_found_in_the_sources_pixels(match):
    assert match(ICON, pasted(noise(2, 120, 160), ICON), level=1) == PLACE
    assert match(ICON, noise(2, 120, 160)) is None


def test_the_level_sets_how_much_may_differ(match):
    screen = pasted(flat(90), np.clip(ICON + noise(3, 16, 24) / 8 - 16, 0, 255))
    assert match(ICON, screen) == PLACE
    assert match(ICON, screen, level=0.999) is None


def test_colour_and_contrast_count(match):
    assert match(ICON, pasted(flat(90), ICON[:, :, ::-1])) is None
    assert match(ICON, pasted(flat(90), ICON // 3 + 85)) is None


@pytest.mark.parametrize("colour", [0, 128, 255])
def test_a_flat_screen_matches_no_pattern(match, colour):
    masked = np.dstack([ICON, noise(4, 16, 24)[:, :, 0]])
    for image in (ICON, ICON // 16 + 120, masked):
        assert match(image, flat(colour), level=0.05) is None


@pytest.mark.parametrize("colour", [(0, 0, 0), (30, 30, 220)])
def test_a_flat_template_matches_its_own_colour_only(match, colour):
    patch = flat(colour, 16, 24)
    assert match(patch, pasted(flat(200), patch)) == PLACE
    assert match(patch, flat((40, 160, 40))) is None


def test_transparent_pixels_match_anything(match):
    alpha = cv2.circle(np.zeros((16, 24), np.uint8), (12, 8), 7, 255, cv2.FILLED)
    screen = pasted(noise(2, 120, 160), ICON, where=alpha[:, :, None] > 0)
    assert match(np.dstack([ICON, alpha]), screen, level=1) == PLACE
    assert match(ICON, screen) is None


def test_a_cut_out_of_one_colour_matches_its_shape_and_no_plain_area(match):
    alpha = cv2.circle(np.zeros((16, 24), np.uint8), (12, 8), 7, 255, cv2.FILLED)
    white = flat(255, 16, 24)
    screen = noise(2, 120, 160)
    screen[:25] = 255
    assert match(np.dstack([white, alpha]), screen) is None
    screen = pasted(screen, white, where=alpha[:, :, None] > 0)
    assert match(np.dstack([white, alpha]), screen, level=1) == PLACE


def test_grey_files_of_8_and_16_bits(match):
    screen = pasted(flat(90), ICON[:, :, :1])
    assert match(ICON[:, :, 0], screen) == PLACE
    assert match(ICON[:, :, 0].astype(np.uint16) * 257, screen) == PLACE


def test_a_template_larger_than_the_whole_picture_is_warned_of(match, caplog):
    assert match(noise(1, 121, 10), flat(0)) is None
    assert "is 10x121, larger than its region of 160x120" in caplog.text


def png(image):
    return cv2.imencode(".png", image)[1].tobytes()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "is not a file"),
        (b"", "cannot read"),
        (png(ICON)[:200], "cannot read"),
        (png(noise(1, 10, 161)), "is 161x10, larger than its region of 160x120"),
        (png(np.zeros((8, 8, 4), np.uint8)), "transparent all over"),
    ],
    ids=["missing", "empty", "cut short", "too large", "transparent"],
)
def test_unusable_files_are_refused(tmp_path, content, message):
    path = tmp_path / "icon.png"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(BadInput, match=message):
        TemplateMatcher(VisionSettings()).prepare(Probe(Kind.TEMPLATE, "", REGION, str(path)))
