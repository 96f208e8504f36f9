from contextlib import closing
from functools import cache
from itertools import cycle, islice

import av
import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage

from saccade.capture.sources import open_sensor
from saccade.robot.camera import Camera
from saccade.robot.topic_sensor import MOST_PACKETS, TopicSensor
from saccade.settings import Settings
from saccade_core.observations import Region
from saccade_drivers.sensors import Message, Picture
from testbed.robot_bags import plain, write_bag
from testbed.robot_rules import rule
from testbed.video_topics import (
    FFMPEG,
    FOXGLOVE,
    FPS,
    HEIGHT,
    WIDTH,
    drawn,
    encoded,
    message,
    number_of,
    typestore,
)

COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
WHOLE = Region(0, 0, WIDTH, HEIGHT)
SETTINGS = Settings()
# H.264's frame numbers wrap at 16, so that with 17 the loss of a key frame leaves them in order.
H264 = "libx264", "keyint=17:bframes=0", 54
H265 = "libx265", "keyint=17:bframes=0:open-gop=0", 54
STREAMS = {
    "h264": H264,
    "h264, B-frames": ("libx264", "keyint=17:bframes=3:b-adapt=0", 54),
    "h264, baseline": ("libx264", "keyint=17:bframes=0:cabac=0:8x8dct=0:weightp=0:slices=2", 54),
    "h264, open groups": ("libx264", "keyint=17:bframes=2:b-adapt=0:open-gop=1", 54),
    "h264, intra refresh": ("libx264", "keyint=8:bframes=0:intra-refresh=1:ref=1", 54),
    "h264, lossless": ("libx264", "keyint=17:bframes=0:qp=0", 54),
    "h265": H265,
    "h265, B-frames": ("libx265", "keyint=17:bframes=3:b-adapt=0", 54),
}


@cache
def truth(stream):
    """Each frame, as FFmpeg decodes it when it is given every packet."""
    decoder = av.CodecContext.create("h264" if stream[0] == "libx264" else "hevc", "r")
    packets = [*(av.Packet(data) for _, data in encoded(*stream)), None]
    return [frame.to_ndarray(format="bgr24") for it in packets for frame in decoder.decode(it)]


def true_numbers(pictures, stream, within=0):
    for picture in pictures:
        error = picture.crop(WHOLE).astype(int) - truth(stream)[number_of(picture)]
        assert np.abs(error).max() <= within
    return [number_of(it) for it in pictures]


def seen(stream, packets, within=0):
    """The numbers of the frames that are shown, each of which must be the true one."""
    camera = Camera("/video", SETTINGS)
    pictures = [camera.picture(message(FOXGLOVE, stream[0], *it)) for it in packets]
    return true_numbers([it for it in pictures if it], stream, within)


def bag_of(folder, stream, packets, kind=FOXGLOVE, form="", others=()):
    messages = [message(kind, form or stream[0], *it) for it in packets]
    stored = [
        (n / FPS, "/cam/video", (kind, bytes(typestore().serialize_cdr(it, kind))))
        for n, it in enumerate(messages)
    ]
    path = write_bag(folder / "bag", [*stored, *others], store=typestore())
    return closing(open_sensor(f"bag:{path}", SETTINGS))


@pytest.mark.parametrize(
    ("stream", "kind", "form"),
    [
        (H264, FOXGLOVE, "h264"),
        (H265, FOXGLOVE, "h265"),
        (H264, FFMPEG, "libx264"),
        (H265, FFMPEG, "hevc;yuv420p;bgr8;bgr8"),
        (H265, FFMPEG, "hevc_nvenc"),
        (H264, COMPRESSED_IMAGE, "h264"),
    ],
)
def test_a_video_topic_of_a_bag_is_a_camera(tmp_path, caplog, stream, kind, form):
    with bag_of(tmp_path, stream, encoded(*stream), kind, form) as bag:
        assert (bag.bounds, bag.has_lines) == (WHOLE, False)
        pictures = [it for it in bag.stream() if isinstance(it, Picture)]
    assert true_numbers(pictures, stream) == list(range(54))
    assert (pictures[20].t, pictures[20].header.frame_id) == (pytest.approx(2.0), "lens")
    assert np.abs(pictures[20].crop(WHOLE).astype(int) - drawn(20)).mean() < 10
    assert not caplog.text


def test_a_bag_that_begins_long_before_a_key_frame_plays_from_it(tmp_path, caplog):
    stream = "libx264", "keyint=130:bframes=0", 133
    with bag_of(tmp_path, stream, encoded(*stream)[1:]) as bag:
        pictures = [it for it in bag.stream() if isinstance(it, Picture)]
    assert true_numbers(pictures, stream) == [130, 131, 132]
    assert "waits for a key frame" in caplog.text


def test_an_image_topic_stays_a_bag_s_first_camera(tmp_path):
    with bag_of(tmp_path, H264, encoded(*H264), others=[(0, "/wrist", plain((1, 2, 3)))]) as bag:
        assert [it.topic for it in bag.cameras] == ["/wrist", "/cam/video"]


