"""Cuts a Motion JPEG stream into its pictures, by their own markers.

Cameras disagree on how a multipart body's boundaries and lengths are written. FFmpeg's readers find
a picture's end by the start of the next where no length is given, and so are a frame late.
"""

import re

START = b"\xff\xd8\xff"
_END, _RESTARTED = 0xD9, 0xD8
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")  # other pairs occur within a picture's data


class JpegSplitter:
    def __init__(self) -> None:
        self._data = bytearray()
        self._read_to = 0  # in the picture that the data starts with; 0 between pictures

    def feed(self, chunk: bytes) -> list[bytes]:
        """The pictures that this chunk completes. One that is cut short is left out."""
        data, pictures = self._data, []
        data += chunk
        while self._read_to or self._find_start():
            marker = _MARKER.search(data, self._read_to)
            if not marker:
                self._read_to = max(self._read_to, len(data) - 1)
                break
            start, end = marker.span()
            if data[start + 1] == _END:
                pictures.append(bytes(data[:end]))
                self._drop(end)
            elif data[start + 1] == _RESTARTED:
                self._drop(start)
            elif len(data) >= end + 2:
                # A segment states its length, and may hold a whole thumbnail.
                self._read_to = end + int.from_bytes(data[end : end + 2])
            else:
                break
        return pictures

    def _find_start(self) -> bool:
        start = self._data.find(START)
        self._drop(start if start >= 0 else max(0, len(self._data) - len(START) + 1))
        self._read_to = 2 if start >= 0 else 0
        return start >= 0

    def _drop(self, count: int) -> None:
        del self._data[:count]
        self._read_to = 0
