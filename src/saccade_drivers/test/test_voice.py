import io
import json
import subprocess
import sys
import wave
from functools import cache

import numpy as np
import pytest

from saccade_core.errors import BadInput, Unavailable
from saccade_core.senses.events import Sense, Tuning
from saccade_drivers.perceivers import listener, voice
from saccade_drivers.perceivers.own_words import without_own
from saccade_drivers.perceivers.phrases import spelling
from saccade_drivers.perceivers.transcription import model_name
from saccade_drivers.sensors import SAMPLE_RATE_HZ
from saccade_drivers.settings.sound import SoundSettings
from testbed.rooms import at_level, echoing, mixed, piper_says
from testbed.sounds import noise, people, silence, tone

pytestmark = pytest.mark.integration

TINY = SoundSettings(stt_model="tiny", stt_threads=1)
SENTENCE = "Someone has just walked up to the bench and picked up a red screwdriver."
BEGINS_S = 0.3


@pytest.fixture(scope="module", autouse=True)
def _load_each_model_once():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(voice, "Transcriber", cache(voice.Transcriber))
        patch.setattr(listener, "Overtalk", cache(listener.Overtalk))
        yield


@pytest.fixture(scope="module")
def agent():
    return piper_says(SENTENCE)


def hear(samples, mode="stt", own_until_s=0.0, settings=TINY, chunk=512):
    """The reports, and the times of interruptions. A person's interruption stops nothing here."""
    describer, tuning = voice.VoiceDescriber("mic", settings), Tuning("mic", Sense.VOICE, mode)
    describer.prepare(tuning)
    samples, reports, interruptions = samples.astype(np.float32), [], []
    for start in range(0, len(samples), chunk):
        t = (start + chunk) / SAMPLE_RATE_HZ
        own_speech = SENTENCE if BEGINS_S <= t < own_until_s else ""
        heard = describer.hear(t, samples[start : start + chunk], tuning, own_speech)
        reports += heard.reports
        interruptions += [t] * heard.interrupted
    return reports, interruptions


def end_s(agent):
    return BEGINS_S + len(agent) / SAMPLE_RATE_HZ


def sentence():
    return at_level(people("librivox/*0880.wav"), -20)  # "he was not an ill disposed young man"


def test_speech_becomes_one_quoted_line_without_its_sound():
    # `stt` overrules a mode that would send the sound.
    settings = TINY.model_copy(update={"stt": "whisper"})
    (report,), interruptions = hear(mixed((0.5, sentence())), "audio", settings=settings)
    assert (report.source, report.sense, report.tag) == ("mic", Sense.VOICE, "VOICE")
    assert spelling(json.loads(report.body)).startswith("hewasnot")
    assert (report.sound, report.sound_s, interruptions) == (b"", 0, [])


@pytest.mark.parametrize("mode", ["stt", "level"])
def test_silence_and_noise_are_no_voice(mode):
    sounds = [silence(2), noise(2, -20), noise(2, -25, slope=1), tone(440, 1), silence(1)]
    assert hear(np.concatenate(sounds), mode) == ([], [])


def test_level_tells_when_speech_begins_and_ends_without_words():
    (began, ended), _ = hear(mixed((1, sentence())), "level")
    assert began.body.startswith("speaking=true level=0.")
    assert ended.body.startswith("speaking=false level=0.")
    assert 1 < began.t < 1.8
    assert 3.4 < ended.t < 5


def test_audio_attaches_speech_and_notable_sound_but_no_steady_noise():
    scene = mixed((2, sentence()), (8, tone(880, 0.4)), (0, noise(12, -45)))
    reports, _ = hear(scene, "audio")
    assert [report.body for report in reports] == ["speech", "sound"]
    assert 2.5 < reports[0].sound_s < 4
    assert 0.4 < reports[1].sound_s < 1.4
    for report in reports:
        with wave.open(io.BytesIO(report.sound)) as clip:
            assert clip.getnframes() / clip.getframerate() == pytest.approx(report.sound_s)


