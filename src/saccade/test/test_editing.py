"""Changes to rule files, watches and examples, and their undoing, with no server."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import settings as effort
from hypothesis import strategies as st

from saccade.capture.observer import Observer
from saccade.editing import change_log, example_edits, rule_edits, watch_edits
from saccade.editing.change_log import ChangeLog
from saccade.editing.rule_drafts import Draft, check, draft_of, rule_named, table_files
from saccade.editing.rule_form import form_of, text_of
from saccade.editing.undo import undo
from saccade.graph.messages import Demand, WatchStates
from saccade.home import watch_file
from saccade.home.examples import Examples
from saccade.learning.learned_rules import LearnedRules
from saccade.models import briefing
from saccade.settings import Settings
from saccade.web.traces import Traces
from saccade_core.attention.events import Proposal, Watch
from saccade_core.errors import BadInput
from saccade_core.observations import (
    PICTURE_KINDS,
    Kind,
    Observation,
    Probe,
    Reading,
    Source,
)
from saccade_core.rules import RuleFile, parse_table

RULES = """\
# The bench's rules
version = 1

# The coolant bar
[gauge.level]
region = [120, 400, 400, 30]   # measured in March
color  = "#2070d0"

# Ask Ada before changing this
[[rule]]
id       = "low"
trigger  = { level = "<30%" }  # 25% was too late
action   = 'v "Top it up"'
cooldown = "1s"

[gauge.speed]
topic = "/odom"
field = "twist.twist.linear.x"

[[rule]]  # it has no id
trigger = "abs(speed) > 1 and level < 50%"
action = "look"

[[Rule]]
ID = "dialog"
Action = "look"
[Rule.trigger]
ocr_contains = "OK"

