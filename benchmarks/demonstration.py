"""Rules that are learned from a simulated player, against that player, through the whole graph."""

import statistics
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from benchmarks.observed_agent import on_screen
from benchmarks.processes import SACCADE, output_of
from benchmarks.report import Report, Target, Timing
from saccade.learning.learned_rules import LearnedRules
from testbed.cue_game import CUES, HEIGHT, WIDTH, Game, Press, at_random, delays, played
from testbed.cue_game_window import GameWindow
from testbed.xvfb import xvfb

DEMONSTRATIONS = 20
NEW_EVENTS = 60
SEED = 1000  # the learner was developed on seeds below 100
LEAST_SHARE = 0.95
ANSWER_WITHIN_S = 0.4

# By key: the delays, and the count of other presses.
Answers = Mapping[str, tuple[list[float], int]]


def run() -> Report:
    shown, new = Game(SEED, DEMONSTRATIONS), Game(SEED + 1, NEW_EVENTS)
    with (
        tempfile.TemporaryDirectory() as folder,
        xvfb(WIDTH, HEIGHT) as display,
        closing(GameWindow(display)) as window,
    ):
        taught, misled = Path(folder, "taught"), Path(folder, "misled")
        player = _demonstrate(window, display, taught, shown, played(shown.events, SEED))
        started = time.monotonic()
        account = _learn(taught / "home")
        learned_s = time.monotonic() - started
        for learned in LearnedRules(taught / "home").learned():
            output_of([*SACCADE, "rules", "approve", learned.id, "--home", str(taught / "home")])
        window.show(new, 0.0)
        with on_screen(["--arm"], display, taught):
            rules = _answers(new, window.play(new))
        _demonstrate(window, display, misled, shown, at_random(shown.events, SEED))
        account += [f"At random, {line}" for line in _learn(misled / "home")]
        false_rules = len(LearnedRules(misled / "home").learned())
    timings = [
        Timing(
            f"{cue}: {who}", [it * 1000 for it in answers[key][0]], events - len(answers[key][0])
        )
        for key, cue in CUES.items()
        for who, answers, events in (
            ("player", player, DEMONSTRATIONS),
            ("rule", rules, NEW_EVENTS),
        )
    ]
    notes = [*account, f"Learning from {shown.length_s:.0f} s of play took {learned_s:.0f} s."]
    title = f"Cue to key, after {DEMONSTRATIONS} demonstrations of each"
    return Report(title, timings, judge(player, rules, false_rules), notes)


def judge(player: Answers, rules: Answers, false_rules: int) -> list[Target]:
    """A press that comes before its cue answers nothing."""
    targets = []
    for key, cue in CUES.items():
        delays_s, others = rules[key]
        usual_s = statistics.median(player[key][0]) if player[key][0] else 0.0
        faster = sum(it < usual_s for it in delays_s)
        claim = (
            f"{cue}: {faster} of {NEW_EVENTS} new ones answered faster than the player, "
            f"with {others} other presses (target: {LEAST_SHARE:.0%})"
        )
        targets.append(Target(claim, faster >= LEAST_SHARE * NEW_EVENTS))
    claim = f"{false_rules} rules from random presses of {len(CUES)} keys (target: 0)"
    return [*targets, Target(claim, not false_rules)]


def _demonstrate(
    window: GameWindow, display: str, scratch: Path, game: Game, presses: Sequence[Press]
) -> Answers:
    scratch.mkdir()
    window.show(game, 0.0)
    with on_screen(["--demonstrate"], display, scratch):
        return _answers(game, window.play(game, presses))


def _answers(game: Game, arrived: Mapping[str, list[float]]) -> Answers:
    return {key: delays(game.events[key], arrived[key], ANSWER_WITHIN_S) for key in CUES}


def _learn(home: Path) -> list[str]:
    """What it says of each key."""
    (bag,) = (path for path in (home / "bags").iterdir() if path.is_dir())
    lines = output_of([*SACCADE, "learn", str(bag), "--home", str(home)]).splitlines()
    return [line[2:] for line in lines if line.partition(":")[0][2:] in CUES]
