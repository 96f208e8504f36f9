"""Hosted speech by Gemini."""

import base64
import io
import re
import wave
from functools import cached_property
from typing import Any, Protocol

from saccade_drivers.backends.failures import Rejection, explain_break
from saccade_drivers.backends.gemini import gemini_client, gemini_endpoint
from saccade_drivers.settings.speakers import SpeakerSettings
from saccade_drivers.speakers import Alert, NotDelivered, Refused, Withheld
from saccade_drivers.speakers.voice import Voice

USUAL_RATE_HZ = 24_000


class Meter(Protocol):
    def refusal(self) -> str: ...

    def add(self, tokens: int) -> None: ...


class GeminiVoice(Voice):
    def __init__(self, settings: SpeakerSettings) -> None:
        self._settings, self._endpoint = settings, gemini_endpoint()
        self._endpoint.check_key(required=True)
        self._meter: Meter | None = None
        super().__init__("gemini_tts", settings)

    def count_on(self, meter: Meter) -> None:
        self._meter = meter

    @cached_property
    def _client(self) -> Any:
        return gemini_client(self._endpoint, timeout=round(self._settings.speaker_timeout_s * 1000))

    def _warm(self) -> None:
        _ = self._client.interactions  # a slow import

    def _synthesise(self, alert: Alert) -> bytes:
        if alert.local_only:
            raise Withheld("it rests on a local-only sensor, and this voice is hosted")
        if self._meter and (cause := self._meter.refusal()):
            raise Refused(cause)
        try:
            reply = self._client.interactions.create(
                model=self._settings.tts_model,
                input=alert.text,
                response_format={"type": "audio"},
                generation_config={"speech_config": [{"voice": self._settings.tts_voice}]},
                store=False,
                automatic_continuation=False,
            )
            audio = reply.output_audio
        except Exception as error:  # the SDK has several families of errors
            raise self._failure(error) from None
        if self._meter and (usage := reply.usage):
            self._meter.add((usage.total_input_tokens or 0) + (usage.total_output_tokens or 0))
        if not (audio and audio.data):
            raise Refused("Gemini answered with no sound")
        return _as_wav(audio)

    def _failure(self, error: Exception) -> NotDelivered:
        response = getattr(error, "response", None)
        if "Timeout" in type(error).__name__:
            return NotDelivered(f"Gemini gave no answer in {self._settings.speaker_timeout_s:g} s")
        if response is None or response.is_success:
            return NotDelivered(explain_break(error, self._endpoint))
        rejection, model = Rejection.of(response), self._settings.tts_model
        missing = f"Gemini has no model {model}: check SACCADE_TTS_MODEL"
        cause = rejection.explain(self._endpoint, model, missing)
        about_the_text = rejection.status == 400 and "api key" not in rejection.body.lower()
        return (Refused if about_the_text else NotDelivered)(cause, rejection.wait_s)


def _as_wav(audio: Any) -> bytes:
    """Newer models send a WAV file, and older ones bare samples."""
    data, kind = base64.b64decode(audio.data), str(audio.mime_type or "audio/l16").lower()
    if data.startswith(b"RIFF"):
        rate_hz, channels, data = _unwrapped(data)
    elif "l16" in kind or "pcm" in kind:
        stated = re.search(r"rate=([1-9]\d*)", kind)
        rate_hz = audio.sample_rate or (int(stated[1]) if stated else USUAL_RATE_HZ)
        channels = audio.channels or 1
    else:
        raise Refused(f"Gemini answered with {kind}, not WAV or PCM: check SACCADE_TTS_MODEL")
    file = io.BytesIO()
    with wave.open(file, "wb") as clip:
        clip.setparams((channels, 2, rate_hz, 0, "NONE", ""))
        clip.writeframes(data[: len(data) - len(data) % (2 * channels)])
    return file.getvalue()


def _unwrapped(wav: bytes) -> tuple[int, int, bytes]:
    """The header is written anew, as that of a streamed file overstates the length."""
    try:
        with wave.open(io.BytesIO(wav)) as clip:
            if clip.getsampwidth() != 2:
                raise wave.Error("its samples are not of 16 bits")
            return clip.getframerate(), clip.getnchannels(), clip.readframes(len(wav))
    except (wave.Error, EOFError) as error:
        raise Refused(f"Gemini's WAV file cannot be played: {error!r}") from None
