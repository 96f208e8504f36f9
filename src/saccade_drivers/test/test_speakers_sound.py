import os
import shlex
import sys
import threading
import wave

import numpy as np
import psutil
import pytest

from saccade_core.attention.events import Utterance
from saccade_core.errors import BadInput, Unavailable
from saccade_drivers.perceivers.whisper import Whisper
from saccade_drivers.perceivers.whisper_store import whisper_folder
from saccade_drivers.settings.speakers import SpeakerSettings
from saccade_drivers.speakers import Alert, NotDelivered, Refused, Withheld
from saccade_drivers.speakers.gemini_tts import GeminiVoice
from saccade_drivers.speakers.outputs import open_output
from saccade_drivers.speakers.piper import Piper
from saccade_drivers.speakers.piper_voices import VoiceFiles
from saccade_drivers.speakers.turn_taking import TurnTaking
from testbed.desktop import eventually
from testbed.rooms import steady_voice
from testbed.speaking import HANG, gemini_speech, receiver, recording, tone, wav_of

pytestmark = pytest.mark.integration

HELLO = Alert(0.0, "Hello")


@pytest.fixture
def opened(tmp_path):
    """Opens a speaker or an output on a home of its own, and closes it afterwards."""
    things = []

    def open_it(kind=lambda settings: open_output("test", settings), **settings):
        things.append(kind(SpeakerSettings(home=str(tmp_path), **settings)))
        return things[-1]

    yield open_it
    for thing in things:
        thing.close()


@pytest.fixture
def gemini(monkeypatch):
    with receiver() as server:
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
        monkeypatch.setenv("GEMINI_API_KEY", "secret-key")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


def clips(home):
    return sorted(home.glob("utterances/*.wav"))


def pipers():
    alive = (it for it in psutil.Process().children() if it.status() != psutil.STATUS_ZOMBIE)
    return [child for child in alive if "piper" in child.cmdline()]


def test_piper_is_heard_in_the_room_and_is_kept_warm(opened, microphone, tmp_path):
    heard = []
    piper = opened(Piper, audio_out="default", play_cmd="false", piper_voice=steady_voice(tmp_path))
    piper.fetch()
    piper.start(TurnTaking(heard.append))
    (process,) = pipers()
    text = "Someone is standing\nat the front door."
    with recording(tmp_path / "room") as room:
        piper.say(Utterance(0, text))
        room.run_on(0.3)
    whisper = Whisper(whisper_folder("openai/whisper-tiny", "keyword_model"), "en", 1)
    start = max(np.argmax(np.abs(room.samples) > 0.02) - 3200, 0)
    assert "at the front door" in whisper.transcribe(room.samples[start:].copy()).text.lower()
    assert heard == [text, ""]
    assert (pipers(), clips(tmp_path)) == ([process], [])
    assert "piper" not in sys.modules
    piper.close()
    process.wait(30)


def test_piper_saves_clips_and_outlives_a_crash(opened, tmp_path, capsys):
    model = VoiceFiles(SpeakerSettings()).model()
    voices = tmp_path / "my voices é"
    voices.mkdir()
    for end in ("", ".json"):
        (voices / f"mine.onnx{end}").symlink_to(f"{model}{end}")
    piper = opened(Piper, piper_voice="mine", piper_data_dir=str(voices))
    piper.say(Utterance(0, "..."))
    piper.say(Utterance(0, "--help [[ é \udce9 ]]"))
    (process,) = pipers()
    process.kill()
    eventually(lambda: process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1)
    piper.say(Utterance(0, "Again."))
    printed = capsys.readouterr().out
    assert [str(path) in printed for path in clips(tmp_path)] == [True, True]


