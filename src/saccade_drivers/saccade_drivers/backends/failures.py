"""Puts a provider's failure into words that are the same each time it happens."""

import json
import re
import ssl
import time
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from saccade_drivers.backends.endpoint import Endpoint
from saccade_drivers.error_chain import causes

LONGEST_WAIT_S = 24 * 3600.0
DETAIL_CHARACTERS = 200


@dataclass
class Rejection(Exception):
    """A server's "no", in HTTP's terms."""

    status: int
    body: str = ""
    retry_after: str = ""

    @classmethod
    def of(cls, response: Any) -> "Rejection":
        """From a response of httpx or httpx2."""
        return cls(response.status_code, response.text, response.headers.get("retry-after", ""))

    @property
    def wait_s(self) -> float:
        in_body = re.search(r'"retryDelay":\s*"([\d.]+)s"', self.body)  # Google's way
        text = self.retry_after.strip() or (in_body[1] if in_body else "0")
        try:
            if re.fullmatch(r"[\d.]+", text):
                wait_s = float(text)
            else:
                wait_s = parsedate_to_datetime(text).timestamp() - time.time()
        except (ValueError, OverflowError):
            return 0.0
        return min(max(wait_s, 0.0), LONGEST_WAIT_S)

    def explain(self, endpoint: Endpoint, model: str, missing_model: str) -> str:
        provider, key = endpoint.provider, endpoint.key_variable
        said = _message_in(self.body)
        # Google answers a bad key with 400.
        if self.status == 401 or (self.status == 400 and "api key" in said.lower()):
            return f"{provider} does not accept the key: check {key}"
        if self.status == 404:
            if model in said or "model" in said.lower():
                return missing_model
            return f"{endpoint.address} has no such API (HTTP 404): check {endpoint.url_variable}"
        if self.status == 429:
            return (
                f"{provider}'s rate limit or quota is reached (HTTP 429): "
                "glance less often, or raise the limit"
            )
        detail = steady(said, endpoint, model)
        cause = f"(HTTP {self.status}){': ' * bool(detail)}{detail}"
        if self.status == 403:
            return f"{provider} denies {key} the use of {model} {cause}"
        if self.status >= 500:
            return f"{provider} has a server error {cause}"
        return f"{provider} rejects the request {cause}"


def explain_break(error: Exception, endpoint: Endpoint) -> str:
    """For a call that got no HTTP status. Each SDK wraps the cause in classes of its own."""
    chain = list(causes(error))
    names = " ".join(kind.__name__ for cause in chain for kind in type(cause).__mro__)
    where = f"{endpoint.provider} at {endpoint.address}"
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in chain):
        return f"the certificate of {where} is not trusted: check SSL_CERT_FILE and the clock"
    if re.search("OSError|Connect|TransportError|WebSocket", names):
        return (
            f"no connection to {where}: check the network, {endpoint.url_variable}, "
            "and that the server is running"
        )
    return (
        f"the reply of {where} does not follow the protocol ({type(error).__name__}): "
        f"check {endpoint.url_variable}"
    )


def steady(text: str, endpoint: Endpoint, model: str) -> str:
    """A server's own words, less the key and the ids, times and amounts that differ each time."""
    if endpoint.key:
        text = text.replace(endpoint.key, "…")
    words = [
        "…" if re.search(r"\d|req_|\*\*", word.replace(model, "")) else word
        for word in text[:2000].split()
        if word.isprintable()
    ]
    return " ".join(words)[:DETAIL_CHARACTERS]


def _message_in(body: str) -> str:
    try:
        found = json.loads(body)
    except ValueError:
        return "" if "<" in body else body  # a proxy's HTML page tells no more than its status
    if isinstance(found, list) and found:
        found = found[0]
    for key in ("error", "message"):
        if isinstance(found, dict):
            found = found.get(key, found)
    return found if isinstance(found, str) else ""
