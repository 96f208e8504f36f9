import io
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition
from av.video.reformatter import Colorspace
from PIL import Image

from saccade_core.errors import BadInput
from saccade_core.observations import PICTURE_KINDS, SOUND_KINDS, Region
from saccade_drivers.sensors import Alive, Picture, Sound
from saccade_drivers.sensors.file import open_file
from saccade_drivers.settings.pictures import PictureSettings

MILLISECOND = Fraction(1, 1000)


def greys(count, width=64, height=48):
    return [np.full((height, width, 3), 20 * index % 256, np.uint8) for index in range(count)]


def noise(count):
    return list(np.random.default_rng(0).integers(0, 256, (count, 48, 64, 3), np.uint8))


def encode(
    frames, kind="mp4", codec="libx264", *, times_ms=None, sound_s=None, adjust=None, **options
):
    """A recording at 10 frames a second. `sound_s` is when a tone starts and ends."""
    file = io.BytesIO()
    with av.open(file, "w", format=kind, options=options) as container:
        video = container.add_stream(codec, rate=10)
        video.height, video.width = frames[0].shape[:2]
        video.codec_context.time_base = MILLISECOND
        if adjust:
            adjust(video)
        matrix = Colorspace.ITU709 if video.colorspace == Colorspace.ITU709 else None
        audio = container.add_stream("flac", rate=16_000, layout="mono") if sound_s else None
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "bgr24")
            frame = frame.reformat(format=video.pix_fmt, dst_colorspace=matrix)
            frame.pts, frame.time_base = times_ms[index] if times_ms else 100 * index, MILLISECOND
            container.mux(video.encode(frame))
        container.mux(video.encode())
        if audio:
            start, end = (round(16_000 * t) for t in sound_s)
            tone = (8000 * np.sin(np.arange(start, end) / 5)).astype(np.int16)
            frame = av.AudioFrame.from_ndarray(tone[None], "s16", "mono")
            frame.sample_rate, frame.pts, frame.time_base = 16_000, start, Fraction(1, 16_000)
            container.mux([*audio.encode(frame), *audio.encode()])
    return file.getvalue()


def in_format(pixel_format):
    return lambda video: setattr(video, "pix_fmt", pixel_format)


def opened(path):
    return closing(open_file(str(path), PictureSettings()))


@pytest.fixture
def play(tmp_path):
    """All samples of a recording, from a file whose name says nothing true."""

    def samples(data):
        (tmp_path / "clip.txt").write_bytes(data)
        with opened(tmp_path / "clip.txt") as sensor:
            return list(sensor.stream())

    return samples


def times(samples, kind=Picture):
    return [sample.t for sample in samples if isinstance(sample, kind)]


def whole(picture):
    return picture.crop(Region(0, 0, picture.width, picture.height))


@pytest.mark.parametrize(
    ("kind", "codec", "pixel_format"),
    [
        ("mp4", "libx264", "yuv420p"),
        ("matroska", "libx264", "yuv420p10le"),
        ("matroska", "ffv1", "gray16le"),
        ("webm", "libvpx", "yuv420p"),
        ("mpegts", "libx264", "yuv420p"),
        ("apng", "apng", "rgb24"),
    ],
)
def test_every_frame_comes_at_its_time_from_zero(play, caplog, kind, codec, pixel_format):
    late = [5000 + 100 * index for index in range(12)]
    *pictures, end = play(
        encode(greys(12), kind, codec, times_ms=late, adjust=in_format(pixel_format))
    )
    assert times(pictures) == pytest.approx([index / 10 for index in range(12)])
    assert [whole(picture).mean() for picture in pictures] == pytest.approx(
        range(0, 240, 20), abs=8
    )
    assert isinstance(end, Alive)
    assert end.t > pictures[-1].t
    assert not caplog.messages


def test_an_animated_gif_is_a_video(play):
    first, *rest = map(Image.fromarray, greys(3))
    first.save(file := io.BytesIO(), "GIF", save_all=True, append_images=rest, duration=200)
    assert times(play(file.getvalue())) == pytest.approx([0, 0.2, 0.4])


def test_a_variable_frame_rate_keeps_its_times(play, caplog):
    samples = play(encode(greys(5), times_ms=[0, 30, 70, 2000, 2100]))
    assert times(samples) == pytest.approx([0, 0.03, 0.07, 2, 2.1])
    assert not caplog.messages


def test_a_stream_without_timestamps_is_evenly_spaced(play):
    gaps = np.diff(times(play(encode(greys(6), "h264"))))
    assert gaps[0] > 0
    assert gaps == pytest.approx([gaps[0]] * 5)


def test_joined_clips_keep_one_clock_and_one_size(play):
    samples = play(encode(greys(10), "mpegts") + encode(greys(10, 128, 96), "mpegts"))
    assert times(samples) == pytest.approx([index / 10 for index in range(20)])
    assert {whole(it).shape for it in samples if isinstance(it, Picture)} == {(48, 64, 3)}


@pytest.mark.parametrize(
    ("counterclockwise", "shape", "corner"),
    [(-90, (64, 48), (0, -1)), (90, (64, 48), (-1, 0)), (180, (48, 64), (-1, -1))],
)
def test_phone_video_is_turned_upright(play, counterclockwise, shape, corner):
    [stored] = greys(1)
    stored[:16, :16] = 255
    data = encode([stored] * 2, adjust=lambda video: video.set_display_rotation(counterclockwise))
    pixels = whole(play(data)[1])
    assert pixels.shape[:2] == shape
    assert (pixels[corner].min() > 200, pixels[0, 0].max() < 50) == (True, True)


