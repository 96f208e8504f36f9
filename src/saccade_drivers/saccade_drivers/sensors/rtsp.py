"""An RTSP camera: `rtsp://USER:PASSWORD@HOST/PATH`, or a bare `rtsp`.

PyAV's errors and FFmpeg's logs quote the URL with its password, so neither leaves this module.
"""

import errno
import logging
import threading
import time
from collections.abc import Generator, Iterator

import av
import av.error
import av.logging
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from saccade_core.errors import BadInput
from saccade_core.observations import Region
from saccade_drivers.sensors import Picture, Pixels
from saccade_drivers.sensors.camera_address import Address, resolve
from saccade_drivers.sensors.latest_frame import STALL_S
from saccade_drivers.sensors.network_camera import (
    FORBIDDEN,
    KEY_FRAME_S,
    SILENT,
    WRONG_LOGIN,
    WRONG_PATH,
    NetworkCamera,
)
from saccade_drivers.sensors.resizing import fit
from saccade_drivers.sensors.rtsp_backlog import DecodingBacklog
from saccade_drivers.settings.pictures import PictureSettings

_OPTIONS = {
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    # By default FFmpeg studies the stream for seconds, and then plays that backlog.
    "probesize": "32",
    "analyzeduration": "1",
    "fpsprobesize": "0",
}
_TOO_MUCH = "sends more than can be decoded in time, so pictures are skipped: use its sub-stream"
_CAUSES: dict[type[Exception] | int, str] = {
    av.error.HTTPUnauthorizedError: WRONG_LOGIN,
    av.error.HTTPForbiddenError: FORBIDDEN,
    av.error.HTTPNotFoundError: WRONG_PATH,
    av.error.ExitError: SILENT,
    errno.ETIMEDOUT: SILENT,
    errno.ECONNREFUSED: "refused the connection: check the port, and that RTSP is switched on",
}


class RtspCamera(NetworkCamera):
    def __init__(self, argument: str, settings: PictureSettings) -> None:
        av.logging.set_level(None)
        self._converter = VideoReformatter()
        self._converting = threading.Lock()
        super().__init__(resolve("rtsp", argument, settings), usual_codec="H.264")

    def _pictures(self, address: Address) -> Generator[Picture, None, None]:
        size = None
        with self._connect(address) as container:
            if not container.streams.video:
                raise BadInput(f"{self._name} has no video at that path: choose another")
            self._connected.set()
            for frame in self._frames(container):
                size = size or (frame.width, frame.height)
                yield self._picture(frame, *size)

    def _connect(self, address: Address) -> InputContainer:
        for url in address.urls_with_login():
            try:
                return av.open(url, format="rtsp", options=_OPTIONS, timeout=STALL_S)
            except av.FFmpegError as error:
                known = _CAUSES.get(type(error)) or _CAUSES.get(error.errno or 0)
                cause = known or f"cannot be opened ({error.strerror}): check the address"
            if cause != WRONG_LOGIN:
                break
        raise self._failure(cause)  # outside the handler, so that it has no context

    def _frames(self, container: InputContainer) -> Iterator[av.VideoFrame]:
        """Ends when the connection does."""
        heard_at = decoded_at = time.monotonic()
        backlog, warned = DecodingBacklog(), False
        try:
            for packet in container.demux(container.streams.video[0]):
                if time.monotonic() - heard_at >= STALL_S:
                    return  # a read that times out hands over the frame from before the silence
                heard_at = time.monotonic()
                stamp_s = None if packet.pts is None else float(packet.pts * packet.time_base)
                if backlog.skips(stamp_s, key_frame=packet.is_keyframe):
                    if not warned:
                        logging.warning("%s %s", self._name, _TOO_MUCH)
                    warned, decoded_at = True, heard_at
                    continue
                try:
                    frames = packet.decode()
                except av.FFmpegError:  # a damaged frame: the next key frame mends the picture
                    frames = []
                backlog.decoded(time.monotonic() - heard_at)
                if frames:
                    decoded_at = time.monotonic()
                    yield frames[-1]
                elif time.monotonic() - decoded_at > KEY_FRAME_S:
                    raise self._undecodable()
        except av.FFmpegError:
            return

    def _picture(self, frame: av.VideoFrame, width: int, height: int) -> Picture:
        """Most frames are never looked at, so each is converted by its first crop."""
        converted: Picture | None = None

        def crop(region: Region) -> Pixels:
            nonlocal converted
            with self._converting:
                if converted is None:
                    pixels = self._converter.reformat(frame, format="bgr24").to_ndarray()
                    converted = Picture.of(fit(pixels.astype("uint8", copy=False), width, height))
            return converted.crop(region)

        return Picture(width, height, crop)
