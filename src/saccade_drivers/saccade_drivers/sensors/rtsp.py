"""A network camera: `rtsp://USER:PASSWORD@HOST/PATH`, or a bare `rtsp`.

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

from saccade_core.errors import BadInput, Unavailable
from saccade_core.observations import PICTURE_KINDS, Region
from saccade_drivers.sensors import Picture, Pixels, Sample
from saccade_drivers.sensors.latest_frame import STALL_S, LatestFrame
from saccade_drivers.sensors.resizing import fit
from saccade_drivers.sensors.rtsp_address import Address, resolve
from saccade_drivers.sensors.rtsp_backlog import DecodingBacklog
from saccade_drivers.settings.pictures import PictureSettings

_KEY_FRAME_S = 12.0  # a camera that is already sending may take this long to start a new picture
_OPTIONS = {
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    # By default FFmpeg studies the stream for seconds, and then plays that backlog.
    "probesize": "32",
    "analyzeduration": "1",
    "fpsprobesize": "0",
}
_SILENT = "does not answer: check its power, its network and the address"
_TOO_MUCH = "sends more than can be decoded in time, so pictures are skipped: use its sub-stream"
_LOGIN = "refused the user name or password: check both"
_CAUSES: dict[type[Exception] | int, str] = {
    av.error.HTTPUnauthorizedError: _LOGIN,
    av.error.HTTPForbiddenError: "forbids this stream to that user: check the user's rights",
    av.error.HTTPNotFoundError: "has no stream at that path: look the path up in its manual",
    av.error.ExitError: _SILENT,
    errno.ETIMEDOUT: _SILENT,
    errno.ECONNREFUSED: "refused the connection: check the port, and that RTSP is switched on",
}


class RtspCamera:
    kinds = PICTURE_KINDS
    live = True

    def __init__(self, argument: str, settings: PictureSettings) -> None:
        av.logging.set_level(None)
        address = resolve(argument, settings)
        self._name = f"the camera {address.public}"
        self._connected = threading.Event()
        self._converter = VideoReformatter()
        self._converting = threading.Lock()
        # It connects in the drain's thread, since no timeout of FFmpeg's covers a name look-up.
        lost = f"{self._name} stopped sending pictures: check its power and its network"
        self._drain = LatestFrame(self._pictures(address), lost)
        try:
            first = self._first_picture()
        except BaseException:
            self._drain.close()
            raise
        self.bounds: Region | None = Region(0, 0, first.width, first.height)

    def stream(self) -> Iterator[Sample]:
        return self._drain.stream()

    def close(self) -> None:
        self._drain.close()

    def _first_picture(self) -> Picture:
        first = self._drain.peek(STALL_S)
        if not self._connected.is_set():
            raise Unavailable(f"{self._name} {_SILENT}")
        if first := first or self._drain.peek(_KEY_FRAME_S):
            return first
        raise self._undecodable()

    def _undecodable(self) -> Unavailable:
        return Unavailable(f"{self._name} sends no picture that can be decoded: set it to H.264")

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
        for url in address.urls():
            try:
                return av.open(url, format="rtsp", options=_OPTIONS, timeout=STALL_S)
            except av.FFmpegError as error:
                known = _CAUSES.get(type(error)) or _CAUSES.get(error.errno or 0)
                cause = known or f"cannot be opened ({error.strerror}): check the address"
            if cause != _LOGIN:
                break
        raise Unavailable(f"{self._name} {cause}")  # outside the handler, so that it has no context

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
                elif time.monotonic() - decoded_at > _KEY_FRAME_S:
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
