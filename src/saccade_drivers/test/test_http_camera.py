import io
import logging
import socket
import threading
import traceback
from contextlib import closing
from urllib.parse import quote

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from saccade_core.errors import BadInput, Unavailable
from saccade_core.observations import Region
from saccade_drivers.sensors import Picture, latest_frame, network_camera
from saccade_drivers.sensors.camera_address import SECRET_VARIABLES, Address
from saccade_drivers.sensors.http_camera import HttpCamera
from saccade_drivers.sensors.latest_frame import LatestFrame
from saccade_drivers.sensors.mjpeg import JpegSplitter
from saccade_drivers.sensors.rtsp import RtspCamera
from saccade_drivers.settings.pictures import PictureSettings
from testbed.http_camera import BLUE, GREEN, RED, http_camera, jpeg, part
from testbed.providers_live import certificate
from testbed.rtsp import PASSWORD, USER

SETTINGS = PictureSettings(capture_fps=50)
MULTIPART = "multipart/x-mixed-replace;boundary=--edge"


@pytest.fixture(autouse=True)
def nothing_is_printed_or_logged(capfd, caplog, monkeypatch):
    for variable in SECRET_VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    caplog.set_level(logging.DEBUG)
    yield
    assert not [it for it in caplog.get_records("call") if not it.name.startswith("PIL")]
    assert "://" not in "".join(capfd.readouterr())


@pytest.fixture(autouse=True)
def a_busy_machine_is_no_stall(monkeypatch):
    for module in ("latest_frame", "network_camera", "http_camera"):
        monkeypatch.setattr(f"saccade_drivers.sensors.{module}.STALL_S", 120)


def connect(url):
    return closing(HttpCamera(url, SETTINGS))


def colour(picture):
    middle = picture.crop(Region(picture.width // 2, picture.height // 2, 1, 1))[0, 0]
    return tuple(255 * (middle > 127))


def colours(sensor):
    return (colour(sample) for sample in sensor.stream() if isinstance(sample, Picture))


def sees_blue(url):
    with connect(url) as sensor:
        return sensor.bounds == Region(0, 0, 64, 48) and next(colours(sensor)) == BLUE


def refusal(url):
    with pytest.raises(BadInput) as raised, connect(url):
        pass
    assert raised.value.__context__ is None
    assert "s3" not in str(raised.value)
    assert "cr@t" not in "".join(traceback.format_exception(raised.value))
    return str(raised.value)


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "framed"),
    [
        ("multipart/x-mixed-replace; boundary=frame", part),
        (MULTIPART, lambda image: b"\r\n--edge\r\nContent-Type: image/jpeg\r\n\r\n" + image),
        (MULTIPART, lambda image: b"edge\ncontent-length: 7\n\n" + image + b"\0\0\n"),
        ("application/octet-stream", part),
        ("video/x-motion-jpeg", bytes),
    ],
    ids=["by the book", "no length", "wrong length and boundary", "no type", "bare"],
)
def test_each_picture_of_a_stream_is_seen_before_the_next_is_sent(kind, framed):
    with http_camera() as camera:
        camera.stream_type = kind
        camera.parts.put(framed(jpeg(BLUE)))
        with connect(camera.url("/stream")) as sensor:
            seen = colours(sensor)
            assert next(seen) == BLUE
            for sent in (RED, GREEN):
                camera.parts.put(framed(jpeg(sent)))
                assert next(seen) == sent
            camera.parts.put(None)
            with pytest.raises(Unavailable, match=r"127\.0\.0\.1:\d+/stream stopped sending"):
                next(seen)


def test_damaged_pictures_are_passed_over_and_a_new_size_is_fitted_to_the_first():
    with http_camera() as camera:
        camera.parts.put(part(jpeg(BLUE)))
        with connect(camera.url("/stream")) as sensor:
            pictures = (it for it in sensor.stream() if isinstance(it, Picture))
            next(pictures)
            for image in (b"\xff\xd8\xff\xd9", jpeg(RED)[:-12], jpeg(GREEN, 128, 96)):
                camera.parts.put(part(image))
            picture = next(pictures)
            assert (picture.width, picture.height, colour(picture)) == (64, 48, GREEN)
            camera.parts.put(None)


