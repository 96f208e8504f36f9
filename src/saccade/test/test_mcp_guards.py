"""What an assistant may not do or see, with the tools called in this process."""

import json
import os
from unittest import mock

import pytest
from std_msgs.msg import Float64

from saccade.integrations.mcp import bounds
from saccade.integrations.mcp.finding import find
from saccade.integrations.mcp.proposals import add_watch, check_rule, propose_rule
from saccade.integrations.mcp.session import Session
from saccade.learning.learned_rules import LearnedRules
from saccade_core.acting import Outcome
from saccade_core.attention.events import Attention, Learning, Tick, Traits
from saccade_core.commands import Origin
from saccade_core.errors import BadInput
from saccade_core.learning.events import Change
from saccade_core.learning.reflect import Reflect
from saccade_core.observations import Observation, Reading
from saccade_core.rules import Reflexes, RuleTable
from testbed.finding import RED, write_video
from testbed.robot_bags import plain, write_bag

HEAT = '[gauge.heat]\ntopic = "/heat"\nfield = "data"\n'
ON_A_WATCH = """
[gauge.clear]
watch = "the way is clear"
[[rule]]
id = "go"
trigger = { clear = ">0.5" }
action = "k w"
"""


def hot(action='v "hot"', more="", gauge=HEAT):
    return f"{gauge}[[rule]]\nid = 'hot'\ntrigger = 'heat > 5'\naction = '{action}'\n{more}"


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home" / "rules").mkdir(parents=True)
    with mock.patch.dict(os.environ):
        yield tmp_path / "home"


def session(home, **settings):
    lines = (f"SACCADE_{name.upper()}={value}\n" for name, value in settings.items())
    (home / ".env").write_text("".join(lines))
    return Session(home, None, home.parent, lambda share, doing: None)


def on_probation(home):
    """The commands of a minute in which it gets hot, and what Reflect makes of them."""
    table = RuleTable(1, (LearnedRules(home).file(),))
    reflexes, reflect = Reflexes(), Reflect()
    learning = Learning(on=True, traits=Traits(reads=True), shadow_s=1.0, approves_input=True)
    reflexes.step(table)
    reflect.step(Attention(prompts=(), learning=learning))
    reflect.step(table)
    (command,) = reflexes.step(Observation(1.0, (Reading(reflexes.probes[0].key, 9.0),)))
    reflect.step(Outcome(command, executed=False, reason="in shadow"))
    return command, [it.kind for it in reflect.step(Tick(60.0, last=True))], reflect


@pytest.mark.parametrize("action", ["look", "k a", "ros drive 0.5 0", 'v "hot"'])
def test_a_proposal_waits_for_a_person_whatever_approves_other_rules(home, action):
    claims = 'origin = "learned"\nstate = "live"\npriority = 9'
    propose_rule(session(home, approve_learned_input=True), hot(action, claims), "it is hot")
    command, lessons, reflect = on_probation(home)
    assert command.shadow and lessons == [Change.SCORE]
    assert "hot" in reflect.private  # so its words reach no model that writes rules

    LearnedRules(home).approve("hot")
    command, lessons, _ = on_probation(home)
    assert (command.shadow, command.origin, lessons) == (False, Origin.USER, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (hot('k "hello"'), "may not type"),
        (hot("k a; k b; k c; k enter"), "3 key presses"),
        (hot("k a", 'repeat = "reading"'), "once a second"),
        (hot().replace("id = 'hot'\n", ""), "give the rule an id"),
        (hot() + hot(gauge="").replace("'hot'", "'b'"), "one \\[\\[rule"),
        (hot().replace("heat >", "haet >"), 'no gauge is named "haet"'),
    ],
)
def test_a_proposal_that_is_refused_changes_nothing(home, text, cause):
    with pytest.raises(BadInput, match=cause):
        propose_rule(session(home), text, "")
    assert not (home / "rules" / "live.toml").exists()


