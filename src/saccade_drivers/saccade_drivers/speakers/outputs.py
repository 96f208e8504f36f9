"""Where synthesised speech goes: to a device, else to a command, else into a saved clip."""

import contextlib
import io
import shlex
import shutil
import sys
import tempfile
import wave
from pathlib import Path

from saccade_core.errors import BadInput, Unavailable
from saccade_drivers.settings.speakers import SpeakerSettings
from saccade_drivers.speakers import Alert, NotDelivered
from saccade_drivers.speakers.child_process import ChildEnded, ChildProcess
from saccade_drivers.speakers.terminal import narrate
from saccade_drivers.speakers.turn_taking import TurnTaking

_PLAYER = "saccade_drivers.speakers.portaudio"
_READY = "ready"  # as the player writes it; importing that would load NumPy and FFmpeg
_START_WITHIN_S = 30.0


def open_output(speaker: str, settings: SpeakerSettings) -> "SoundOutput":
    if settings.audio_out_index >= 0:
        return DeviceOutput(str(settings.audio_out_index), settings)
    if settings.audio_out:
        return DeviceOutput(settings.audio_out, settings)
    clips = ClipOutput(speaker, settings)
    return CommandOutput(clips, settings) if settings.play_cmd.strip() else clips


def duration_s(wav: bytes) -> float:
    with wave.open(io.BytesIO(wav)) as clip:
        return float(clip.getnframes() / clip.getframerate())


class SoundOutput:
    def check(self) -> None:
        """Raises `BadInput` if it cannot work."""

    def warm(self) -> None:
        """Get ready, so that `play` starts at once."""

    def play(self, alert: Alert, wav: bytes, room: TurnTaking) -> None:
        """Returns when the sound has ended or been cut off."""
        raise NotImplementedError

    def close(self) -> None:
        """From any thread."""


class ClipOutput(SoundOutput):
    def __init__(self, speaker: str, settings: SpeakerSettings) -> None:
        self._speaker, self._limit = speaker, settings.tts_max_clips
        self._folder = Path(settings.home, Path(settings.tts_dir).expanduser()).absolute()

    def check(self) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._folder).close()
        except OSError as error:
            raise BadInput(
                f"{self._folder}: speech cannot be saved there: {error.strerror}. "
                "Choose another SACCADE_TTS_DIR"
            ) from None

    def play(self, alert: Alert, wav: bytes, room: TurnTaking) -> None:
        narrate(alert.t, "saved", str(self.save(alert, wav)))

    def save(self, alert: Alert, wav: bytes) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        name = f"saccade-{alert.due:%Y%m%d-%H%M%S}-{alert.id[:8]}-{self._speaker}.wav"
        path = self._folder / name
        path.write_bytes(wav)
        # The folder may hold the user's own files too.
        others = set(self._folder.glob(f"saccade-*-{self._speaker}.wav")) - {path}
        newest_first = sorted(others, key=lambda clip: clip.stat().st_mtime_ns, reverse=True)
        for old in newest_first[self._limit - 1 :]:
            old.unlink(missing_ok=True)
        return path


class CommandOutput(SoundOutput):
    """The clip is saved as usual, for a command that reads it after it has returned."""

    def __init__(self, clips: ClipOutput, settings: SpeakerSettings) -> None:
        try:
            program, *self._arguments = shlex.split(settings.play_cmd)
        except ValueError as error:
            raise BadInput(f"SACCADE_PLAY_CMD is not a command line: {error}") from None
        if not (found := shutil.which(Path(program).expanduser())):
            raise Unavailable(
                f'SACCADE_PLAY_CMD names "{program}", which is no program here: '
                "install it, or give its full path"
            )
        self._program, self._clips, self._grace_s = found, clips, settings.speaker_timeout_s
        self._child = ChildProcess("the play command")

    def check(self) -> None:
        self._clips.check()

    def play(self, alert: Alert, wav: bytes, room: TurnTaking) -> None:
        path = self._clips.save(alert, wav)
        with room.sounding(alert.text) as cut:
            self._child.start([str(self._program), *self._arguments, str(path)])
            self._child.end_input()
            try:
                self._child.expect(None, duration_s(wav) + self._grace_s, cut)
            except ChildEnded as ended:
                if not self._child.succeeded:
                    raise NotDelivered(f"SACCADE_PLAY_CMD failed: {ended}") from None

    def close(self) -> None:
        self._child.close()


class DeviceOutput(SoundOutput):
    def __init__(self, wanted: str, settings: SpeakerSettings) -> None:
        self._command = [sys.executable, "-P", "-m", _PLAYER, wanted]
        self._grace_s = settings.speaker_timeout_s
        self._child = ChildProcess("the audio output")

    def check(self) -> None:
        try:
            self.warm()
        except NotDelivered as error:
            raise Unavailable(str(error)) from None

    def warm(self) -> None:
        if not self._child.running:
            self._child.start(self._command)
            self._child.expect(_READY, _START_WITHIN_S)

    def play(self, alert: Alert, wav: bytes, room: TurnTaking) -> None:
        self.warm()
        with tempfile.NamedTemporaryFile(prefix="saccade-", suffix=".wav") as file:
            file.write(wav)
            file.flush()
            with room.sounding(alert.text) as cut:
                self._child.send(file.name)
                self._child.expect(_READY, duration_s(wav) + self._grace_s, cut)
        with contextlib.suppress(NotDelivered):  # that is for the next alert to find
            self.warm()  # a cut has killed the player

    def close(self) -> None:
        self._child.close()
