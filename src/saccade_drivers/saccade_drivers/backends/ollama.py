"""Models served by Ollama, at OLLAMA_HOST."""

import io
import math
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from PIL import Image

from saccade_core.attention.events import ModelRequest, Role
from saccade_drivers.backends.endpoint import Endpoint, variable
from saccade_drivers.backends.failures import Rejection
from saccade_drivers.backends.ollama_catalogue import CataloguedModel, blind, pull_it
from saccade_drivers.backends.remote import Completion, Ending
from saccade_drivers.backends.schemas import grammar_schema_of
from saccade_drivers.settings.providers import ProviderSettings

if TYPE_CHECKING:
    from ollama import AsyncClient

PORT = 11434
BYTES_A_TOKEN = 3  # fewer than in prose, as logs and rules are full of numbers
REPLY_TOKENS = 1024


class Ollama(CataloguedModel["AsyncClient"]):
    defaults = MappingProxyType({Role.GLANCE: "gemma3:4b", Role.FOCUS: "gemma3:12b"})

    def __init__(self, model: str, settings: ProviderSettings) -> None:
        url, key = _url_of(variable("OLLAMA_HOST")), variable("OLLAMA_API_KEY")
        endpoint = Endpoint("Ollama", url, "OLLAMA_HOST", key, "OLLAMA_API_KEY")
        super().__init__(model, settings, endpoint, url)
        self.hosted = not endpoint.on_loopback or model.lower().endswith((":cloud", "-cloud"))
        self._windows: dict[str, int] = {}  # in tokens, by model

    def image_tokens(self, width: int, height: int) -> int:
        if self._models[Role.GLANCE].startswith("gemma3"):
            return 256  # any image is squeezed into one square
        return math.ceil(width / 28) * math.ceil(height / 28)  # as Qwen's models count

    def _needs_key(self) -> bool:
        return False

    def _missing_model(self, model: str) -> str:
        return pull_it(model)

    def _connect(self) -> "AsyncClient":
        import httpx
        from ollama import AsyncClient

        hooks = {"response": [_keep_rejection]}
        return AsyncClient(self._endpoint.url, event_hooks=hooks, **self._transport(httpx))

    def _window_for(self, model: str, request: ModelRequest) -> int:
        """Ollama drops what does not fit, with no error. A change reloads the model, so the window
        only grows."""
        sizes = (Image.open(io.BytesIO(image)).size for image in request.images)
        needed = sum(self.image_tokens(*size) for size in sizes) + REPLY_TOKENS
        needed += len((request.system + request.prompt).encode(errors="replace")) // BYTES_A_TOKEN
        window = self._windows.get(model, self._settings.ollama_context_tokens)
        while window < needed:
            window *= 2
        self._windows[model] = window
        return window

    async def _complete(
        self, client: "AsyncClient", model: str, request: ModelRequest
    ) -> Completion:
        listing = await self._listing(model)
        if request.images and listing and not listing.sees:
            raise blind(model)
        options = {"temperature": 0, "num_predict": self._settings.model_max_tokens}
        if self._settings.ollama_context_tokens:
            options["num_ctx"] = self._window_for(model, request)
        effort = self._efforts[request.role]
        think: Any = False if effort in ("", "none") else effort
        reply = await client.chat(
            model,
            [
                {"role": "system", "content": request.system},
                {"role": "user", "content": request.prompt, "images": list(request.images)},
            ],
            format=grammar_schema_of(request),
            options=options,
            think=think,
        )
        cut_off = not reply.done or reply.done_reason == "length"
        return Completion(
            reply.message.content or "",
            Ending.CUT_OFF if cut_off else Ending.COMPLETE,
            reply.prompt_eval_count or 0,
            reply.eval_count or 0,
        )


async def _keep_rejection(response: Any) -> None:
    """The SDK's own error drops the headers, and Retry-After with them."""
    if response.is_error:
        await response.aread()
        raise Rejection.of(response)


def _url_of(host: str) -> str:
    """OLLAMA_HOST may leave out the scheme, the host and the port."""
    if "://" in host:
        return host.rstrip("/")
    address, slash, path = host.rstrip("/").partition("/")
    if address.count(":") > 1 and not address.startswith("["):
        address = f"[{address}]"
    if not address or address.startswith(":"):
        address = f"127.0.0.1{address}"
    if ":" not in address.rpartition("]")[2]:
        address = f"{address}:{PORT}"
    return f"http://{address}{slash}{path}"
