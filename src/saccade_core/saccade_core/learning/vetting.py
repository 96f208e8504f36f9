"""Turns a proposal into a rule that stands alone, and refuses what no learned rule may do."""

import re
from dataclasses import replace

from saccade_core import clx
from saccade_core.attention.events import Proposal
from saccade_core.clx import statements as st
from saccade_core.commands import Origin
from saccade_core.errors import BadInput
from saccade_core.mqtt_probes import is_mqtt
from saccade_core.observations import Kind, Source, source_of
from saccade_core.rules import Rule, RuleFile, State, Table, parse_table, render_table
from saccade_core.rules.definitions import Condition, Gauge, named_in
from saccade_core.rules.expressions import meaning, with_gauges
from saccade_core.rules.parsing.table import gauge_names
from saccade_core.rules.privacy import reads_local_only
from saccade_core.rules.ranges import check_thresholds

MAX_STATEMENTS = 8
MAX_KEYS = 3  # too few to spell a command and enter it
MAX_LEARNED_RULES = 100
WHERE = "the proposal"

_ID = re.compile(r"[A-Za-z][\w-]{0,39}", re.ASCII)
_HARMLESS_VERBS = frozenset({"look", "S", "?", "w"})
_BARRED_VERBS = frozenset({"v", "r", "j", "scan", "scan_stop"})


def is_harmless(rule: Rule) -> bool:
    """It only looks, or steers the senses."""
    return clx.verbs(rule.action.script) <= _HARMLESS_VERBS


def drafted(
    proposal: Proposal,
    known: tuple[Gauge, ...] = (),
    sources: tuple[Source, ...] = (),
    *,
    proposed_by: str = "",
) -> Table:
    """The proposal as one learned rule in shadow. It gets its own copy of each gauge that it
    reads, so that it neither leans on another file nor gives a meaning to a name in one."""
    if not _ID.fullmatch(proposal.id):
        raise BadInput("an id is up to 40 letters, digits, _ and -, and starts with a letter")
    file = RuleFile(WHERE, proposal.text)
    own = gauge_names(file)
    shown = (it for it in known if not reads_local_only([it], sources))  # errors name gauges
    lent = Table(tuple(it for it in shown if own.isdisjoint(g.name for g in named_in([it]))))
    table = parse_table((RuleFile("the table", render_table(lent)), file))
    if len(table.rules) != 1:
        raise BadInput(f"a proposal has one rule, and this has {len(table.rules)}")
    (rule,) = table.rules
    check_thresholds(rule)
    # With a hyphen, a name would change the meaning of a difference in a user's expression.
    prefix = proposal.id.lower().replace("-", "_")
    # One that another node publishes keeps the name that its publisher has given it.
    defined = {it.name for it in table.gauges if it.probe.kind is not Kind.NAMED}

    def copied(gauge: Gauge) -> Gauge:
        name, probe = gauge.name, gauge.probe
        if name in defined:
            name = name.replace("-", "_")
            name = name if name.startswith(prefix) else f"{prefix}_{name}"
        if gauge.expression:
            return Gauge.of(with_gauges(gauge.expression, copied), gauge.place, name)
        if gauge.name in own and not probe.source and (source := source_of(probe, sources)):
            probe = replace(probe, source=source.name)  # or later it would read whichever is first
        return replace(gauge, name=name, probe=probe)

    def renamed(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        return tuple(replace(it, gauge=copied(it.gauge)) for it in conditions)

    copies = tuple(copied(it) for it in rule.gauges if it.name in defined)
    labels = {it.label: copied(it).label for it in rule.action.gauges}
    action = clx.render(clx.renamed(rule.action.script, labels))
    rule = replace(
        rule,
        id=proposal.id,
        trigger=renamed(rule.trigger),
        action=replace(rule.action, text=action),
        expect=rule.expect and replace(rule.expect, conditions=renamed(rule.expect.conditions)),
        origin=Origin.LEARNED,
        state=State.SHADOW,
        enabled=True,
        confidence=None,  # it comes from outcomes, not from the proposer's word
        priority=0,
        proposed_by=proposed_by,
    )
    return parse_table((RuleFile(WHERE, render_table(Table(copies, (rule,)))),))


def check_action(rule: Rule) -> None:
    """What a model reads can talk it into anything, and a person may approve without reading."""
    statements = list(clx.walk(rule.action.script))
    keys = [it for it in statements if isinstance(it, st.KeyStatement) and it.stroke != "up"]
    if any(isinstance(it, st.TypeStatement) for it in statements):
        raise BadInput("a learned rule may not type text")
    spoken = {"v"} if rule.proposed_by else set()  # it is never live but by a person's word
    if barred := (clx.verbs(rule.action.script) & _BARRED_VERBS) - spoken:
        raise BadInput(f"a learned rule may not use {', '.join(sorted(barred))}")
    if len(keys) > MAX_KEYS or len(statements) > MAX_STATEMENTS:
        raise BadInput(
            f"a learned rule has at most {MAX_STATEMENTS} statements, and {MAX_KEYS} key presses"
        )


def check_fit(draft: Table, running: Table) -> None:
    """Against the table in force."""
    (rule,) = draft.rules
    published = {probe.text for probe in running.probes if probe.kind is Kind.NAMED}
    for gauge in rule.measured:
        if gauge.probe.kind is Kind.NAMED and gauge.name not in published:
            raise BadInput(f'no gauge is named "{gauge.name}": define it with the rule')
    asked = {gauge.probe.source for gauge in rule.measured if is_mqtt(gauge.probe.source)}
    if unread := asked - {probe.source for probe in running.probes}:  # a broker serves a building
        raise BadInput(f"no rule of the user's reads {min(unread)}, so a learned one may not")
    read = (*running.gauges, *(it for other in running.rules for it in other.gauges))
    awaited = {it.name for it in named_in(read) if it.probe.kind is Kind.NAMED}
    if taken := awaited & {it.name for it in draft.gauges}:
        raise BadInput(f'"{min(taken)}" is the gauge of another node: choose another id')
    for other in running.rules:
        if other.name == rule.name and other.origin is Origin.USER:
            raise BadInput(f'"{rule.name}" is the user\'s own rule, which is never changed')
        if _does(other) == _does(rule):
            raise BadInput(f'the rule "{other.name}" ({other.state}) is the same')
    if sum(it.origin is Origin.LEARNED for it in running.rules) >= MAX_LEARNED_RULES:
        raise BadInput(f"there are {MAX_LEARNED_RULES} learned rules already: retire one")


def _does(rule: Rule) -> object:
    trigger = {meaning(it.expression) for it in rule.trigger}
    return trigger, rule.action.text, rule.hold_s
