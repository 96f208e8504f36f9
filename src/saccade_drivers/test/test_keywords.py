import ctypes.util
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.keyword_accuracy import measure
from saccade_core.errors import BadInput
from saccade_core.observations import Kind, Probe, Reading
from saccade_drivers.perceivers.keywords import KeywordSpotter
from saccade_drivers.perceivers.phrases import find_phrase, writings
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


@pytest.fixture
def by_telephone(tmp_path):
    def spoken(text):
        voice = resampled(read(speak(text, tmp_path / "word.wav")), 8000)
        return read(write(tmp_path / "narrow.wav", voice, rate_hz=8000))

    return spoken


def test_lone_words_that_whisper_writes_wrongly_fire_their_own_keyword(by_telephone):
    # It writes "Cloud", "on" and "Yump". A word near a threshold, such as "fire", fires on some
    # processors alone, as each rounds in its own way.
    words = ["crouch", "pause", "jump"]
    assert said(np.concatenate([by_telephone(word) for word in words]), *words) == words


def test_while_the_agent_speaks_only_the_transcript_counts(stop, tmp_path):
    step, spotter = read(speak("step", tmp_path / "step.wav")), KeywordSpotter(SoundSettings())
    over_own_voice = SimpleNamespace(prepare=spotter.prepare, hear=spotter.hear_over_own_voice)
    assert readings(spotter, step, [STOP], 512)
    assert not readings(over_own_voice, step, [STOP], 512)
    assert readings(over_own_voice, stop, [STOP], 512)


def test_lone_words_that_hold_the_keyword_or_resemble_it_fire_nothing(tmp_path):
    words = ("stopped", "stopwatch", "non-stop", "shop", "star", "go right")
    sound = np.concatenate([read(speak(word, tmp_path / "word.wav")) for word in words])
    assert said(sound, "stop", "go left") == []


def test_the_benchmark_counts_from_folders(by_telephone, tmp_path):
    for name, text in {"words/stop/a": "stop", "words/window/a": "help", "talk/a": "stop"}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        write(tmp_path / f"{name}.wav", by_telephone(text))
    write(tmp_path / "talk/b.wav", by_telephone("help"))
    (tmp_path / "talk/b.txt").write_text("HELP!")
    spotter = KeywordSpotter(SoundSettings())
    (words, speech), notes = measure(spotter, tmp_path / "words", tmp_path / "talk")
    assert words.claim.startswith("1 of 2 ") and not words.met and not speech.met
    assert notes[1] == "Lone words missed: window 1. Wrong or repeated firings on them: 1."
    assert notes[2].endswith("other speech: stop 1.")
    with pytest.raises(BadInput, match="has no word"):
        measure(spotter, tmp_path / "talk", None)
    with pytest.raises(BadInput, match="holds no recordings"):
        measure(spotter, None, tmp_path / "absent")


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


@pytest.mark.parametrize(
    ("phrase", "first", "others"),
    [
        ("STOP!", "Stop", {"stop", "STOP"}),
        ("slot 2", "Slot two", {"slot two", "Slot 2"}),
        ("стоп", "Стоп", {"стоп"}),
        ("止まれ。", "止まれ", set()),
    ],
)
def test_the_ways_to_write_a_phrase(phrase, first, others):
    assert writings(phrase)[0] == first and others <= set(writings(phrase))


def test_what_cannot_be_heard_is_refused():
    spotter = KeywordSpotter(SoundSettings())
    spotter.prepare(STOP)
    for text, cause in [("?!", "cannot be spoken"), ("go " * 7, "too long")]:
        with pytest.raises(BadInput, match=cause):
            spotter.prepare(Probe(Kind.KEYWORD, text=text))
    with pytest.raises(BadInput, match='no language "english"'):
        KeywordSpotter(SoundSettings(keyword_language="english"))
