"""Google's Gemini models, through the Interactions API."""

import io
import re
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from PIL import Image

from saccade_core.attention.events import ModelRequest, Role
from saccade_drivers.backends.endpoint import Endpoint, variable
from saccade_drivers.backends.failures import Rejection
from saccade_drivers.backends.remote import Completion, FinishReason, RemoteModel, encoded
from saccade_drivers.backends.schemas import schema_of
from saccade_drivers.settings.providers import ProviderSettings

if TYPE_CHECKING:
    from google.genai import Client

# An image costs what its level does, whatever its size: longest side, level, tokens.
LEVELS = ((768, "low", 280), (1280, "medium", 560), (1920, "high", 1120))
BEYOND = ("ultra_high", 2240)
BLOCKED = re.compile("safety|block|prohibited|recitation|rejected", re.IGNORECASE)


class Gemini(RemoteModel["Client"]):
    defaults = MappingProxyType(
        {Role.GLANCE: "gemini-3.1-flash-lite", Role.FOCUS: "gemini-3.5-flash"}
    )
    hears = True

    def __init__(self, model: str, settings: ProviderSettings) -> None:
        super().__init__(model, settings, gemini_endpoint())

    def image_tokens(self, width: int, height: int) -> int:
        return _level(max(width, height))[1]

    def _connect(self) -> "Client":
        import httpx2

        transport = httpx2.AsyncClient(**self._transport(httpx2))
        client = gemini_client(self._endpoint, httpx_async_client=transport)
        _ = client.aio.interactions  # a slow import
        return client

    async def _complete(self, client: "Client", model: str, request: ModelRequest) -> Completion:
        content: list[Any] = []
        for image in request.images:
            content.append({"type": "image", "mime_type": "image/jpeg", "data": encoded(image)})
            if not model.startswith("gemini-2"):  # which has no levels for single images
                content[-1]["resolution"] = _level(longest_side(image))[0]
        content += [
            {"type": "audio", "mime_type": "audio/wav", "data": encoded(sound)}
            for sound in request.sounds
        ]
        content.append({"type": "text", "text": request.prompt})
        generation: Any = {"max_output_tokens": self._settings.model_max_tokens}
        if effort := self._efforts[request.role]:
            generation["thinking_level"] = effort
        form: Any = {"type": "text", "mime_type": "application/json", "schema": schema_of(request)}
        reply: Any = await client.aio.interactions.create(
            model=model,
            system_instruction=request.system,
            response_format=form,
            generation_config=generation,
            store=False,
            automatic_continuation=False,
            # As `input`, each image would be tried against every type of a large union.
            extra_body={"input": [{"type": "user_input", "content": content}]},
        )
        errors = " ".join(f"{error.code} {error.message}" for error in reply.errors or ())
        if BLOCKED.search(errors):
            ending = FinishReason.REFUSED
        elif reply.status == "failed":
            raise Rejection(500, " ".join(error.message or "" for error in reply.errors or ()))
        else:
            ending = FinishReason.COMPLETE if reply.status == "completed" else FinishReason.CUT_OFF
        usage = reply.usage
        tokens_in = usage and usage.total_input_tokens
        tokens_out = usage and (usage.total_output_tokens or 0) + (usage.total_thought_tokens or 0)
        return Completion(reply.output_text or "", ending, tokens_in or 0, tokens_out or 0)


def gemini_endpoint() -> Endpoint:
    url = "https://generativelanguage.googleapis.com"
    keys = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    return Endpoint.read("Gemini", "GOOGLE_GEMINI_BASE_URL", url, *keys)


def gemini_client(endpoint: Endpoint, **http_options: Any) -> "Client":
    from google.genai import Client, types

    once = types.HttpRetryOptions(attempts=1)
    # The "latest" aliases of the models are missing from the SDK's default version.
    version = None if variable("GOOGLE_GENAI_API_VERSION") else "v1beta"
    options = types.HttpOptions(
        base_url=endpoint.url, api_version=version, retry_options=once, **http_options
    )
    return Client(vertexai=False, api_key=endpoint.key, http_options=options)


def longest_side(image: bytes) -> int:
    with Image.open(io.BytesIO(image)) as opened:  # reads the header only
        return max(opened.size)


def _level(side: int) -> tuple[str, int]:
    return next(((name, tokens) for most, name, tokens in LEVELS if side <= most), BEYOND)
