"""Who gets an answer: a request that has the token, names this host and comes from the page.

The browser keeps the token in its storage for this host and port, and the page's script sends it
as a header. A cookie would go to every other port of the host as well. An `<img>` can send no
header, so its address has a key that is derived from the token and shows pictures alone.
"""

import hashlib
import hmac
import re
from collections.abc import Iterable, Mapping

from saccade.home.page_token import PageToken

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
NO_TOKEN = "This needs the page's token. `saccade page --address` prints the address that has it."

# No script but our files, no markup from strings, no frame around it and no request to elsewhere.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "strict-origin",  # the first visit's address has the token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Server": "saccade",
}


class Auth:
    def __init__(self, other_hosts: Iterable[str], file: PageToken, port: int) -> None:
        self.file, self._token = file, file.keep(port).token
        self._hosts = frozenset({*LOOPBACK, *other_hosts})

    @property
    def token(self) -> str:
        """Read each time, so that a renewal holds at once. Stop outlasts a lost file."""
        if kept := self.file.read():
            self._token = kept.token
        return self._token

    @property
    def key(self) -> str:
        return key_of(self.token)

    def is_token(self, given: str) -> bool:
        return _same(given, self.token)

    def is_key(self, given: str) -> bool:
        return _same(given, self.key)

    def refusal(self, headers: Mapping[str, str]) -> str:
        """Of where a request comes from. Any port will do, as a tunnel may end on another."""
        host = headers.get("Host", "").lower()
        if re.sub(r":\d+$", "", host) not in self._hosts:
            return "This host name is not the page's: use 127.0.0.1, or list it in web_hosts."
        own = (None, f"http://{host}", f"https://{host}")
        # A link may be followed from anywhere, as it can change nothing and shows its site nothing.
        followed = headers.get("Sec-Fetch-Dest") == "document"
        foreign = headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if headers.get("Origin") not in own or (foreign and not followed):
            return "The page answers no other site."
        return ""


def key_of(token: str) -> str:
    return hmac.new(token.encode(), b"pictures", hashlib.sha256).hexdigest()[:32]


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
