import io
import os
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, TiffImagePlugin

from saccade_core.errors import BadInput
from saccade_core.observations import PICTURE_KINDS, Region
from saccade_drivers.sensors import Alive, Picture
from saccade_drivers.sensors.file import open_file
from saccade_drivers.sensors.name_order import in_counting_order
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


@pytest.mark.parametrize(
    "names",
    [
        "99.75.png 100.png 100.05.png 100.125.png 100.25.png 100.5.png 101.0.png",
        "7.25 7.5 8.0 10.125",
        "t=0,25s.jpg t=0,5s.jpg t=1s.jpg t=1,5s.jpg",
        "cam2_1_rgb.png cam2_1.25_rgb.png cam2_1.5_rgb.png cam10_0.5_rgb.png",
        "cam0.1700000000.25.png cam0.1700000000.5.png",
        "2025-03-01_14.10.21.25.png 2025-03-01_14.10.21.5.png 2025-03-01_14.10.22.0.png",
        "t_-1.5.png t_-1.25.png t_-0.5.png t_0.0.png t_5e-05.png t_0.25.png",
        "page_-01.png page_-02.png page_-12.png",
        "t_-2.png t_-1.png t_0.png t_1.png",
        "frame-1.png frame-2.png frame-10.png",
        "take1.2.png take1.9.png take1.10.png take1.11.png take2.1.png",
        "12.5000000.png 12.38333333.png 12.105000000.png",  # seconds and bare nanoseconds
        "2025.3.9.png 2025.3.15.png 2025.11.2.png",
        "a.png a1.png a1b.png b.png",
    ],
)
def test_names_are_in_the_order_of_their_numbers(names):
    paths = [Path(name) for name in names.split()]
    assert in_counting_order(paths[::-1]) == in_counting_order(sorted(paths)) == paths


def test_a_folder_named_by_seconds_plays_in_their_order(tmp_path):
    for eighths in range(12):
        save_grey(tmp_path / f"{1_600_000_009 + eighths / 8}.png", eighths)
    assert [pixels.max() for _, pixels in play(tmp_path)] == list(range(12))


@pytest.fixture(scope="module")
def tiled_heic():
    """Stored on its side in six tiles, of which the last ones overhang, as a phone stores it."""
    stored = np.full((100, 160, 3), 60, np.uint8)
    stored[70:, 130:] = 220, 30, 30
    exif = Image.Exif()
    exif[0x0112] = 6
    data = io.BytesIO()
    photo = pillow_heif.from_bytes("RGB", (160, 100), stored.tobytes())
    photo.save(data, quality=90, tile_size=64, exif=exif.tobytes())
    assert (b"grid" in data.getvalue(), data.getvalue().count(b"hvc1")) == (True, 6)
    return data.getvalue(), np.rot90(stored, -1)[..., ::-1]


def test_a_tiled_heic_is_whole_and_upright_alone_and_in_a_folder(tmp_path, tiled_heic):
    data, expected = tiled_heic
    (tmp_path / "IMG_7.HEIC").write_bytes(data)
    for pixels in (only_picture(tmp_path / "IMG_7.HEIC"), only_picture(tmp_path)):
        assert pixels.shape == expected.shape
        assert (np.abs(pixels.astype(int) - expected) > 12).mean() < 0.01


@pytest.mark.parametrize("kept", [0.2, 0.97])
def test_a_heic_that_is_cut_short_is_refused_and_not_shown_as_a_tile(tmp_path, tiled_heic, kept):
    data, _ = tiled_heic
    (tmp_path / "photo").write_bytes(data[: int(len(data) * kept)])
    with pytest.raises(BadInput, match="cannot read the image"):
        play(tmp_path / "photo")


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".pnm"])
@pytest.mark.parametrize("colour", [(3200,), (800, 1600, 3200)])
def test_files_of_12_bits_in_16_share_one_scale_or_that_of_image_bits(tmp_path, suffix, colour):
    for name, dimming in (("1", 16), ("2", 1)):
        values = np.full((6, 8, len(colour)), colour, np.uint16) // dimming
        cv2.imwrite(str(tmp_path / f"{name}{suffix}"), values)
    for bits, settings in ((12, {}), (14, {"image_bits": 14})):
        (_, dim), (_, bright) = play(tmp_path, **settings)
        expected = np.array(colour) * 255 / 2**bits
        assert np.allclose(bright, expected, atol=1)
        assert np.allclose(dim, expected / 16, atol=1)


def test_a_deep_colour_photo_is_turned_upright_and_keeps_its_transparency(tmp_path):
    stored = np.full((4, 8, 4), 65535, np.uint16)
    stored[..., :3] = 0
    stored[0, 0, 2], stored[3, 7, 3] = 1023, 0
    exif = Image.Exif()
    exif[0x0112] = 6
    metadata = [np.frombuffer(exif.tobytes()[6:], np.uint8)]
    cv2.imwriteWithMetadata(str(tmp_path / "a.png"), stored, [cv2.IMAGE_METADATA_EXIF], metadata)
    pixels = only_picture(tmp_path / "a.png")
    assert (pixels[0, 3].tolist(), pixels[7, 0].tolist()) == ([0, 0, 255], [255] * 3)


@pytest.mark.parametrize(
    ("number_type", "values", "shown"),
    [(np.uint16, (50, 4000), [3, 249]), (np.float32, (0.8, 200), [1, 200])],
)
def test_the_pages_of_a_stack_share_one_scale(tmp_path, number_type, values, shown):
    first, second = (Image.fromarray(np.full((4, 4), it, number_type)) for it in values)
    first.save(tmp_path / "stack.tif", save_all=True, append_images=[second])
    assert [pixels.max() for _, pixels in play(tmp_path / "stack.tif")] == shown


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
