"""Windows, `age` and `known`: their values, and that rules fire on time with no readings."""

import math
import random

import pytest

from saccade_core.carryover import Carryover
from saccade_core.observations import HEARD, TALLY, Kind, Observation, Probe, Reading
from saccade_core.rules import Reflexes, RuleFile, RuleTable
from saccade_core.rules.histories import SLOTS, WINDOW_OF

X, Y = (Probe(Kind.NAMED, text=it).key for it in "xy")


def table(trigger, *more):
    text = "\n".join(["[[rule]]", f'trigger = "{trigger}"', 'action = "k a"', *more])
    return RuleTable(1, (RuleFile("r.toml", text),))


class Run:
    """Ticks only when the core asks."""

    def __init__(self, trigger, *more, start_t=0.0):
        self.core, self.fired, self.ticks, self._counts = Reflexes(), [], 0, {X: 0, Y: 0}
        self.core.step(table(trigger, *more))
        silence = ((HEARD, -math.inf), (TALLY, 0))
        self.observe(start_t, *(Reading(k.of_device(d), v) for k in (X, Y) for d, v in silence))

    def observe(self, t, *readings):
        self.fired += [it.t for it in self.core.step(Observation(t, readings))]

    def until(self, t):
        while (due := self.core.due) is not None and due < t - 1e-6:
            self.ticks += 1
            self.observe(due)
        return self.fired

    def hear(self, t, value=1.0, key=X):
        self.until(t)
        self._counts[key] += 1
        count = Reading(key.of_device(TALLY), self._counts[key])
        self.observe(t, Reading(key, value), Reading(key.of_device(HEARD), t), count)


@pytest.mark.parametrize(
    ("trigger", "messages", "expected"),
    [
        ("age(x) > 5s", [(0.3, 1)], 5.301),
        ("age(x) > 100s", [], 2),
        ("not known(x)", [], 2),
        ("not known(x)", [(0.5, 1), (0.7, math.nan)], 0.7),
        ("hz(x, 1s) < 8", [], 2),
        ("hz(x, 2s) < 8", [(1.5 + n / 10, 1) for n in range(40)], 5.901),
        ("mean(x, 10s) > 0.5", [(0, 0), (20, 1)], 25.001),
        ("mean(x, 10s) < 2", [(0, math.inf), (1, 1)], 11),
        ("highest(x, 5s) < 1", [(0, 0), (1, 9), (1, 0)], 6),
        ("lowest(x, 5s) > 1", [(0, 2), (3, math.nan), (4, 2)], 9),
        ("abs(rate(x, 2s)) < 0.1", [(0, 0), (1, 5)], 3),
        ("highest(x, 1s) - lowest(x, 1s) == 0", [(0, 0), (0.5, 1)], 1.5),
    ],
)
def test_a_rule_fires_once_and_on_time_with_few_ticks(trigger, messages, expected):
    run = Run(trigger)
    for t, value in messages:
        run.hear(t, value)
    assert run.until(10_000) == [pytest.approx(expected)]
    assert run.ticks < 20


def test_a_mean_whose_values_are_all_on_one_side_needs_no_tick():
    run = Run("mean(x, 1s) > 5")
    for n in range(30):
        run.hear(n / 10, n % 3)
    assert run.core.due is None
    run.hear(3, 9)
    assert run.until(10) == [pytest.approx(3.489)]  # 4.2 at 3.4 s, and 9 more a second


def test_a_gauge_that_is_slow_to_come_gives_no_alert():
    run = Run("not known(x) or age(x) > 1s or hz(x, 1s) < 8")
    for n in range(100):
        run.hear(1.8 + n / 10)
    assert run.fired == []


def test_a_long_window_of_hz_starts_at_the_first_message():
    run = Run("hz(x, 10s) < 8")
    for n in range(150):
        run.hear(4 + n / 10)
    assert run.fired == []


def test_a_count_that_starts_again_repeats_no_reading():
    run = Run("x > 0", 'repeat = "reading"')
    run.hear(1)
    run.hear(2)
    run.observe(3, Reading(X.of_device(TALLY), 0))
    assert run.fired == [1, 2]


