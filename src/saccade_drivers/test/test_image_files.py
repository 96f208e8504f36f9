import io
import os
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, TiffImagePlugin

from saccade_core.errors import BadInput
from saccade_core.observations import PICTURE_KINDS, Region
from saccade_drivers.sensors import Alive, Picture
from saccade_drivers.sensors.file import open_file
from saccade_drivers.sensors.resizing import fit
from saccade_drivers.settings.pictures import PictureSettings


def play(path, **settings):
    """The time and pixels of each picture."""
    with closing(open_file(str(path), PictureSettings(**settings))) as sensor:
        pictures = [sample for sample in sensor.stream() if isinstance(sample, Picture)]
        return [(picture.t, picture.crop(sensor.bounds)) for picture in pictures]


def only_picture(path):
    [(_, pixels)] = play(path)
    return pixels


def save_grey(path, level, size=(8, 6)):
    Image.new("L", size, level).save(path, "PNG")


def save_noise(path, kind):
    noise = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    Image.fromarray(noise).save(path, kind)


def test_one_image_lasts_one_capture_period(tmp_path):
    Image.new("RGB", (7, 5), (1, 2, 3)).save(tmp_path / "a.png")
    sensor = open_file(str(tmp_path / "a.png"), PictureSettings(capture_fps=4))
    assert (sensor.kinds, sensor.bounds, sensor.live) == (PICTURE_KINDS, Region(0, 0, 7, 5), False)
    picture, end = sensor.stream()
    assert (picture.t, end) == (0.0, Alive(0.25))
    assert picture.crop(Region(6, 4, 1, 1)).tolist() == [[[3, 2, 1]]]


@pytest.mark.parametrize(
    ("mode", "color", "kind", "bgr"),
    [
        ("1", 1, "PNG", [255] * 3),
        ("L", 90, "JPEG", [90] * 3),
        ("I;16", 90 * 257, "PNG", [90] * 3),
        ("I;16B", 90 * 257, "TIFF", [90] * 3),
        ("I;16", 90 * 257, "PPM", [90] * 3),
        ("F", 0.2, "TIFF", [51] * 3),
        ("RGBA", (255, 0, 0, 0), "PNG", [255] * 3),
        ("RGBA", (255, 0, 0, 128), "PNG", [127, 127, 255]),
        ("LA", (0, 0), "PNG", [255] * 3),
        ("CMYK", (0, 255, 255, 0), "JPEG", [0, 0, 255]),
        ("RGB", (200, 100, 0), "GIF", [0, 100, 200]),
        ("RGB", (200, 100, 0), "WEBP", [0, 100, 200]),
        ("RGB", (200, 100, 0), "BMP", [0, 100, 200]),
    ],
)
def test_every_kind_of_image_becomes_bgr(tmp_path, mode, color, kind, bgr):
    Image.new(mode, (7, 5), color).save(tmp_path / "misnamed.MP4", kind)
    pixels = only_picture(tmp_path / "misnamed.MP4")
    assert (pixels.shape, pixels.dtype) == ((5, 7, 3), np.uint8)
    assert np.allclose(pixels, bgr, atol=3)


def test_a_photo_is_turned_upright(tmp_path):
    stored = Image.new("L", (64, 32))
    stored.paste(255, (0, 0, 16, 16))
    exif = Image.Exif()
    exif[0x0112] = 6  # orientation: a quarter turn clockwise
    stored.save(tmp_path / "IMG_1.JPG", exif=exif)
    pixels = only_picture(tmp_path / "IMG_1.JPG")
    assert pixels.shape == (64, 32, 3)
    assert (pixels[4, 28, 0] > 200, pixels[4, 4, 0] > 200) == (True, False)


def test_a_folder_plays_in_counting_order_without_its_strays(tmp_path, caplog):
    for name, level in [("frame10.png", 30), ("Frame2.PNG", 20), ("frame1", 10), (".hidden", 99)]:
        save_grey(tmp_path / name, level)
    (tmp_path / "notes.png").write_text("no image")
    (tmp_path / "thumbnails").mkdir()
    (tmp_path / "gone.png").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe")
    played = [(t, pixels[0, 0, 0]) for t, pixels in play(tmp_path, capture_fps=4)]
    assert played == [(0.0, 10), (0.25, 20), (0.5, 30)]
    assert caplog.messages == [f"{tmp_path}: skipping what is no image: notes.png"]


