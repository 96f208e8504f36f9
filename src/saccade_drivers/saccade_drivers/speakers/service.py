"""An HTTP service whose URL and token are secrets, and so appear in no message or log."""

import logging
import ssl
from collections.abc import Mapping
from functools import cached_property
from http import HTTPStatus
from typing import Any

import httpx2

from saccade_core.errors import BadInput
from saccade_drivers.backends.endpoint import Endpoint, variable
from saccade_drivers.backends.failures import Rejection
from saccade_drivers.speakers import NotDelivered, Refused

ABOUT_THE_CONTENT = (400, 413, 415, 422)

logging.getLogger("httpx2").setLevel(logging.WARNING)  # it logs each URL


class Service:
    """Reads the variables `{prefix}_URL` and `{prefix}_TOKEN`."""

    def __init__(
        self, name: str, prefix: str, example: str, timeout_s: float, *, needs_token: bool = False
    ) -> None:
        self._url_variable, self._token_variable = f"{prefix}_URL", f"{prefix}_TOKEN"
        url, token = variable(self._url_variable), variable(self._token_variable)
        if not url:
            raise BadInput(
                f"the {name} speaker needs {self._url_variable}, such as {example}: "
                "set it in the environment, or in the home's .env"
            )
        endpoint = Endpoint(
            f"the {name} speaker", url, self._url_variable, token, self._token_variable
        )
        endpoint.check_key(required=needs_token)
        try:
            self.url = httpx2.URL(url)
        except httpx2.InvalidURL:
            raise BadInput(f"{self._url_variable} is no URL: write it as {example}") from None
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._timeout_s, self._direct = timeout_s, endpoint.on_loopback

    @cached_property
    def _client(self) -> httpx2.Client:
        return httpx2.Client(
            headers=self._headers,
            timeout=self._timeout_s,
            # A transport of our own sets the environment's proxies aside.
            transport=httpx2.HTTPTransport() if self._direct else None,
        )

    def warm(self) -> None:
        _ = self._client  # loading the certificates is slow

    def post(self, url: httpx2.URL, headers: Mapping[str, str] | None = None, **body: Any) -> None:
        try:
            # The status is all that counts, and a body might trickle for ever.
            with self._client.stream("POST", url, headers=headers, **body) as response:
                status, retry_after = response.status_code, response.headers.get("retry-after", "")
        except httpx2.TimeoutException:
            raise NotDelivered(f"its server gave no answer in {self._timeout_s:g} s") from None
        except httpx2.HTTPError as error:
            raise NotDelivered(self._explain_break(error)) from None
        if not 200 <= status < 300:
            kind = Refused if status in ABOUT_THE_CONTENT else NotDelivered
            raise kind(self._explain(status), Rejection(status, "", retry_after).wait_s)

    def _explain(self, status: int) -> str:
        phrase = next((f" {known.phrase}" for known in HTTPStatus if known == status), "")
        answer = f"its server answered HTTP {status}{phrase}"
        if status in (401, 403):
            return f"{answer}: check {self._token_variable}"
        if status < 400 or status in (404, 405, 410):
            return f"{answer}: check {self._url_variable}"
        return answer

    def _explain_break(self, error: BaseException) -> str:
        cause: BaseException | None = error
        while cause and not isinstance(cause, ssl.SSLCertVerificationError):
            cause = cause.__cause__ or cause.__context__
        if cause:
            return "its server's certificate is not trusted: check SSL_CERT_FILE and the clock"
        return f"no connection to its server: check the network and {self._url_variable}"
