"""A rule that is being written: its text, and what is wrong with it, by line and by key."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from saccade.editing import blocks
from saccade.editing.blocks import Block, Conflict
from saccade.home import files
from saccade.settings import Settings
from saccade_core.errors import BadInput
from saccade_core.observations import Source
from saccade_core.rules import Rule, RuleFile, Table, check_sources, parse_table
from saccade_core.rules.definitions import named_in
from saccade_core.rules.parsing.document import load
from saccade_core.rules.parsing.outline import outline_of
from saccade_core.rules.ranges import threshold_faults

DRAFT = "(the draft)"
OWN_HEADER = "start each gauge with [gauge.NAME] and each rule with [[rule]], on a line of its own"


class Draft(BaseModel):
    text: str
    base: str = ""  # the text that it began as; empty for a new rule
    file: str = ""  # that it is in; empty for the home's
    whole: bool = False  # the text is the file's, and not one rule's with its gauges


class Problem(NamedTuple):
    message: str
    line: int = 0  # of the draft; 0 if it lies elsewhere
    column: int = 0
    field: str = ""  # as "gauge.level.region" or "rule.trigger"

    def __str__(self) -> str:
        return f"line {self.line}: " * bool(self.line) + self.message


@dataclass
class Checked:
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    rules: tuple[Rule, ...] = ()  # the draft's own
    table: Table = field(default_factory=Table)  # as it would be
    files: tuple[RuleFile, ...] = ()  # which give that table


def paths_of(settings: Settings) -> list[Path]:
    """The table's files. The home's is the last."""
    live = Path(settings.home, "rules", "live.toml")
    given = [Path(it).expanduser() for it in [settings.rules] if it]
    return [*(it for it in given if it.resolve() != live.resolve()), live]


def path_of(settings: Settings, file: str) -> Path:
    paths = paths_of(settings)
    if path := next((it for it in paths if str(it) == file), None) if file else paths[-1]:
        return path
    raise BadInput(f"{file} is no rule file of this agent")


def table_files(
    settings: Settings, path: Path | None = None, text: str = ""
) -> tuple[RuleFile, ...]:
    """As they are saved, but for the one at `path`, which has that text."""
    return tuple(
        RuleFile(str(it), text if it == path else files.read(it)) for it in paths_of(settings)
    )


def rule_named(table: Table, name: str) -> Rule:
    if not (rule := next((it for it in table.rules if it.name == name), None)):
        raise BadInput(f'there is no rule "{name}" any more')
    return rule


def block_of(rule: Rule, found: list[Block]) -> Block | None:
    """Among those of its file. None if it is written inline."""
    return next((it for it in found if it.start < rule.action.place.line <= it.end), None)


def draft_of(settings: Settings, name: str) -> Draft:
    """The rule as it is written, under those of its gauges that its own file defines."""
    saved = table_files(settings)
    rule = rule_named(parse_table(saved), name)
    file = next(it for it in saved if it.path == rule.action.place.path)
    found, read = blocks.blocks_of(file.text), {it.name for it in rule.gauges}
    if not (own := block_of(rule, found)):
        return Draft(text=file.text, base=file.text, file=file.path, whole=True)
    gauges = [it for it in found if it.kind == "gauge" and it.name in read]
    text = "\n\n".join(it.text for it in (*gauges, own)) + "\n"
    return Draft(text=text, base=text, file=file.path)


def applied(settings: Settings, draft: Draft, text: str) -> str:
    """`text`, which is its file's as it stands now, with the draft in it. Raises `BadInput`."""
    if draft.whole:
        return blocks.merged(draft.base, draft.text, text)
    base, mine = blocks.blocks_of(draft.base), blocks.blocks_of(draft.text)
    if dropped := [it for it in base if it.kind == "gauge" and not blocks.counterpart(it, mine)]:
        path = path_of(settings, draft.file)
        rest = _without(text, [it for it in base if it.kind == "rule"])
        shared = gauges_read(parse_table(table_files(settings, path, rest)), but=dropped)
        base = [it for it in base if it not in dropped or it.name not in shared]
    return blocks.with_blocks(text, base, _with_remarks(mine, draft.text))


def gauges_read(table: Table, but: list[Block]) -> set[str]:
    """By the rules, and by the `expr` gauges other than those."""
    others = (it for it in table.gauges if it.name not in {block.name for block in but})
    return {it.name for it in (*named_in(others), *(g for it in table.rules for g in it.gauges))}


