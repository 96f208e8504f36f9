"""When a run needs a speech model, and what it does if it cannot have one."""

import os

import pytest

from testbed.sounds import tone, write

pytestmark = pytest.mark.integration

NO_MODELS = ("--lockstep", "--compact", "--glance", "off", "--focus", "off", "--reflect", "off")


@pytest.fixture
def run_on_a_beep(saccade, tmp_path):
    """With an event log, an empty cache and no hub."""
    sound = write(tmp_path / "beep.wav", tone(880, 0.5))
    cache = str(tmp_path / "cache")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": cache, "XDG_CACHE_HOME": cache}

    def run(trigger):
        rules = saccade.rules(f'[[rule]]\ntrigger = {{ {trigger} }}\naction = "k a"')
        words = ("run", "--sensor", f"file:{sound}", "--rules", rules, *NO_MODELS)
        return saccade(*words, environment=os.environ | offline)

    return run


def test_an_event_log_fetches_no_speech_model(run_on_a_beep, tmp_path):
    run = run_on_a_beep('audio_event = "beep"').finish()
    assert run.texts("command") == ["k a"]
    assert "speech model" not in run.err
    assert not (tmp_path / "cache" / "saccade" / "whisper").exists()


def test_a_rule_whose_model_cannot_be_had_is_a_failed_start(run_on_a_beep):
    run = run_on_a_beep('voice_keyword = "stop"').finish(1)
    assert 'a rule cannot run: cannot get the speech model "openai/whisper-tiny"' in run.err
    assert run.events("ready") == []
