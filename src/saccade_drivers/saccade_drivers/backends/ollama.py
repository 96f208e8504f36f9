"""Models served by Ollama, at OLLAMA_HOST."""

import io
import logging
import math
import re
from dataclasses import replace
from importlib import import_module
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from PIL import Image

from saccade_core.attention.events import ModelRequest, Role
from saccade_drivers.backends import ModelError
from saccade_drivers.backends.endpoint import Endpoint, variable
from saccade_drivers.backends.failures import Rejection
from saccade_drivers.backends.ollama_catalogue import CataloguedModel, blind, pull_it
from saccade_drivers.backends.ollama_loading import keep_alive
from saccade_drivers.backends.remote import Completion, FinishReason, encoded
from saccade_drivers.backends.schemas import grammar_schema_of
from saccade_drivers.settings.providers import ProviderSettings

if TYPE_CHECKING:
    from httpx import AsyncClient

PORT = 11434
BYTES_A_TOKEN = 3  # fewer than in prose, as logs and rules are full of numbers
REPLY_TOKENS = 1024
MOST_TOKENS = 1 << 17  # for a model whose own limit is not told
LEAST_SIDE_PX = 448  # below this, a picture costs most models no less
SHRINKING = 0.7  # of each side, which halves the area

# In the words of Ollama's own engine, and of llama.cpp's within it.
_OVERFLOW = re.compile(r"(?:exceeds|longer than) the (?:available |model's maximum )?context")
_SET_A_WINDOW = "set SACCADE_OLLAMA_CONTEXT_TOKENS to more than 0"


class _Overflow(ModelError):
    """The request does not fit the context window."""


class Ollama(CataloguedModel["AsyncClient"]):
    defaults = MappingProxyType({Role.GLANCE: "gemma3:4b", Role.FOCUS: "gemma3:12b"})

    def __init__(self, model: str, settings: ProviderSettings) -> None:
        url, key = _url_of(variable("OLLAMA_HOST")), variable("OLLAMA_API_KEY")
        endpoint = Endpoint("Ollama", url, "OLLAMA_HOST", key, "OLLAMA_API_KEY")
        super().__init__(model, settings, endpoint, url)
        self.hosted = not endpoint.on_loopback or model.lower().endswith((":cloud", "-cloud"))
        self._windows: dict[str, int] = {}  # in tokens, by model
        self._warned_of_shrinking = False

    def image_tokens(self, width: int, height: int) -> int:
        if self._models[Role.GLANCE].startswith("gemma3"):
            return 256  # any image is squeezed into one square
        return math.ceil(width / 28) * math.ceil(height / 28)  # as Qwen's models count

    def _needs_key(self) -> bool:
        return False

    def _missing_model(self, model: str) -> str:
        return pull_it(model)

    def _connect(self) -> "AsyncClient":
        """The SDK's own client cannot send `truncate`, so only its type of reply is used."""
        import httpx

        import_module("ollama")  # now, so that the first call need not wait for it
        url, headers, transport = self._endpoint.url, self._authorization(), self._transport(httpx)
        return httpx.AsyncClient(base_url=url, headers=headers, follow_redirects=True, **transport)

    def _completion(self, client: "AsyncClient", model: str, request: ModelRequest) -> Completion:
        """What an image costs is only estimated, so the server has the last word on what fits.
        The window grows as far as the model's limit, and from there the pictures shrink."""
        listing = self._call(model, self._listing(model))
        if request.images and listing and not listing.sees:
            raise blind(model)
        most = (listing and listing.most_tokens) or MOST_TOKENS
        window = min(self._window_for(model, request), most)
        while True:
            wanted, window = window, self._have_loaded(model, window)
            try:
                completion = self._call(model, self._complete(client, model, request, window))
            except _Overflow:
                if 0 < window < most:
                    window = min(2 * window, most)
                elif (smaller := tuple(map(_shrunk, request.images))) != request.images:
                    request = replace(request, images=smaller)
                    if not self._warned_of_shrinking:
                        self._warned_of_shrinking = True
                        logging.warning("pictures are scaled down to fit the context of %s", model)
                else:
                    raise
            else:
                # A change reloads the model, so a window that has worked is kept.
                self._windows[model] = max(wanted, self._windows.get(model, 0))
                return completion

    def _window_for(self, model: str, request: ModelRequest) -> int:
        sizes = (Image.open(io.BytesIO(image)).size for image in request.images)
        needed = sum(self.image_tokens(*size) for size in sizes)
        needed += len((request.system + request.prompt).encode(errors="replace")) // BYTES_A_TOKEN
        needed += self._settings.model_max_tokens if self._thinking(request) else REPLY_TOKENS
        window = self._windows.get(model, self._settings.ollama_context_tokens)
        while 0 < window < needed:
            window *= 2
        return window

    def _thinking(self, request: ModelRequest) -> Any:
        effort = self._efforts[request.role]
        return False if effort in ("", "none") else effort

    async def _complete(
        self, client: "AsyncClient", model: str, request: ModelRequest, window: int = 0
    ) -> Completion:
        from ollama import ChatResponse

        options = {"temperature": 0, "num_predict": self._settings.model_max_tokens}
        if window:
            options["num_ctx"] = window
        images = [encoded(image) for image in request.images]
        body = {
            "model": model,
            "messages": [
                {"role": "system", "content": request.system},
                {"role": "user", "content": request.prompt, "images": images},
            ],
            "format": grammar_schema_of(request),
            "options": options,
            "think": self._thinking(request),
            "stream": False,
            "truncate": False,  # else Ollama drops what does not fit, with no error
            **keep_alive(self._settings),
        }
        response = await client.post("api/chat", json=body)
        if response.is_error:
            if not _OVERFLOW.search(response.text):
                raise Rejection.of(response)
            fix = "choose a model with a longer one" if window else _SET_A_WINDOW
            raise _Overflow(f"the request does not fit the context of {model}: {fix}")
        reply = ChatResponse.model_validate(response.json())
        cut_off = not reply.done or reply.done_reason == "length"
        return Completion(
            reply.message.content or "",
            FinishReason.CUT_OFF if cut_off else FinishReason.COMPLETE,
            reply.prompt_eval_count or 0,
            reply.eval_count or 0,
        )


def _shrunk(jpeg: bytes) -> bytes:
    image = Image.open(io.BytesIO(jpeg))
    if max(image.size) <= LEAST_SIDE_PX:
        return jpeg
    side_px = max(LEAST_SIDE_PX, round(max(image.size) * SHRINKING))
    image.thumbnail((side_px, side_px))
    image.save(smaller := io.BytesIO(), "JPEG", quality=90)
    return smaller.getvalue()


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