def test_only_the_newest_frame_is_decoded():
    decoded, sent = [], threading.Event()

    def frames():
        for number in range(100):
            yield lambda number=number: decoded.append(number) or Picture.of(np.zeros((1, 1, 3)))
        sent.set()

    with closing(LatestFrame(frames(), "lost")) as drain:
        sent.wait()
        assert drain.peek(60) is next(drain.stream()) and decoded == [99]


def test_a_frozen_camera_is_reported(monkeypatch):
    with http_camera() as camera:
        camera.parts.put(part(jpeg()))
        with connect(camera.url("/stream")) as sensor:
            monkeypatch.setattr(latest_frame, "STALL_S", 0.1)
            with pytest.raises(Unavailable, match="stopped sending"):
                list(sensor.stream())
            camera.parts.put(None)
    monkeypatch.setattr(network_camera, "STALL_S", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        assert "does not answer" in refusal(f"http://127.0.0.1:{mute.getsockname()[1]}/stream")


@pytest.mark.parametrize(
    ("kind", "image"),
    [
        ("image/jpeg", jpeg(RED)),
        ("text/html", jpeg(RED)),
        ("image/png", saved(Image.new("RGB", (64, 48), "red"), "PNG")),
    ],
    ids=["JPEG", "mislabelled", "PNG"],
)
def test_a_snapshot_is_asked_for_again_and_again_through_a_miss(kind, image):
    with http_camera("Digest") as camera, connect(camera.url("/snapshot")) as sensor:
        seen = colours(sensor)
        assert next(seen) == BLUE
        camera.statuses.append(503)
        camera.snapshot, camera.snapshot_type = image, kind
        assert RED in seen
        while camera.statuses:
            next(seen)
        camera.snapshot = jpeg(GREEN)
        assert GREEN in seen
        assert camera.authorizations.count("") <= 3  # the login is not worked out anew each time


def test_a_snapshot_of_16_bits_keeps_its_scale_when_the_camera_is_opened_again():
    ramp = np.tile(np.linspace(0, 4000, 64).astype(np.uint16), (48, 1))
    with http_camera() as camera:
        camera.snapshot_type, brightest = "image/png", []
        for values in (ramp, ramp // 4):
            camera.snapshot = saved(Image.fromarray(values), "PNG")
            with connect(camera.url("/snapshot")) as sensor:
                brightest.append(next(sensor.stream()).crop(sensor.bounds).max())
    assert brightest == [249, 62]  # of 12 bits


@pytest.mark.parametrize("password", [PASSWORD, quote(PASSWORD, safe="")])
@pytest.mark.parametrize("logins", [["Basic"], ["Digest"], ["Basic", "Digest"]])
def test_any_password_works_and_is_not_sent_in_the_clear_without_need(logins, password):
    with http_camera(*logins) as camera:
        assert sees_blue(camera.url("/snapshot?size=1x1&token=a b", password))
        assert set(camera.authorizations) == {"", logins[-1]}


@pytest.mark.parametrize("logins", [["Basic", "Digest"], ["Digest", "Basic"], ["NTLM", "Basic"]])
def test_one_header_may_offer_several_logins(logins):
    with http_camera(*logins) as camera:
        camera.in_one_header = True
        assert sees_blue(camera.url("/snapshot"))
        assert set(camera.authorizations) == {"", "Digest" if "Digest" in logins else "Basic"}


def test_a_camera_with_other_logins_alone_gets_no_password():
    with http_camera("Negotiate", "NTLM") as camera:
        assert "only a login by NEGOTIATE or NTLM" in refusal(camera.url("/snapshot"))
        assert camera.authorizations == [""]


def test_the_address_and_the_login_may_be_variables(monkeypatch):
    assert "SACCADE_HTTP_URL" in refusal("")
    with http_camera("Digest") as camera:
        monkeypatch.setenv("SACCADE_HTTP_PASSWORD", PASSWORD)
        assert sees_blue(f"http://{USER}@{camera.host}/snapshot")
        monkeypatch.setenv("SACCADE_HTTP_URL", f"http://{camera.host}/snapshot")
        monkeypatch.setenv("SACCADE_HTTP_USER", USER)
        assert sees_blue("")
        monkeypatch.setenv("SACCADE_RTSP_URL", camera.url("/snapshot"))
        with pytest.raises(BadInput, match=r"put it in SACCADE_HTTP_URL, and write --sensor http$"):
            RtspCamera("", SETTINGS)


def test_each_refusal_has_its_own_message():
    with http_camera("Digest") as camera:
        snapshot = camera.url("/snapshot?pwd=s3")
        assert "user name or password" in refusal(camera.url("/snapshot", "s3"))
        assert "user name or password" in refusal(f"http://{camera.host}/snapshot")
        assert "no stream at that path" in refusal(camera.url("/other?token=s3"))
        assert "not of the form http://" in refusal("http://admin:s3cret")
        camera.statuses += [403, 500]
        assert "forbids" in refusal(snapshot) and "HTTP 500" in refusal(snapshot)
        for body, words in [
            (b"\n<html>", "a web page"),
            (b"#EXTM3U", "or a video"),
            (b"", "decod"),
        ]:
            camera.snapshot = body
            assert words in refusal(snapshot)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # never listens
        closed = f"127.0.0.1:{reserved.getsockname()[1]}"
        assert "refused the connection" in refusal(snapshot.replace(camera.host, closed))


def test_a_certificate_is_verified_and_no_login_is_sent_before(tmp_path, monkeypatch):
    tls, trusted = certificate(tmp_path)
    with http_camera("Basic", tls=tls) as camera:
        assert "not trusted" in refusal(camera.url("/snapshot")) and not camera.authorizations
        monkeypatch.setenv("SSL_CERT_FILE", str(trusted))
        assert sees_blue(camera.url("/snapshot"))
        with http_camera() as plain:
            plain.redirects["/"] = f"https://{camera.host}/snapshot"
            assert sees_blue(plain.url("/"))
            camera.redirects["/"] = f"http://{plain.host}/snapshot?token=s3"
            assert f"redirects to http://{plain.host}:" in refusal(camera.url("/"))
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
        assert "SSL_CERT_FILE should name" in refusal(camera.url("/snapshot"))


def test_neither_another_host_nor_a_proxy_gets_the_login(monkeypatch):
    with http_camera() as camera, http_camera("Basic") as other:
        monkeypatch.setenv("http_proxy", f"http://{other.host}")
        monkeypatch.setenv("no_proxy", "")
        camera.redirects = {"/": f"http://localhost:{other.server_port}/", "/round": "/round"}
        assert "redirects to http://localhost" in refusal(camera.url("/"))
        assert "in a circle" in refusal(camera.url("/round"))
        assert sees_blue(camera.url("/snapshot")) and not other.authorizations


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("HTTPS://u:p@host:8443/mjpg/video.mjpg", "https://host:8443/mjpg/video.mjpg"),
        ("http://host/?action=stream", "http://host/?action=stream"),
        ("http://host/a.cgi?loginuse=u&loginpas=p", "http://host/a.cgi?loginuse=***&loginpas=***"),
        (f"http://host/snap/{'0123456789abcdef' * 2}.jpg", "http://host/snap/***.jpg"),
        ("http://host/a?_sid=SECRET&jwt=a.b.c", "http://host/a?_sid=***&jwt=***"),
        ("http://host/a?u=admin&p=1234&pwd=1", "http://host/a?u=***&p=***&pwd=***"),
        ("http://host/a?SECRET&U0VDUkU=&x=U0VDUkU=", "http://host/a?***&***&x=***"),
        ("http://host/a?resolution=640x480&n=2", "http://host/a?resolution=640x480&n=2"),
        ("http://host/a?p=***#2", "http://host/a?p=***#2"),
    ],
)
def test_public_forms(url, public):
    assert Address.parse(url).public == public == Address.parse(public).public


NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8))
JPEGS = [
    jpeg(np.asarray(NOISE), 32, 24),
    saved(NOISE, "JPEG", progressive=True),
    saved(NOISE, "JPEG", restart_marker_blocks=1),
    saved(NOISE, "JPEG", exif=b"Exif\0\0" + jpeg()),  # a thumbnail, with an end of its own
]


@settings(max_examples=30)
@given(st.lists(st.sampled_from(JPEGS), max_size=4), st.sampled_from([1, 2, 3, 7, 500, 1 << 16]))
def test_a_stream_splits_into_its_pictures_however_it_arrives(images, step):
    data, splitter = b"".join(map(part, images)), JpegSplitter()
    chunks = (data[at : at + step] for at in range(0, len(data), step))
    assert [image for chunk in chunks for image in splitter.feed(chunk)] == images
