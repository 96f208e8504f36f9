"""Kills in a real game: rules/doom.toml through the whole graph, against blind players."""

import math
import os
import statistics
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks import game_doom
from benchmarks.game_doom import Episode
from benchmarks.game_players import Blind, Product, play
from benchmarks.report import Report, Target
from saccade_core.errors import BadInput, Unavailable

PRODUCT = "saccade"
FIRST_SEED = 1000  # the rules were developed on seeds below 10
LEAST_PACE = 0.95  # of real time: a game that drags gives a reflex longer to act

_MOVES = (("left",), ("right",), ("ctrl",), ("left", "ctrl"), ("right", "ctrl"))
RIVALS = {  # the best of each group is the one to beat
    "doing nothing": [Blind("nothing", ((),))],
    "random keys": [Blind(f"random, held {ms} ms", _MOVES, ms / 1000) for ms in (40, 80, 500)],
    "turning and firing blindly": [Blind("turn and fire", (("right", "ctrl"),))],
}

# Student's t for 95%, by degrees of freedom from 1. Beyond the table its last value errs wide.
_T_95 = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228)


@dataclass(frozen=True)
class Estimate:
    """A mean, and half the width of its 95% interval."""

    mean: float
    margin: float

    @classmethod
    def of(cls, samples: Sequence[float]) -> "Estimate":
        t = _T_95[min(len(samples) - 1, len(_T_95)) - 1]
        error = statistics.stdev(samples) / math.sqrt(len(samples))
        return cls(statistics.fmean(samples), t * error)

    def __str__(self) -> str:
        return f"{self.mean:.1f} ± {self.margin:.1f}"


def run(episodes: int = 6) -> Report:
    """The players play the same seeds side by side, each on a display of its own."""
    if episodes < 2:
        raise BadInput(f"{episodes} episodes give no interval: ask for 2 or more")
    game_doom.load_vizdoom()
    rules = Path(os.environ.get("_SACCADE_CHECKOUT", "."), "rules", "doom.toml").absolute()
    if not rules.is_file():
        raise Unavailable(f"{rules} is missing: run this benchmark in saccade's checkout")
    seeds = range(FIRST_SEED, FIRST_SEED + episodes)
    players: list[Blind | Product] = [Product(PRODUCT, rules)]
    players += [player for group in RIVALS.values() for player in group]
    with ThreadPoolExecutor(len(players)) as threads:
        games = {player.name: threads.submit(play, player, seeds) for player in players}
    played = {name: game.result() for name, game in games.items()}
    notes = [
        *_table(played),
        f"Means with 95% intervals, over seeds {seeds[0]} to {seeds[-1]}. "
        f"An episode has {game_doom.BULLETS} bullets.",
    ]
    return Report('Kills in ViZDoom\'s "defend the center"', [], judge(played), notes)


def judge(played: Mapping[str, Sequence[Episode]]) -> list[Target]:
    """A win is a lead, seed by seed, whose whole interval lies above zero."""
    kills = {name: [episode.kills for episode in episodes] for name, episodes in played.items()}
    targets = []
    for rival, group in RIVALS.items():
        best = max((kills[player.name] for player in group), key=sum)
        lead = Estimate.of([own - other for own, other in zip(kills[PRODUCT], best, strict=True)])
        which = f", at the best of {len(group)} hold times" if len(group) > 1 else ""
        claim = f"{lead} more kills than {rival}{which} (target: above 0)"
        targets.append(Target(claim, lead.mean > lead.margin))
    pace = min(_game_s(each) / sum(e.wall_s for e in each) for each in played.values())
    claim = f"the slowest game ran at {pace:.0%} of real time (target: {LEAST_PACE:.0%})"
    return [*targets, Target(claim, pace >= LEAST_PACE)]


def _table(played: Mapping[str, Sequence[Episode]]) -> list[str]:
    row = "{:20} {:>11} {:>13} {:>10}  {}".format
    rows = [row("player", "kills", "seconds alive", "presses/s", "kills by seed")]
    for name, episodes in played.items():
        kills = [episode.kills for episode in episodes]
        alive = Estimate.of([episode.game_s for episode in episodes])
        rate = sum(episode.presses for episode in episodes) / _game_s(episodes)
        scores = " ".join(map(str, kills))
        rows.append(row(name, str(Estimate.of(kills)), str(alive), f"{rate:.1f}", scores))
    return rows


def _game_s(episodes: Sequence[Episode]) -> float:
    return sum(episode.game_s for episode in episodes)
