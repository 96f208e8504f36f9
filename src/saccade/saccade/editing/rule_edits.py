"""Saves, pauses and deletes rules, in the file that each is in. All raise `BadInput`."""

from collections.abc import Callable
from pathlib import Path

import tomlkit

from saccade.editing import blocks, rule_drafts
from saccade.editing.change_log import ChangeLog, LoggedChange
from saccade.editing.rule_drafts import Draft, table_files
from saccade.editing.rule_form import set_fields, with_fields
from saccade.home import files
from saccade.learning.learned_rules import LearnedRules
from saccade.learning.rule_history import Version
from saccade.settings import Settings
from saccade_core.errors import BadInput
from saccade_core.observations import Source
from saccade_core.rules import Rule, check_sources, parse_table
from saccade_core.rules.describing import trigger_in_words


def rewrite(settings: Settings, path: Path, change: Callable[[str], str]) -> tuple[str, str]:
    """Only with a text that the agent would load. Gives the text before and after."""
    paths = rule_drafts.paths_of(settings)
    if not (own := next((it for it in paths if it.resolve() == path.resolve()), None)):
        raise BadInput(f"{path} is not among this agent's rule files now")

    def checked(text: str) -> str:
        table = parse_table(table_files(settings, own, text := change(text)))
        rule_drafts.output_doubts(table, settings)
        return text

    with files.locked(paths[-1].parent):  # as Reflect does
        return files.edit(own, checked)


def save(settings: Settings, draft: Draft, sources: tuple[Source, ...] = ()) -> LoggedChange:
    checked = rule_drafts.check(settings, draft, sources)
    if checked.errors:
        raise BadInput(str(checked.errors[0]))
    path = rule_drafts.path_of(settings, draft.file)
    texts = rewrite(settings, path, lambda text: rule_drafts.applied(settings, draft, text))
    names = ", ".join(map(_called, checked.rules))
    summary = f"{'Changed' if draft.base else 'Added'} the rule {names}"
    return _logged(settings, f"Edited {path.name}" if draft.whole else summary, path, texts)


def pause(
    settings: Settings, name: str, text: str, *, paused: bool, sources: tuple[Source, ...] = ()
) -> LoggedChange:
    """`text` is the rule's as the person saw it, by `fingerprint`."""
    enabled = {"enabled": False if paused else None}
    rule, path = _found(settings, name, text)

    def change(saved: str) -> str:
        if own := rule_drafts.block_of(_found(settings, name, text)[0], blocks.blocks_of(saved)):
            written = with_fields(own.text, blocks.fields_of(own.text) | enabled)
            saved = blocks.with_blocks(saved, [own], [own._replace(text=written)])
        else:
            saved = _inline(settings, saved, rule, lambda it, at: set_fields(it[at], enabled))
        if not paused:  # nothing has checked its region while it was off
            check_sources(parse_table(table_files(settings, path, saved)), sources)
        return saved

    summary = f"{'Paused' if paused else 'Resumed'} the rule {_called(rule)}"
    return _logged(settings, summary, path, rewrite(settings, path, change))


def delete(settings: Settings, name: str, text: str) -> LoggedChange:
    """With the gauges that nothing else reads. The comments round them stay."""
    rule, path = _found(settings, name, text)

    def change(saved: str) -> str:
        found = blocks.blocks_of(saved)
        if own := rule_drafts.block_of(_found(settings, name, text)[0], found):
            saved = blocks.with_blocks(saved, [own], [])
        else:
            saved = _inline(settings, saved, rule, lambda it, at: it.pop(at))
        names = {it.name for it in rule.gauges}
        gauges = [it for it in found if it.kind == "gauge" and it.name in names]
        table = parse_table(table_files(settings, path, saved))
        read = rule_drafts.gauges_read(table, but=gauges)
        return blocks.with_blocks(saved, [it for it in gauges if it.name not in read], [])

    summary = f"Deleted the rule {_called(rule)}"
    return _logged(settings, summary, path, rewrite(settings, path, change))


def approve(settings: Settings, name: str, text: str) -> LoggedChange:
    _found(settings, name, text)
    learned = LearnedRules(Path(settings.home))
    return _of_version(settings, f"Approved the learned rule {name}", learned.approve(name))


def retire(settings: Settings, name: str) -> LoggedChange:
    version = LearnedRules(Path(settings.home)).retire(name, "rejected on the page")
    return _of_version(settings, f"Retired the learned rule {name}", version)


def fingerprint(rule: Rule) -> str:
    """A rule without an id goes by its position, which an edit of the file may give to another."""
    return f"{trigger_in_words(rule)} {rule.action.text} {[it.probe.key for it in rule.gauges]}"


def _found(settings: Settings, name: str, text: str) -> tuple[Rule, Path]:
    rule = rule_drafts.rule_named(parse_table(table_files(settings)), name)
    if fingerprint(rule) != text:
        raise BadInput(f"the rule {name} has changed since the page showed it: read it again")
    return rule, Path(rule.action.place.path)


def _inline(
    settings: Settings,
    text: str,
    rule: Rule,
    change: Callable[[tomlkit.items.Array, int], object],
) -> str:
    """Of a file that has its rules as `rule = [{…}, {…}]`."""
    rules = parse_table(table_files(settings)).rules
    names = [it.name for it in rules if it.action.place.path == rule.action.place.path]
    document = tomlkit.parse(text)
    (listed,) = (it for it in document.values() if isinstance(it, tomlkit.items.Array))
    change(listed, names.index(rule.name))
    return document.as_string()


def _called(rule: Rule) -> str:
    return rule.id or f"for {trigger_in_words(rule)}"


def _of_version(settings: Settings, summary: str, version: Version | None) -> LoggedChange:
    if not version:
        raise BadInput("it is so already")
    learned = LearnedRules(Path(settings.home))
    before = learned.history[max(it for it in learned.history.numbers() if it < version.number)]
    return _logged(settings, summary, learned.path, (before.table, version.table))


def _logged(settings: Settings, summary: str, path: Path, texts: tuple[str, str]) -> LoggedChange:
    return ChangeLog(Path(settings.home)).record_file("rules", summary, path, texts)
