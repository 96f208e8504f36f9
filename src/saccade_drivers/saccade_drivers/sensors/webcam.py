"""A Video4Linux camera: `webcam[:N]`, or `webcam:/dev/v4l/by-id/...`."""

import fcntl
import os
import struct
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import cast

import cv2

from saccade_core.errors import BadInput, Unavailable
from saccade_core.observations import PICTURE_KINDS, Region
from saccade_drivers.sensors import Picture, Pixels, Sample
from saccade_drivers.sensors.latest_frame import LatestFrame
from saccade_drivers.settings.pictures import PictureSettings

# From linux/videodev2.h.
_VIDIOC_QUERYCAP = 0x80685600
_CAPABILITY = struct.Struct("16x32s40xI12x")  # card, device_caps
_CAPTURES_VIDEO = 0x0001 | 0x1000  # with one plane, or several


def cameras() -> dict[int, str]:
    """The name of each device that captures video, by the N of `webcam:N`. None is switched on."""
    found = {}
    for number in sorted(int(path.name.removeprefix("video")) for path in _video_devices()):
        try:
            found[number] = camera_name(Path(f"/dev/video{number}"))
        except Unavailable as error:
            found[number] = str(error)
        except BadInput:
            continue
    return found


class Webcam:
    kinds = PICTURE_KINDS
    live = True

    def __init__(self, argument: str, settings: PictureSettings) -> None:
        device = _device_path(argument or str(settings.webcam_index))
        capture, first = _open(device, settings)
        self.bounds: Region | None = Region(0, 0, first.shape[1], first.shape[0])
        self._drain = LatestFrame(
            _pictures(capture, first), f"the camera {device} stopped delivering: plug it in again"
        )

    def stream(self) -> Iterator[Sample]:
        return self._drain.stream()

    def close(self) -> None:
        self._drain.close()


def _pictures(capture: cv2.VideoCapture, first: Pixels) -> Generator[Picture, None, None]:
    try:
        yield Picture.of(first)
        while (pixels := _read(capture)) is not None:
            yield Picture.of(pixels)
    finally:
        capture.release()


def _device_path(argument: str) -> Path:
    if argument.isdecimal():
        return Path(f"/dev/video{int(argument)}")
    if argument.startswith("/"):
        return Path(argument)
    raise BadInput(
        f'"webcam:{argument}" needs a number or a device, as in webcam:0 or webcam:/dev/video0'
    )


def _open(device: Path, settings: PictureSettings) -> tuple[cv2.VideoCapture, Pixels]:
    camera_name(device)  # OpenCV fails alike whatever the cause, so the device is asked first
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    capture = cv2.VideoCapture(str(device), cv2.CAP_V4L2)
    if settings.webcam_width and settings.webcam_height:
        # USB 2 carries large pictures at a useful rate only when they are compressed.
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.webcam_width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.webcam_height)
    first = _read(capture)
    if first is None:
        capture.release()
        raise Unavailable(
            f"the camera {device} gives no picture, most likely because it is busy: "
            f"close the program that `fuser -v {device}` names"
        )
    return capture, first


def _read(capture: cv2.VideoCapture) -> Pixels | None:
    """A failed grab is a lost camera. A frame that does not decode is only a bad frame."""
    for _ in range(30):
        if not capture.grab():
            break
        with suppress(cv2.error):
            decoded, pixels = capture.retrieve()
            if decoded:
                return cast(Pixels, pixels)
    return None


def camera_name(device: Path) -> str:
    """Raises if the device is no camera that can be used."""
    try:
        descriptor = os.open(device, os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY)
    except FileNotFoundError as error:
        raise Unavailable(f"there is no camera at {device}: {_alternatives(device)}") from error
    except PermissionError as error:
        raise Unavailable(
            f"no permission to use {device}: run `sudo usermod -aG video $USER`, then log in again"
        ) from error
    except OSError as error:
        raise Unavailable(
            f"cannot open {device} ({error.strerror}): {_alternatives(device)}"
        ) from error
    try:
        reply = fcntl.ioctl(descriptor, _VIDIOC_QUERYCAP, bytes(_CAPABILITY.size))
    except OSError:
        reply = bytes(_CAPABILITY.size)
    finally:
        os.close(descriptor)
    name, capabilities = _CAPABILITY.unpack(reply)
    if not capabilities & _CAPTURES_VIDEO:  # most cameras add a metadata device
        raise BadInput(f"{device} does not capture video: {_alternatives(device)}")
    return bytes(name).partition(b"\0")[0].decode(errors="replace")


def _video_devices() -> list[Path]:
    return [path for path in Path("/dev").glob("video*") if path.name[len("video") :].isdecimal()]


def _alternatives(device: Path) -> str:
    others = sorted(path for path in _video_devices() if path != device)
    if others:
        return "try " + ", ".join(f"webcam:{path.name.removeprefix('video')}" for path in others)
    return "plug a camera in, or play a recording with file:PATH"