def test_a_damaged_piper_voice_is_named(opened, tmp_path):
    for name in ("bad.onnx", "bad.onnx.json"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(NotDelivered, match=r"Piper cannot load .*bad\.onnx"):
        opened(Piper, piper_voice=str(tmp_path / "bad.onnx")).say(HELLO)


def test_what_piper_lacks_is_told_at_once(opened, monkeypatch):
    with pytest.raises(BadInput, match="SACCADE_PIPER_VOICE"):
        opened(Piper, piper_voice="lessac")
    monkeypatch.setitem(sys.modules, "piper", None)
    with pytest.raises(Unavailable, match=r"bin/saccade exec pip install piper-tts"):
        opened(Piper)


@pytest.mark.parametrize(
    "settings", [{"audio_out_index": 0}, {"play_cmd": "paplay --latency-msec=50"}]
)
def test_an_interruption_cuts_the_sound(opened, microphone, tmp_path, settings):
    output, room = opened(**settings), TurnTaking()
    playing = threading.Thread(target=output.play, args=(HELLO, wav_of(tone(60)), room))
    with recording(tmp_path / "room") as recorded:
        playing.start()
        eventually(lambda: recorded.loud_s > 0.1)
        room.interrupt()
        playing.join(30)
        assert not playing.is_alive()
        recorded.run_on(0.3)
        loud_s = recorded.loud_s
        recorded.run_on(0.3)
        assert recorded.loud_s == loud_s < 30


def test_sound_returns_with_its_server(opened, microphone, tmp_path):
    output = opened(audio_out="default")
    output.check()
    microphone.stop()
    with pytest.raises(NotDelivered, match="audio output"):
        output.play(HELLO, wav_of(tone(0.3)), TurnTaking())
    microphone.start()
    with recording(tmp_path / "room") as recorded:
        output.play(HELLO, wav_of(tone(0.3)), TurnTaking())
        eventually(lambda: recorded.loud_s >= 0.29)  # all of it, to the end


def test_an_unknown_output_lists_the_known(opened, microphone):
    with pytest.raises(Unavailable, match=r'no audio output "7".* 0 \(default\)'):
        opened(audio_out_index=7).check()


def test_an_output_that_takes_only_stereo_at_its_own_rate(opened, jack, tmp_path, monkeypatch):
    # ALSA's JACK plugin converts nothing. The file plugin copies what it is given.
    ports = "playback_ports { 0 system:playback_1 1 system:playback_2 }"
    copy = tmp_path / "copy.raw"
    (tmp_path / "alsa.conf").write_text(
        f'pcm.default {{ type file file "{copy}" format raw slave.pcm {{ type jack {ports} }} }}'
    )
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    opened(audio_out="DEFA").play(HELLO, wav_of(tone(0.5, 22_050), 22_050), TurnTaking())
    left, right = np.fromfile(copy, "<f4").reshape(-1, 2).T
    assert np.array_equal(left, right)
    pitch_hz = np.argmax(np.abs(np.fft.rfft(left))) * 48_000 / len(left)
    assert pitch_hz == pytest.approx(440, abs=5)


def test_the_play_command_gets_a_path_and_no_text(opened, tmp_path):
    script = tmp_path / "my player"
    script.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > "{tmp_path}/arguments"\n')
    script.chmod(0o755)
    output = opened(play_cmd=f"{shlex.quote(str(script))} -v '$HOME;'")
    output.play(Alert(0, "; $(echo text)"), wav_of(tone(0.1)), TurnTaking())
    arguments = (tmp_path / "arguments").read_text().splitlines()
    assert arguments == ["-v", "$HOME;", *map(str, clips(tmp_path))]


@pytest.mark.parametrize(
    ("command", "cause"),
    [("sh -c 'echo no card >&2; exit 1'", "failed: no card"), ("sh -c 'sleep 600'", "not finish")],
)
def test_a_play_command_that_fails_or_hangs(opened, command, cause):
    output = opened(play_cmd=command, speaker_timeout_s=0.2 if "sleep" in command else 30)
    with pytest.raises(NotDelivered, match=cause):
        output.play(HELLO, wav_of(tone(0.1)), TurnTaking())


@pytest.mark.parametrize("command", ["no-such-player", "aplay 'unclosed"])
def test_a_bad_play_command(opened, command):
    with pytest.raises(BadInput, match="SACCADE_PLAY_CMD"):
        opened(play_cmd=command)


def test_only_our_oldest_clips_are_deleted(opened, tmp_path):
    output = opened(tts_max_clips=2)
    output.check()
    paths = [tmp_path / "utterances" / "wedding.wav"]
    paths[0].touch()
    for n in range(4):
        os.utime(paths[-1], (n, n))
        paths.append(output.save(Alert(0, "hi"), b""))
    assert set(clips(tmp_path)) == {paths[0], *paths[-2:]}


@pytest.mark.parametrize(
    ("mime_type", "data", "rate_hz"),
    [
        ("audio/wav", wav_of(tone(0.1), 44_100), 44_100),
        ("audio/l16", tone(0.1), 24_000),
        ("audio/L16;codec=pcm;rate=16000", tone(0.1), 16_000),
    ],
    ids=["wav", "pcm", "pcm with a rate"],
)
def test_gemini_gives_wav_or_bare_samples(opened, gemini, tmp_path, mime_type, data, rate_hz):
    gemini.reply = gemini_speech(data, mime_type)
    opened(GeminiVoice, tts_voice="Puck").say(HELLO)
    (request,) = gemini.requests
    assert request.headers["x-goog-api-key"] == "secret-key"
    assert (request.json["input"], request.json["store"]) == ("Hello", False)
    assert request.json["generation_config"] == {"speech_config": [{"voice": "Puck"}]}
    with wave.open(str(*clips(tmp_path))) as clip:
        assert (clip.getframerate(), clip.readframes(10**6)) == (rate_hz, tone(0.1))


@pytest.mark.parametrize(
    ("status", "reply", "kind", "cause"),
    [
        (400, {"error": {"message": "API key not valid: secret-key"}}, NotDelivered, "API_KEY"),
        (400, {"error": {"message": "no such voice"}}, Refused, "no such voice"),
        (404, {"error": {"message": "model not found"}}, NotDelivered, "SACCADE_TTS_MODEL"),
        (500, {}, NotDelivered, "server error"),
        (HANG, {}, NotDelivered, "no answer"),
        (200, {"id": "1", "status": "completed", "steps": []}, Refused, "no sound"),
        (200, gemini_speech(b"RIFF"), Refused, "cannot be played"),
        (200, gemini_speech(b"ID3", "audio/mp3"), Refused, "audio/mp3"),
    ],
)
def test_gemini_fails_once_and_clearly(opened, gemini, status, reply, kind, cause):
    gemini.status, gemini.reply = status, reply
    with pytest.raises(NotDelivered, match=cause) as raised:
        opened(GeminiVoice, speaker_timeout_s=0.3 if status == HANG else 30).say(HELLO)
    assert type(raised.value) is kind
    assert "secret" not in str(raised.value)
    # On a loaded machine, the short limit can pass before the request has left.
    assert len(gemini.requests) in ((0, 1) if status == HANG else (1,))


def test_gemini_is_not_paid_twice_when_the_output_fails(opened, gemini):
    gemini.reply = gemini_speech(wav_of(tone(0.1)))
    voice = opened(GeminiVoice, play_cmd="false")
    for _ in range(2):
        with pytest.raises(NotDelivered, match="SACCADE_PLAY_CMD"):
            voice.say(HELLO)
    assert len(gemini.requests) == 1


def test_gemini_never_gets_what_is_local_only(opened, gemini):
    with pytest.raises(Withheld, match="local-only"):
        opened(GeminiVoice).say(Utterance(0, "private", local_only=True))
    assert not gemini.requests
