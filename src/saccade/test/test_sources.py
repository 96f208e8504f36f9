from contextlib import ExitStack, closing

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from saccade.capture.sources import open_sensor, open_sensors
from saccade.settings import Settings
from saccade.settings.sensor_specs import named_specs, without_secrets
from saccade_core.errors import BadInput
from saccade_core.observations import Region
from saccade_drivers.sensors.masking import WithoutWindows, blanked
from saccade_drivers.sensors.screen import Screen
from testbed.http_camera import http_camera
from testbed.rtsp import PASSWORD, USER, rtsp_camera

WHOLE = Region(0, 0, 40, 30)


@pytest.fixture
def white(tmp_path):
    path = tmp_path / "a white picture.png"
    cv2.imwrite(str(path), np.full((30, 40, 3), 255, np.uint8))
    return f"file:{path}"


@pytest.fixture
def opened():
    with ExitStack() as stack:

        def open_all(settings):
            sensors = open_sensors(settings)
            return {source: stack.enter_context(closing(it)) for source, it in sensors.items()}

        yield open_all


def black_pixels(sensor):
    return int((next(sensor.stream()).crop(WHOLE) == 0).all(axis=2).sum())


def test_masks_go_by_name_kind_or_spec_and_survive_reopening(white, opened):
    masks = ["0 0 1 1", "file 0 1 2 1", "file_2 0 2 4 1", f"{white} 0 3 8 1", "stub 0 4 16 1"]
    settings = Settings(sensor=[white, white, "stub"], masks=masks)
    assert [black_pixels(sensor) for sensor in opened(settings).values()] == [11, 15, 17]
    for name, expected in [("file", 11), ("file_2", 15), ("", 15)]:
        with closing(open_sensor(white, settings, name)) as sensor:
            assert black_pixels(sensor) == expected


regions = st.builds(Region, *[st.integers(0, 9)] * 2, *[st.integers(1, 10)] * 2)


@given(regions, st.lists(regions, max_size=3))
def test_a_masked_crop_is_a_crop_of_the_masked_picture(region, masks):
    def part(pixels, of):
        return pixels[of.y : of.y + of.height, of.x : of.x + of.width]

    original = np.full((20, 20, 3), 255, np.uint8)
    expected = original.copy()
    for mask in masks:
        part(expected, mask).fill(0)
    assert np.array_equal(blanked(part(original, region), region, masks), part(expected, region))
    assert original.all()


@pytest.mark.parametrize("mask", ["", "1 2 3", "1 2 3 0", "-1 2 3 4", "1 2 3 4 5", "1 2 3 4.5"])
def test_a_malformed_mask_is_refused(mask):
    with pytest.raises(ValidationError, match="mask"):
        Settings(masks=[mask])


@pytest.mark.parametrize("setting", [{"masks": ["stud 0 0 1 1"]}, {"local_only": ["stud"]}])
def test_a_misspelt_sensor_is_refused(setting):
    with pytest.raises(BadInput, match=r'"stud", which is no open sensor.*choose from stub'):
        open_sensors(Settings(sensor=["stub"], **setting))


def test_a_mask_that_hides_nothing_is_warned_of(white, opened, caplog):
    opened(Settings(sensor=[white], masks=["40 0 5 5", "39 29 5 5"]))
    assert caplog.messages == ['the mask "40 0 5 5" lies outside the picture, and hides nothing']


def test_sources_tell_their_senses_and_privacy(display, microphone, white, opened):
    settings = Settings(sensor=["screen", "mic", white, white], local_only=["mic", "file_2"])
    sensors = opened(settings)
    assert [(source.name, source.senses, source.local_only) for source in sensors] == [
        ("screen", ("screen",), False),
        ("mic", ("voice", "audio"), True),
        ("file", ("camera",), False),
        ("file_2", ("camera",), True),
    ]
    assert type(next(iter(sensors.values()))) is Screen  # nothing stands in the reflex path


def test_only_screens_lose_windows_and_a_masked_one_is_still_a_screen(display, opened):
    screen, stub = opened(Settings(sensor=["screen", "stub"], excluded_windows=["a"])).values()
    assert isinstance(screen, WithoutWindows) and not isinstance(stub, WithoutWindows)
    [source] = opened(Settings(sensor=["screen"], excluded_windows=["a"], masks=["0 0 1 1"]))
    assert source.senses == ("screen",)


def test_cameras_open_from_settings_that_hold_no_secret(monkeypatch, opened):
    with rtsp_camera() as camera:
        given = Settings(
            sensor=[
                camera.url,
                f"{camera.url}?token=t0ken",
                f"{camera.url}?token=t1ken",
                "reolink",
            ],
            rtsp_host=f"{USER}:{PASSWORD}@{camera.host}",
            rtsp_path="/live?password=t2ken",
            local_only=[f"{camera.url}?token=t1ken"],
            masks=[f"{camera.url} 0 0 40 30"],
        )
        settings, variables = without_secrets(given)
        assert not any(
            secret in settings.model_dump_json()
            for secret in ("cr@t", "0ken", "1ken", "2ken", USER)
        )
        assert without_secrets(settings) == (settings, {})
        with pytest.raises(BadInput, match="user name or password"):
            open_sensors(settings)
        monkeypatch.delenv("SACCADE_RTSP_URL", raising=False)
        for name, value in variables.items():
            assert not name.startswith("SACCADE_")
            monkeypatch.setenv(name, value)
        sensors = opened(settings)
        assert [source.local_only for source in sensors] == [False, False, True, False]
        masked = [black_pixels(sensor) == 40 * 30 for sensor in sensors.values()]
        assert masked == [True, False, False, False]


def test_http_cameras_have_names_masks_and_secrets_as_rtsp_ones_do(monkeypatch, opened):
    with http_camera("Digest") as camera:
        first, second = (camera.url(f"/snapshot?token=t{number}ken") for number in range(2))
        given = Settings(sensor=[first, second], local_only=[second], masks=["http_2 0 0 40 30"])
        settings, variables = without_secrets(given)
        assert not any(it in settings.model_dump_json() for it in ("cr@t", "0ken", "1ken", USER))
        assert without_secrets(settings) == (settings, {})
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        sensors = opened(settings)
        assert [(it.name, it.local_only) for it in sensors] == [("http", False), ("http_2", True)]
        assert [black_pixels(sensor) for sensor in sensors.values()] == [0, 40 * 30]
    secure, _ = without_secrets(Settings(sensor=["HTTPS://a:s3@camera.test/a", "https"]))
    assert named_specs(secure.sensor) == {"http": "https://camera.test/a", "http_2": "http"}


@pytest.mark.parametrize(
    "specs",
    [["rtsp://admin:s3", "cret@host/a"], ["rtsp://admin:12", "s3@host"], ["ftp://a:s3@host/a"]],
)
def test_a_login_that_cannot_be_used_is_refused_without_repeating_it(specs):
    with pytest.raises(BadInput) as raised:
        without_secrets(Settings(sensor=specs))
    assert "s3" not in str(raised.value)


def test_replay_is_a_folder_of_images():
    settings, _ = without_secrets(Settings(sensor=["replay", "file:a@2x.png"], replay_dir="frames"))
    assert settings.sensor == ["file:frames", "file:a@2x.png"]
    with pytest.raises(BadInput, match="SACCADE_REPLAY_DIR"):
        without_secrets(Settings(sensor=["replay"]))
