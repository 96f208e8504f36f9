"""Edits of a rule file's text that leave every other line, and every comment, as it was."""

import re
from dataclasses import replace

from saccade_core.commands import Origin
from saccade_core.errors import BadInput
from saccade_core.rules import Rule, RuleFile, Table, parse_table, render_table
from saccade_core.rules.parsing.outline import KeyPath, outline_of

LEARNED_GAUGE = "  # learned"  # on its header: it goes when the last rule that reads it goes
_COMMENT = re.compile(r"""(?:[^#"']|"(?:[^"\\]|\\.)*"|'[^']*')*(#.*)""")


def learned_rules(file: RuleFile) -> dict[str, Rule]:
    return {it.name: it for it in parse_table((file,)).rules if it.origin is Origin.LEARNED}


def text_of(rule: Rule, table: Table) -> str:
    """The rule with the gauges that it reads, in normal form."""
    read = {gauge.name for gauge in rule.gauges}
    gauges = tuple(gauge for gauge in table.gauges if gauge.name in read)
    return render_table(Table(gauges, (rule,))).partition("\n\n")[2]


def appended(file: RuleFile, text: str) -> RuleFile:
    start = file.text.rstrip("\n") if file.text.strip() else "version = 1"
    return replace(file, text=f"{start}\n\n{text.strip()}\n")


def with_learned(file: RuleFile, rule: Rule, table: Table) -> RuleFile:
    """`table` is where the rule comes from. It takes the place of a learned rule of its id."""
    if rule.name in learned_rules(file):
        file = without(file, rule.name)
    present = parse_table((file,)).gauges
    text = text_of(rule, Table(tuple(it for it in table.gauges if it not in present)))
    return appended(file, re.sub(r"(?m)^\[gauge\..*", rf"\g<0>{LEARNED_GAUGE}", text))


def with_value(file: RuleFile, name: str, key: str, toml: str) -> RuleFile:
    path, lines = _path_of(file, name), file.text.split("\n")
    keys = {it[2]: at for it, at in outline_of(file).lines.items() if it[:2] == path and it[2:]}
    at = next((at for written, at in keys.items() if str(written).lower() == key), 0)
    if at:
        lines[at - 1] = f"{key} = {toml}  {_comment(lines[at - 1])}".rstrip()
    else:
        lines.insert(outline_of(file).lines[path], f"{key} = {toml}")
    return replace(file, text="\n".join(lines))


def without(file: RuleFile, name: str) -> RuleFile:
    file = _without_table(file, _path_of(file, name))
    table = parse_table((file,))
    read = {gauge.name for rule in table.rules for gauge in rule.gauges}
    for gauge in table.gauges:
        at = outline_of(file).lines.get(("gauge", gauge.name), 0)
        if at and gauge.name not in read and file.text.split("\n")[at - 1].endswith(LEARNED_GAUGE):
            file = _without_table(file, ("gauge", gauge.name))
    return file


def check_own_rules_kept(before: RuleFile, after: RuleFile) -> None:
    def own(file: RuleFile) -> list[Rule]:  # a position is no part of what a rule does
        rules = parse_table((file,)).rules
        return [replace(it, name=it.id) for it in rules if it.origin is Origin.USER]

    kept = own(before)
    if own(after)[: len(kept)] != kept:
        raise BadInput(f"{before.path}: the change would alter your own rules, so it is not made")


def _path_of(file: RuleFile, name: str) -> KeyPath:
    """That of a learned rule, which must have a `[[rule]]` line of its own."""
    learned = learned_rules(file)
    if name not in learned:
        known = f"choose from {', '.join(learned)}" if learned else "it has none"
        raise BadInput(f'{file.path}: no learned rule is called "{name}": {known}')
    line = learned[name].action.place.line
    starts = {at: it for it, at in outline_of(file).lines.items() if _is_rule(it) and at <= line}
    if not file.text.split("\n")[max(starts) - 1].lstrip().startswith("[["):
        raise BadInput(
            f"{file.path}:{line}: start this rule with [[rule]], so that it can be edited"
        )
    return starts[max(starts)]


def _is_rule(path: KeyPath) -> bool:
    return len(path) == 2 and str(path[0]).lower() == "rule"


def _without_table(file: RuleFile, path: KeyPath) -> RuleFile:
    lines, places = file.text.split("\n"), outline_of(file).lines
    first = places[path]
    last = max(at for it, at in places.items() if it[:2] == path)
    end = min((at for at in places.values() if at > last), default=len(lines) + 1)
    gone = (line.removesuffix(LEARNED_GAUGE) for line in lines[first - 1 : end - 1])
    comments = [comment for line in gone if (comment := _comment(line))]
    text = "\n".join([*lines[: first - 1], *comments, *lines[end - 1 :]])
    return replace(file, text=text.rstrip("\n") + "\n")


def _comment(line: str) -> str:
    found = _COMMENT.fullmatch(line)
    return found[1] if found else ""
