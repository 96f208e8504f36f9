import logging
import socket
import time
import traceback
from contextlib import closing
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saccade_core.errors import BadInput, Unavailable
from saccade_core.observations import Region
from saccade_drivers.sensors import Picture
from saccade_drivers.sensors.camera_address import Address
from saccade_drivers.sensors.rtsp import RtspCamera
from saccade_drivers.sensors.rtsp_backlog import MAX_BEHIND_S, DecodingBacklog
from saccade_drivers.settings.pictures import PictureSettings
from testbed.desktop import eventually
from testbed.rtsp import PASSWORD, USER, age_s, rtsp_camera

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def camera():
    with rtsp_camera() as camera:
        yield camera


@pytest.fixture(autouse=True)
def nothing_is_printed_or_logged(capfd, caplog, monkeypatch):
    monkeypatch.delenv("SACCADE_RTSP_URL", raising=False)
    monkeypatch.delenv("SACCADE_RTSP_PASSWORD", raising=False)
    caplog.set_level(logging.DEBUG)
    yield
    assert not caplog.get_records("call")
    assert "rtsp://" not in "".join(capfd.readouterr())


def connect(spec, **settings):
    return closing(RtspCamera(spec.partition(":")[2], PictureSettings(**settings)))


def pictures(sensor):
    return (sample for sample in sensor.stream() if isinstance(sample, Picture))


def sees_blue(spec, **settings):
    with connect(spec, **settings) as sensor:
        assert sensor.bounds == Region(0, 0, 320, 240)
        blue, green, red = next(pictures(sensor)).crop(Region(100, 100, 1, 1))[0, 0]
    return blue > 200 and max(green, red) < 50


def refusal(spec):
    """All that a traceback would show."""
    with pytest.raises(BadInput) as raised, connect(spec):
        pass
    assert raised.value.__context__ is None
    text = "".join(traceback.format_exception(raised.value))
    assert "s3" not in str(raised.value) and "cr@t" not in text and "cr%40t" not in text
    return str(raised.value)


@pytest.mark.parametrize("password", [PASSWORD, quote(PASSWORD, safe="")])
def test_any_password_works_in_a_url_or_in_parts(camera, monkeypatch, password):
    url = f"rtsp://{USER}:{password}@{camera.host}/live"
    assert sees_blue(url)
    monkeypatch.setenv("SACCADE_RTSP_PASSWORD", password)
    assert sees_blue("rtsp", rtsp_user=USER, rtsp_host=camera.host, rtsp_path="live")
    assert sees_blue(f"rtsp://{USER}@{camera.host}/live")
    monkeypatch.setenv("SACCADE_RTSP_PASSWORD", "another camera's")
    monkeypatch.setenv("SACCADE_RTSP_URL", url)
    assert sees_blue("rtsp")


def test_a_slow_reader_gets_fresh_pictures(camera):
    with connect(camera.url) as sensor:
        stream = pictures(sensor)
        next(stream)
        # From a queue, even the first would be 0.55 s old, and each later one older.
        eventually(lambda: time.sleep(0.6) or age_s(next(stream)) < 0.3)


def test_each_refusal_has_its_own_message(camera):
    assert "user name or password" in refusal(camera.url.replace("s3 ", "s3"))
    assert "user name or password" in refusal(f"rtsp://{camera.host}/live")
    assert "no stream at that path" in refusal(camera.url.replace("/live", "/other?token=s3"))
    assert "not of the form" in refusal("rtsp://admin:s3cret")
    assert "SACCADE_RTSP_URL" in refusal("rtsp")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # never listens
        closed = f"127.0.0.1:{reserved.getsockname()[1]}"
        assert "refused the connection" in refusal(camera.url.replace(camera.host, closed))


def test_a_frozen_server_is_reported_and_can_be_opened_on_its_return():
    with rtsp_camera() as camera:
        with connect(camera.url) as sensor:
            stream = pictures(sensor)
            eventually(lambda: age_s(next(stream)) < 1)
            camera.freeze()
            ages_s = []
            with pytest.raises(Unavailable, match=r"127\.0\.0\.1:\d+/live stopped sending"):
                ages_s.extend(map(age_s, stream))
            assert max(ages_s, default=0) < 3  # nothing from before the silence comes after it
        assert "does not answer" in refusal(camera.url)
        camera.thaw()
        assert sees_blue(camera.url)


def test_a_server_that_ends_is_reported():
    with rtsp_camera() as camera, connect(camera.url) as sensor:
        camera.stop()
        with pytest.raises(Unavailable, match="stopped sending"):
            list(sensor.stream())


@given(st.text("ab1@:/#%? &=.", min_size=1), st.sampled_from(["", "/", "/a/b?c=1"]))
def test_the_public_form_is_the_same_for_any_password(password, path):
    address = Address.parse(f"rtsp://admin:{password}@camera.test:554{path}")
    assert (address.password, address.public) == (password, f"rtsp://camera.test:554{path}")


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("rtsp://u:p@[::1]:554/a", "rtsp://[::1]:554/a"),
        ("RTSPS://u:p@host/a", "rtsps://host/a"),
        ("rtsp://host/live@1", "rtsp://host/live@1"),
        ("rtsp://u:a&key=b@host/a", "rtsp://host/a"),
        ("rtsp://u:p@host/a?password=x@y&channel=1", "rtsp://host/a?password=***&channel=1"),
        ("rtsp://host:554/a?access_token=x#y", "rtsp://host:554/a?access_token=***"),
        ("rtsp://host/user=a_password=x_channel=1", "rtsp://host/user=a_password=***"),
        ("rtsps://host:7441/5nPr7RCmueGTKMP7?enableSrtp", "rtsps://host:7441/***?enableSrtp"),
        ("rtsp://host/0b9c7f6e-52a1-4c1d-9e57-3f2a8d6c4b10/hd", "rtsp://host/***/hd"),
        ("rtsp://host/h264Preview_01_sub", "rtsp://host/h264Preview_01_sub"),
    ],
)
def test_public_forms(url, public):
    assert Address.parse(url).public == public


@pytest.mark.parametrize("key_every", [1, 50])
@pytest.mark.parametrize("decoding_s", [0.03, 0.06, 0.3])
def test_a_stream_that_is_too_much_to_decode_stays_fresh(decoding_s, key_every):
    backlog, now_s, ages_s = DecodingBacklog(), 0.0, {}
    for number in range(15_000):  # ten minutes at 25 frames a second
        sent_s = number / 25
        now_s = max(now_s, sent_s)
        if not backlog.skips(sent_s, key_frame=number % key_every == 0):
            assert number % key_every == 0 or number - 1 in ages_s
            backlog.decoded(decoding_s)
            now_s += decoding_s
            ages_s[number] = now_s - sent_s
    assert max(ages_s.values()) < MAX_BEHIND_S + decoding_s + 1e-6
    assert max(ages_s) > 14_900 and (len(ages_s) == 15_000) == (decoding_s < 1 / 25)
