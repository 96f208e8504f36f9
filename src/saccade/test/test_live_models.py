"""Providers, voices and goals through the whole graph. The models are scripted at the wire."""

import os

import pytest

from benchmarks import models as models_bench
from testbed.desktop import text_field, window_manager
from testbed.providers import KEY, quiet_answer
from testbed.rooms import steady_voice
from testbed.speaking import recording

pytestmark = pytest.mark.integration

BLINK = """
[gauge.still]
region = [0, 0, 8, 8]
dark = 255

[[rule]]
trigger = { still = ">0" }
action = "k a"
repeat = "200ms"
"""


def test_each_fault_is_one_warning_and_glance_resumes_while_reflexes_go_on(saccade, provider):
    saccade.home.mkdir()
    (saccade.home / ".env").write_bytes(
        b"\xef\xbb\xbf# mine\r\nexport SACCADE_GLANCE_BACKEND='openai'\r\n"
        b"SACCADE_FOCUS_BACKEND=anthropic\r\nSACCADE_MODEL_TIMEOUT_S=2\r\n"
    )
    run = saccade("run", "--sensor", "stub", "--watch", "a lamp", "--rules", saccade.rules(BLINK))
    run.ready().until(lambda: run.events("percept"))

    def calls(failed):
        return [it for it in run.events("model_call") if bool(it["error"]) == failed]

    for fault in ("hang", "429", "bad-key", "empty"):
        failures, fired, warned = (
            len(calls(True)),
            len(run.events("command")),
            len(run.events("warning")),
        )
        provider.fault = fault
        run.until(lambda failures=failures: len(calls(True)) > failures)
        successes, provider.fault = len(calls(False)), None
        run.until(lambda successes=successes: len(calls(False)) > successes)
        assert len(run.events("command")) > fired
        assert sum(calls(True)[-1]["error"] in it for it in run.texts("warning")[warned:]) == 1
    run.interrupt()
    assert {request.api for request in provider.requests} == {"chat"}
    assert run.events("utterance") == [] and KEY not in run.err + repr(run.events())
    saccade.replays(run)


def test_a_voice_reaches_the_sound_card_and_the_agent_does_not_answer_itself(
    saccade, provider, microphone, tmp_path
):
    words = "Please stop the pump, the coolant is running low."

    def answer(request):
        """It would answer anything that it hears, and speaks once of what it sees."""
        if request.task == "judge":
            return {"speak": True, "text": words, "reason": "scripted"}
        wakes = len(provider.requests) == 2 or "[VOICE" in request.prompt
        return quiet_answer(request) | {"escalate": wakes, "salience": 0.9 * wakes}

    provider.answer = answer
    rules = saccade.rules('[[rule]]\ntrigger = { voice_keyword = "stop" }\naction = "k esc"')
    voice = {"SACCADE_AUDIO_OUT": "default", "SACCADE_STT_MODEL": "tiny"}
    voice["SACCADE_PIPER_VOICE"] = steady_voice(tmp_path)
    with recording(tmp_path / "room") as room:
        run = saccade(
            *("run", "--sensor", "stub", "--sensor", "mic", "--rules", rules, "--speaker", "piper"),
            *("--glance", "ollama", "--focus", "ollama"),
            environment=os.environ | voice,
        ).ready()
        run.until(lambda: room.loud_s > 1.5, 90)
        room.run_on(7)
        run.interrupt()
    assert run.texts("utterance") == [words]
    assert run.events("command") == [] and "[VOICE" not in " ".join(run.texts("signal"))


@pytest.mark.parametrize("opt_in", [["--model-input"], []], ids=["opted in", "not"])
def test_a_goal_fills_in_a_dialog_only_with_the_opt_in(saccade, provider, display, opt_in):
    script = iter(
        [
            "S screen mode ocr fps 1; ? screen ocr",
            'k "Ada"; k retrun; k "never"',
            'k " Lovelace"; k ret',
        ]
    )

    def answer(request):
        clx = next(script, "")
        return {"clx": clx, "status": "working" if clx else "done", "reason": "scripted"}

    provider.answer = answer
    with window_manager(display), text_field(display) as field:
        models = ("--glance", "off", "--focus", "gemini")
        run = saccade(
            "run", "--sensor", "screen", "--goal", "Enter my name", *models, "--arm", *opt_in
        )
        run.finish()
        if opt_in:
            assert field.text() == "Ada Lovelace"
        else:
            assert field.process.poll() is None
    prompts = [request.prompt for request in provider.requests]
    assert len(prompts) == 4
    assert "Enter new text" in prompts[1] and "retrun" in prompts[2]
    typed = [it for it in run.events("command") if it["clx"].startswith("k")]
    assert [(it["origin"], it["executed"]) for it in typed] == [("focus", bool(opt_in))] * 2
    saccade.replays(run)


def test_the_benchmark_times_every_stage():
    report = models_bench.run(incidents=2)
    assert [len(timing.samples_ms) for timing in report.timings] == [8, 2, 2, 2]
    assert all(sample > 0 for timing in report.timings for sample in timing.samples_ms)
