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
from saccade_core.errors import BadInput
from testbed.attending import CAMERA, MIC
from testbed.page_client import PageClient
from testbed.served_page import free_port

NO_GOGGLES = "a person is not wearing goggles"
LAMP = Path(__file__).parents[3] / "evals/lamp/on.png"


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
        ("watch", "add", NO_GOGGLES),
        ("watch", "add", NO_GOGGLES, "--glance", "stub"),
        ("snapshot", LAMP, "--watch", NO_GOGGLES),
        ("setup", "--watch", NO_GOGGLES, "--no-trial"),
        ("eval", "cases.jsonl"),
    ],
)
def test_each_verb_refuses_with_the_cause_and_the_way_out(words, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case = {"image": str(LAMP), "watch": NO_GOGGLES, "expect_escalate": True}
    Path("cases.jsonl").write_text(json.dumps(case))
    with pytest.raises(BadInput, match=r'negation \("not"\): deny the whole.* or pass --'):
        command(*words)
    assert not watch_file.read(tmp_path)


def test_a_kept_one_stays_for_a_model_that_reads_and_takes_no_other_down(command, tmp_path):
    command("watch", "add", NO_GOGGLES, "--glance", "stub", "--focus", "stub")
    assert "is refused" in command("watch", "list")
    settings = Settings(home=str(tmp_path))
    with pytest.raises(BadInput, match=r"watches\.toml: .* is refused"):
        roles.check(settings, (CAMERA,))

    command("watch", "add", "a person is in view")
    briefing = roles.briefing(settings, (CAMERA,))
    assert [it.text for it in briefing.read().watches] == ["a person is in view"]
    assert "is refused" in briefing.doubts[0]
    reading = settings.model_copy(update={"glance_backend": "stub", "focus_backend": "stub"})
    assert roles.briefing(reading, (CAMERA,)).read().watches[0].text == NO_GOGGLES


def test_a_watch_on_a_masked_place_is_left_out(command, tmp_path):
    for region in ("0,0,100,100", "50,0,100,100"):
        command("watch", "add", "nobody is here", "--region", region)
    briefing = roles.briefing(Settings(home=str(tmp_path), masks=["webcam 0 0 100 200"]), (CAMERA,))
    assert [it.region.x for it in briefing.read().watches] == [50]
    assert "a mask hides its place" in briefing.doubts[0]


def test_a_watch_on_a_microphone_alone_is_refused(tmp_path):
    with pytest.raises(BadInput, match="judges pictures only, and there are none from mic"):
        roles.check(Settings(home=str(tmp_path), watch=["a dog barks"]), (MIC,))


def test_a_run_refuses_it_from_a_flag_and_from_a_config(saccade, tmp_path):
    config = tmp_path / "agent.yaml"
    config.write_text(f'/**:\n  ros__parameters:\n    watch: ["{NO_GOGGLES}"]\n')
    for way in (("--watch", NO_GOGGLES), ("--config", config)):
        assert (
            "cannot judge this negation" in saccade("run", "--sensor", "stub", *way).finish(2).err
        )


def test_a_running_agent_refuses_it_from_the_page_a_parameter_and_its_file(saccade, ros):
    run = saccade("run", "--sensor", "stub", "--compact", "--web", free_port()).ready()
    page = PageClient.of(run)
    status, answer = page.post("watches/save", {"fields": {"text": NO_GOGGLES}})
    assert status == 400 and "cannot judge this negation" in answer["error"]

    client = ros.create_client(SetParameters, f"/{saccade.namespace}/glance/set_parameters")
    assert client.wait_for_service(60)
    wish = Parameter("watch", value=[NO_GOGGLES]).to_parameter_msg()
    (result,) = client.call(SetParameters.Request(parameters=[wish]), 60).results
    assert not result.successful and "cannot judge this negation" in result.reason

    (saccade.home / watch_file.NAME).write_text(f'[[watch]]\ntext = "{NO_GOGGLES}"\n')
    run.says("warning", "cannot judge this negation")
    run.until(lambda: [it["state"] for it in page.get("watches")[1]["shown"]] == ["refused"])
    run.interrupt()


def test_watch_add_goes_by_the_models_of_the_running_agent(saccade):
    scripted = ("--glance", "stub", "--focus", "stub")
    run = saccade("run", "--sensor", "stub", "--compact", *scripted).ready()
    saccade("watch", "add", NO_GOGGLES, "--home", saccade.home).finish()
    run.says("utterance", NO_GOGGLES, 120)
    run.interrupt()
    assert "cannot judge" in saccade("replay", run.bag, "--glance", "local").finish(2).err
