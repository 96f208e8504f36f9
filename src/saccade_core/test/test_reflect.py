"""Reflect's core, and the probation of learned rules, in memory."""

import pytest

from saccade_core.acting import Outcome
from saccade_core.attention.events import (
    Answer,
    Attention,
    Frame,
    Learning,
    ModelReply,
    ModelRequest,
    Note,
    Percept,
    Proposal,
    Role,
    Tick,
    Traits,
)
from saccade_core.commands import Command, Origin
from saccade_core.errors import BadInput
from saccade_core.learning import vetting
from saccade_core.learning.backtest import Backtest, ExpectedFirings
from saccade_core.learning.events import TRIPWIRE, Lesson, Review
from saccade_core.learning.reflect import Reflect
from saccade_core.learning.summary import RunSummary
from saccade_core.observations import PICTURE_KINDS, Observation, Reading, Region, Source
from saccade_core.rules import Reflexes, RuleFile, RuleTable, Table, parse_table, render_table
from saccade_core.senses.events import Sense, Signal

GAUGE = '[gauge.hp]\nregion = [0, 0, 9, 9]\ncolor = "#f00"\n'
PROMPT = Note("reflect_request", "{{cause}}|{{rules}}|{{log}}|{{feedback}}|{{sensors}}")


def rule(action="k left", more='origin = "learned"\nstate = "live"', trigger='hp = "<0.3"'):
    return f'{GAUGE}[[rule]]\nid = "r"\ntrigger = {{ {trigger} }}\naction = "{action}"\n{more}\n'


def table(text):
    return parse_table((RuleFile("live.toml", text),))


HP = table(rule()).probes[0].key


class Rig:
    """The reflexes fire, an armed gate lets all but shadow through, and Reflect looks on."""

    def __init__(self, text="", local_only=False, **learning):
        self.core, self.reflexes, self.outputs, self.t = Reflect(), Reflexes(), [], 0.0
        source = Source("screen", "screen", tuple(PICTURE_KINDS), 99, 99, local_only=local_only)
        learning = Learning(on=True, **learning)
        self.feed(Attention(sources=(source,), prompts=(PROMPT,), learning=learning))
        self.feed(loaded := RuleTable(1, (RuleFile("live.toml", text),)))
        self.reflexes.step(loaded)

    def feed(self, event):
        self.outputs += self.core.step(event)

    def play(self, *levels, period_s=1.0):
        for level in levels:
            self.t += period_s
            self.feed(seen := Observation(self.t, (Reading(HP, level),)))
            for command in self.reflexes.step(seen):
                self.feed(Outcome(command, not command.shadow, ""))
            self.feed(Tick(self.t))

    def lessons(self):
        return [str(it.kind) for it in self.outputs if isinstance(it, Lesson)]

    def requests(self):
        return [it for it in self.outputs if isinstance(it, ModelRequest)]

    def reply(self, **fields):
        self.feed(ModelReply(self.t, Role.REFLECT, len(self.requests()), "test", **fields))


@pytest.mark.parametrize(
    ("action", "policy", "lesson"),
    [("look", False, "promote"), ("k left", False, "score"), ("k left", True, "promote")],
)
def test_after_shadow_only_input_waits_for_approval(action, policy, lesson):
    rig = Rig(rule(action, 'origin = "learned"'), shadow_s=5, approves_input=policy)
    rig.play(1, 0, 1, 1)
    assert rig.lessons() == []
    rig.play(1, 0, 1, 0)
    assert rig.lessons() == [lesson]


def test_a_rule_that_never_fired_stays_in_shadow_and_a_flickering_one_is_suspended():
    rig = Rig(rule("look", 'origin = "learned"'), shadow_s=20)
    rig.play(*[1] * 25)
    assert rig.lessons() == []
    rig = Rig(rule("look", 'origin = "learned"'), shadow_s=20)
    rig.play(*[1, 0] * 40, period_s=0.05)
    assert rig.lessons() == ["suspend"]


def test_confidence_comes_from_outcomes_and_five_failures_in_a_row_suspend():
    rig = Rig(rule())
    rig.play(*[0, 1] * 3, *[0, 0, 0, 0, 1] * 4)
    assert "suspend" not in rig.lessons()
    rig.play(0, 0, 0, 0)
    scores = [it for it in rig.outputs if it.kind == "score"]
    assert (sum(it.helped for it in scores), sum(it.judged for it in scores)) == (3, 8)
    assert rig.lessons()[-1] == "suspend"


