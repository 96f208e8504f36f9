"""A watch that the embedded model cannot judge is refused, at every way in."""

import json
from pathlib import Path

import pytest
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from saccade.cli.app import app
from saccade.home import watch_file
from saccade.models import roles
from saccade.settings import Settings
from saccade_core.attention.wording import beyond_scoring
from saccade_core.errors import BadInput
from testbed.attending import CAMERA, MIC
from testbed.page_client import PageClient
from testbed.served_page import free_port

NOBODY = "nobody is at the bench"
LAMP = Path(__file__).parents[3] / "evals/lamp/on.png"
BEYOND = {
    "a negation": (
        NOBODY,
        "No-one is here",
        "there is no car",
        "the door isn\u2019t shut",
        "a man without a helmet",
    ),
    "an absence": (
        "the room is empty",
        "the stove is unattended",
        "the parcel is gone",
        "everyone has left",
    ),
    "a duration": ("the door is open for 5 minutes", "a car waits for more than an hour"),
    "a limit on a count": ("fewer than three bottles", "more than one person", "two or more cars"),
    "a sound": ("an alarm is heard",),
}
WITHIN = (
    *(
        "a person is in view",
        "the lamp is off",
        "a notebook is on the desk",
        "a knot is in the rope",
    ),
    *('the screen shows "No signal"', "a sign says 'do not enter'", "a no-entry sign is in view"),
    *(
        "the bar is almost empty",
        "an empty bottle is on the left",
        "at least one person is in view",
    ),
    *("exactly two cars are in view", "the tank is more than half full", "door no. 3 is open"),
)


@pytest.mark.parametrize(("kind", "text"), [(k, it) for k, texts in BEYOND.items() for it in texts])
def test_these_wordings_are_beyond_a_scorer(kind, text):
    assert beyond_scoring(text)[0].startswith(kind)


@pytest.mark.parametrize("text", WITHIN)
def test_these_are_not(text):
    assert beyond_scoring(text) is None


@pytest.fixture
def command(tmp_path, capsys):
    def run(*words):
        with pytest.raises(SystemExit) as end:
            app([*map(str, words), "--home", str(tmp_path)])
        assert not end.value.code
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    "words",
    [
        ("watch", "add", NOBODY),
        ("watch", "add", NOBODY, "--glance", "stub"),
        ("snapshot", LAMP, "--watch", NOBODY),
        ("setup", "--watch", NOBODY, "--no-trial"),
        ("eval", "cases.jsonl"),
    ],
)
def test_each_verb_refuses_with_the_cause_and_the_way_out(words, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case = {"image": str(LAMP), "watch": NOBODY, "expect_escalate": True}
    Path("cases.jsonl").write_text(json.dumps(case))
    with pytest.raises(BadInput, match=r'negation \("nobody"\): name something.* or pass --'):
        command(*words)
    assert not watch_file.read(tmp_path)


def test_a_kept_one_stays_for_a_model_that_reads_and_takes_no_other_down(command, tmp_path):
    command("watch", "add", NOBODY, "--glance", "stub", "--focus", "stub")
    assert "is refused" in command("watch", "list")
    settings = Settings(home=str(tmp_path))
    with pytest.raises(BadInput, match=r"watches\.toml: .* is refused"):
        roles.check(settings, (CAMERA,))

    command("watch", "add", "a person is in view")
    briefing = roles.briefing(settings, (CAMERA,))
    assert [it.text for it in briefing.read().watches] == ["a person is in view"]
    assert "is refused" in briefing.doubts[0]
    reading = settings.model_copy(update={"glance_backend": "stub", "focus_backend": "stub"})
    assert roles.briefing(reading, (CAMERA,)).read().watches[0].text == NOBODY


def test_a_watch_on_a_microphone_alone_is_refused(tmp_path):
    with pytest.raises(BadInput, match="judges pictures only, and there are none from mic"):
        roles.check(Settings(home=str(tmp_path), watch=["a dog barks"]), (MIC,))


def test_a_run_refuses_it_from_a_flag_and_from_a_config(saccade, tmp_path):
    config = tmp_path / "agent.yaml"
    config.write_text(f'/**:\n  ros__parameters:\n    watch: ["{NOBODY}"]\n')
    for way in (("--watch", NOBODY), ("--config", config)):
        assert "cannot judge a negation" in saccade("run", "--sensor", "stub", *way).finish(2).err


def test_a_running_agent_refuses_it_from_the_page_a_parameter_and_its_file(saccade, ros):
    run = saccade("run", "--sensor", "stub", "--compact", "--web", free_port()).ready()
    page = PageClient(run)
    status, body = page.ask(f"/{page.token}/edits/add-watch", {"text": NOBODY})
    assert status >= 400 and b"cannot judge a negation" in body

    client = ros.create_client(SetParameters, f"/{saccade.namespace}/glance/set_parameters")
    assert client.wait_for_service(60)
    wish = Parameter("watch", value=[NOBODY]).to_parameter_msg()
    (result,) = client.call(SetParameters.Request(parameters=[wish]), 60).results
    assert not result.successful and "cannot judge a negation" in result.reason

    (saccade.home / watch_file.NAME).write_text(f'[[watch]]\ntext = "{NOBODY}"\n')
    run.says("warning", "cannot judge a negation")
    run.until(lambda: [it["state"] for it in page.state()["watches"]] == ["refused"])
    run.interrupt()


def test_watch_add_goes_by_the_models_of_the_running_agent(saccade):
    scripted = ("--glance", "stub", "--focus", "stub")
    run = saccade("run", "--sensor", "stub", "--compact", *scripted).ready()
    saccade("watch", "add", NOBODY, "--home", saccade.home).finish()
    run.says("utterance", NOBODY, 120)
    run.interrupt()
    assert "cannot judge" in saccade("replay", run.bag, "--glance", "local").finish(2).err
