"""Local speech by Piper. It is GPL, so it runs as a program of its own and is never imported."""

import importlib.util
import shutil
import sys
import tempfile
from pathlib import Path

from saccade_core.errors import Unavailable
from saccade_drivers import extras
from saccade_drivers.settings.speakers import SpeakerSettings
from saccade_drivers.speakers import Alert, NotDelivered, Refused
from saccade_drivers.speakers.child_process import ChildEnded, ChildProcess
from saccade_drivers.speakers.piper_voices import VoiceFiles
from saccade_drivers.speakers.voice import Voice

MAX_CHARACTERS = 2000  # over two minutes of speech; Piper's memory grows with a sentence's square
_WROTE = "INFO:__main__:Wrote "
_WITHIN_S = 120.0
_BRACKETS = str.maketrans("[]", "()")  # Piper takes what is in double brackets for phonemes


class Piper(Voice):
    def __init__(self, settings: SpeakerSettings) -> None:
        if importlib.util.find_spec("piper") is None:
            raise Unavailable(
                "the piper speaker needs Piper, which is GPL and so is not included: "
                + extras.install_command("piper")
            )
        super().__init__("piper", settings)
        self._voice = VoiceFiles(settings)
        self._child = ChildProcess("Piper")
        self._folder = ""

    def fetch(self) -> None:
        self._voice.model()

    def close(self) -> None:
        super().close()
        self._child.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _warm(self) -> None:
        if self._child.running and Path(self._folder).is_dir():  # /tmp is swept on long runs
            return
        model = self._voice.model()
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder = tempfile.mkdtemp(prefix="saccade-piper-")
        options = ["--model", str(model), "--output-dir", self._folder, "--sentence-silence", "0.2"]
        try:
            self._child.start([sys.executable, "-P", "-m", "piper", *options])
            self._read_aloud("1")  # a digit is a word in every language
        except NotDelivered as error:
            shutil.rmtree(self._folder, ignore_errors=True)
            raise NotDelivered(f"Piper cannot load {model}: {error}") from None

    def _synthesise(self, alert: Alert) -> bytes:
        self._warm()
        words = "".join(c if c.isprintable() else " " for c in alert.text).strip()
        try:
            return self._read_aloud(words[:MAX_CHARACTERS].translate(_BRACKETS))
        except ChildEnded as ended:
            raise Refused(f"Piper failed: {ended}") from None

    def _read_aloud(self, line: str) -> bytes:
        self._child.send(line)
        path = Path(self._child.expect(_WROTE, _WITHIN_S).removeprefix(_WROTE))
        wav = path.read_bytes()
        path.unlink()
        return wav
