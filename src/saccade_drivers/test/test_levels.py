from contextlib import closing

import av
import numpy as np
import pytest
from pydantic import ValidationError

from saccade_drivers.perceivers.pixels import changed_share
from saccade_drivers.sensors import Picture
from saccade_drivers.sensors.file import open_file
from saccade_drivers.sensors.levels import Levels
from saccade_drivers.settings.pictures import PictureSettings

SLOPE = np.linspace(0, 1, 80)[None].repeat(60, axis=0)


def scene(least, greatest, noise, visitor=None, seed=0):
    """A visitor fills a quarter of it."""
    values = least + (greatest - least) * SLOPE
    if visitor:
        values[:30, :40] = visitor
    values += np.random.default_rng(seed).normal(0, noise, values.shape)
    return values.clip(0).round().astype(np.uint16)


def change(before, after):
    return changed_share(np.dstack([before] * 3), np.dstack([after] * 3))


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize(
    ("least", "greatest", "noise", "visitor"),
    [
        pytest.param(60, 700, 3, 950, id="10 bits"),
        pytest.param(200, 3000, 12, 3900, id="12 bits"),
        pytest.param(2000, 50_000, 200, 60_000, id="16 bits"),
        pytest.param(29_300, 29_600, 5, 30_500, id="hundredths of a kelvin"),
        pytest.param(28_815, 28_815, 0, 30_500, id="the same, simulated"),
        pytest.param(7950, 8050, 3, 8350, id="raw thermal, 14 bits"),
        pytest.param(1200, 1230, 1, 1330, id="tenths of a degree from -100"),
        pytest.param(2500, 2500, 40, 1000, id="a noisy camera that faces a wall"),
    ],
)
def test_a_visitor_is_seen_and_noise_is_not(least, greatest, noise, visitor, recorded):
    pictures = [scene(least, greatest, noise, seed=seed) for seed in (1, 2)]
    pictures.append(scene(least, greatest, noise, visitor, seed=3))
    levels = Levels("camera")
    if recorded:
        levels.look_ahead(pictures)
    empty, still_empty, visited = map(levels.shown, pictures)
    assert change(empty, still_empty) < 0.001
    assert change(empty, visited) == pytest.approx(0.25, abs=0.002)


def test_the_scale_stays_fixed_and_pictures_beyond_it_are_named_once(caplog):
    levels, dusk = Levels("/cam"), scene(50, 900, 0)
    assert not levels.shown(np.zeros_like(dusk)).any()
    first = levels.shown(dusk)
    assert (first.max(), caplog.text) == (224, "")
    for _ in range(2):
        assert levels.shown(dusk * 4).max() == 255
    assert np.array_equal(levels.shown(dusk), first)
    [warning] = caplog.messages
    assert ("/cam" in warning, "0 to 1023" in warning, "image_bits" in warning) == (True,) * 3


def test_a_hot_pixel_does_not_darken_the_picture():
    values = scene(0, 4000, 0)
    values[5, 5] = 65535
    assert Levels("camera").shown(values)[0, -1] == 249


def test_a_dark_picture_in_the_high_bits_stays_dark():
    assert Levels("camera").shown(scene(20, 100, 2) << 4).max() < 8


def test_image_bits_overrides_the_fitted_scale():
    assert Levels("camera", 16).shown(scene(29_300, 29_600, 0)).max() == 115
    with pytest.raises(ValidationError, match="8 to 16"):
        PictureSettings(image_bits=4)


@pytest.mark.parametrize(
    ("stored", "colour", "settings", "expected"),
    [
        ("gray16le", 3200, {}, [199] * 3),
        ("gray16le", 3200, {"image_bits": 14}, [50] * 3),
        ("gbrp16le", (3200, 1600, 800), {}, [50, 100, 199]),
    ],
)
def test_a_video_that_begins_in_the_dark_has_one_scale(
    tmp_path, stored, colour, settings, expected
):
    form, shape = ("gray16le", (16, 16)) if colour == 3200 else ("rgb48le", (16, 16, 3))
    with av.open(tmp_path / "video.mkv", "w") as container:
        track = container.add_stream("ffv1", rate=10, width=16, height=16, pix_fmt=stored)
        for dimming in [10] * 30 + [1] * 20:
            values = np.full(shape, colour, np.uint16) // dimming
            container.mux(track.encode(av.VideoFrame.from_ndarray(values, form)))
        container.mux(track.encode())
    with closing(open_file(str(tmp_path / "video.mkv"), PictureSettings(**settings))) as video:
        pictures = [it.crop(video.bounds) for it in video.stream() if isinstance(it, Picture)]
    assert (len(pictures), pictures[0].shape) == (50, (16, 16, 3))
    assert np.allclose(pictures[-1], expected, atol=1)
    assert np.allclose(pictures[0], np.array(expected) / 10, atol=1)
