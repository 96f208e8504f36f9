"""`saccade rules`."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from saccade.cli import options
from saccade_core.errors import BadInput

if TYPE_CHECKING:
    from saccade.learning.learned_rules import LearnedRules
    from saccade.learning.rule_history import Version

JSON_VERSION = 1

app = typer.Typer(no_args_is_help=True, help="Check rule files, and review learned rules.")

Id = Annotated[str, Argument(metavar="ID", help="As `saccade rules list` shows it.")]


@app.command()
def check(file: Annotated[Path, Argument(metavar="FILE")]) -> None:
    """Print a rule file in normal form, or say what is wrong with it and where.

    saccade rules check rules/health_bar.toml
    """
    from saccade_core.rules import parse_table, render_table
    from saccade_core.rules.sources import check_slices
    from saccade_drivers.rule_files import read_rule_file

    table = parse_table((read_rule_file(file),))
    check_slices(table)
    for warning in table.warnings:
        logging.warning("%s", warning)
    print(render_table(table), end="")


def _as_json(**listed: object) -> list[str]:
    return [json.dumps({"version": JSON_VERSION, **listed})]


@app.command("list")
def list_rules(
    history: Annotated[bool, Option("--history", help="List the table's versions.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    config: options.Config = None,
    home: options.Home = None,
) -> None:
    """Show the home's rules, and each learned one with its state and evidence.

    saccade rules list --history
    """
    from saccade_core.rules import parse_table

    learned_rules = _learned_rules(home, config)
    if history:
        versions = list(learned_rules.history.newest_first())[::-1]
        rows = [version.model_dump(exclude={"table"}) for version in versions]
        told = [*map(_told, versions)] or ["No versions yet."]
        _print(_as_json(history=rows) if as_json else told)
        return
    learned = {it.id: it for it in learned_rules.learned()}
    rows, lines = [], []
    for rule in parse_table((learned_rules.file(),)).rules:
        state = rule.state if rule.enabled else "disabled"
        row: dict[str, object] = {"id": rule.name, "origin": rule.origin, "state": state}
        row["action"] = rule.action.text
        lines.append(f"{rule.name}  {rule.origin}, {state}: {rule.action.text}")
        if it := learned.get(rule.name):
            score = it.score
            row |= {"text": it.text, "reason": it.reason, "evidence": it.evidence}
            row |= score.model_dump() | {"confidence": score.confidence if score.judged else None}
            outcomes = f"{score.helped} of {score.judged} firings had the expected outcome"
            about = (
                it.reason,
                *it.evidence.splitlines(),
                score.shadow,
                outcomes * bool(score.judged),
            )
            when = [line for line in it.text.splitlines() if line.startswith("trigger")]
            lines += [f"    {line}" for line in (*when, *about) if line]
        rows.append(row)
    _print(
        _as_json(rules=rows) if as_json else lines or [f"{learned_rules.path} has no rules yet."]
    )


@app.command()
def backtest(
    rule: Annotated[
        str, Argument(metavar="RULE", help="The id of one of the home's rules, or a rule file.")
    ],
    bags: Annotated[
        list[Path] | None, Argument(metavar="[BAG]...", help="By default, the home's latest.")
    ] = None,
    config: options.Config = None,
    home: options.Home = None,
) -> None:
    """Say when a rule would have fired in recorded runs, with its conflicts and its precision.

    saccade rules backtest new.toml bags/20270104-093000-5f2c1a
    """
    from saccade.learning import bag_backtest
    from saccade_core.rules import parse_table
    from saccade_drivers.rule_files import read_rule_file

    learned_rules = _learned_rules(home, config)
    table = parse_table((learned_rules.file(),))
    rules = [it for it in table.rules if it.name == rule]
    if not rules and not Path(rule).exists():
        raise BadInput(
            f'"{rule}" is no file, and no rule of {learned_rules.path}: see `saccade rules list`'
        )
    if not rules:
        table = parse_table((read_rule_file(Path(rule)),))
        rules = list(table.rules)
    if not (paths := bags or bag_backtest.latest_parts(learned_rules.path.parents[1])):
        raise BadInput(
            f"{learned_rules.path.parents[1] / 'bags'} holds no run: record one, or name a bag"
        )
    for each in rules:
        tested = bag_backtest.backtest(each, table, paths)
        lines = [*tested.report(), tested.objection and f"doubtful: {tested.objection}"]
        _print([f"{each.name}: {each.action.text}", *(f"    {line}" for line in lines if line)])


@app.command()
def approve(rule: Id, config: options.Config = None, home: options.Home = None) -> None:
    """Let a learned rule act. Its input still needs --arm.

    saccade rules approve dodge
    """
    _report(_learned_rules(home, config).approve(rule), f"{rule} is live already.")


@app.command()
def reject(rule: Id, config: options.Config = None, home: options.Home = None) -> None:
    """Retire a learned rule. It stays in the history.

    saccade rules reject dodge
    """
    _report(_learned_rules(home, config).retire(rule, "rejected"), "")


@app.command()
def rollback(
    target: Annotated[
        str,
        Argument(
            metavar="[VERSION | ID]", help="A version to return to, or one rule to take back."
        ),
    ] = "",
    config: options.Config = None,
    home: options.Home = None,
) -> None:
    """Undo the last change to the learned rules. Your own rules stay as they are.

    saccade rules rollback
    """
    learned_rules = _learned_rules(home, config)
    version = (
        learned_rules.roll_back(int(target))
        if target.isdecimal()
        else learned_rules.roll_back(only=target)
    )
    _report(version, "The learned rules are already as they were then.")


def _learned_rules(home: str | None, config: Path | None) -> "LearnedRules":
    from saccade.learning.learned_rules import LearnedRules
    from saccade.settings import layers

    return LearnedRules(Path(layers.load({"home": home}, config).home))


def _told(version: "Version") -> str:
    what = " ".join((version.act, ", ".join(version.subjects))).strip()
    why = "".join(f": {it}" for it in (version.reason, *version.evidence.splitlines()[:1]) if it)
    return f"{version.number:4}  {version.time}  {version.by}: {what}{why}"


def _report(version: "Version | None", unchanged: str) -> None:
    _print([_told(version).strip() if version else unchanged])


def _print(lines: list[str]) -> None:
    """A model wrote some of this, so it gets no say over the terminal."""
    for line in lines:
        print("".join(it if it.isprintable() else " " for it in line))