def test_the_users_own_rule_is_never_moved_but_its_failure_wakes_the_model():
    rig = Rig(rule(more='expect = { hp = ">0.9" }'), traits=Traits(reads=True))
    rig.play(*[0, 0, 0, 0.5] * 8)
    (request,) = rig.requests()
    assert request.t == 10 and rig.lessons() == []
    assert request.prompt.startswith("an action failed") and "had NO effect" in request.prompt


def test_it_asks_on_its_timer_only_while_something_happens_and_forgets_after_a_minute():
    rig = Rig(traits=Traits(reads=True))
    rig.feed(Signal(0.5, "[KEY t=0.5] early", 1, "key", Sense.KEY))
    rig.play(*[1] * 31)
    rig.reply()
    rig.play(*[1] * 60)
    assert [it.t for it in rig.requests()] == [30] and "early" in rig.requests()[0].prompt
    rig.feed(Review(rig.t, "x", False, "no good"))
    rig.play(1)
    prompt = rig.requests()[1].prompt
    assert '"x": REFUSED: "no good"' in prompt and "early" not in prompt


def test_a_malformed_reply_goes_back_as_feedback():
    rig = Rig(rule(), traits=Traits(reads=True), period_s=2)
    rig.play(1, 1)
    rig.reply(error="it is not a JSON object", answer=Answer(tokens_out=5))
    rig.play(1, 1)
    assert "it is not a JSON object" in rig.requests()[1].prompt


@pytest.mark.parametrize("local_only", [False, True])
def test_nothing_of_a_local_only_sensor_is_shown_to_its_model(local_only):
    rig = Rig(rule(), local_only, traits=Traits(reads=True), period_s=3)
    rig.feed(Frame(0, "screen", Region(0, 0, 99, 99), "d", b"picture"))
    rig.feed(Signal(0, "[SCREEN OCR] marker", 1, "screen", Sense.SCREEN))
    rig.feed(Percept(0, "marker", 1, True, (), (), (), local_only=local_only))
    rig.feed(Signal(0, "[KEY] a", 1, "key", Sense.KEY))
    rig.play(1, 0, 1)
    (request,) = rig.requests()
    told = [it in request.prompt for it in ("marker", "hp=", "k left", "screen")]
    assert [*told, bool(request.images)] == [not local_only] * 5


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (r"k \"rm -rf ~\"; k enter", "may not type"),
        ("k r; k m; k space; k enter", "3 key presses"),
        ("r 9 { k a }", "may not use r"),
        (r"v \"hello\"", "may not use v"),
    ],
)
def test_what_no_learned_rule_may_do(action, cause):
    with pytest.raises(BadInput, match=cause):
        vetting.check_action(vetting.drafted(Proposal("x", rule(action, ""))).rules[0])


def test_a_draft_stands_alone_and_cannot_make_itself_live_or_the_users():
    text = rule("p lt {hp}", 'origin = "user"\nconfidence = 1').removeprefix(GAUGE)
    draft = vetting.drafted(Proposal("Dodge", text), table(GAUGE).gauges)
    (drafted,) = draft.rules
    assert [gauge.name for gauge in draft.gauges] == ["dodge_hp"]
    assert (drafted.origin, drafted.state, drafted.confidence) == ("learned", "shadow", None)
    assert drafted.action.text == "p lt {dodge_hp}" and draft.probes[0].key == HP


def test_a_draft_has_its_own_copy_of_all_that_its_expressions_read():
    known = table(GAUGE + '[gauge.lost]\nexpr = "1 - hp"\n[gauge.other]\nexpr = "2 * hp"').gauges
    text = '[[rule]]\ntrigger = "highest(lost, 2s) < 0.1"\naction = "p lt {hp / 2}"'
    draft = vetting.drafted(Proposal("calm", text), known)
    assert [gauge.name for gauge in draft.gauges] == ["calm_hp", "calm_lost"]
    assert draft.rules[0].action.text == "p lt {calm_hp / 2}"
    result = Backtest(draft.rules[0], draft)
    levels = {0: 0, 3: 1, 9: 0}
    result.add("bag", (Observation(t, (Reading(HP, it),)) for t, it in levels.items()), (), ())
    assert result.firings == [("bag", 5.0)] and result.held_s == 4