@pytest.mark.parametrize(
    "unanswered",
    ["age(y) > age(x)", "max(age(x), age(y)) > age(x)", "age(y) / 60 > age(x) / 60"],
)
def test_a_request_with_a_prompt_reply_needs_no_polling(unanswered):
    run = Run(f"age(x) > 5s and {unanswered}")
    run.hear(3)
    run.hear(3.002, key=Y)
    run.hear(500)
    assert run.until(1000) == [505.001] and run.ticks < 30


def test_the_hz_and_the_rate_of_a_steady_topic_do_not_jitter():
    run, chance = Run("abs(hz(x, 2s) - 10) > 0.1 or abs(rate(x, 1s) - 3) > 1e-6"), random.Random(1)
    for n in range(300):
        t = n / 10 + chance.uniform(0, 0.01)
        run.hear(t, 3 * t)
    assert run.fired == [] and run.ticks < 5


@pytest.mark.parametrize("slow_hz", [1, 3, 5, 6, 7])
def test_a_topic_that_slows_down_fires_once(slow_hz):
    chance = random.Random(slow_hz)
    for _ in range(10):
        run = Run("hz(x, 2s) < 8")
        for t in [n / 10 for n in range(30)] + [3 + n / slow_hz for n in range(4 * slow_hz)]:
            run.hear(t + chance.uniform(0, 0.02))
        assert run.fired == [pytest.approx(3 + 4 / (10 - slow_hz), abs=0.2)]


@pytest.mark.parametrize(
    "trigger",
    [
        "mean(x, 1s) > mean(x, 3s) + 0.1",
        "mean(x, 200ms) > 0.6",
        "mean(x, 300ms) > x + 0.2",
        "rate(x, 1s) * 2 < -0.5 or hz(x, 1s) == 0 or hz(x, 2s) > 3",
        "hypot(lowest(x, 700ms), age(x)) > 0.5 and highest(x - 1, 200ms) != 0",
        "1 / (age(x) - 0.5) > 4",
    ],
)
def test_the_forecast_agrees_with_judging_every_millisecond(trigger):
    chance = random.Random(trigger)
    times = sorted(chance.sample(range(1, 8000), 20))
    messages = {ms: chance.choice([0, 1, chance.uniform(-1, 1)]) for ms in times}
    lazy, polled = Run(trigger), Run(trigger)
    for ms in range(1, 10_000):
        if ms in messages:
            lazy.hear(ms / 1000, messages[ms])
            polled.hear(ms / 1000, messages[ms])
        else:
            (state,) = polled.core._reflexes
            state.forecast, polled.core._checks = None, {state: 0.0}
            polled.observe(ms / 1000)
    assert lazy.until(10) == polled.fired != []


@pytest.mark.parametrize("name", WINDOW_OF)
def test_a_window_stays_small_and_true_at_any_rate(name):
    chance, values = random.Random(0), []
    window = WINDOW_OF[name](lambda t: values[-1], 1.0)
    for n in range(30_000):
        values.append({"hz": n, "lowest": n, "highest": -n, "rate": n}.get(name, chance.random()))
        window.update(n / 10_000)
    last = values[-10_001:]
    true = {"mean": sum(last) / len(last), "lowest": min(last), "highest": max(last)}
    assert window.at(2.9999) == pytest.approx(true.get(name, 10_000), rel=2e-3)
    assert len(window._times) <= 4 * SLOTS


def test_a_reload_keeps_a_window_that_has_filled():
    run = Run("mean(x, 60s) > 5")
    run.hear(0, 2)
    run.until(100)
    run.observe(100)
    run.core.step(table("mean(x, 60000ms) > 1"))
    assert run.until(101) == [100]


@pytest.mark.parametrize("trigger", ["not known(y)", "hz(y, 5s) < 1", "mean(x, 5s) > 0"])
def test_a_restart_does_not_fire_again(trigger):
    dead = Run(trigger)
    dead.hear(0)
    assert len(dead.until(50)) == 1
    heir = Run.__new__(Run)
    heir.core, heir.fired, heir.ticks = Reflexes(), [], 0
    heir.core.step(table(trigger))
    heir.core.step(Carryover.of(dead.core.carryover()))
    heir.observe(50, Reading(X, 1), Reading(Y.of_device(TALLY), 0))
    assert heir.until(100) == []
