"""OpenAI's models, and those of any compatible server at OPENAI_BASE_URL."""

import math
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from saccade_core.attention.events import ModelRequest, Role
from saccade_core.errors import BadInput
from saccade_drivers.backends.endpoint import Endpoint
from saccade_drivers.backends.failures import Rejection
from saccade_drivers.backends.ollama_catalogue import CataloguedModel, blind
from saccade_drivers.backends.remote import Completion, FinishReason, encoded
from saccade_drivers.backends.schemas import Schema, grammar_schema_of, schema_of
from saccade_drivers.settings.providers import ProviderSettings

if TYPE_CHECKING:
    from openai import AsyncOpenAI

PATCH_PIXELS, MOST_PATCHES, TOKENS_PER_PATCH = 32, 2500, 1.2
ENDINGS = {
    "length": FinishReason.CUT_OFF,
    "max_output_tokens": FinishReason.CUT_OFF,
    "content_filter": FinishReason.REFUSED,
}


class OpenAI(CataloguedModel["AsyncOpenAI"]):
    defaults = MappingProxyType({Role.GLANCE: "gpt-6-luna", Role.FOCUS: "gpt-6.2-sol"})

    def __init__(self, model: str, settings: ProviderSettings) -> None:
        endpoint = Endpoint.read(
            "OpenAI", "OPENAI_BASE_URL", "https://api.openai.com/v1", "OPENAI_API_KEY"
        )
        self._official = f".{endpoint.host}".endswith(".api.openai.com")
        root = None
        if not self._official:
            endpoint = replace(endpoint, provider="the OpenAI-compatible server")
            root = endpoint.url.removesuffix("/v1") if endpoint.url.endswith("/v1") else None
        super().__init__(model, settings, endpoint, root)
        self.hears = "audio" in model.lower()
        if self.hears and settings.openai_api == "responses":
            raise BadInput(f"{model} takes sound only through SACCADE_OPENAI_API=chat")
        usual = "responses" if self._official and not self.hears else "chat"
        self._api = usual if settings.openai_api == "auto" else settings.openai_api
        self._takes_images = settings.openai_vision and not self.hears

    def image_tokens(self, width: int, height: int) -> int:
        patches = math.ceil(width / PATCH_PIXELS) * math.ceil(height / PATCH_PIXELS)
        return math.ceil(min(patches, MOST_PATCHES) * TOKENS_PER_PATCH)

    def sees(self, role: Role) -> bool:
        return self._takes_images and super().sees(role)

    def _needs_key(self) -> bool:
        return self._official

    def _connect(self) -> "AsyncOpenAI":
        import httpx2
        from openai import AsyncOpenAI

        client = AsyncOpenAI(
            api_key=self._endpoint.key or "none",  # the SDK insists on one
            base_url=self._endpoint.url,
            max_retries=0,
            timeout=None,
            http_client=httpx2.AsyncClient(**self._transport(httpx2)),
        )
        _ = client.chat.completions if self._api == "chat" else client.responses  # a slow import
        return client

    def _completion(self, client: "AsyncOpenAI", model: str, request: ModelRequest) -> Completion:
        if self._root:
            self._have_loaded(model)
        return super()._completion(client, model, request)

    async def _complete(
        self, client: "AsyncOpenAI", model: str, request: ModelRequest
    ) -> Completion:
        try:
            ollama = await self._listing(model)
        except Rejection:
            ollama = None  # another kind of server may answer a path that it lacks in any way
        if request.images and not (self._takes_images and (ollama is None or ollama.sees)):
            raise blind(model)
        schema = grammar_schema_of(request) if ollama else schema_of(request)
        if self._api == "responses":
            return await self._respond(client, model, request, schema)
        # Ollama ignores the newer name of the limit, and OpenAI's new models reject the older.
        limit = "max_tokens" if ollama else "max_completion_tokens"
        return await self._chat(client, model, request, schema, limit)

    async def _respond(
        self, client: "AsyncOpenAI", model: str, request: ModelRequest, schema: Schema
    ) -> Completion:
        content: list[Any] = [
            {"type": "input_image", "image_url": _data_url(image), "detail": "high"}
            for image in request.images
        ]
        content.append({"type": "input_text", "text": request.prompt})
        effort = self._efforts[request.role]
        options: dict[str, Any] = {"reasoning": {"effort": effort}} if effort else {}
        options["text"] = {"format": {"type": "json_schema", **_named(request, schema)}}
        reply = await client.responses.create(
            model=model,
            instructions=request.system,
            input=[{"role": "user", "content": content}],
            max_output_tokens=self._settings.model_max_tokens,
            store=False,
            **options,
        )
        if reply.error:
            raise Rejection(429 if reply.error.code == "rate_limit_exceeded" else 500)
        parts = [part for item in reply.output if item.type == "message" for part in item.content]
        ending = FinishReason.COMPLETE
        if any(part.type == "refusal" for part in parts):
            ending = FinishReason.REFUSED
        elif reply.status == "incomplete":
            reason = reply.incomplete_details and reply.incomplete_details.reason
            ending = ENDINGS.get(reason or "", FinishReason.CUT_OFF)
        usage = reply.usage
        spent = (usage.input_tokens or 0, usage.output_tokens or 0) if usage else (0, 0)
        return Completion(reply.output_text, ending, *spent)

    async def _chat(
        self, client: "AsyncOpenAI", model: str, request: ModelRequest, schema: Schema, limit: str
    ) -> Completion:
        media: list[Any] = [
            {"type": "image_url", "image_url": {"url": _data_url(image), "detail": "high"}}
            for image in request.images
        ]
        media += [
            {"type": "input_audio", "input_audio": {"data": encoded(sound), "format": "wav"}}
            for sound in request.sounds
        ]
        # Some servers of text-only models take nothing but a string.
        content: Any = (
            [*media, {"type": "text", "text": request.prompt}] if media else request.prompt
        )
        options: dict[str, Any] = {limit: self._settings.model_max_tokens}
        if effort := self._efforts[request.role]:
            options["reasoning_effort"] = effort
        if self._official:
            options["store"] = False
        if self.hears:  # audio models have no response format, but can be made to call a function
            function = {"name": request.task.value, "parameters": schema}
            options["tools"] = [{"type": "function", "function": function}]
            options["tool_choice"] = {"type": "function", "function": {"name": function["name"]}}
        else:
            named = _named(request, schema)
            options["response_format"] = {"type": "json_schema", "json_schema": named}
        reply = await client.chat.completions.create(
            model=model,
            messages=[
                {"role": "system", "content": request.system},
                {"role": "user", "content": content},
            ],
            **options,
        )
        usage = reply.usage
        spent = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
        if not reply.choices:
            return Completion("", FinishReason.COMPLETE, *spent)
        choice = reply.choices[0]
        calls = [call for call in choice.message.tool_calls or () if call.type == "function"]
        text = calls[0].function.arguments if calls else choice.message.content
        ending = ENDINGS.get(choice.finish_reason, FinishReason.COMPLETE)
        return Completion(
            text or "", FinishReason.REFUSED if choice.message.refusal else ending, *spent
        )


def _named(request: ModelRequest, schema: Schema) -> dict[str, Any]:
    return {"name": request.task.value, "schema": schema, "strict": True}


def _data_url(image: bytes) -> str:
    return f"data:image/jpeg;base64,{encoded(image)}"
