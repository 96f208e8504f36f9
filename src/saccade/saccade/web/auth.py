"""Who gets an answer: a request that has the token, names this host and comes from the page.

The token travels in the address. A cookie would go to every other port of this host as well.
"""

import hmac
import re
import secrets
from collections.abc import Iterable, Mapping

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")

# No script but our files, no markup from strings, no frame around it and no request to elsewhere.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Server": "saccade",
}


class Auth:
    def __init__(self, other_hosts: Iterable[str], token: str = "") -> None:
        self.token = token or secrets.token_urlsafe(24)
        self._hosts = frozenset({*LOOPBACK, *other_hosts})

    def refusal(self, token: str, headers: Mapping[str, str]) -> str:
        """Empty to let it in. Any port will do, as a tunnel may end on another."""
        host = headers.get("Host", "").lower()
        if re.sub(r":\d+$", "", host) not in self._hosts:
            return "This host name is not the page's: use 127.0.0.1, or list it in web_hosts."
        own = (None, f"http://{host}", f"https://{host}")
        # A link may be followed from anywhere, as it can change nothing and shows its site nothing.
        followed = headers.get("Sec-Fetch-Dest") == "document"
        foreign = headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if headers.get("Origin") not in own or (foreign and not followed):
            return "The page answers no other site."
        if not hmac.compare_digest(token.encode(errors="replace"), self.token.encode()):
            return "Open the address that this run printed, with its token. Each run has a new one."
        return ""