def _with_remarks(found: list[Block], text: str) -> list[Block]:
    """A comment that is typed between the blocks goes into the file with the next one."""
    remarks = {at: it for at, it in blocks.loose_lines(text).items() if blocks.is_remark(it)}
    joined = []
    for block in found:
        above = [remarks.pop(at) for at in list(remarks) if at < block.start]
        below = remarks.values() if block is found[-1] else ()
        joined.append(block._replace(text="\n".join([*above, block.text, *below])))
    return joined


def _without(text: str, unwanted: list[Block]) -> str:
    """The other lines keep their numbers."""
    lines, present = text.split("\n"), blocks.blocks_of(text)
    for block in filter(None, (blocks.counterpart(it, present) for it in unwanted)):
        lines[block.start : block.end] = [""] * (block.end - block.start)
    return "\n".join(lines)


def check(settings: Settings, draft: Draft, sources: tuple[Source, ...] = ()) -> Checked:
    """With the rest of the table, as a clash with that would keep the next run from starting."""
    path = path_of(settings, draft.file)
    own = RuleFile(str(path.with_name(DRAFT)), draft.text)  # in the folder of its templates
    try:
        load(own)
        together = _together(settings, draft, path, own)
        table = parse_table(together)
        doubts = [*table.warnings, *(it for it in check_sources(table, sources) if sources)]
        doubts += output_doubts(table, settings)
        rules = tuple(it for it in table.rules if it.action.place.path == own.path)
        if not (rules or draft.whole):
            raise BadInput("there is no rule in it: add [[rule]], with a trigger and an action")
        parse_table(table_files(settings, path, applied(settings, draft, files.read(path))))
    except Conflict as error:
        return Checked([Problem(f"{error}: open it again, or choose another name")])
    except BadInput as error:
        return Checked([_located(str(error), own)])
    # A gauge that is changed may leave another rule's threshold out of reach.
    known = _causes(settings)
    faults = [
        f"{place}: {cause}"
        for rule in table.rules
        for place, cause in threshold_faults(rule)
        if cause not in known or (rule in rules and not draft.whole)
    ]
    errors = [_located(it, own) for it in faults]
    warnings = [_located(it, own) for it in doubts if it.startswith(own.path) and it not in faults]
    return Checked(errors, warnings, () if errors else rules, table, together)


def _together(settings: Settings, draft: Draft, path: Path, own: RuleFile) -> tuple[RuleFile, ...]:
    """The draft comes last, so that a clash is told on its own line."""
    if draft.whole:
        return tuple(own if it.path == str(path) else it for it in table_files(settings, path))
    for at, line in blocks.loose_lines(draft.text).items():
        if not (blocks.is_remark(line) or re.match(r"\s*version\s*=", line, re.IGNORECASE)):
            raise BadInput(f"{own.path}:{at + 1}: {OWN_HEADER}")
    mine = blocks.blocks_of(draft.text)
    base = blocks.blocks_of(draft.base)
    edited = [it for it in base if it.kind == "rule" or blocks.counterpart(it, mine)]
    return (*table_files(settings, path, _without(files.read(path), edited)), own)


def _causes(settings: Settings) -> set[str]:
    with suppress(BadInput):  # the draft is to mend the file
        rules = parse_table(table_files(settings)).rules
        return {cause for rule in rules for _, cause in threshold_faults(rule)}
    return set()


def output_doubts(table: Table, settings: Settings) -> list[str]:
    """As the agent checks a table that drives a robot. Raises `BadInput`."""
    if "ros" not in table.devices:
        return []
    from saccade.robot.declarations import check_no_feedback, misfits

    check_no_feedback(table, settings)
    return [cause for _, cause in misfits(table, settings)]


def _located(message: str, own: RuleFile) -> Problem:
    if not (found := re.match(rf"{re.escape(own.path)}:(\d+)(?::(\d+))?: ", message)):
        return Problem(message.replace(f"{own.path}:", "line "))
    line, key = int(found[1]), ""
    with suppress(BadInput):
        above = {at: it for it, at in outline_of(own).lines.items() if at <= line and it[1:]}
        path = above[max(above)][:3] if above else ()
        key = ".".join(it.strip().lower() for it in path if isinstance(it, str))
    cause = message[found.end() :].replace(f"{own.path}:", "line ")
    return Problem(cause, line, int(found[2] or 0), key)