# The end
"""
CAMERA = (Source("stub", "stub", tuple(PICTURE_KINDS), 640, 480),)
SHIPPED = sorted((Path(__file__).parents[3] / "rules").glob("*.toml"))


def new_rule(name, trigger="level > 90%"):
    return f'[[rule]]\nid = "{name}"\ntrigger = "{trigger}"\naction = "look"\n'


class Bench:
    def __init__(self, home, text=RULES):
        self.settings = Settings(home=str(home), glance_backend="stub", focus_backend="stub")
        self.home, self.path = home, home / "rules" / "live.toml"
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_text(text)

    @property
    def text(self):
        return self.path.read_text()

    def rule(self, name):
        return rule_named(parse_table(table_files(self.settings)), name)

    def draft(self, name, **fields):
        draft = draft_of(self.settings, name)
        form = form_of(draft.text)
        form.rule |= fields
        return draft.model_copy(update={"text": text_of(form, draft.text)})

    def save(self, draft):
        return rule_edits.save(self.settings, draft, CAMERA)

    def pause(self, name, paused=True):
        seen = rule_edits.fingerprint(self.rule(name))
        return rule_edits.pause(self.settings, name, seen, paused=paused)

    def delete(self, name):
        return rule_edits.delete(self.settings, name, rule_edits.fingerprint(self.rule(name)))

    def undo(self, change):
        return undo(self.settings, change.number)


@pytest.fixture(autouse=True)
def no_editor_is_saving(monkeypatch):
    monkeypatch.setattr("saccade.home.files.AT_REST_S", 0)


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_a_new_threshold_changes_its_own_characters_alone(bench):
    bench.save(bench.draft("low", trigger="level < 20%"))
    assert bench.text == RULES.replace('"<30%"', '"<20%"')


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_keeps_its_line_ends(bench, encoding):
    bench.path.write_bytes(RULES.replace("\n", "\r\n").encode(encoding))
    bench.save(bench.draft("low", cooldown="2s"))
    assert bench.path.read_bytes().decode() == RULES.replace('"1s"', '"2s"').replace("\n", "\r\n")


@pytest.mark.parametrize("path", SHIPPED, ids=lambda it: it.name)
def test_each_shipped_rule_goes_through_the_form_unchanged_and_can_be_deleted(tmp_path, path):
    bench = Bench(tmp_path, text := path.read_text())
    for rule in parse_table((RuleFile("", text),)).rules:
        assert bench.draft(rule.name).text == draft_of(bench.settings, rule.name).text
    bench.undo(bench.delete(rule.name))
    assert bench.text == text


def test_an_edit_in_an_editor_meanwhile_stands(bench):
    draft = bench.draft("low", trigger="level < 20%")
    edited = "# new\n" + RULES.replace("Top it up", "Fill it") + "\n" + new_rule("high")
    bench.path.write_text(edited)
    change = bench.save(draft)
    assert bench.text == edited.replace('"<30%"', '"<20%"')
    bench.path.write_text(bench.text.replace('"1s"', '"9s"'))
    bench.undo(change)
    assert bench.text == edited.replace('"1s"', '"9s"')


@pytest.mark.parametrize("edit", [('"<30%"', '"<35%"'), ('"low"', '"lower"')])
def test_an_edit_of_the_same_line_or_of_its_name_is_never_overwritten(bench, edit):
    draft = bench.draft("low", trigger="level < 20%")
    bench.path.write_text(edited := RULES.replace(*edit))
    with pytest.raises(BadInput, match="meanwhile"):
        bench.save(draft)
    assert bench.text == edited


def test_a_rule_that_has_taken_anothers_position_is_not_deleted(bench):
    seen = rule_edits.fingerprint(bench.rule("2"))
    bench.delete("low")
    bench.path.write_text(bench.text.replace('ID = "dialog"\n', ""))
    with pytest.raises(BadInput, match="changed since"):
        rule_edits.delete(bench.settings, "2", seen)


def test_deleting_keeps_the_comments_round_it_and_the_gauges_that_others_read(bench):
    change = bench.delete("2")
    assert "speed" not in bench.text and "[gauge.level]" in bench.text
    bench.delete("low")
    assert all(it in bench.text for it in RULES.splitlines() if it.startswith("#"))
    assert "[gauge.level]" not in bench.text and change.summary.startswith("Deleted")


@effort(max_examples=8)
@given(st.permutations(range(4)))
def test_changes_are_undone_in_any_order(tmp_path_factory, order):
    bench = Bench(tmp_path_factory.mktemp("home"))
    changes = [
        bench.pause("dialog"),
        bench.save(bench.draft("dialog", note="n", trigger='{ ocr_contains = "No" }', id="dialog")),
        bench.delete("low"),
        bench.save(Draft(text="[gauge.dim]\ndark = 80\n" + new_rule("night", "dim > 90%"))),
    ]
    for at in order:
        bench.undo(changes[at])
    assert parse_table((RuleFile("", bench.text),)) == parse_table((RuleFile("", RULES),))
    assert '# Ask Ada before changing this\n[[rule]]\nid       = "low"' in bench.text


def test_an_undo_is_listed_and_can_be_undone_but_not_repeated(bench):
    paused = bench.pause("low")
    assert not bench.rule("low").enabled
    undone = bench.undo(paused)
    assert bench.text == RULES
    with pytest.raises(BadInput, match="already"):
        bench.undo(paused)
    bench.undo(undone)
    assert [(it.summary, is_undone) for it, is_undone in ChangeLog(bench.home).newest_first()] == [
        ("Redid: Paused the rule low", False),
        ("Undid: Paused the rule low", True),
        ("Paused the rule low", True),
    ]
    bench.pause("low", paused=False)
    assert bench.text == RULES


def test_the_log_is_bounded_and_reads_past_a_damaged_entry(bench, monkeypatch):
    monkeypatch.setattr(change_log, "MAX_CHANGES", 3)
    for number in range(5):
        bench.pause("low", paused=not number % 2)
    (bench.home / "changes" / "000004.json").write_text("{")
    assert [it.number for it, _ in ChangeLog(bench.home).newest_first()] == [5, 3]


@pytest.mark.parametrize(
    ("edit", "line", "field", "told"),
    [
        (("<30%", "<150%"), 7, "rule.trigger", "always met"),
        (("<30%", "<-5%"), 7, "rule.trigger", "never be met"),
        (('"1s"', '"5"'), 9, "rule.cooldown", "needs a unit"),
        (("120, 400", "600, 400"), 2, "gauge.level.region", "640x480"),
        (('v "Top it up"', "k nokey"), 8, "rule.action", "nokey"),
        (('"low"', '"dialog"'), 6, "rule.id", "also called"),
        (('"1s"', '"1s'), 9, "rule.cooldown", "close the quotes"),
        (('{ level = "<30%" }', '"level <* 3"'), 7, "rule.trigger", "trigger"),
        (("gauge.level", "gauge.speed"), 1, "gauge.speed", "defined differently"),
    ],
)
def test_a_mistake_is_told_on_its_line_and_nothing_is_saved(bench, edit, line, field, told):
    draft = draft_of(bench.settings, "low")
    draft.text = draft.text.replace(*edit)
    (error,) = check(bench.settings, draft, CAMERA).errors
    assert (error.line, error.field) == (line, field) and told in error.message
    with pytest.raises(BadInput):
        bench.save(draft)
    assert bench.text == RULES and not (bench.home / "changes").exists()


def test_an_old_impossible_threshold_holds_up_no_other_rule(tmp_path):
    bench = Bench(tmp_path, RULES.replace("<30%", "<150%"))
    bench.save(Draft(text=new_rule("high")))
    bench.pause("low")
    assert check(bench.settings, bench.draft("low", note="x")).errors


def test_a_gauge_that_is_renamed_stays_for_the_rules_that_read_it(bench):
    draft = draft_of(bench.settings, "low")
    bench.save(draft.model_copy(update={"text": draft.text.replace("level", "coolant")}))
    assert [it.probe.kind for it in bench.rule("2").gauges] == [Kind.TOPIC, Kind.COLOR]
    assert [it.name for it in bench.rule("low").gauges] == ["coolant"]


def test_inline_rules_are_paused_and_deleted_and_opened_as_their_file(tmp_path):
    rules = [f'{{ id = "{it}", trigger = "lit > 0.5", action = "look" }}' for it in "ab"]
    bench = Bench(tmp_path, f"# mine\ngauge.lit = {{ dark = 9 }}\nrule = [{', '.join(rules)}]\n")
    bench.pause("b")
    bench.delete("a")
    assert (
        not bench.rule("b").enabled and bench.text.startswith("# mine") and '"a"' not in bench.text
    )
    assert draft_of(bench.settings, "b").whole


def test_a_rule_of_the_given_file_is_changed_there(bench, tmp_path):
    (given := tmp_path / "given.toml").write_text(new_rule("high"))
    bench.settings = bench.settings.model_copy(update={"rules": str(given)})
    change = bench.save(bench.draft("high", trigger="level > 80%"))
    assert (given.read_text(), bench.text) == (new_rule("high", "level > 80%"), RULES)
    bench.undo(change)
    assert given.read_text() == new_rule("high")


def test_a_broken_file_is_mended_as_a_whole(tmp_path):
    bench = Bench(tmp_path, broken := RULES.replace('"1s"', "1s"))
    (error,) = check(bench.settings, Draft(text=broken, base=broken, whole=True)).errors
    assert error.line == 14
    bench.save(Draft(text=RULES, base=broken, whole=True))
    assert bench.text == RULES


def test_approving_and_retiring_a_learned_rule_are_undone(tmp_path):
    bench = Bench(tmp_path, "")
    text = '[gauge.g]\ndark = 9\n[[rule]]\ntrigger = "g > 0.5"\naction = "k l"'
    LearnedRules(tmp_path).propose(Proposal("p", text), evidence="", by="test")
    approved = rule_edits.approve(bench.settings, "p", rule_edits.fingerprint(bench.rule("p")))
    bench.undo(rule_edits.retire(bench.settings, "p"))
    assert bench.rule("p").state == "live"
    bench.undo(approved)
    assert bench.rule("p").state == "shadow"


# Watches

TWINS = """\
# Ours
[[watch]]
text = "the lamp is red"
quiet = "22:00-07:00"

