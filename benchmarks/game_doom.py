"""Runs ViZDoom's "defend the center" in real time, in a window, for whoever is at the keyboard.

Left and Right turn, and Ctrl fires. There is an episode for each seed, or no end of them, and each
result is printed as a line of JSON. This program reads the score, but never plays.
"""

import argparse
import itertools
import json
import os
import tempfile
import time
from contextlib import chdir, closing, suppress
from dataclasses import asdict, dataclass
from importlib import import_module
from typing import Any

from saccade_core.errors import Unavailable
from saccade_drivers import extras
from saccade_drivers.x11.connection import connect

SIZE_PX = (640, 480)
TICS_PER_S = 35
LONGEST_S = 60  # of an episode, by the scenario's own rules
BULLETS = 26
INSTALL = extras.pip_command("--no-deps", "vizdoom==1.3.2")


@dataclass(frozen=True)
class Episode:
    seed: int
    kills: int
    presses: int  # of keys, as the game saw them
    game_s: float
    wall_s: float  # longer than game_s if the machine could not keep the game's pace


def load_vizdoom() -> Any:
    try:
        return import_module("vizdoom")
    except ImportError as error:
        raise Unavailable(f"ViZDoom is missing ({error}): {INSTALL}") from error


def _open(vizdoom: Any) -> Any:
    # Without a GPU, SDL would otherwise spend a core on software OpenGL to show a finished picture.
    os.environ |= {"SDL_RENDER_DRIVER": "software", "SDL_FRAMEBUFFER_ACCELERATION": "0"}
    os.environ["SDL_VIDEODRIVER"] = "x11"
    game = vizdoom.DoomGame()
    game.load_config(f"{vizdoom.scenarios_path}/defend_the_center.cfg")
    game.set_mode(vizdoom.Mode.ASYNC_SPECTATOR)  # the game waits for nobody, and obeys the keyboard
    game.set_screen_resolution(getattr(vizdoom.ScreenResolution, "RES_{}X{}".format(*SIZE_PX)))
    game.set_window_visible(True)
    game.add_game_args("+use_mouse 0")
    game.init()
    return game


def _watch(vizdoom: Any, game: Any, seed: int) -> Episode:
    game.set_seed(seed)
    game.new_episode()
    started, first_tic = time.monotonic(), game.get_episode_time()
    presses, before = 0, [0.0] * game.get_available_buttons_size()
    while not game.is_episode_finished():
        game.advance_action()
        now = game.get_last_action()
        presses += sum(is_down > was_down for was_down, is_down in zip(before, now, strict=True))
        before = now
    kills = int(game.get_game_variable(vizdoom.GameVariable.KILLCOUNT))
    game_s = (game.get_episode_time() - first_tic) / TICS_PER_S
    return Episode(seed, kills, presses, round(game_s, 2), round(time.monotonic() - started, 2))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.game_doom", description=__doc__)
    parser.add_argument("seeds", metavar="SEED", type=int, nargs="*")
    seeds = parser.parse_args().seeds or itertools.count()
    try:
        vizdoom = load_vizdoom()
        connect().close()  # the engine crashes if there is no display
    except Unavailable as error:
        parser.exit(2, f"{error}\n")
    with (
        suppress(KeyboardInterrupt, vizdoom.ViZDoomUnexpectedExitException),  # its window closed
        tempfile.TemporaryDirectory() as scratch,
        chdir(scratch),  # the engine leaves its settings in the working folder
        closing(_open(vizdoom)) as game,
    ):
        for seed in seeds:
            print(json.dumps(asdict(_watch(vizdoom, game, seed))), flush=True)


if __name__ == "__main__":
    main()
