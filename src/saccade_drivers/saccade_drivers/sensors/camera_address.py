"""The address of an RTSP or HTTP camera, with a public form that holds no secret.

A sensor's spec reaches parameters, logs and bags. So a spec holds the public form, and the whole
address travels in an environment variable that is named after that form.
"""

import hashlib
import os
import re
from dataclasses import dataclass, field, replace
from urllib.parse import quote, unquote_to_bytes

from saccade_core.errors import BadInput
from saccade_drivers.settings.pictures import PictureSettings

# The sensor that opens each scheme.
SENSORS = {"rtsp": "rtsp", "rtsps": "rtsp", "http": "http", "https": "http"}
SECRET_VARIABLES = (
    *("SACCADE_RTSP_URL", "SACCADE_RTSP_PASSWORD"),
    *("SACCADE_HTTP_URL", "SACCADE_HTTP_USER", "SACCADE_HTTP_PASSWORD"),
)

_SCHEME = re.compile(rf"(?:({'|'.join(SENSORS)}):)?(?://)?", re.IGNORECASE)
_PLACE = re.compile(
    r"(?P<host>(?:[\w.-]+|\[[\w:.%]+\])(?::\d{1,5})?)(?P<path>(?:[/?#].*)?)", re.ASCII
)
# Some cameras take these in the path, as in /user=admin_password=1234_channel=1.
_SECRET_VALUE = re.compile(
    r"((?:pass|loginpas|pwd|psw|\bpw|token|secret|key|auth|sig|cred|session)[a-z0-9_-]*=)"
    r"(?!\*{3}(?:$|[&#]))[^&]+",
    re.IGNORECASE,
)
# Others have a token as a bare part of the path, as UniFi Protect does.
_TOKEN = re.compile(r"(?<=/)(?:[a-z0-9]{16,}|[0-9a-f-]{36})(?=$|[/?#.])", re.IGNORECASE)
# Over HTTP a secret goes by any name, so a query shows only these. Four digits may be a PIN.
_HARMLESS = re.compile(
    r"""(?: (?:action|cmd|camera|channel|stream|subtype|profile|format|codec|resolution|res|size
              |width|height|fps|framerate|quality|compression|rotation)(?:=[\w.-]{0,15})?
          | (?:[^=]*=)?(?:\d{0,3}|\*{3}) )
        (?:\#\d{1,3})?  # as `conceal` numbers them""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_SAFE_IN_LOGIN = "!$&'()*,;=^{}|<>"  # FFmpeg has room for 127 characters, so few are encoded
_SAFE_IN_PATH = _SAFE_IN_LOGIN + "/?:@%+[]"


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str  # with its port
    path: str = field(repr=False)
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)

    @classmethod
    def parse(cls, text: str, usual_scheme: str = "rtsp") -> "Address":
        """The password may hold any character as it is, so the host follows the last @."""
        prefix = _SCHEME.match(text)
        assert prefix
        scheme = (prefix[1] or usual_scheme).lower()
        rest = text[prefix.end() :]
        secret = _SECRET_VALUE.search(rest)
        # That is, the last @ before a secret in the path, unless the password only looks like one.
        for end in (secret.start() if secret else None, None):
            at = rest.rfind("@", 0, end)
            user, _, password = rest[: max(at, 0)].partition(":")
            if "/" in user:  # no login: the @ is in the path
                at, user, password = -1, "", ""
            if place := _PLACE.fullmatch(rest, at + 1):
                return cls(scheme, place["host"], place["path"], user, password)
        raise BadInput(
            f"a camera's address is not of the form {scheme}://USER:PASSWORD@HOST:PORT/PATH: "
            "check it, and write a comma in it as %2C"
        )

    @property
    def public_path(self) -> str:
        path = _TOKEN.sub("***", _SECRET_VALUE.sub(r"\1***", self.path))
        if SENSORS[self.scheme] != "http":
            return path
        path, mark, query = path.partition("?")
        return path + mark + "&".join(map(_public_option, query.split("&")))

    @property
    def public(self) -> str:
        return f"{self.scheme}://{self.host}{self.public_path}"

    @property
    def whole(self) -> str:
        login = f"{self.user}:{self.password}@" if self.user or self.password else ""
        return f"{self.scheme}://{login}{self.host}{self.path}"

    @property
    def url(self) -> str:
        """To connect to, with the secrets of its path but without its login."""
        path = quote(self.path, _SAFE_IN_PATH, errors="surrogateescape")
        return f"{self.scheme}://{self.host}{path}"

    def logins(self) -> list[tuple[bytes, bytes]]:
        """To try in turn: only the camera knows whether "%40" is an @ or is itself."""
        if not self.user and not self.password:
            return []
        user, password = os.fsencode(self.user), os.fsencode(self.password)
        decoded = unquote_to_bytes(user), unquote_to_bytes(password)
        return list(dict.fromkeys([decoded, (user, password)]))

    def urls_with_login(self) -> list[str]:
        logins = (":".join(quote(part, _SAFE_IN_LOGIN) for part in it) for it in self.logins())
        return [self.url.replace("://", f"://{login}@", 1) for login in logins] or [self.url]


def _public_option(option: str) -> str:
    name, _, value = option.partition("=")
    if not value.strip("="):  # a bare word, or a token with base64's padding
        return option if "=" not in option and _HARMLESS.fullmatch(option) else "***"
    return option if _HARMLESS.fullmatch(option) else f"{name}=***"


def _variable_for(public: str) -> str:
    return "_SACCADE_CAMERA_" + hashlib.sha256(os.fsencode(public)).hexdigest()[:16].upper()


def conceal(address: Address, variables: dict[str, str]) -> Address:
    """The public form. What leads back from it is added to `variables`."""
    public = replace(address, path=address.public_path, user="", password="")
    if public == address:
        return address
    copies = 1
    while variables.setdefault(_variable_for(public.whole), address.whole) != address.whole:
        copies += 1  # two cameras that differ in their secrets alone
        public = replace(public, path=f"{address.public_path}#{copies}")
    return public


def from_parts(settings: PictureSettings) -> Address:
    path = settings.rtsp_path and "/" + settings.rtsp_path.removeprefix("/")
    address = _parse_for("rtsp", settings.rtsp_host, "rtsp_host")
    return replace(address, path=address.path.removesuffix("/") + path) if path else address


def resolve(sensor: str, argument: str, settings: PictureSettings) -> Address:
    """The whole address of `rtsp:ARGUMENT` or `http:ARGUMENT`."""
    prefix = f"SACCADE_{sensor.upper()}"
    if argument:
        address = _revealed(Address.parse(argument, sensor))
    else:
        if url := os.environ.get(f"{prefix}_URL"):
            address = _parse_for(sensor, url, f"{prefix}_URL")
        elif sensor == "rtsp" and settings.rtsp_host:
            address = _revealed(from_parts(settings))
        else:
            parts = f", or {prefix}_HOST, {prefix}_PATH, {prefix}_USER and {prefix}_PASSWORD"
            raise BadInput(
                f"no camera is named: write --sensor {sensor}://HOST/PATH, or set {prefix}_URL"
                + (parts if sensor == "rtsp" else "")
            )
        user = settings.rtsp_user if sensor == "rtsp" else os.environ.get(f"{prefix}_USER", "")
        address = replace(address, user=address.user or user)
    if address.user and not address.password:
        return replace(address, password=os.environ.get(f"{prefix}_PASSWORD", ""))
    return address


def _parse_for(sensor: str, text: str, setting: str) -> Address:
    address = Address.parse(text, sensor)
    if (other := SENSORS[address.scheme]) != sensor:
        raise BadInput(
            f"{setting} holds an {address.scheme}:// address: "
            f"put it in SACCADE_{other.upper()}_URL, and write --sensor {other}"
        )
    return address


def _revealed(address: Address) -> Address:
    whole = os.environ.get(_variable_for(address.whole))
    return Address.parse(whole) if whole else address
