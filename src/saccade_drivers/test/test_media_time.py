"""Gaps, jumps and clocks in videos and sound files."""

import io
from contextlib import closing
from datetime import UTC, datetime
from fractions import Fraction

import av
import numpy as np
import pytest

from saccade_core.observations import Region
from saccade_drivers.sensors import SAMPLE_RATE_HZ, Break, Picture, Sound
from saccade_drivers.sensors.file import open_file
from saccade_drivers.sensors.sound_file import SoundFile
from saccade_drivers.settings.pictures import PictureSettings

RATE_HZ, MILLISECOND = 48_000, Fraction(1, 1000)
WHOLE = Region(0, 0, 32, 32)


def clip(pictures=(), sounds=(), flash=-1, kind="matroska", **tags):
    """Times are in tenths of a second. At `flash` the picture is white, and there is a tone."""
    file = io.BytesIO()
    with av.open(file, "w", format=kind) as container:
        container.metadata.update(tags)
        if pictures:
            video = container.add_stream("libx264", rate=10, width=32, height=32)
            video.codec_context.time_base = MILLISECOND
        if sounds:
            codec = "pcm_s16le" if kind == "matroska" else "aac"
            audio = container.add_stream(codec, rate=RATE_HZ, layout="mono")
        for at in sorted({*pictures, *sounds}):
            if at in pictures:
                pixels = np.full((32, 32, 3), 255 * (at == flash), np.uint8)
                frame = av.VideoFrame.from_ndarray(pixels, "bgr24")
                frame.pts, frame.time_base = 100 * at, MILLISECOND
                container.mux(video.encode(frame))
            if at in sounds:
                tone = 9000 * (at == flash) * np.sin(np.arange(RATE_HZ // 10) / 9)
                frame = av.AudioFrame.from_ndarray(tone.astype(np.int16)[None], "s16", "mono")
                frame.sample_rate, frame.time_base = RATE_HZ, Fraction(1, RATE_HZ)
                frame.pts = at * RATE_HZ // 10
                container.mux(audio.encode(frame))
        for track in container.streams:
            container.mux(track.encode())
    return file.getvalue()


@pytest.fixture
def play(tmp_path):
    def samples(data):
        (tmp_path / "clip").write_bytes(data)
        with closing(open_file(str(tmp_path / "clip"), PictureSettings())) as sensor:
            found = list(sensor.stream())
        assert [it.t for it in found] == sorted(it.t for it in found)
        return found

    return samples


def seen_at(samples):
    pictures = (it for it in samples if isinstance(it, Picture))
    return next(it.t for it in pictures if it.crop(WHOLE).mean() > 128)


def heard_at(samples):
    return next(it.t for it in samples if isinstance(it, Sound) and (it.samples > 0.1).any())


def breaks(samples):
    """Of the pictures, and of the sound."""
    silent = [round(it.t, 1) for it in samples if isinstance(it, Sound) and not len(it.samples)]
    return [round(it.t, 1) for it in samples if isinstance(it, Break)], silent


def around(resumed):
    return [*range(15), *range(resumed, resumed + 15)]


@pytest.mark.parametrize(
    ("pictures", "sounds", "flash", "at_s", "broken"),
    [
        (around(45), around(45), 50, 5, ([1.5], [1.5])),
        (range(60), around(45), 50, 5, ([], [1.5])),
        (around(45), range(60), 50, 5, ([1.5], [])),
        (around(36000), around(36000), 36005, 62, ([1.5], [1.5])),
        (range(60), [it for it in range(60) if it % 10 < 7], 50, 5, ([], [])),
    ],
    ids=["both drop out", "sound alone", "pictures alone", "an hour's jump", "short holes"],
)
def test_picture_and_sound_stay_together(play, caplog, pictures, sounds, flash, at_s, broken):
    samples = play(clip(pictures, sounds, flash))
    assert (seen_at(samples), heard_at(samples)) == pytest.approx((at_s, at_s), abs=0.04)
    assert (breaks(samples), len(caplog.messages)) == (broken, any(broken))


def test_joined_clips_stay_together_though_the_first_one_s_sound_ends_early(play, caplog):
    first = clip(range(40), range(10), kind="mpegts")
    samples = play(first + clip(range(20), range(20), 10, "mpegts"))
    assert seen_at(samples) == pytest.approx(5, abs=0.15)
    assert heard_at(samples) == pytest.approx(seen_at(samples), abs=0.06)
    [warning] = caplog.messages
    assert "jumped back" in warning


def test_a_sound_file_keeps_its_time_through_a_gap(play):
    samples = play(clip(sounds=around(45), flash=50))
    assert (heard_at(samples), breaks(samples)) == (pytest.approx(5, abs=0.04), ([], [1.5]))


def test_a_dropout_is_a_gap_in_mp4_too(play):
    samples = play(clip(around(45), flash=50, kind="mp4"))
    assert (seen_at(samples), len(breaks(samples)[0])) == (5, 1)


def test_the_still_screen_of_a_screen_recording_is_no_gap(play, caplog):
    changes = [0, 4, 5, 9, 10, 11, 16, *range(18, 40), *range(140, 160)]
    samples = play(clip(changes, flash=150, kind="mp4"))
    assert (seen_at(samples), breaks(samples), caplog.text) == (15, ([], []), "")


def scrolls(count, every):
    return [every * n + it for n in range(count) for it in range(30)]


@pytest.mark.parametrize("kind", ["mp4", "matroska"])
@pytest.mark.parametrize(
    "changes",
    [scrolls(4, 130), scrolls(4, 900), [*range(0, 120, 20), *range(300, 380, 20)]],
    ids=["screencast", "long stills", "slides"],
)
def test_stills_that_recur_are_no_gaps(play, caplog, changes, kind):
    samples = play(clip(changes, flash=changes[-1], kind=kind))
    assert (seen_at(samples), breaks(samples)) == (pytest.approx(changes[-1] / 10), ([], []))
    assert "gap" not in caplog.text


def test_sound_tells_stills_from_dropouts(play):
    assert breaks(play(clip(scrolls(3, 100), range(230)))) == ([], [])
    assert breaks(play(clip(scrolls(4, 100), scrolls(4, 100)))) == ([3, 13, 23], [3, 13, 23])


def test_sound_that_is_stamped_in_bursts_is_played_whole(tmp_path):
    (tmp_path / "clip").write_bytes(clip(sounds=range(40)))
    with closing(SoundFile(tmp_path / "clip")) as sound:
        frames = enumerate(it.item for it in sound.frames())
        chunks = [chunk for n, it in frames for chunk in sound.take(it, n // 4 * 0.4)]
    assert sum(len(it.samples) for it in chunks) / SAMPLE_RATE_HZ == pytest.approx(4, abs=0.05)


def test_a_video_is_dated_by_its_creation_time_until_its_clock_jumps(play):
    start = datetime(2025, 3, 4, 14, 10, 20, tzinfo=UTC)
    samples = play(clip(around(36000), creation_time=start.isoformat()))
    dates = [it.recorded_ns / 1e9 for it in samples if isinstance(it, Picture)]
    assert (dates[10], dates[15:]) == (start.timestamp() + 1, [0] * 15)
