"""The `voice` sense: what people say, never what the agent says."""

import io
import math
import wave
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from saccade_core.senses.events import Report, Sense, Tuning, Wav, quoted
from saccade_drivers.perceivers.listener import Began, Interrupted, Listener, Passage
from saccade_drivers.perceivers.loudness import scaled
from saccade_drivers.perceivers.own_words import is_own, without_own
from saccade_drivers.perceivers.passages import SpeechFrame, joined
from saccade_drivers.perceivers.transcription import Transcriber, model_folder
from saccade_drivers.perceivers.whisper_store import whisper_folder
from saccade_drivers.sensors import SAMPLE_RATE_HZ, Samples
from saccade_drivers.settings.sound import SoundSettings

__all__ = ["Heard", "VoiceDescriber", "fetch_model", "is_own", "transcribe"]

_GAP_S = 1.0  # of missing sound, which no passage spans


@dataclass(frozen=True, slots=True)
class Heard:
    reports: list[Report] = field(default_factory=list)
    interrupted: bool = False  # a person has begun to speak over the agent


class VoiceDescriber:
    """Follows one source of sound."""

    def __init__(self, source: str, settings: SoundSettings) -> None:
        self._source = source
        self._settings = settings
        self._listener = Listener(settings)
        self._transcriber: Transcriber | None = None
        self._heard_until_s = math.inf

    def prepare(self, tuning: Tuning) -> None:
        """Load what this mode needs, or raise `Unavailable`."""
        if self._mode(tuning) == "stt":
            self._loaded()
            self._listener.prepare()

    def hear(self, t: float, samples: Samples, tuning: Tuning, own_speech: str = "") -> Heard:
        mode = self._mode(tuning)
        gap_s = t - len(samples) / SAMPLE_RATE_HZ - self._heard_until_s
        self._heard_until_s = t
        events = self._listener.end() if gap_s > _GAP_S else []
        events += self._listener.hear(samples, own_speech, any_sound=mode == "audio")
        line = Report(t, self._source, Sense.VOICE, "VOICE")
        reports = []
        for event in events:
            if isinstance(event, Began) and mode == "level":
                reports.append(replace(line, body=f"speaking=true {_level(event.frames)}"))
            elif isinstance(event, Passage) and (report := self._describe(event, mode, line)):
                reports.append(report)
        return Heard(reports, Interrupted() in events)

    def _mode(self, tuning: Tuning) -> str:
        return "stt" if self._settings.stt and tuning.mode == "audio" else tuning.mode

    def _loaded(self) -> Transcriber:
        self._transcriber = self._transcriber or Transcriber(self._settings)
        return self._transcriber

    def _describe(self, passage: Passage, mode: str, line: Report) -> Report | None:
        samples = joined(passage.frames)
        length_s = len(samples) / SAMPLE_RATE_HZ
        if mode == "audio":
            body = "speech" if passage.is_speech else "sound"
            note = f"{length_s:.1f}s wav"
            return replace(line, body=body, note=note, sound=wav_of(samples), sound_s=length_s)
        if not passage.is_speech:
            return None
        if mode == "level":
            return replace(line, body=f"speaking=false {_level(passage.frames)}")
        text = without_own(self._loaded().text(samples), passage.own_speech)
        return replace(line, body=quoted(text)) if text else None


def fetch_model(settings: SoundSettings) -> None:
    """Download and convert what transcription needs, once, with progress on standard error."""
    model_folder(settings)
    whisper_folder(settings.keyword_model, "keyword_model")


def transcribe(samples: Samples, settings: SoundSettings) -> str:
    """All the speech of a whole recording."""
    transcriber, listener = Transcriber(settings), Listener(settings)
    events = listener.hear(samples, "", any_sound=False) + listener.end()
    passages = [event for event in events if isinstance(event, Passage)]
    return " ".join(filter(None, (transcriber.text(joined(each.frames)) for each in passages)))


def _level(frames: Sequence[SpeechFrame]) -> str:
    return f"level={scaled(max(frame.level_db for frame in frames)):.1f}"


def wav_of(samples: Samples) -> Wav:
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE_HZ, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return Wav(content.getvalue())
