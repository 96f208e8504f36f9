"""Anthropic's Claude models, through the Messages API."""

import math
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from saccade_core.attention.events import ModelRequest, Role
from saccade_drivers.backends.endpoint import Endpoint
from saccade_drivers.backends.remote import Completion, FinishReason, RemoteModel, encoded
from saccade_drivers.backends.schemas import schema_of
from saccade_drivers.settings.providers import ProviderSettings

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

PATCH_PIXELS, MOST_PATCHES = 28, 4784
ENDINGS = {
    "max_tokens": FinishReason.CUT_OFF,
    "model_context_window_exceeded": FinishReason.CUT_OFF,
    "refusal": FinishReason.REFUSED,
}


class Anthropic(RemoteModel["AsyncAnthropic"]):
    defaults = MappingProxyType({Role.GLANCE: "claude-haiku-5-5", Role.FOCUS: "claude-sonnet-5-6"})

    def __init__(self, model: str, settings: ProviderSettings) -> None:
        endpoint = Endpoint.read(
            "Anthropic", "ANTHROPIC_BASE_URL", "https://api.anthropic.com", "ANTHROPIC_API_KEY"
        )
        super().__init__(model, settings, endpoint)

    def image_tokens(self, width: int, height: int) -> int:
        return min(math.ceil(width / PATCH_PIXELS) * math.ceil(height / PATCH_PIXELS), MOST_PATCHES)

    def _connect(self) -> "AsyncAnthropic":
        import httpx2
        from anthropic import AsyncAnthropic

        client = AsyncAnthropic(
            api_key=self._endpoint.key,
            base_url=self._endpoint.url,
            max_retries=0,
            timeout=None,
            open_telemetry=False,
            http_client=httpx2.AsyncClient(**self._transport(httpx2)),
        )
        _ = client.messages  # a slow import
        return client

    async def _complete(
        self, client: "AsyncAnthropic", model: str, request: ModelRequest
    ) -> Completion:
        content: list[Any] = [
            {
                "type": "image",
                "source": {"type": "base64", "media_type": "image/jpeg", "data": encoded(image)},
            }
            for image in request.images
        ]
        content.append({"type": "text", "text": request.prompt})
        output: Any = {"format": {"type": "json_schema", "schema": schema_of(request)}}
        if effort := self._efforts[request.role]:
            output["effort"] = effort
        reply = await client.messages.create(
            model=model,
            system=request.system,
            messages=[{"role": "user", "content": content}],
            max_tokens=self._settings.model_max_tokens,
            output_config=output,
        )
        usage = reply.usage
        cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
        return Completion(
            "".join(block.text for block in reply.content if block.type == "text"),
            ENDINGS.get(reply.stop_reason or "", FinishReason.COMPLETE),
            usage.input_tokens + cached,
            usage.output_tokens,
        )
