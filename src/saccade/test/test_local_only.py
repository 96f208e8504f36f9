"""The routes by which a local-only sensor could reach a hosted model after its own run."""

import json

import pytest

from saccade.cli.evaluate import evaluate
from saccade.home.memory import Memory
from saccade.learning.lessons import Lessons
from saccade.models import roles
from saccade.nodes.actuator.private_rules import PrivateRules
from saccade.replay.local_only import LocalOnly
from saccade.settings import Settings
from saccade_core.attention.events import Attention, Frame, Note, Recall, Tick
from saccade_core.errors import BadInput
from saccade_core.learning.reflect import Reflect
from saccade_core.observations import Kind, Region, Source
from saccade_core.rules import RuleFile, RuleTable

SCREEN = Source("screen", "screen", (Kind.COLOR,), 640, 480)
WEBCAM = Source("webcam", "webcam", (Kind.COLOR,), 640, 480)
PRIVATE_WEBCAM = Source("webcam", "webcam", (Kind.COLOR,), 640, 480, local_only=True)
RULES = "".join(
    f"""
[gauge.{source}_red]
source = "{source}"
color = "#ff0000"
[[rule]]
id = "on-{source}"
trigger = {{ {source}_red = ">0.5" }}
action = "look"
origin = "learned"
state = "live"
note = "{note}"
"""
    for source, note in (("screen", "the build fails"), ("webcam", "the patient bleeds"))
)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(roles, "_open", {})
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "live.toml").write_text(RULES)
    return tmp_path


@pytest.mark.parametrize(
    ("sources", "local_only", "shown"),
    [
        ((SCREEN, PRIVATE_WEBCAM), ["webcam"], {"build"}),
        ((SCREEN,), ["webcam"], {"build"}),  # as in eval and snapshot
        ((SCREEN,), [], {"build", "retired"}),
        ((SCREEN, WEBCAM), [], {"build", "patient", "retired"}),
    ],
)
def test_a_list_of_rules_that_is_on_disk_is_checked_as_it_is_read(
    home, provider, sources, local_only, shown
):
    notes = {"on-screen": "the build fails", "on-webcam": "the patient bleeds", "gone": "retired"}
    Memory(home).list_rules(f"{rule}: look had its outcome. {it}" for rule, it in notes.items())
    with (home / "memory" / "rules-learned.md").open("a") as file:
        file.write("\nMy own remark.\n")
    settings = Settings(home=str(home), focus_backend="openai", local_only=local_only)
    (read,) = roles.briefing(settings, sources).read().memory
    assert {word for word in ("build", "patient", "retired") if word in read.text} == shown
    assert "My own remark." in read.text


def test_a_local_only_sensor_s_rule_is_not_listed(home):
    lessons = Lessons(home)
    for rule in ("on-screen", "on-webcam"):
        lessons.learned_rules.score(rule, 20, 20)
    lessons.list_proven((SCREEN, PRIVATE_WEBCAM))
    listed = (home / "memory" / "rules-learned.md").read_text()
    assert "build" in listed and "patient" not in listed


@pytest.mark.parametrize(("recorded", "now"), [(PRIVATE_WEBCAM, []), (WEBCAM, ["webcam"])])
def test_a_what_if_replay_hides_what_was_local_only_and_what_is_now(recorded, now):
    notes = kept, _ = Note("pump", "it leaks"), Note("rules-learned", "the patient bleeds")
    hiding = LocalOnly((SCREEN, recorded), Settings(local_only=now))
    attention = hiding.applied(Attention(sources=(SCREEN, recorded), memory=notes))
    assert attention.sources == (SCREEN, PRIVATE_WEBCAM) and attention.memory == (kept,)
    assert hiding.applied(Recall(notes)) == Recall((kept,))


def test_eval_asks_no_hosted_model_about_local_only_cases(home, provider):
    file = home / "local-only.jsonl"
    file.write_text(json.dumps({"scene": "the patient bleeds", "expect_escalate": True}) + "\n")
    with pytest.raises(BadInput, match="local-only sensors, and openai is hosted"):
        evaluate(file, glance="openai", home=str(home))
    assert not provider.requests


def test_reflect_is_not_told_whether_a_watch_is_met_on_a_local_only_sensor(home, provider):
    settings = Settings(home=str(home), reflect_backend="openai", watch=["a person is in bed"])
    table = 'gauge.in_bed = { watch = "a person is in bed" }\n'
    table += 'rule = [{ trigger = { in_bed = "==1" }, action = "look" }]\n'

    def prompt(source):
        core = Reflect()
        core.step(roles.briefing(settings, (SCREEN, source)).read())
        core.step(RuleTable(1, (RuleFile("live.toml", table),)))
        core.step(Frame(0.0, "screen", Region(0, 0, 640, 480), "digest", b"picture"))
        return core.step(Tick(100.0))[-1].prompt

    assert "in_bed" in prompt(WEBCAM) and "in_bed" not in prompt(PRIVATE_WEBCAM)


def test_what_a_rule_says_is_as_private_as_its_sensor():
    rules = PrivateRules()
    rules.follow(RuleTable(1, (RuleFile("live.toml", RULES),)))
    names = ("on-screen", "on-webcam", "scan:1", "")
    marked = [it for it in names if rules.includes(it, (SCREEN, PRIVATE_WEBCAM))]
    assert marked == ["on-webcam", "scan:1"]
    assert not any(rules.includes(it, (SCREEN, WEBCAM)) for it in names)


def test_a_rule_s_words_about_a_local_only_sensor_stay_out_of_memory(saccade, monkeypatch):
    monkeypatch.setenv("SACCADE_LOCAL_ONLY", "stub")
    rules = saccade.rules(
        'gauge.grey = { region = [0, 0, 8, 8], color = "#ebebeb" }\n'
        'rule = [{ trigger = { grey = ">0.5" }, action = \'v "the patient bleeds"\' }]\n'
    )
    words = ("--sensor", "stub", "--glance", "off", "--compact", "--lockstep", "--duration", 1)
    saccade("run", *words, "--rules", rules).finish().says("utterance", "patient")
    (summary,) = (saccade.home / "memory").glob("session-*.md")
    assert "patient" not in summary.read_text()