@pytest.mark.parametrize("quarter_turns", range(4))
def test_mirrored_video_is_shown_as_a_player_shows_it(play, quarter_turns):
    [stored] = greys(1)
    stored[:16, :16] = 255
    data = encode([stored] * 2, adjust=lambda it: it.set_display_rotation(90 * quarter_turns, True))
    shown = np.fliplr(np.rot90(stored, quarter_turns))
    assert np.array_equal(whole(play(data)[1]) > 128, shown > 128)


@pytest.mark.parametrize("matrix", [Colorspace.ITU601, Colorspace.ITU709])
def test_odd_sizes_and_both_colour_matrices_keep_their_colours(play, matrix):
    def adjust(video):
        video.pix_fmt, video.colorspace = "yuv444p", int(matrix)

    picture = play(encode([np.full((37, 51, 3), (32, 32, 208), np.uint8)], adjust=adjust))[0]
    assert (picture.width, picture.height) == (51, 37)
    assert np.allclose(whole(picture), (32, 32, 208), atol=4)


def test_frames_can_be_cropped_late_and_from_many_threads(play):
    pictures = play(encode(greys(12)))[:-1]
    with ThreadPoolExecutor(4) as pool:
        levels = [crop.mean() for crop in pool.map(whole, pictures * 3)]
    assert levels == pytest.approx([*range(0, 240, 20)] * 3, abs=8)


@pytest.mark.parametrize(
    ("kind", "options"), [("matroska", {}), ("mp4", {"movflags": "frag_keyframe+empty_moov"})]
)
def test_a_truncated_video_gives_what_it_holds_and_a_warning(play, caplog, kind, options):
    data = encode(noise(60), kind, **options)
    assert 15 < len(times(play(data[: len(data) // 2]))) < 45
    [warning] = caplog.messages
    assert "cut short" in warning


def test_a_video_that_lost_its_index_is_refused(play):
    data = encode(noise(10))
    with pytest.raises(BadInput, match="too damaged"):
        play(data[: len(data) // 2])


@pytest.mark.parametrize("sound_s", [(0, 3), (0, 0.3), (0.5, 1)])
def test_the_sound_track_is_merged_by_time_and_plays_to_its_own_end(play, caplog, sound_s):
    samples = play(encode(greys(20), "matroska", sound_s=sound_s))
    assert times(samples, object) == sorted(times(samples, object))
    assert times(samples) == pytest.approx([index / 10 for index in range(20)])
    heard = [sample.t for sample in samples if isinstance(sample, Sound) and sample.samples.any()]
    assert (heard[0], heard[-1]) == pytest.approx(sound_s, abs=0.1)
    assert not caplog.messages


def test_a_file_serves_the_kinds_of_its_tracks_and_cover_art_is_no_video(tmp_path):
    def cover(video):
        video.pix_fmt, video.disposition = "rgb24", Disposition.attached_pic

    for data, kinds in [
        (encode(greys(2)), PICTURE_KINDS),
        (encode(greys(2), sound_s=(0, 1)), PICTURE_KINDS | SOUND_KINDS),
        (encode(greys(1), "flac", "png", sound_s=(0, 1), adjust=cover), SOUND_KINDS),
    ]:
        (tmp_path / "media").write_bytes(data)
        with opened(tmp_path / "media") as sensor:
            assert sensor.kinds == kinds


@pytest.mark.parametrize(
    "name", ["Café été 1.MP4", "12:30:00.mp4", "pipe:0", "frame%d.png", "~draft.mp4", "-", "\udce9"]
)
def test_any_name_is_just_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(encode(greys(3)))
    with opened(name) as sensor:
        assert len(times(sensor.stream())) == 3


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "clip.mp4").write_bytes(encode(greys(3)))
    with opened("~/clip.mp4") as sensor:
        assert sensor.bounds == Region(0, 0, 64, 48)


@pytest.mark.parametrize(
    "data",
    [b"", b"Some notes.\n" * 500, b"1\n00:00:01,000 --> 00:00:02,000\nHello\n", bytes(5000)],
    ids=["empty", "text", "subtitles", "zeros"],
)
def test_what_is_no_media_is_refused(play, data):
    with pytest.raises(BadInput, match="name a video, a sound, an image"):
        play(data)


def test_what_is_no_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for argument, message in [
        ("", "needs a path"),
        (tmp_path / "absent.mp4", "does not exist"),
        (tmp_path / "pipe", "not an ordinary file"),
        (tmp_path / ("long" * 100), "cannot read"),
    ]:
        with pytest.raises(BadInput, match=message):
            opened(argument)


def test_neither_a_path_nor_a_playlist_is_followed(tmp_path, monkeypatch, play):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.mp4").write_bytes(encode(greys(3)))
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/clip.ts"
        with pytest.raises(BadInput, match="does not exist"):
            opened(url)
        for playlist in [
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n",
            "ffconcat version 1.0\nfile other.mp4\n",
        ]:
            with pytest.raises(BadInput):
                play(playlist.encode())
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
