"""The game benchmark's blind players and its referee."""

import sys
from contextlib import closing

import pytest

from benchmarks import game
from benchmarks.game_doom import Episode
from benchmarks.game_players import Blind
from saccade_core.errors import Unavailable
from testbed.canvas import Canvas
from testbed.desktop import eventually, keys_down


def test_a_blind_player_presses_its_keys_and_leaves_none_down(display, tmp_path):
    player = Blind("random", (("left",), ("right", "ctrl")), hold_s=0.02)
    with closing(Canvas(display)) as canvas, player.playing(display, tmp_path):
        eventually(lambda: set(canvas.pressed()) == {"left", "right", "ctrl"})
    assert keys_down(display) == set()


def test_an_interval_follows_students_t():
    assert str(game.Estimate.of([10, 20, 30, 40, 50, 60])) == "35.0 ± 19.6"


@pytest.mark.parametrize(
    ("own", "lucky", "wall_s", "met"),
    [
        ([20, 21, 22], [3, 2, 3], 10, [True, True, True, True]),
        ([20, 21, 22], [22, 20, 21], 10, [True, False, True, True]),
        ([1, 1, 26], [3, 2, 3], 10, [False, False, False, True]),
        ([20, 21, 22], [3, 2, 3], 11, [True, True, True, False]),
    ],
)
def test_a_win_must_be_clear_of_chance_and_of_the_best_random_player(own, lucky, wall_s, met):
    kills = {player.name: [0, 0, 0] for group in game.RIVALS.values() for player in group}
    kills |= {game.PRODUCT: own, game.RIVALS["random keys"][1].name: lucky}
    played = {name: [Episode(0, n, 0, 10, wall_s) for n in each] for name, each in kills.items()}
    assert [target.met for target in game.judge(played)] == met


def test_a_missing_game_is_named_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "vizdoom", None)
    with pytest.raises(Unavailable, match=r"pip install .*vizdoom"):
        game.run()
