"""The address of an RTSP camera, with a public form that holds no secret.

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

URL_VARIABLE = "SACCADE_RTSP_URL"
PASSWORD_VARIABLE = "SACCADE_RTSP_PASSWORD"

_SCHEME = re.compile(r"(?:(rtsps?):)?(?://)?", re.IGNORECASE)
_PLACE = re.compile(
    r"(?P<host>(?:[\w.-]+|\[[\w:.%]+\])(?::\d{1,5})?)(?P<path>(?:[/?#].*)?)", re.ASCII
)
# Some cameras take these in the path, as in /user=admin_password=1234_channel=1.
_SECRET_VALUE = re.compile(
    r"((?:pass|pwd|psw|\bpw|token|secret|key|auth|sig|cred|session)[a-z0-9_-]*=)(?!\*{3}(?:$|[&#]))[^&]+",
    re.IGNORECASE,
)
# Others have a token as a bare part of the path, as UniFi Protect does.
_TOKEN = re.compile(r"(?<=/)(?:[a-z0-9]{16,}|[0-9a-f-]{36})(?=$|[/?#])", re.IGNORECASE)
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
    def parse(cls, text: str) -> "Address":
        """The password may hold any character as it is, so the host follows the last @."""
        prefix = _SCHEME.match(text)
        assert prefix
        rest = text[prefix.end() :]
        secret = _SECRET_VALUE.search(rest)
        # That is, the last @ before a secret in the path, unless the password only looks like one.
        for end in (secret.start() if secret else None, None):
            at = rest.rfind("@", 0, end)
            user, _, password = rest[: max(at, 0)].partition(":")
            if "/" in user:  # no login: the @ is in the path
                at, user, password = -1, "", ""
            if place := _PLACE.fullmatch(rest, at + 1):
                scheme = (prefix[1] or "rtsp").lower()
                return cls(scheme, place["host"], place["path"], user, password)
        raise BadInput(
            "a camera's address is not of the form rtsp://USER:PASSWORD@HOST:PORT/PATH: "
            "check it, and write a comma in it as %2C"
        )

    @property
    def public_path(self) -> str:
        return _TOKEN.sub("***", _SECRET_VALUE.sub(r"\1***", self.path))

    @property
    def public(self) -> str:
        return f"{self.scheme}://{self.host}{self.public_path}"

    @property
    def whole(self) -> str:
        login = f"{self.user}:{self.password}@" if self.user or self.password else ""
        return f"{self.scheme}://{login}{self.host}{self.path}"

    def urls(self) -> list[str]:
        """For FFmpeg, to try in turn: only the camera knows whether "%40" is an @ or is itself."""
        place = self.host + quote(self.path, _SAFE_IN_PATH, errors="surrogateescape")
        if not self.user and not self.password:
            return [f"{self.scheme}://{place}"]
        typed = [os.fsencode(self.user), os.fsencode(self.password)]
        logins = (
            ":".join(quote(part, _SAFE_IN_LOGIN) for part in parts)
            for parts in (map(unquote_to_bytes, typed), typed)
        )
        return [f"{self.scheme}://{login}@{place}" for login in dict.fromkeys(logins)]


def _variable_for(public: str) -> str:
    return "_SACCADE_RTSP_" + hashlib.sha256(os.fsencode(public)).hexdigest()[:16].upper()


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
    address = Address.parse(settings.rtsp_host)
    return replace(address, path=address.path.removesuffix("/") + path) if path else address


def resolve(argument: str, settings: PictureSettings) -> Address:
    """The whole address of the sensor `rtsp:ARGUMENT`."""
    if argument:
        address = _revealed(Address.parse(argument))
    else:
        if url := os.environ.get(URL_VARIABLE):
            address = Address.parse(url)
        elif settings.rtsp_host:
            address = _revealed(from_parts(settings))
        else:
            raise BadInput(
                f"no camera is named: write --sensor rtsp://HOST/PATH, or set {URL_VARIABLE}, or "
                f"SACCADE_RTSP_HOST, SACCADE_RTSP_PATH, SACCADE_RTSP_USER and {PASSWORD_VARIABLE}"
            )
        address = replace(address, user=address.user or settings.rtsp_user)
    if address.user and not address.password:
        return replace(address, password=os.environ.get(PASSWORD_VARIABLE, ""))
    return address


def _revealed(address: Address) -> Address:
    whole = os.environ.get(_variable_for(address.whole))
    return Address.parse(whole) if whole else address
