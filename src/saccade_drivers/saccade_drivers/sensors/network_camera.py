"""What RTSP and HTTP cameras share: their time limits, and the words for what goes wrong."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator

from saccade_core.errors import Unavailable
from saccade_core.observations import PICTURE_KINDS, Region
from saccade_drivers.sensors import Picture, Sample
from saccade_drivers.sensors.camera_address import Address
from saccade_drivers.sensors.latest_frame import STALL_S, Frame, LatestFrame

KEY_FRAME_S = 12.0  # a camera that is already sending may take this long to start a new picture

SILENT = "does not answer: check its power, its network and the address"
WRONG_LOGIN = "refused the user name or password: check both"
FORBIDDEN = "forbids this stream to that user: check the user's rights"
WRONG_PATH = "has no stream at that path: look the path up in its manual"


class NetworkCamera(ABC):
    kinds = PICTURE_KINDS
    live = True

    def __init__(self, address: Address, usual_codec: str) -> None:
        self._name = f"the camera {address.public}"
        self._usual_codec = usual_codec
        self._connected = threading.Event()
        # It connects in the drain's thread, since no library's timeout covers a name look-up.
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

    @abstractmethod
    def _pictures(self, address: Address) -> Generator[Frame, None, None]:
        """All of one size. It sets `_connected` once the camera has agreed to send them."""

    def _first_picture(self) -> Picture:
        first = self._drain.peek(STALL_S)
        if not self._connected.is_set():
            raise self._failure(SILENT)
        if first := first or self._drain.peek(KEY_FRAME_S):
            return first
        raise self._undecodable()

    def _failure(self, cause: str) -> Unavailable:
        return Unavailable(f"{self._name} {cause}")

    def _undecodable(self) -> Unavailable:
        return self._failure(f"sends no picture that can be decoded: set it to {self._usual_codec}")
