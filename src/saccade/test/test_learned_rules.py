"""Edits of the home's rule table, its history, and `saccade rules`."""

import json
import os
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from saccade.cli.app import app
from saccade.home import files
from saccade.learning.learned_rules import LearnedRules
from saccade_core.attention.events import Proposal
from saccade_core.errors import BadInput
from saccade_core.learning import editing, vetting
from saccade_core.rules import RuleFile

OWN = """# My rules: ñ
[[rule]]  # first
trigger = { hp = "<0.3" }
action = "k a"

[gauge.hp]
color = "#d02020"  # red

[[Rule]]
trigger = { hp = ">0.9" }
action = "k b"
# the end
"""


def proposal(name, key="x"):
    text = f'[gauge.g]\ndark = 9\n[[rule]]\ntrigger = {{ g = ">0.5" }}\naction = "k {key}"'
    return Proposal(name, text, "a reason")


@pytest.fixture
def learned_rules(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "AT_REST_S", 0.0)
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/live.toml").write_text(OWN)
    return LearnedRules(tmp_path)


def states(learned_rules):
    return {it.id: it.state for it in learned_rules.learned()}


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(["add", "set", "drop"]), st.sampled_from("pq"))))
def test_no_edits_touch_the_users_lines_and_undoing_them_leaves_nothing(edits):
    file = RuleFile("live.toml", OWN)
    for edit, name in [*edits, ("drop", "p"), ("drop", "q")]:
        draft = vetting.drafted(proposal(name))
        if edit == "add":
            file = editing.with_learned(file, draft.rules[0], draft)
        elif name in editing.learned_rules(file) and edit == "set":
            file = editing.with_value(file, name, "confidence", "0.5")
        elif name in editing.learned_rules(file):
            file = editing.without(file, name)
        assert file.text.startswith(OWN)
    assert file.text == OWN


@pytest.mark.parametrize(
    ("encoding", "ends"), [("utf-8", "\r\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\n")]
)
def test_a_file_becomes_utf_8_and_keeps_its_comments_on_learned_rules(
    learned_rules, encoding, ends
):
    learned_rules.propose(proposal("p"), evidence="", by="test")
    text = learned_rules.file().text.replace('"shadow"', '"shadow" # hm') + "# below\n"
    learned_rules.path.write_bytes(text.replace("\n", ends).encode(encoding))
    learned_rules.approve("p")
    assert f'state = "live"  # hm{ends}' in learned_rules.path.read_bytes().decode()
    learned_rules.retire("p", "enough")
    expected = f"{OWN}\n# hm\n# below\n".replace("\n", ends)
    assert learned_rules.path.read_bytes() == expected.encode()


def test_a_save_in_the_middle_of_an_edit_is_not_overwritten(learned_rules):
    def change(text):
        if "saved" not in text:
            learned_rules.path.write_text(f"{text}# saved\n")
        return f"{text}# ours\n"

    files.edit(learned_rules.path, change)
    assert learned_rules.file().text == f"{OWN}# saved\n# ours\n"


def test_the_users_rules_and_a_broken_file_are_left_alone(learned_rules):
    with pytest.raises(BadInput, match='no learned rule is called "1"'):
        learned_rules.retire("1", "no")
    learned_rules.path.write_text(OWN + "[[rule")
    with pytest.raises(BadInput, match=r"live\.toml:13"):
        learned_rules.propose(proposal("p"), evidence="", by="test")
    assert learned_rules.file().text == OWN + "[[rule" and learned_rules.history.numbers() == []


def test_rollback_goes_back_step_by_step_and_keeps_later_edits_of_the_user(learned_rules):
    learned_rules.propose(proposal("p"), evidence="fired twice", by="test")
    learned_rules.approve("p")
    learned_rules.score("p", 10, 10)
    learned_rules.propose(proposal("q", "y"), evidence="", by="test")
    late = '[[rule]]\nid = "late"\ntrigger = { hp = "==0" }\naction = "k c"\n'
    learned_rules.path.write_text(learned_rules.file().text + late)
    assert learned_rules.learned()[0].rule.confidence == 0.92
    for expected in ({"p": "live"}, {"p": "shadow"}, {}):
        learned_rules.roll_back()
        assert states(learned_rules) == expected and 'id = "late"' in learned_rules.file().text
    with pytest.raises(BadInput, match="left to roll back"):
        learned_rules.roll_back()
    learned_rules.roll_back(5)
    assert states(learned_rules) == {"p": "live", "q": "shadow"} and learned_rules.was_rolled_back(
        "p"
    )
    assert learned_rules.learned()[0].evidence == "fired twice"


def test_the_verbs_list_approve_reject_and_roll_back(learned_rules, tmp_path):
    def rules(*words):
        arguments = ["rules", *words, "--home", str(tmp_path)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).output

    learned_rules.propose(proposal("p"), evidence="fired \x1b[2J twice", by="test")
    assert "p  learned, shadow: k x" in rules("list") and "\x1b" not in rules("list")
    assert "approve p" in rules("approve", "p") and "already" in rules("approve", "p")
    assert "retire p" in rules("reject", "p") and "rollback p" in rules("rollback", "p")
    assert [row["state"] for row in json.loads(rules("list", "--json"))["rules"]] == ["live"] * 3
    acts = [row["act"] for row in json.loads(rules("list", "--history", "--json"))["history"]]
    assert acts == ["edit", "propose", "approve", "retire", "rollback"]


WRITER = """
import itertools, os, pathlib, signal, sys
from saccade.home import files
from saccade.learning.learned_rules import LearnedRules
from saccade.home.memory import Memory
files.AT_REST_S = 0
home = pathlib.Path(sys.argv[1])
for fatal in itertools.count():
    if not (child := os.fork()):
        calls = itertools.count()
        def trace(frame, event, arg):
            if frame.f_code.co_name == "replacing":
                if next(calls) == fatal:
                    os.kill(os.getpid(), signal.SIGKILL)
                return trace
        sys.settrace(trace)
        ledger = LearnedRules(home)
        ledger.suspend("p", "", by="")
        ledger.approve("p")
        Memory(home).append("notes", f"line {fatal}")
        os._exit(0)
    status = os.waitpid(child, 0)[1]
    ledger = LearnedRules(home)
    assert len(ledger.learned()) == 1 and all(it.table for it in ledger.history.newest_first())
    assert files.read(home / "memory/notes.md").startswith("- first")
    if not os.WIFSIGNALED(status):
        sys.exit(print(fatal) or status)
"""


def test_a_kill_at_any_line_of_a_write_leaves_every_file_whole(learned_rules, tmp_path):
    learned_rules.propose(proposal("p"), evidence="", by="test")
    (tmp_path / "memory").mkdir()
    (tmp_path / "memory/notes.md").write_text("- first\n")
    kills = subprocess.check_output([sys.executable, "-c", WRITER, tmp_path], text=True)
    assert int(kills) > 30 and learned_rules.file().text.startswith(OWN)


def test_an_edit_waits_for_a_file_that_is_being_saved(tmp_path, monkeypatch):
    (path := tmp_path / "file").write_text("")
    os.utime(path, (time.time(),) * 2)
    monkeypatch.setattr(files, "AT_REST_S", 1000)

    def finish_saving(_):
        path.write_text("saved")
        os.utime(path, (0, 0))

    monkeypatch.setattr(files.time, "sleep", finish_saving)
    assert files.edit(path, lambda text: f"{text}!") == ("saved", "saved!")