def test_speech_without_a_pause_is_cut_into_bounded_clips_that_lose_nothing():
    talk = at_level(people("librivox/*0870.wav"), -20)
    crowd = np.tile(talk, 6) + np.roll(np.tile(talk, 6), len(talk) // 2)
    reports, _ = hear(mixed((0, crowd)), "audio")
    assert max(report.sound_s for report in reports) <= 20
    assert sum(r.sound_s for r in reports) == pytest.approx(len(crowd) / SAMPLE_RATE_HZ, abs=0.6)


def test_the_size_of_chunks_changes_no_clip():
    scene = mixed((0.5, sentence()))
    small, large = ([r.sound for r in hear(scene, "audio", chunk=n)[0]] for n in (333, 5000))
    assert small == large != []


def test_a_gap_in_the_sound_ends_a_passage():
    describer, tuning = voice.VoiceDescriber("mic", TINY), Tuning("mic", Sense.VOICE, "audio")
    half = sentence()[: 2 * SAMPLE_RATE_HZ].astype(np.float32)
    assert not describer.hear(2.0, half, tuning, "").reports
    (report,) = describer.hear(60.0, half, tuning, "").reports
    assert report.sound_s <= 2


@pytest.mark.parametrize(
    ("mode", "level_db", "ringing_s", "linger_s"),
    [("stt", -15, 0.3, 1.0), ("level", -45, 0.6, 1.0), ("audio", -25, 0.6, 0.0)],
)
def test_the_agents_own_voice_is_never_reported(agent, mode, level_db, ringing_s, linger_s):
    scene = mixed((BEGINS_S, echoing(at_level(agent, level_db), ringing_s)))
    assert hear(scene, mode, own_until_s=end_s(agent) + linger_s) == ([], [])


def test_a_person_speaking_over_the_agent_interrupts_once_and_is_reported_alone(agent):
    scene = mixed((BEGINS_S, echoing(at_level(agent, -32), 0.4)), (1.5, sentence()))
    (report,), (interrupted_s,) = hear(scene, own_until_s=end_s(agent) + 1)
    assert 1.5 < interrupted_s < 3
    assert "wasnot" in spelling(report.body)
    assert not any(word in report.body for word in ("Someone", "walked", "bench", "screwdriver"))


def test_a_person_speaking_right_after_the_agent_is_reported_alone(agent):
    answer_s = end_s(agent) + 0.3
    scene = mixed((BEGINS_S, echoing(at_level(agent, -20), 0.3)), (answer_s, sentence()))
    (report,), interruptions = hear(scene, own_until_s=end_s(agent) + 1)
    assert spelling(report.body).startswith("hewasnot")
    assert all(t > answer_s for t in interruptions)


def test_a_person_is_heard_while_the_agent_speaks_into_headphones():
    (report,), (interrupted_s,) = hear(mixed((1, sentence())), "audio", own_until_s=9)
    assert 1 < interrupted_s < 2.6
    assert report.sound_s > 2.4


@pytest.mark.parametrize(
    ("keyword", "own_speech", "own"),
    [
        ("stop", "I will STOP, now.", True),
        ("log in", "Please login.", True),
        ("slot two", "Use slot 2", True),
        ("door", "Close the doors", True),
        ("stop", "The stopwatch is on this top shelf", False),
        ("go left", "Go on, turn left", False),
        ("stop", "", False),
        ("", "stop", False),
    ],
)
def test_is_own(keyword, own_speech, own):
    assert voice.is_own(keyword, own_speech) is own


@pytest.mark.parametrize(
    ("heard", "left"),
    [
        ("walked up to the No, leave it. screwdriver.", "No, leave it."),
        ("Put the lid on", "Put the lid on"),
        ("picked up a red screw driver", ""),
    ],
)
def test_the_agents_words_are_taken_out_of_a_mixed_transcript(heard, left):
    assert without_own(heard, SENTENCE) == left


def test_a_recording_is_transcribed_to_its_very_end():
    assert "youngman" in spelling(voice.transcribe(sentence().astype(np.float32), TINY))
    assert voice.transcribe(silence(3), TINY) == voice.transcribe(silence(0), TINY) == ""


def test_sizes_name_openais_models():
    names = ["base", "small.en", "turbo", "lab/own-model", "./base"]
    assert [model_name(name) for name in names] == [
        "openai/whisper-base",
        "openai/whisper-small.en",
        "openai/whisper-large-v3-turbo",
        "lab/own-model",
        "./base",
    ]


def test_a_bad_model_or_language_is_named_only_where_it_is_needed():
    settings = SoundSettings(stt_model="enormous")
    describer = voice.VoiceDescriber("mic", settings)
    describer.prepare(Tuning("mic", Sense.VOICE, "level"))
    with pytest.raises(Unavailable, match=r"enormous.*set stt_model"):
        describer.prepare(Tuning("mic", Sense.VOICE, "stt"))
    with pytest.raises(Unavailable, match="stt_model"):
        voice.fetch_model(settings)
    with pytest.raises(BadInput, match="english"):
        voice.transcribe(silence(1), SoundSettings(stt_model="tiny", stt_language="english"))


def test_importing_loads_no_speech_library():
    check = f"import sys, {voice.__name__}; sys.exit('faster_whisper' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
