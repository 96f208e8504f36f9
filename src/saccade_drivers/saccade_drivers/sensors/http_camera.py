"""A camera's MJPEG stream or snapshot address: `http://USER:PASSWORD@HOST/PATH`, or a bare `http`.

The library's errors and logs may quote the URL with its tokens, so neither leaves this module.
"""

import io
import logging
import re
import socket
import ssl
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import cache, partial
from itertools import chain

import httpx2
import numpy as np
from PIL import Image, ImageOps

from saccade_core.errors import BadInput, Unavailable
from saccade_drivers.error_chain import causes
from saccade_drivers.sensors import Picture, mjpeg
from saccade_drivers.sensors.camera_address import Address, resolve
from saccade_drivers.sensors.latest_frame import STALL_S, Frame
from saccade_drivers.sensors.levels import Levels
from saccade_drivers.sensors.network_camera import (
    FORBIDDEN,
    KEY_FRAME_S,
    SILENT,
    WRONG_LOGIN,
    WRONG_PATH,
    NetworkCamera,
)
from saccade_drivers.sensors.resizing import fit
from saccade_drivers.settings.pictures import PictureSettings

LEAST_SNAPSHOT_HZ = 4.0  # a camera's gauges expire after 0.5 s, until its rate is known
MOST_PICTURE_BYTES = 64 << 20
MOST_REDIRECTS = 5

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "WEBP", "TIFF", "PPM")
_HEADERS = {"Cache-Control": "no-cache", "Accept-Encoding": "identity"}
_STATUSES = {401: WRONG_LOGIN, 403: FORBIDDEN, 404: WRONG_PATH}
_BREAKS: dict[type[Exception], str] = {
    ssl.SSLCertVerificationError: (
        "has a certificate that is not trusted: check the clock and the host's name, "
        "and add a certificate of its own to the file that SSL_CERT_FILE names"
    ),
    ssl.SSLError: "does not speak TLS on that port: check the port, or write http://",
    socket.gaierror: "has a name that is not known on this network: check the address",
    ConnectionRefusedError: "refused the connection: check the port, and that HTTP is switched on",
    httpx2.ConnectError: SILENT,
    httpx2.TransportError: "broke off, or does not speak HTTP: check the port and the scheme",
}
_NO_CAMERA = (
    "sends a web page or a video, and neither MJPEG nor a picture: "
    "look up its MJPEG, snapshot or RTSP address in its manual"
)
_LIST_ITEM = re.compile(r'(?:"(?:\\.|[^"\\])*"|[^,])+')
_LOGIN_SCHEME = re.compile(r"[\w-]+(?=$|\s+[^\s=])", re.ASCII)

for _library in ("httpx2", "httpcore2"):
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)


