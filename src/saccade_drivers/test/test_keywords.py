import ctypes.util
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from saccade_core.errors import BadInput
from saccade_core.observations import Kind, Probe, Reading
from saccade_drivers.perceivers.keywords import KeywordSpotter
from saccade_drivers.perceivers.phrases import find_phrase
from saccade_drivers.perceivers.whisper import Word
from saccade_drivers.sensors import Sound
from saccade_drivers.sensors.mic import Microphone
from saccade_drivers.settings.sound import SoundSettings
from testbed.pulse import speak
from testbed.sounds import noise, people, read, readings, resampled, silence, tone, write

pytestmark = pytest.mark.integration

STOP = Probe(Kind.KEYWORD, text="stop")


def sayings(samples, *keywords, chunk=512, level=0.0):
    """(seconds, keyword) of each."""
    probes = [Probe(Kind.KEYWORD, text=keyword, level=level) for keyword in keywords]
    heard = readings(KeywordSpotter(SoundSettings()), samples, probes, chunk)
    assert [value for *_, value in heard] == [1, 0] * (len(heard) // 2)
    return [(t, keyword) for t, keyword, value in heard if value]


def said(samples, *keywords, **options):
    return [keyword for _, keyword in sayings(samples, *keywords, **options)]


@pytest.fixture
def stop(tmp_path):
    return read(speak("stop", tmp_path / "stop.wav"))


def test_a_lone_word_fires_once_and_soon(stop):
    ((at_s, _),) = sayings(stop, "STOP!", "jump")
    ended_s = np.flatnonzero(np.abs(stop) > 0.01)[-1] / 16000
    assert 0 < at_s - ended_s < 0.3


def test_each_saying_fires(stop):
    assert said(np.concatenate([stop[:12000]] * 3 + [silence(1)]), "stop") == ["stop"] * 3


def test_a_probe_may_ask_for_more_confidence(stop):
    assert said(stop, "stop", level=0.999) == []


@pytest.mark.parametrize(
    ("rate_hz", "gains"), [(8000, [1]), (22050, [0, 1]), (44100, [1, 1]), (48000, [1, -1])]
)
def test_a_recorded_person_at_any_rate_and_layout(tmp_path, rate_hz, gains):
    voice = resampled(people("cards/003.wav"), rate_hz)  # "seven of clubs"
    path = write(tmp_path / "voice.wav", *(gain * voice for gain in gains), rate_hz=rate_hz)
    assert said(read(path), "stop", "clubs", "seven") == ["seven", "clubs"]


def test_words_in_a_long_sentence_fire_once_each_while_it_goes_on():
    # "... to consider how much there might be prudently in his power to do for them"
    sentence = people("librivox/*0870.wav")
    heard = sayings(sentence, "power", "How much", "consider", "side", "pow", "much how")
    assert [keyword for _, keyword in heard] == ["consider", "How much", "power"]
    assert heard[1][0] < 5  # the speaker goes on until 7 s


def test_a_phrase_of_six_words():
    phrase = "he might even have been made"
    assert said(people("librivox/*0930.wav"), phrase) == [phrase]


def test_the_size_of_chunks_changes_nothing():
    voice = people("cards/003.wav")
    results = [said(voice, "clubs", "seven", chunk=chunk) for chunk in (100, len(voice))]
    assert results == [["seven", "clubs"]] * 2


def test_silence_noise_and_other_words_fire_nothing(tmp_path):
    near = speak("My stopwatch is broken. Put it on top. She went to the shop.", tmp_path / "a.wav")
    noises = [noise(5, -15, slope) for slope in (0, 0.5, 1)]
    sound = [silence(20), *noises, tone(440, 3), people("librivox/*09?0.wav"), read(near)]
    # "you" and "thank you" are what Whisper invents in silence.
    assert said(np.concatenate(sound), "stop", "jump", "fire", "you", "thank you") == []


@pytest.mark.skipif(not ctypes.util.find_library("portaudio"), reason="libportaudio2 is missing")
def test_stop_through_a_virtual_microphone(microphone, tmp_path):
    spotter, word = KeywordSpotter(SoundSettings()), speak("stop", tmp_path / "stop.wav")
    heard, playing, deadline = [], None, time.monotonic() + 20
    with closing(Microphone("", SoundSettings())) as sensor, ThreadPoolExecutor() as pool:
        for sample in sensor.stream():
            if isinstance(sample, Sound):
                playing = playing or pool.submit(microphone.play, word)
                heard += spotter.hear(sample.samples, [STOP])
            if heard or time.monotonic() > deadline:
                break
    assert heard == [Reading(STOP.key, 1), Reading(STOP.key, 0)]


@pytest.mark.parametrize(
    ("phrase", "written", "count"),
    [
        ("stop", " Stop|,| stop|!", 2),
        ("stop", " non|-stop", 0),
        ("stop", " stopped", 0),
        ("can", " can|'t", 0),
        ("don’t move", " Don|'t| move", 1),
        ("log in", " Login", 1),
        ("cold hearted", " cold|-hearted", 1),
        ("go left", " Go|,| left", 1),
        ("go left", " go| not| left", 0),
        ("slot two", " Slot| 2|.", 1),
        ("2", " two", 1),
        ("one", " 11", 0),
        ("okay", " OK", 1),
        ("СТОП", " стоп", 1),
        ("止まれ", "止|ま|れ|。", 1),
    ],
)
def test_a_phrase_is_found_however_it_is_written(phrase, written, count):
    words = [Word(text, index, index + 1, 1) for index, text in enumerate(written.split("|"))]
    assert len(list(find_phrase(phrase, words))) == count


def test_what_cannot_be_heard_is_refused():
    spotter = KeywordSpotter(SoundSettings())
    spotter.prepare(STOP)
    for text, cause in [("?!", "cannot be spoken"), ("go " * 7, "too long")]:
        with pytest.raises(BadInput, match=cause):
            spotter.prepare(Probe(Kind.KEYWORD, text=text))
    with pytest.raises(BadInput, match='no language "english"'):
        KeywordSpotter(SoundSettings(keyword_language="english"))