def test_a_proposal_replaces_no_rule_and_feeds_none(home):
    brake = hot("ros drive 0 0", 'origin = "learned"\nstate = "live"\n')
    awaits = '[[rule]]\ntrigger = { go_now = ">0" }\naction = "k w"\n'
    (home / "rules" / "live.toml").write_text(brake + awaits)
    with pytest.raises(BadInput, match="hot"):
        propose_rule(session(home), hot("look", gauge=""), "")
    feeding = hot().replace("'hot'", "'go'").replace("heat >", "now >").replace(".heat]", ".now]")
    with pytest.raises(BadInput, match="go_now"):
        propose_rule(session(home), feeding, "")
    assert (home / "rules" / "live.toml").read_text() == brake + awaits


@pytest.mark.parametrize(
    ("text", "rules", "settings", "cause"),
    [
        ("The way is  CLEAR", ON_A_WATCH, {}, '"go" would send input'),
        ("the door is open", ON_A_WATCH, {"glance_backend": "openai"}, "could sway"),
        ("the door is open", "", {"model_input": True}, "model_input"),
        ("it is dark", "", {"approve_learned_input": 1, "reflect_backend": "openai"}, "unapproved"),
    ],
)
def test_no_watch_is_added_that_could_lead_to_input(home, text, rules, settings, cause):
    (home / "rules" / "live.toml").write_text(rules)
    with pytest.raises(BadInput, match=cause):
        add_watch(session(home, **settings), text, "")
    assert not (home / "watches.toml").exists()


def test_a_watch_that_no_rule_reads_is_added(home):
    (home / "rules" / "live.toml").write_text(ON_A_WATCH)
    assert "not (" in add_watch(session(home), "nobody is in the room", "")["read_as"]
    assert "nobody is in the room" in (home / "watches.toml").read_text()


@pytest.mark.parametrize(
    ("gauge", "setting"),
    [
        ('topic = "/camera"\nfield = "data[90]"', {"masks": "0 0 9 9"}),
        ('topic = "/camera"\nfield = "mean(data[0:9])"', {"masks": "0 0 9 9"}),
        ('topic = "/saccade/observations"\nfield = "readings[0].value"', {"local_only": "mic"}),
        ('topic = "gauge/other"\nfield = "value"', {"masks": "0 0 9 9"}),
        ('topic = "gauge/other"\nfield = "value"', {"local_only": "mic"}),
    ],
)
def test_no_field_leads_round_a_mask_or_a_local_only_sensor(home, gauge, setting):
    text = hot(gauge=f"[gauge.heat]\n{gauge}\n")
    assert check_rule(session(home), text)["valid"]
    with pytest.raises(BadInput, match=r"pixels under it|local-only"):
        propose_rule(session(home, **setting), text, "")
    with pytest.raises(BadInput, match=r"pixels under it|local-only"):
        find(session(home, **setting), [str(home)], text, [], "", "", 9)


def test_find_keeps_to_masks_and_local_only_sensors(home):
    red = ((n / 5, "/camera", plain((255, 0, 0))) for n in range(5))
    write_bag(home / "day", [(0.5, "/heat", Float64(data=9.0)), *red])
    write_video(home / "hall.mp4", 2, [1])

    def found(path, rules, **settings):
        return find(session(home, **settings), [path], rules, [], "", "", 9)["found"]

    assert [found("day", RED), found("hall.mp4", RED)] == [1, 1]
    assert found("day", hot(), local_only="/camera") == 1
    assert found("day", RED, masks="/camera 0 0 32 24") == 0
    assert found("hall.mp4", RED, masks="file:hall.mp4 0 0 64 48") == 0
    for path, rules, private in [
        ("day", RED, "/camera"),
        ("day", hot(), "/heat"),
        ("day", hot(), "bag"),
        ("hall.mp4", RED, "file:hall.mp4"),
    ]:
        with pytest.raises(BadInput, match="local-only"):
            found(path, rules, local_only=private)


def test_a_result_is_bounded_and_says_what_it_lacks():
    rows = [{"text": "x" * 5000, "bag": "caf\udce9", "t": float("nan")}] * 1000
    result = bounds.bounded({"incidents": rows, "faults": ["one"]})
    text = json.dumps(result, ensure_ascii=False, allow_nan=False)
    assert bounds.MOST_CHARACTERS / 2 < len(text.encode()) <= bounds.MOST_CHARACTERS
    assert result["left_out"] == {"incidents": 1000 - len(result["incidents"])}
    assert result["faults"] == ["one"]
