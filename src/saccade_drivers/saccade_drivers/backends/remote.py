"""What the backends that call a server share: one bounded attempt, and a checked reply.

The SDKs' own timeouts apply to each read, so a dripping reply would outlast them. Their async
clients run on a private event loop instead, where a call can be cancelled as a whole.
"""

import asyncio
import base64
import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Coroutine, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar

from saccade_core.attention.events import Answer, ModelRequest, Role
from saccade_core.errors import BadInput, Unavailable
from saccade_drivers.backends import ModelError
from saccade_drivers.backends.endpoint import Endpoint
from saccade_drivers.backends.failures import Rejection, explain_break
from saccade_drivers.backends.replies import BadReply
from saccade_drivers.backends.schemas import parse
from saccade_drivers.settings.providers import ProviderSettings

# At their debug levels these print requests, with frames and keys.
SDK_LOGGERS = (
    "openai",
    "anthropic",
    "google_genai",
    "google.genai",
    "httpx",
    "httpx2",
    "websockets",
)
# The libraries' default of 5 s would cost a TLS handshake after every rest between glances.
KEEP_ALIVE_S = 90.0

Client = TypeVar("Client")
Result = TypeVar("Result")


class FinishReason(Enum):
    COMPLETE = auto()
    CUT_OFF = auto()
    REFUSED = auto()


@dataclass(frozen=True)
class Completion:
    """A provider's reply, not yet checked."""

    text: str
    ending: FinishReason
    tokens_in: int  # cached ones included
    tokens_out: int  # thinking included


class RemoteModel(ABC, Generic[Client]):
    needs_watch = False
    hears = False
    hosted = True
    defaults: ClassVar[Mapping[Role, str]]

    def __init__(self, model: str, settings: ProviderSettings, endpoint: Endpoint) -> None:
        # Reflect needs a strong model, as Focus does.
        strong = self.defaults[Role.FOCUS]
        self._models = {role: model or self.defaults.get(role, strong) for role in Role}
        self._efforts = dict.fromkeys(Role, settings.focus_effort)
        self._efforts[Role.GLANCE] = settings.glance_effort
        self._settings = settings
        self._endpoint = endpoint
        self._loading = threading.Lock()
        self._client: Client | None = None

    @abstractmethod
    def _connect(self) -> Client:
        """Import the SDK and make its client, with retries off."""

    @abstractmethod
    async def _complete(self, client: Client, model: str, request: ModelRequest) -> Completion: ...

    def _needs_key(self) -> bool:
        return True

    def _missing_model(self, model: str) -> str:
        return f'{self._endpoint.provider} has no model "{model}": check its name'

    def sees(self, role: Role) -> bool:
        return True

    def fetch(self, role: Role) -> None:
        self._endpoint.check_key(self._needs_key())

    def load(self) -> None:
        self._loaded()

    def _loaded(self) -> Client:
        with self._loading:
            if self._client is None:
                self._endpoint.check_key(self._needs_key())
                try:
                    self._client = self._connect()
                except ImportError as error:
                    provider = self._endpoint.provider
                    raise Unavailable(f"the SDK of {provider} is missing: {error}") from error
                for name in SDK_LOGGERS:
                    logging.getLogger(name).setLevel(logging.CRITICAL + 1)
            return self._client

    def answer(self, request: ModelRequest) -> Answer:
        model = self._models[request.role]
        if request.sounds and not self.hears:
            raise ModelError(f"{model} takes no sound: set SACCADE_STT=whisper to send it words")
        try:
            client = self._loaded()
        except BadInput as error:
            raise ModelError(str(error)) from None
        reply = self._completion(client, model, request)
        try:
            answer = _checked(request, reply)
        except BadReply as error:
            text = f"the reply of {model} is of no use: {error}"
            raise ModelError(text, 0.0, reply.tokens_in, reply.tokens_out) from None
        return replace(answer, tokens_in=reply.tokens_in, tokens_out=reply.tokens_out)

    def _completion(self, client: Client, model: str, request: ModelRequest) -> Completion:
        return self._call(model, self._complete(client, model, request))

    def _call(self, model: str, call: Coroutine[Any, Any, Result], limit_s: float = 0) -> Result:
        """Run `call` within the time limit. Whatever goes wrong is a `ModelError`."""
        limit_s = limit_s or self._settings.model_timeout_s
        try:
            bounded = asyncio.wait_for(call, limit_s)
            return asyncio.run_coroutine_threadsafe(bounded, _event_loop()).result()
        except ModelError:
            raise
        except TimeoutError:
            raise ModelError(
                f"{self._endpoint.provider} gave no reply within {limit_s:g} s: "
                "choose a faster model, or raise SACCADE_MODEL_TIMEOUT_S"
            ) from None
        except Exception as error:  # not chained: an SDK's own message may hold the key
            raise self._failure(model, error) from None

    def _failure(self, model: str, error: Exception) -> ModelError:
        response = getattr(error, "response", None)
        if getattr(response, "is_error", False):
            error = Rejection.of(response)
        if isinstance(error, Rejection):
            text = error.explain(self._endpoint, model, self._missing_model(model))
            return ModelError(text, error.wait_s)
        return ModelError(explain_break(error, self._endpoint))

    def _transport(self, library: Any) -> dict[str, Any]:
        """Arguments for a client of `library`, which is httpx or httpx2."""
        return {
            "limits": library.Limits(max_connections=16, keepalive_expiry=KEEP_ALIVE_S),
            "timeout": None,
            # A proxy named in the environment would take a local call off this machine.
            "trust_env": not (self._endpoint.on_loopback and self._endpoint.url[:5] == "http:"),
        }


def _checked(request: ModelRequest, reply: Completion) -> Answer:
    if reply.ending is FinishReason.REFUSED:
        raise BadReply("the model refused to answer, or a content filter stopped it")
    if reply.ending is FinishReason.CUT_OFF:
        raise BadReply("it was cut off; if this goes on, raise SACCADE_MODEL_MAX_TOKENS")
    if not reply.text.strip():
        raise BadReply("it is empty")
    return parse(request, reply.text)


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode("ascii")


_starting = threading.Lock()


def _event_loop() -> asyncio.AbstractEventLoop:
    with _starting:
        return _started_loop()


@cache
def _started_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="providers", daemon=True).start()
    return loop