[[watch]]
text = "The Lamp is red."
severity = "critical"
"""


@pytest.mark.parametrize("twin", ["The Lamp is red", "THE  LAMP IS RED.", "the lamp is red"])
def test_a_twin_is_refused_and_one_on_another_place_is_not(bench, twin):
    watch_edits.add(bench.settings, {"text": "the lamp is red"})
    with pytest.raises(BadInput, match="already"):
        watch_edits.add(bench.settings, {"text": twin})
    with pytest.raises(BadInput, match="already"), watch_file.editing(bench.home) as edit:
        edit.add(Watch(twin))
    watch_edits.add(bench.settings, {"text": twin, "region": [0, 0, 9, 9]})
    watch_edits.add(bench.settings, {"text": f"{twin.rstrip('.')} for 5 minutes"})
    given = Settings(home=str(bench.home), watch=[twin, "The lamp is RED"])
    assert len(given.watch) == 1 and len(briefing.watches(given)) == 3


def test_stored_twins_run_as_one_that_loses_no_alert_and_go_together(bench):
    (path := bench.home / "watches.toml").write_text(TWINS)
    (watch,) = briefing.watches(bench.settings)
    assert watch == Watch("the lamp is red", severity="critical") and path.read_text() == TWINS
    snoozed = watch_edits.snooze(bench.settings, watch.name, 60)
    assert briefing.watches(bench.settings)[0].snoozed_until_unix_s
    removed = watch_edits.remove(bench.settings, watch.name)
    assert watch_file.read(bench.home) == ()
    watch_edits.add(bench.settings, {"text": "the door is open"})
    bench.undo(removed)
    bench.undo(snoozed)
    assert briefing.watches(bench.settings) == (watch, Watch("the door is open"))
    assert path.read_text().startswith(TWINS)


def test_a_gauge_reads_its_watch_by_a_twins_words():
    seen, probe = [], Probe(Kind.WATCH, text="The Lamp is red.")
    observer = Observer(lambda topic, it: seen.extend(it.readings))
    observer.on_demands(Demand((probe,)), "rule_executor", fresh=True)
    observer.on_watch_states(WatchStates(("the lamp is red",), ()))
    assert seen == [Reading(probe.key, 1.0)]


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"polygon": [[0, 0], [9, 9], [9, 0], [0, 9]]}, "crosses itself"),
        ({"polygon": [[0, 0], [900, 9], [9, 90]]}, "640x480"),
        ({"count": "person", "at_least": 3, "at_most": 1}, "less than"),
        ({"sensor": "webcam"}, "no sensor"),
        ({"lasting": "5"}, "unit"),
        ({"text": " "}, "characters"),
    ],
)
def test_a_bad_change_of_a_watch_is_told_and_not_made(bench, fields, told):
    (path := bench.home / "watches.toml").write_text(TWINS)
    with pytest.raises(BadInput, match=told):
        watch_edits.change(bench.settings, "the lamp is red", fields, CAMERA)
    assert path.read_text() == TWINS


def test_the_released_files_are_edited_and_come_back_whole(shared_data, tmp_path):
    shutil.copytree(shared_data / "released" / "home", home := tmp_path / "home")
    bench = Bench(home, (home / "rules" / "live.toml").read_text())
    before = {it: it.read_text() for it in (bench.path, home / "watches.toml")}
    names = [it.name for it in parse_table(table_files(bench.settings)).rules]
    changes = [bench.pause(it) for it in names if bench.rule(it).enabled]
    changes += [watch_edits.remove(bench.settings, it.name) for it in watch_file.read(home)]
    for change in reversed(changes):
        bench.undo(change)
    assert len(changes) > 1 and {it: it.read_text() for it in before} == before


def test_an_example_is_taught_turned_removed_and_brought_back(bench):
    def sides():
        return [(it.met, store.path(it).read_bytes()) for it in store.read()]

    def teach(met):
        return example_edits.teach(bench.home, Watch("lit"), b"jpeg", met=met, origin="", sensor="")

    store, first = Examples(bench.home, "lit"), teach(True)
    turned = teach(False)
    removed = example_edits.forget(bench.home, "lit", store.read()[0].id)
    for change, expected in (
        (removed, [(False, b"jpeg")]),
        (turned, [(True, b"jpeg")]),
        (first, []),
    ):
        last = bench.undo(change)
        assert sides() == expected
    bench.undo(last)
    assert sides() == [(True, b"jpeg")]


def test_expressions_and_topics_are_plotted_before_tripwires():
    tripwire = (
        '[gauge.moved]\nchange = "glance"\n[gauge.met]\nwatch = "x"\n[[rule]]\norigin = "learned"\n'
        'state = "live"\ntrigger = { moved = ">0.1", met = "==0" }\naction = "look"\n'
    )
    table, traces = parse_table((RuleFile("", tripwire), RuleFile("", RULES))), Traces(whole=True)
    traces.follow(table, 0.0)
    speed = next(it.probe.key for it in table.gauges if it.name == "speed")
    traces.observe(Observation(1.0, (Reading(speed, -2.0),)))
    assert [(it["name"], it["limits"], it["points"]) for it in traces.plots()["shown"]] == [
        ("level", [("<", 0.3), ("<", 0.5)], []),
        ("abs(speed)", [(">", 1.0)], [[1.0, 2.0, 2.0, 2.0]]),
        ("speed", [], [[1.0, -2.0, -2.0, -2.0]]),
        ("tripwire", [(">", 0.1)], []),
    ]