@pytest.mark.parametrize(
    ("form", "cause"), [("vp9", "its codec 'vp9' is not read"), ("h264", "has no key frame")]
)
def test_a_video_that_cannot_be_decoded_is_named_with_the_cause(tmp_path, caplog, form, cause):
    with bag_of(tmp_path, H264, encoded(*H264)[1:10], form=form) as bag:
        assert not bag.cameras
    assert cause in caplog.text


@pytest.mark.parametrize("stream", STREAMS.values(), ids=STREAMS)
def test_a_whole_stream_is_shown_and_one_that_is_joined_from_its_next_key_frame(stream, caplog):
    packets = encoded(*stream)
    assert seen(stream, packets)[:52] == list(range(52))
    joined = seen(stream, packets[5:])
    assert joined == list(range(joined[0], joined[-1] + 1))
    assert 5 < joined[0] <= 24
    assert not caplog.text


@pytest.mark.parametrize("stream", STREAMS.values(), ids=STREAMS)
@pytest.mark.parametrize(("first", "count"), [(9, 1), (17, 1), (15, 4), (5, 16), (2, 17), (6, 17)])
def test_no_picture_is_smeared_by_lost_packets_and_pictures_return(stream, first, count):
    packets = encoded(*stream)
    assert 45 in seen(stream, packets[:first] + packets[first + count :])


@pytest.mark.parametrize("stream", [H264, H265])
def test_a_loss_is_found_without_a_gap_in_the_stamps_and_is_named_once(stream, caplog):
    camera = Camera("/video", SETTINGS)
    kept = [it for it in encoded(*stream) if it[0] not in (6, 25)]
    shown = [n for n, data in kept if camera.picture(message(FOXGLOVE, stream[0], 0, data))]
    assert shown == [*range(6), *range(17, 25), *range(34, 54)]
    [warning] = caplog.messages
    assert "/video has lost or damaged packets" in warning


@pytest.mark.parametrize("stream", [H264, H265])
def test_a_frame_that_the_encoder_never_got_costs_no_others(stream, caplog):
    camera = Camera("/video", SETTINGS)
    stamped = [message(FOXGLOVE, stream[0], n + (n > 8), data) for n, data in encoded(*stream)]
    assert all(camera.picture(it) for it in stamped)
    assert not caplog.text


@pytest.mark.parametrize("spoilt", [8, 17])
@pytest.mark.parametrize(
    ("stream", "kept"), [(H264, 0), (H264, 0.05), (STREAMS["h264, baseline"], 0.5), (H265, 0)]
)
def test_a_packet_that_is_cut_short_spoils_no_picture(stream, spoilt, kept):
    packets = list(encoded(*stream))
    data = packets[spoilt][1]
    packets[spoilt] = spoilt, data[: int(len(data) * kept)]
    # After some broken slices, FFmpeg's next key frame is a few levels off.
    assert 34 in seen(stream, packets, within=10)


def test_parameters_may_come_in_a_message_of_their_own(caplog):
    packets = []
    for number, data in encoded(*H264):
        at = max(data.find(b"\0\0\1\x65"), 0)
        packets += [(number, part) for part in (data[:at], data[at:]) if part]
    assert (len(packets), seen(H264, packets), caplog.text) == (58, list(range(54)), "")


def heard(sensor, packets, **marks):
    for packet in packets:
        read = message(FFMPEG, "libx264", *packet)
        sensor.on_message(Message("/video", FFMPEG, lambda it=read: it, **marks))


def test_a_live_backlog_is_decoded_in_full_and_only_its_end_is_shown():
    packets = encoded(*H264)
    with closing(TopicSensor("/video", SETTINGS)) as sensor:
        pictures = sensor.stream()
        heard(sensor, packets[:16])
        assert true_numbers(list(islice(pictures, 2)), H264) == [14, 15]
        heard(sensor, packets[16:25], late=True)
        heard(sensor, packets[25:26])
        assert true_numbers([next(pictures)], H264) == [25]


def test_a_live_backlog_is_bounded():
    packets = encoded(*H264)
    with closing(TopicSensor("/video", SETTINGS)) as sensor:
        heard(sensor, packets[:1] * MOST_PACKETS + packets[1:18])
        assert true_numbers([next(sensor.stream())], H264) == [17]


def test_an_agent_joins_a_live_video_and_fires_on_what_it_shows(saccade, ros):
    """As `CompressedImage`: the packages of the other two types are not installed."""
    topic = f"/{saccade.namespace}/video"
    camera = ros.create_publisher(CompressedImage, topic, 100)
    square = '[gauge.square]\ncolor = "#dc1e1e"\nregion = [70, 28, 4, 8]\n'
    rules = saccade.rules(square + rule('square = ">0.9"'))
    run = saccade("run", "--sensor", f"topic:{topic}", "--rules", rules, "--glance", "off").ready()
    packets = islice(cycle(encoded(*H264)), 5, None)
    run.until(
        lambda: (
            camera.publish(CompressedImage(format="h264", data=next(packets)[1]))
            or run.events("command")
        )
    )
    run.interrupt()
