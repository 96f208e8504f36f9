"""The players of the game benchmark. Each works the keyboard of one X display."""

import json
import random
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import game_doom
from benchmarks.game_doom import Episode
from benchmarks.observed_agent import START_S, armed_agent
from benchmarks.processes import last_words, running
from saccade_core.errors import Unavailable
from saccade_drivers.x11.connection import connect
from saccade_drivers.x11.keyboard import Keyboard
from testbed.xvfb import xvfb


@dataclass(frozen=True)
class Blind:
    """Holds one of its moves after another, at random, without seeing the screen."""

    name: str
    moves: tuple[tuple[str, ...], ...]  # each is the keys that are down together
    hold_s: float = 0.5

    @contextmanager
    def playing(self, display: str, scratch: Path) -> Iterator[None]:
        over = threading.Event()
        connection = connect(display)
        with closing(connection), ThreadPoolExecutor(1) as thread:
            keyboard, chance = Keyboard(connection), random.Random(self.name)

            def play() -> None:
                while not over.is_set():
                    move = chance.choice(self.moves)
                    for key in move:
                        keyboard.press(key)
                    connection.flush()
                    over.wait(self.hold_s)
                    for key in move:
                        keyboard.release(key)
                connection.sync()

            played = thread.submit(play)
            try:
                yield
            finally:
                over.set()
            played.result()  # a player that broke must not pass for one that lost


@dataclass(frozen=True)
class Product:
    name: str
    rules: Path

    def playing(self, display: str, scratch: Path) -> AbstractContextManager[object]:
        return armed_agent(self.rules, display, scratch)


def play(player: Blind | Product, seeds: Sequence[int]) -> list[Episode]:
    """An episode for each seed, on a display that holds only the game."""
    command = [sys.executable, "-P", "-m", game_doom.__name__, *map(str, seeds)]
    with TemporaryDirectory() as folder, xvfb(*game_doom.SIZE_PX) as display:
        log = Path(folder, "game.log")
        with (
            player.playing(display, Path(folder)),
            running(command, display, log) as game,
            suppress(subprocess.TimeoutExpired),
        ):
            game.wait(START_S + game_doom.LONGEST_S * len(seeds))
        results = [line for line in log.read_text().splitlines() if line.startswith("{")]
        if len(results) < len(seeds):
            raise Unavailable(f"the game ended early for {player.name}: {last_words(log)}")
    return [Episode(**json.loads(line)) for line in results]