def test_a_draft_gives_no_new_meaning_to_a_name_in_the_users_expression():
    own = '[gauge.a]\ndark = 9\n[[rule]]\ntrigger = "a-hp > 0"\naction = "k a"\n'
    text = '[gauge.a-hp]\ndark = 1\n[[rule]]\ntrigger = "a-hp > 0"\naction = "look"'
    draft = vetting.drafted(Proposal("a", text))
    assert (
        table(own + render_table(Table(draft.gauges)).partition("\n")[2]).rules == table(own).rules
    )
    with pytest.raises(BadInput, match='"hp" is the gauge of another node'):
        vetting.check_fit(vetting.drafted(Proposal("hp", rule("look", ""))), table(own))


@pytest.mark.parametrize("placeholder", ["secret", "twice", "secrt", "secrt * 2", "other"])
def test_a_draft_neither_reads_nor_learns_the_name_of_a_local_only_gauge(placeholder):
    known = table('[gauge.secret]\ndark = 9\n[gauge.twice]\nexpr = "2 * secret"').gauges
    sources = (Source("screen", "screen", tuple(PICTURE_KINDS), 99, 99, local_only=True),)
    proposal = Proposal("x", f'[[rule]]\ntrigger = "a > 0"\naction = "p lt {{{placeholder}}}"')
    with pytest.raises(BadInput) as refusal:
        vetting.drafted(proposal, known, sources)
    assert {it for it in ("secret", "twice") if it in str(refusal.value)} <= {placeholder}


def test_a_draft_is_checked_against_the_table_in_force():
    own = table(rule(more=""))
    with pytest.raises(BadInput, match="user's own rule"):
        vetting.check_fit(vetting.drafted(Proposal("r", rule("k up", ""))), own)
    with pytest.raises(BadInput, match="is the same"):
        vetting.check_fit(vetting.drafted(Proposal("x", rule(more=""))), own)
    with pytest.raises(BadInput, match='no gauge is named "mp"'):
        vetting.check_fit(vetting.drafted(Proposal("x", rule(trigger='mp = "<1"'))), own)


def backtested(levels, period_s=1.0, commands=(), references=()):
    draft = table(rule())
    result = Backtest(draft.rules[0], draft)
    seen = (Observation(at * period_s, (Reading(HP, it),)) for at, it in enumerate(levels))
    result.add("bag", seen, commands, references)
    return result


def test_a_backtest_gives_times_conflicts_precision_and_recall():
    commands = [Command(2.1, "k right", "user", "mine"), Command(6, "look", "user", "eye")]
    presses = ExpectedFirings("presses", [2.3, 8.3, 9.3], early_s=0.5, late_s=0.1)
    result = backtested([1, 1, 0, 1, 1, 1, 0, 1, 1, 1, 1], 1.0, commands, [presses])
    assert result.objection == "" and result.report() == [
        "would have fired 2 times in 10 s",
        "in bag at 2.0, 6.0 s",
        "uses a device at the same time as mine (1x)",
        "against presses: precision 0.50 (1 of 2), recall 0.33 (1 of 3)",
    ]


def test_a_backtest_objects_to_a_trigger_that_always_holds_or_flickers():
    assert "held on 100%" in backtested([0] * 9).objection
    assert "fired 20 times in 4 s" in backtested([0, 1] * 20, 0.1).objection
    assert "too thin" in backtested([float("nan")] * 9).report()[0]


@pytest.mark.parametrize("local_only", [False, True])
def test_feedback_and_the_summary_leave_out_the_rules_of_a_local_only_sensor(local_only):
    rig = Rig(rule(), local_only, traits=Traits(reads=True), period_s=3)
    summary = RunSummary(rig.core.private)
    for event in (
        Outcome(Command(0, "k left", Origin.LEARNED, rule="r"), True, ""),
        Review(0, "r", True, "promoted"),
        Review(0, TRIPWIRE, True, "fitted"),
        Review(0, "other", False, "refused"),
    ):
        rig.feed(event)
        summary.add(event)
    rig.feed(Tick(5))
    text, (request,) = summary.text("run", 5, Attention(), ""), rig.requests()
    told = [it in text for it in ("r: 1 times", "promoted", "fitted")]
    told += [it in request.prompt for it in ("promoted", "fitted")]
    assert told == [not local_only] * 5 and "refused" in request.prompt
