"""Parses rule files into one table."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from saccade_core.errors import quoted
from saccade_core.rules.definitions import (
    FORMAT_VERSION,
    MAX_GAUGES,
    MAX_RULES,
    Gauge,
    Place,
    Rule,
    RuleFile,
    Table,
)
from saccade_core.rules.expressions import MAX_WINDOWS, WINDOWS, Reference, meaning, timed_parts
from saccade_core.rules.parsing import values
from saccade_core.rules.parsing.document import TomlValue, load
from saccade_core.rules.parsing.gauges import read_gauges
from saccade_core.rules.parsing.rule import read_rule
from saccade_core.rules.warnings import doubts_about

_SECTIONS = ("version", "gauge", "rule")


@lru_cache(maxsize=2)  # lets a watcher thread pay for the parse before the reflexes need it
def parse_table(files: tuple[RuleFile, ...]) -> Table:
    """One table from all the files, in order. Raises `BadInput` as `FILE:LINE: cause`."""
    gauge_entries: list[TomlValue] = []
    rule_entries: list[TomlValue] = []
    for file in files:
        sections = _sections(file)
        gauge_entries += _by_line(
            each for section in sections["gauge"] for each in section.entries("[gauge.hp]")
        )
        rule_entries += _by_line(each for section in sections["rule"] for each in section.items())
        _check_count(gauge_entries, MAX_GAUGES, "gauges")
        _check_count(rule_entries, MAX_RULES, "rules")
    gauges = read_gauges(gauge_entries)
    rules = _rules(rule_entries, gauges)
    by_name = tuple(gauges[name] for name in sorted(gauges))
    compared = (it.gauge for rule in rules for it in rule.conditions)
    _check_windows((*by_name, *compared, *(it for rule in rules for it in rule.action.gauges)))
    return Table(by_name, rules, doubts_about(rules, gauges))


def gauge_names(file: RuleFile) -> set[str]:
    """Those that it defines. Its rules may need another file's too."""
    return {it.key for section in _sections(file)["gauge"] for it in section.entries("[gauge.hp]")}


def _sections(file: RuleFile) -> dict[str, list[TomlValue]]:
    """TOML keeps `[[rule]]` and `[[Rule]]` apart, so one section can come in several parts."""
    entries = list(load(file).entries("[[rule]]"))
    sections = {key: [entry for entry in entries if entry.key == key] for key in _SECTIONS}
    for entry in sections["version"]:  # first: a later format would look like misspelt keys
        if values.whole(entry, 1, 1_000_000) > FORMAT_VERSION:
            raise entry.error(f"is a later format than {FORMAT_VERSION}: upgrade saccade")
    for entry in entries:
        if entry.key in ("trigger", "action"):
            raise entry.error("is outside any rule: put a [[rule]] line above it")
        if entry.key not in sections:
            raise entry.unknown(_SECTIONS)
        if entry.key == "rule" and not isinstance(entry.value, list):
            raise entry.place.error("start each rule with [[rule]], in double brackets")
        if entry.key == "gauge" and not isinstance(entry.value, dict):
            raise entry.place.error("start each gauge with its name, as in [gauge.hp]")
    return sections


def _by_line(entries: Iterable[TomlValue]) -> list[TomlValue]:
    return sorted(entries, key=lambda entry: entry.place.line)


def _check_count(entries: list[TomlValue], limit: int, things: str) -> None:
    if len(entries) > limit:
        raise entries[limit].place.error(f"too many {things}: the limit is {limit:,}")


def _check_windows(gauges: Iterable[Gauge]) -> None:
    windows: set[object] = set()
    for gauge in (it for it in gauges if it.expression):
        windows.update(meaning(it) for it in timed_parts(Reference(gauge)) if it.name in WINDOWS)
        if len(windows) > MAX_WINDOWS:
            raise gauge.place.error(f"too many different windows: the limit is {MAX_WINDOWS}")


def _rules(entries: list[TomlValue], gauges: Mapping[str, Gauge]) -> tuple[Rule, ...]:
    rules = []
    named_at: dict[str, Place] = {}
    for position, entry in enumerate(entries, start=1):
        rule = read_rule(entry, position, gauges)
        place = entry.fields("[[rule]]")["id"].place if rule.id else entry.place
        if rule.name in named_at:
            cause = f"the rule at {named_at[rule.name]} is also called {quoted(rule.name)}"
            raise place.error(f"{cause}: give each rule its own id")
        named_at[rule.name] = place
        rules.append(rule)
    return tuple(rules)
