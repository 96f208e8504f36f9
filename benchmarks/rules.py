"""Rule evaluation: one observation in, its commands out, beside a plain loop over the triggers."""

import operator
import random
from collections.abc import Callable
from functools import partial

from benchmarks.report import Report, Target, Timing, time_in_turns
from saccade_core.commands import Command, Origin
from saccade_core.observations import Observation, ProbeKey, Reading
from saccade_core.rules import Reflexes, RuleFile, RuleTable, Table, parse_table

FEW, MANY = 100, 1_000
ROUNDS = 300
BUDGET_MS = 1.0
NOISE = 1.2  # a linear cost sits right on its limit, where chance alone would decide

_COMPARE: dict[str, Callable[[float, float], bool]] = {"<": operator.lt, ">": operator.gt}
_ALL, _ONE = "every gauge changes", "one gauge changes"


class PlainLoop:
    """What one would write first: on each observation, test every trigger for a rising edge."""

    def __init__(self, table: Table) -> None:
        self._values: dict[ProbeKey, float] = {}
        self._held = [False] * len(table.rules)
        self._rules = [
            (rule, [(c.gauge.probe.key, _COMPARE[c.comparison], c.threshold) for c in rule.trigger])
            for rule in table.rules
        ]

    def step(self, seen: Observation) -> list[Command]:
        values, commands = self._values, []
        values.update((reading.probe, reading.value) for reading in seen.readings)
        for index, (rule, checks) in enumerate(self._rules):
            holds = all(key in values and test(values[key], limit) for key, test, limit in checks)
            if holds and not self._held[index]:
                commands.append(Command(seen.t, rule.action.text, Origin.USER, rule.name))
            self._held[index] = holds
        return commands


def run() -> Report:
    fired: dict[str, list[int]] = {}
    timings: dict[str, Timing] = {}
    for case in (_ALL, _ONE):
        calls: dict[str, Callable[[int], object]] = {}
        for count in (FEW, MANY):
            files = (RuleFile("bench.toml", _rule_file(count)),)
            table, reflexes = parse_table(files), Reflexes()
            reflexes.step(RuleTable(1, files))
            scene = _scene(table, changing=count if case == _ALL else 1)
            for who, step in ("saccade", reflexes.step), ("plain loop", PlainLoop(table).step):
                name = _name(who, count, case)
                calls[name] = partial(_play, step, scene, fired.setdefault(name, []))
        timings |= {timing.name: timing for timing in time_in_turns(calls, ROUNDS)}
    few_ms, many_ms = (timings[_name("saccade", count, _ALL)].median_ms for count in (FEW, MANY))
    growth, linear = many_ms / few_ms, MANY / FEW
    ours, theirs = ([n for name, n in fired.items() if who in name] for who in ("saccade", "loop"))
    targets = [
        Target(f"{few_ms:.3f} ms at {FEW} rules (target: {BUDGET_MS:g} ms)", few_ms < BUDGET_MS),
        Target(
            f"{linear:g}x the rules take {growth:.1f}x the time "
            f"(target: linear, or up to {linear * NOISE:g}x with noise)",
            growth <= linear * NOISE,
        ),
        Target(
            f"{sum(map(sum, ours)):,} firings (target: the plain loop's, in every round)",
            ours == theirs,
        ),
    ]
    note = (
        "Each rule has a gauge of its own, which jumps at random: about one change in five fires."
    )
    return Report("Rule evaluation", list(timings.values()), targets, [note])


def _name(who: str, count: int, case: str) -> str:
    return f"{who}, {count:,} rules, {case}"


def _play(
    step: Callable[[Observation], list[Command]],
    scene: list[Observation],
    fired: list[int],
    index: int,
) -> None:
    fired.append(len(step(scene[(index + 1) % len(scene)])))  # the warm-up plays the first


def _rule_file(count: int) -> str:
    return "".join(
        f'[gauge.g{index}]\nregion = [{index}, 0, 8, 8]\ncolor = "#d02020"\n'
        f'[[rule]]\ntrigger = {{ g{index} = "{">0.7" if index % 2 else "<0.3"}" }}\n'
        f'action = "k left"\n'
        for index in range(count)
    )


def _scene(table: Table, changing: int) -> list[Observation]:
    """Every gauge at first; then, at 60 Hz, new values for `changing` of them."""
    chance = random.Random(0)
    keys = [probe.key for probe in table.probes]
    frames = [keys, *(chance.sample(keys, changing) for _ in range(ROUNDS))]
    return [
        Observation(frame / 60, tuple(Reading(key, chance.random()) for key in changed))
        for frame, changed in enumerate(frames)
    ]
