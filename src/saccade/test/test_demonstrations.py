"""`saccade learn`, on a game that is not the benchmark's, and a recording of real keys."""

from contextlib import closing

import pytest

from benchmarks import demonstration as benchmark
from saccade.bag.reader import Bag
from saccade.learning.demonstration import learn
from saccade.learning.learned_rules import LearnedRules
from saccade.learning.presses import strokes
from testbed.cue_game import CUES, Game, Press, at_random, delays, played
from testbed.cue_game_window import GameWindow
from testbed.demonstrations import Night, commands, painted, write_bag


def test_it_learns_rules_that_beat_the_player_and_none_from_random_presses(saccade, tmp_path):
    shown, new = Night(7, 20), Night(8, 40)
    presses = played(shown.events, 7) + at_random({"x": shown.events["f"]}, 7)
    presses += [Press(3.0, "z")]
    bag = write_bag(tmp_path / "bag", {"screen": shown.draw}, shown.length_s, presses)
    out = saccade("learn", bag, "--home", saccade.home).finish().out
    assert "# x: nothing predicts" in out and "# z: too few presses" in out
    assert "held-out presses" in out and "rules approve press_q" in out
    learned = LearnedRules(saccade.home).learned()
    assert {it.id for it in learned} == {"press_e", "press_f", "press_q"}
    assert (saccade.home / "rules/live.toml").read_text().count('state = "shadow"') == 3

    fired = commands(out, new.draw, new.length_s)
    for key, events in new.events.items():
        ahead_of_the_player, others = delays(
            events, [it.t for it in fired if it.rule == f"press_{key}"], within_s=0.2
        )
        assert len(ahead_of_the_player) >= 0.95 * len(events) and others <= 2, key


def test_a_key_that_is_held_for_as_long_as_its_cue_is_released_with_it(tmp_path):
    spans = [(2 + 3.1 * n + n * n % 5 / 4, 0.5 + n * 7 % 5 / 4) for n in range(14)]

    def draw(t):
        lit = any(0 <= t - start < length for start, length in spans)
        return painted([(0, 0, 160, 90, 0x303030, False), (40, 20, 30 * lit, 30, 0xE0C020, False)])

    presses = [Press(start + 0.25, "w", length) for start, length in spans]
    (finding,) = learn(Bag(write_bag(tmp_path / "bag", {"screen": draw}, 47, presses)))
    fired = commands("\n".join(it.text for it in finding.proposals), draw, 47)
    downs, ups = ([it.t for it in fired if it.rule == rule] for rule in ("press_w", "release_w"))
    assert downs == pytest.approx([start for start, _ in spans], abs=0.05)
    assert ups[-14:] == pytest.approx([start + length for start, length in spans], abs=0.05)


def test_a_run_records_real_keys_and_the_frames_between_them(saccade, display):
    game, presses = Game(1, 1), [Press(0.5, "a"), Press(1.0, "space", 0.4), Press(2.0, "h")]
    with closing(GameWindow(display)) as window:
        window.show(game, 0.0)
        run = saccade("run", "--sensor", "screen", "--demonstrate", "--glance", "off")
        run.ready().says("warning", "passwords included")
        window.play(game, presses)
        run.interrupt()
    bag = Bag(run.bag)
    recorded = strokes(bag)
    assert [it.key for it in recorded] == ["a", "space", "h"]
    assert all(it.down_t < it.up_t for it in recorded)
    assert sum(1 for _ in bag.entries({"footage"})) > 3 * len(presses)
    assert "too few presses" in saccade("learn", run.bag, "--home", saccade.home).finish().out


def test_a_bag_without_a_demonstration_is_bad_input(saccade, tmp_path):
    bag = write_bag(tmp_path / "bag", {}, 0, [Press(1.0, "a")])
    assert "--demonstrate" in saccade("learn", bag, "--home", saccade.home).finish(2).err
    assert not (saccade.home / "rules/live.toml").exists()


@pytest.mark.parametrize(("faster", "false_rules", "met"), [(57, 0, 4), (56, 0, 1), (57, 1, 3)])
def test_the_benchmark_counts_only_answers_ahead_of_the_player(faster, false_rules, met):
    player = dict.fromkeys(CUES, ([0.25], 0))
    rules = dict.fromkeys(CUES, ([0.01] * faster + [0.3] * (60 - faster), 0))
    assert sum(it.met for it in benchmark.judge(player, rules, false_rules)) == met