class HttpCamera(NetworkCamera):
    def __init__(self, argument: str, settings: PictureSettings) -> None:
        self._period_s = 1 / max(settings.capture_fps, LEAST_SNAPSHOT_HZ)
        self._size: tuple[int, int] | None = None
        self._login: httpx2.Auth | None = None  # the one that has worked
        address = resolve("http", argument, settings)
        self._levels = _levels_of(address.public, settings.image_bits)
        super().__init__(address, usual_codec="MJPEG")

    def _pictures(self, address: Address) -> Generator[Frame, None, None]:
        with _client(address) as client:
            pictured_at: float | None = None
            while pictured_at is None or time.monotonic() - pictured_at < STALL_S:
                asked_at, count, cause = time.monotonic(), 0, ""
                try:
                    with closing(self._open(client, address)) as response:
                        self._connected.set()
                        for image in self._images(response):
                            pictured_at, count = time.monotonic(), count + 1
                            yield partial(self._decode, image)
                except BadInput as error:
                    cause = str(error)
                except Exception as error:  # a camera's odd answer can raise anything
                    cause = _explain(error)
                if pictured_at is None or cause == WRONG_LOGIN:
                    # Outside the handlers, so that it has no context.
                    raise self._failure(cause) if cause else self._undecodable()
                if count > 1:
                    return  # a stream has ended
                # A snapshot, or a miss: a busy camera turns one down now and then.
                time.sleep(max(0.0, asked_at + self._period_s - time.monotonic()))

    def _open(self, client: httpx2.Client, address: Address) -> httpx2.Response:
        """The login goes only to the host that was named, and never from TLS to plain text."""
        url = httpx2.URL(address.url)
        for _ in range(MOST_REDIRECTS + 1):
            response = self._get(client, url, address.logins())
            if response.is_success:
                return response
            response.close()
            if not response.next_request:
                status = response.status_code
                raise Unavailable(_STATUSES.get(status, f"answers with HTTP {status}"))
            target = response.next_request.url
            if target.host != url.host or target.scheme not in (url.scheme, "https"):
                origin = f"{target.scheme}://{target.netloc.decode()}"
                raise Unavailable(f"redirects to {origin}: if you trust that, use its address")
            url = target
        raise Unavailable("redirects in a circle: check the path")

    def _get(
        self, client: httpx2.Client, url: httpx2.URL, logins: list[tuple[bytes, bytes]]
    ) -> httpx2.Response:
        """Basic shows the password to the network, so it is sent only where Digest is not taken."""
        response = client.send(client.build_request("GET", url), auth=self._login, stream=True)
        for login in logins:
            if response.status_code != 401:
                break
            response.close()
            offers = _challenges(response)
            if "digest" in offers:
                self._login = httpx2.DigestAuth(*login)
            elif "basic" in offers or not offers:
                self._login = httpx2.BasicAuth(*login)
            else:
                kinds = " or ".join(map(str.upper, offers))[:60]
                raise Unavailable(f"takes only a login by {kinds}: set it to Digest or Basic")
            response = client.send(client.build_request("GET", url), auth=self._login, stream=True)
        return response

    def _images(self, response: httpx2.Response) -> Iterator[bytes]:
        """The first bytes count for more than the stated type, which many servers get wrong."""
        kind = response.headers.get("content-type", "").lower()
        due, size = time.monotonic() + KEY_FRAME_S, 0

        def bounded() -> Iterator[bytes]:
            nonlocal size
            for chunk in response.iter_bytes():
                size += len(chunk)
                if size > MOST_PICTURE_BYTES or time.monotonic() > due:
                    return
                yield chunk

        chunks, head = bounded(), b""
        while len(head) < len(mjpeg.START) and (chunk := next(chunks, b"")):
            head = (head + chunk).lstrip()
        bare = head.startswith(mjpeg.START) and not kind.startswith("image/")
        if bare or kind.startswith("multipart/") or head.startswith(b"--"):
            splitter = mjpeg.JpegSplitter()
            for chunk in chain([head], chunks):
                for image in splitter.feed(chunk):
                    due, size = time.monotonic() + KEY_FRAME_S, 0
                    yield image
        elif head.startswith((b"<", b"#EXTM3U")) or kind.startswith("video/"):
            raise Unavailable(_NO_CAMERA)
        elif _is_image(whole := b"".join([head, *chunks])):
            yield whole

    def _decode(self, encoded: bytes) -> Picture | None:
        try:
            with Image.open(io.BytesIO(encoded), formats=_FORMATS) as image:
                upright = ImageOps.exif_transpose(image)
        except Exception:  # Pillow's decoders report damage in many ways
            return None
        if upright.mode.startswith(("I", "F")):  # a thermal camera's, which `convert` would clip
            upright = Image.fromarray(self._levels.shown(np.asarray(upright)))
        pixels = np.frombuffer(upright.convert("RGB").tobytes("raw", "BGR"), np.uint8)
        self._size = self._size or upright.size
        return Picture.of(fit(pixels.reshape(upright.height, upright.width, 3), *self._size))


def _client(address: Address) -> httpx2.Client:
    """A transport of our own sets proxies aside, which would see the login and the pictures."""
    with suppress(OSError):
        return httpx2.Client(
            transport=httpx2.HTTPTransport(),
            headers=_HEADERS,
            timeout=STALL_S,
            event_hooks={"response": [_single_out_digest]},
        )
    raise BadInput(
        f"the camera {address.public} cannot be verified: "
        "SSL_CERT_FILE should name a file of certificates, in PEM"
    )


def _challenges(response: httpx2.Response) -> dict[str, str]:
    """The first of each scheme, by its name in lower case. One header may hold several."""
    found: list[tuple[str, list[str]]] = []
    for item in map(str.strip, _LIST_ITEM.findall(response.headers.get("www-authenticate", ""))):
        if scheme := _LOGIN_SCHEME.match(item):
            found.append((scheme[0].lower(), [item]))
        elif found and item:
            found[-1][1].append(item)
    challenges: dict[str, str] = {}
    for name, items in found:
        challenges.setdefault(name, ", ".join(items))
    return challenges


def _single_out_digest(response: httpx2.Response) -> None:
    """The library understands that challenge only in a header of its own."""
    if digest := _challenges(response).get("digest"):
        response.headers["www-authenticate"] = digest


@cache
def _levels_of(public: str, bits: int) -> Levels:
    """A camera that is opened again keeps its scale."""
    return Levels(f"the camera {public}", bits)


def _is_image(encoded: bytes) -> bool:
    try:
        with Image.open(io.BytesIO(encoded), formats=_FORMATS):
            return True
    except (OSError, Image.DecompressionBombError):
        return False


def _explain(error: Exception) -> str:
    if isinstance(error, httpx2.TimeoutException):  # over TLS, its cause is an SSLError
        return SILENT
    for kind, cause in _BREAKS.items():
        if any(isinstance(link, kind) for link in causes(error)):
            return cause
    return f"cannot be opened ({type(error).__name__}): check the address, and its kind of login"