def test_a_folder_keeps_the_size_of_its_first_image(tmp_path):
    save_grey(tmp_path / "1.png", 50, (40, 20))
    save_grey(tmp_path / "2.png", 200, (100, 100))
    _, (_, second) = play(tmp_path)
    assert second.shape == (20, 40, 3)
    assert second[10, :, 0].tolist() == [0] * 10 + [200] * 20 + [0] * 10


@given(st.tuples(*[st.integers(1, 300)] * 4))
def test_anything_fits_any_size(sides):
    rows, columns, width, height = sides
    fitted = fit(np.full((rows, columns, 3), 255, np.uint8), width, height)
    assert fitted.shape == (height, width, 3)
    assert fitted.all(axis=0).any() or fitted.all(axis=1).any()


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_a_truncated_image_gives_its_top_and_a_warning(tmp_path, caplog, kind):
    path = tmp_path / "image"
    save_noise(path, kind)
    whole = only_picture(path)
    os.truncate(path, path.stat().st_size * 3 // 4)
    assert np.array_equal(only_picture(path)[:50], whole[:50])
    assert "cut short" in caplog.text


def test_a_corrupt_image_is_skipped_in_a_folder_and_refused_alone(tmp_path, caplog):
    path = tmp_path / "1.png"
    save_noise(path, "PNG")
    path.write_bytes(path.read_bytes()[:41] + bytes(5000))
    with pytest.raises(BadInput, match="cannot read the image"):
        play(path)
    save_grey(tmp_path / "2.png", 20)
    assert [(t, pixels[0, 0, 0]) for t, pixels in play(tmp_path)] == [(0.0, 20)]
    assert "skipping the image" in caplog.text


def test_an_image_of_absurd_size_is_refused(tmp_path):
    (tmp_path / "huge.pgm").write_bytes(b"P5 100000 100000 255 ")
    with pytest.raises(BadInput, match="exceeds limit"):
        play(tmp_path / "huge.pgm")


def test_a_folder_without_images_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("no image")
    with pytest.raises(BadInput, match="holds no images"):
        play(tmp_path)


@pytest.mark.parametrize(
    ("kind", "times"), [("TIFF", [0, 0.5, 1]), ("WEBP", [0, 0.1, 0.4]), ("AVIF", [0, 0.1, 0.4])]
)
def test_every_page_and_every_frame_of_an_animation_is_played(tmp_path, kind, times):
    first, *rest = (Image.new("RGB", (16, 16), (level,) * 3) for level in (40, 120, 200))
    first.save(tmp_path / "stack", kind, save_all=True, append_images=rest, duration=[100, 300, 50])
    played = play(tmp_path / "stack")
    assert [t for t, _ in played] == pytest.approx(times)
    assert [pixels.mean() for _, pixels in played] == pytest.approx([40, 120, 200], abs=3)


def test_a_tiffs_thumbnail_is_no_page(tmp_path):
    with TiffImagePlugin.AppendingTiffWriter(tmp_path / "scan", new=True) as file:
        for side, kind in ((16, 0), (4, 1)):
            Image.new("L", (side, side)).save(file, "TIFF", tiffinfo={254: kind})
            file.newFrame()
    assert only_picture(tmp_path / "scan").shape == (16, 16, 3)


@pytest.mark.parametrize(("sides", "shown"), [([16] * 5, 5), ([16, 8, 8], 1)])
def test_raw_mjpeg_is_a_video_and_a_photo_with_previews_is_not(tmp_path, sides, shown):
    data = io.BytesIO()
    for side in sides:
        Image.new("RGB", (side, side), "grey").save(data, "JPEG")
    (tmp_path / "camera").write_bytes(data.getvalue())
    assert len(play(tmp_path / "camera")) == shown
