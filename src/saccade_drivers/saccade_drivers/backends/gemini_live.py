"""Gemini Live: a standing session for each role, which takes frames and sound as realtime input.

Live has no response schema, so the task's schema is declared as a function for the model to call.
"""

import io
import json
import wave
from typing import TYPE_CHECKING, Any

import numpy as np

from saccade_core.attention.events import ModelRequest, Role
from saccade_drivers.backends import ModelError
from saccade_drivers.backends.gemini import BLOCKED, gemini_client, gemini_endpoint, longest_side
from saccade_drivers.backends.remote import Completion, FinishReason, RemoteModel
from saccade_drivers.backends.schemas import schema_of
from saccade_drivers.settings.providers import ProviderSettings

if TYPE_CHECKING:
    from google.genai import Client, types

    from saccade_drivers.backends.live_session import LiveSession

SMALL_SIDE = 768
LOW, HIGH = "MEDIA_RESOLUTION_LOW", "MEDIA_RESOLUTION_HIGH"
FRAME_TOKENS = {LOW: 70, HIGH: 280}
# Each turn is billed for all that the session remembers, so it is told to remember little.
CONTEXT = {"trigger_tokens": 16_000, "sliding_window": {"target_tokens": 8_000}}
FUNCTION = "answer"
PURPOSE = "The only way to reply. Call it exactly once in every turn, and say nothing aloud."


class GeminiLive(RemoteModel["Client"]):
    defaults = dict.fromkeys(Role, "gemini-3.1-flash-live-preview")
    hears = True

    def __init__(self, model: str, settings: ProviderSettings) -> None:
        super().__init__(model, settings, gemini_endpoint())
        self._sessions: dict[Role, LiveSession] = {}

    def image_tokens(self, width: int, height: int) -> int:
        return FRAME_TOKENS[_level(max(width, height))]

    def _connect(self) -> "Client":
        import saccade_drivers.backends.live_session  # noqa: F401  (now, not in the first call)

        return gemini_client(self._endpoint)

    async def _complete(self, client: "Client", model: str, request: ModelRequest) -> Completion:
        inputs: list[dict[str, Any]] = [
            *({"video": {"data": image, "mime_type": "image/jpeg"}} for image in request.images),
            *({"audio": _samples(sound)} for sound in request.sounds),
            {"text": request.prompt},
        ]
        return _completion(await self._session(client, model, request).turn(inputs))

    def _session(self, client: "Client", model: str, request: ModelRequest) -> "LiveSession":
        """A session's set-up is fixed, so new instructions or a new schema begin another."""
        from saccade_drivers.backends.live_session import LiveSession

        session = self._sessions.get(request.role)
        level = session.config["media_resolution"] if session else LOW
        if request.images:
            level = _level(max(map(longest_side, request.images)))
        function = {
            "name": FUNCTION,
            "description": PURPOSE,
            "parameters_json_schema": schema_of(request),
        }
        config = {
            "system_instruction": request.system,
            "tools": [{"function_declarations": [function]}],
            "response_modalities": ["AUDIO"],  # Live's models offer no other
            "media_resolution": level,
            "context_window_compression": CONTEXT,
            "realtime_input_config": {
                "automatic_activity_detection": {"disabled": True},
                "turn_coverage": "TURN_INCLUDES_ALL_INPUT",
            },
        }
        if effort := self._efforts[request.role]:
            config["thinking_config"] = {"thinking_level": effort}
        if session is None or session.config != config:
            if session:
                session.disconnect()
            session = self._sessions[request.role] = LiveSession(client, model, config)
        return session


def _level(side: int) -> str:
    return LOW if side <= SMALL_SIDE else HIGH


def _samples(sound: bytes) -> dict[str, Any]:
    """Live takes bare 16-bit mono samples, at any rate that it is told."""
    try:
        with wave.open(io.BytesIO(sound)) as file:
            shape, data = file.getparams(), file.readframes(file.getnframes())
        if shape.sampwidth != 2:
            raise wave.Error
        mono = np.frombuffer(data, "<i2").reshape(-1, shape.nchannels).mean(axis=1).astype("<i2")
    except (wave.Error, EOFError, ValueError):
        raise ModelError("Gemini Live takes sound only as 16-bit WAV") from None
    return {"data": mono.tobytes(), "mime_type": f"audio/pcm;rate={shape.framerate}"}


def _completion(reply: "list[types.LiveServerMessage]") -> Completion:
    calls = [call for m in reply if m.tool_call for call in m.tool_call.function_calls or ()]
    text = next((json.dumps(call.args) for call in calls if call.name == FUNCTION), "")
    end = reply[-1].server_content
    reason = end.turn_complete_reason.name if end and end.turn_complete_reason else ""
    ending = FinishReason.CUT_OFF if reason == "MALFORMED_FUNCTION_CALL" else FinishReason.COMPLETE
    bills = [message.usage_metadata for message in reply if message.usage_metadata]
    return Completion(
        text,
        FinishReason.REFUSED if BLOCKED.search(reason) else ending,
        sum(bill.prompt_token_count or 0 for bill in bills),
        sum((bill.response_token_count or 0) + (bill.thoughts_token_count or 0) for bill in bills),
    )
