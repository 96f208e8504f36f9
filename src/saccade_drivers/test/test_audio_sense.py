import numpy as np
import pytest

from saccade_core.senses.events import Sense, Tuning
from saccade_drivers.perceivers.audio_sense import AudioDescriber
from saccade_drivers.sensors import SAMPLE_RATE_HZ
from saccade_drivers.settings.sound import SoundSettings
from testbed.sounds import noise, people, silence, tone

FIRST_BEAT_S = 0.23


def lines(samples, mode="fft", rate_hz=0.0, chunk=512, describer=None, start_s=0.0):
    """Each line as a dict of its fields, with `t`."""
    describer = describer or AudioDescriber("mic", SoundSettings())
    tuning, samples, reports = Tuning("mic", Sense.AUDIO, mode, rate_hz), samples.astype("f4"), []
    for start in range(0, len(samples), chunk):
        part = samples[start : start + chunk]
        reports += describer.hear(start_s + (start + len(part)) / SAMPLE_RATE_HZ, part, tuning)
    assert {(r.source, r.sense, r.tag) for r in reports} <= {("mic", Sense.AUDIO, "AUDIO")}
    return [{"t": round(r.t, 3), **dict(f.split("=") for f in r.body.split())} for r in reports]


def struck(times_s, length_s, hz=1000, fade_s=0.005, amplitude=0.5):
    stroke = tone(hz, 6 * fade_s, amplitude)
    stroke *= np.exp(-np.arange(len(stroke)) / (fade_s * SAMPLE_RATE_HZ))
    track = silence(length_s + 1)
    for start in (np.asarray(times_s) * SAMPLE_RATE_HZ).astype(int):
        track[start : start + len(stroke)] += stroke
    return track[: round(length_s * SAMPLE_RATE_HZ)]


def clicks(bpm, length_s=10, jitter_s=0.0, **stroke):
    times_s = np.arange(FIRST_BEAT_S, length_s, 60 / bpm)
    times_s += np.random.default_rng(bpm).normal(0, jitter_s, len(times_s))
    return struck(times_s, length_s, **stroke)


def tempi(samples, after_s=5.5):
    return [float(line.get("tempo", 0)) for line in lines(samples) if line["t"] > after_s]


@pytest.mark.parametrize("bpm", [60, 72, 87, 100, 120, 133, 150, 167, 180])
def test_a_click_track_gives_its_tempo(bpm):
    assert tempi(clicks(bpm)) == pytest.approx([bpm] * 5, abs=1)


@pytest.mark.parametrize("bpm", [60, 95, 120, 180])
def test_the_tempo_survives_jitter_and_noise(bpm):
    track = clicks(bpm, jitter_s=0.012) + noise(10, -35, slope=0.5)
    assert tempi(track) == pytest.approx([bpm] * 5, abs=2)


def test_a_drum_pattern_over_a_chord_gives_its_beat():
    kick = struck(np.arange(0, 10, 1.2), 10, hz=70, fade_s=0.05)
    snare = struck(np.arange(0.6, 10, 1.2), 10, hz=220, fade_s=0.03)
    chord = sum(tone(hz, 10, 0.03) for hz in (262, 330, 392))
    assert tempi(kick + snare + chord + noise(10, -55)) == pytest.approx([100] * 5, abs=2)


def test_beat_is_the_time_of_the_latest_click():
    heard = [line for line in lines(clicks(100)) if "beat" in line]
    assert len(heard) >= 5
    for line in heard:
        beats = (float(line["beat"]) - FIRST_BEAT_S) / 0.6
        assert beats == pytest.approx(round(beats), abs=0.05)
        assert line["music"] == "true"
        assert 0 <= line["t"] - float(line["beat"]) < 0.7


def test_the_tempo_follows_a_change_and_ends_with_the_music():
    track = np.concatenate([clicks(120), clicks(90), silence(5)]) + noise(25, -45)
    tempo_at = {round(line["t"]): line.get("tempo") for line in lines(track)}
    assert [tempo_at[t] for t in (9, 19, 23, 24)] == ["120", "90", None, None]


@pytest.mark.parametrize(
    "sound",
    [
        lambda: noise(20, -20),
        lambda: noise(20, -30, slope=1),
        lambda: tone(441, 12) + tone(50, 12),
        lambda: struck(np.random.default_rng(0).uniform(0, 20, 40), 20) + noise(20, -45),
        lambda: people("librivox/*.wav"),
        lambda: people("cards/*.wav"),
    ],
    ids=["hiss", "rumble", "hum", "clatter", "reading", "commands"],
)
def test_noise_and_speech_have_no_tempo(sound):
    assert set(tempi(sound(), after_s=0)) == {0}


def test_level_tells_loudness_and_pitch_at_its_rate():
    heard = lines(np.concatenate([tone(440, 1, 0.011), tone(1200, 1, 0.7)]), "level", 10)
    assert [line["t"] for line in heard] == pytest.approx(np.arange(1, 21) / 10)
    assert heard[5] == {"t": 0.6, "level": "0.3", "freq": "440"}
    assert heard[15] == {"t": 1.6, "level": "0.9", "freq": "1200"}


def test_the_spectrum_has_a_digit_for_each_octave():
    (line,) = lines(tone(180, 1.5, 0.5) + tone(3000, 1.5, 0.02))
    digits = [int(digit) for digit in line["bands"]]
    assert (len(digits), np.argmax(digits), digits[4:]) == (8, 2, [0, 0, 3, 0])


@pytest.mark.parametrize("mode", ["level", "fft"])
def test_silence_is_told_once_even_on_an_offset(mode):
    heard = lines(np.concatenate([silence(3), tone(440, 0.5), silence(4)]) + 0.1, mode, 2)
    assert [line["t"] for line in heard if "silence" in line] == [0.5, 4.5]
    assert len(heard) == 4


def test_the_size_of_chunks_changes_nothing():
    track = clicks(120, 7) + noise(7, -40)
    assert lines(track, chunk=333) == lines(track, chunk=20_000)


def test_no_beat_is_carried_across_a_gap():
    describer = AudioDescriber("mic", SoundSettings())
    assert "tempo" in lines(clicks(120), describer=describer)[-1]
    assert "tempo" not in lines(clicks(120, 2), describer=describer, start_s=60)[0]
