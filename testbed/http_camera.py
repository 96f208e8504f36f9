"""A camera's web server on loopback. Its pictures come from FFmpeg's MJPEG encoder.

`/stream` sends whatever is put into `parts`, and `/snapshot` sends `snapshot`.
"""

import base64
import hashlib
import queue
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import parse_http_list, parse_keqv_list

import av
import numpy as np

from testbed.rtsp import PASSWORD, USER

BLUE, GREEN, RED = (255, 0, 0), (0, 255, 0), (0, 0, 255)
_REALM, _NONCE = "camera", "5f1c0a"


def jpeg(pixels=BLUE, width=64, height=48) -> bytes:
    """Of one colour, or of an array."""
    encoder = av.CodecContext.create("mjpeg", "w")
    encoder.width, encoder.height, encoder.pix_fmt = width, height, "yuvj420p"
    encoder.time_base, encoder.thread_count = Fraction(1, 25), 1
    frame = av.VideoFrame.from_ndarray(np.full((height, width, 3), pixels, np.uint8), "bgr24")
    return b"".join(map(bytes, [*encoder.encode(frame), *encoder.encode(None)]))


def part(image: bytes) -> bytes:
    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(image)}\r\n\r\n"
    return head.encode() + image + b"\r\n"


class CameraServer(ThreadingHTTPServer):
    def __init__(self, logins: tuple[str, ...], tls: ssl.SSLContext | None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.logins = logins  # "Basic" and "Digest", as it offers them; none for an open camera
        self.in_one_header = False  # whether it lists those together
        self.parts: queue.Queue[bytes | None] = queue.Queue()  # None ends the stream
        self.stream_type = "multipart/x-mixed-replace; boundary=frame"
        self.snapshot, self.snapshot_type = jpeg(), "image/jpeg"
        self.statuses: list[int] = []  # to answer the next requests with
        self.redirects: dict[str, str] = {}
        self.authorizations: list[str] = []
        self.host = f"127.0.0.1:{self.server_port}"
        self.scheme = "https" if tls else "http"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def url(self, path: str, password: str = PASSWORD) -> str:
        return f"{self.scheme}://{USER}:{password}@{self.host}{path}"

    def finish_request(self, request, client_address) -> None:
        with suppress(OSError):  # a client may leave at any time
            super().finish_request(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: CameraServer

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        camera, path = self.server, self.path.partition("?")[0]
        if camera.statuses:
            self._send(camera.statuses.pop(0))
        elif path in camera.redirects:
            self._send(302, ("Location", camera.redirects[path]))
        elif camera.logins and not self._is_logged_in():
            fields = f'realm="{_REALM}", nonce="{_NONCE}", qop="auth"'
            offers = [f"{it} {fields}" for it in camera.logins]
            headers = [", ".join(offers)] if camera.in_one_header else offers
            self._send(401, *(("WWW-Authenticate", it) for it in headers))
        elif path == "/snapshot":
            self._send(200, ("Content-Type", camera.snapshot_type), body=camera.snapshot)
        elif path == "/stream":
            self.send_response(200)
            self.send_header("Content-Type", camera.stream_type)
            self.send_header("Connection", "close")
            self.end_headers()
            for data in iter(camera.parts.get, None):
                self.wfile.write(data)
        else:
            self._send(404)

    def _is_logged_in(self) -> bool:
        kind, _, given = self.headers.get("Authorization", "").partition(" ")
        self.server.authorizations.append(kind)
        if kind not in self.server.logins:
            return False
        if kind == "Basic":
            return base64.b64decode(given).decode() == f"{USER}:{PASSWORD}"
        fields = parse_keqv_list(parse_http_list(given))
        secret, asked = _md5(USER, _REALM, PASSWORD), _md5("GET", self.path)
        right = _md5(secret, _NONCE, fields["nc"], fields["cnonce"], "auth", asked)
        return fields["response"] == right

    def _send(self, status: int, *headers: tuple[str, str], body: bytes = b"") -> None:
        self.send_response(status)
        for header in (*headers, ("Content-Length", str(len(body)))):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)


def _md5(*parts: str) -> str:
    return hashlib.md5(":".join(parts).encode()).hexdigest()


@contextmanager
def http_camera(*logins: str, tls: ssl.SSLContext | None = None) -> Iterator[CameraServer]:
    with CameraServer(logins, tls) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.parts.put(None)
            server.shutdown()
