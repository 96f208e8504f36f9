import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saccade_core.commands import Command, Origin, Scan
from saccade_core.errors import BadInput
from saccade_core.observations import Kind, Observation, Probe, Reading, Region, Source
from saccade_core.rules import MAX_SCANS, Reflexes, RuleFile, RuleTable

LOW = 'hp = "<0.3"'
OK = Probe(Kind.TEXT, text="OK")
SCAN = "scan cactus 10 20 30 40 dark>50 { k space }"


def rule(trigger=LOW, *lines, action="k left"):
    return "\n".join(["[[rule]]", f"trigger = {{ {trigger} }}", f"action = '{action}'", *lines, ""])


def table(*rules):
    return RuleTable(1, (RuleFile("r.toml", "".join(rules)),))


def running(*rules, sources=()):
    reflexes = Reflexes(sources)
    assert reflexes.step(table(*rules)) == []
    return reflexes


def named(name, value):
    return Reading(Probe(Kind.NAMED, text=name).key, value)


def seen(t, **gauges):
    return Observation(t, tuple(named(name, value) for name, value in gauges.items()))


def names(commands):
    return [command.rule for command in commands]


def firing_times(reflexes, hp_at):
    """Play the values of hp, with a tick whenever one is due, as the node does."""
    commands = []
    for t, hp in hp_at.items():
        while reflexes.due is not None and reflexes.due < t:
            commands += reflexes.step(Observation(reflexes.due))
        commands += reflexes.step(seen(t, hp=hp))
    return [round(command.t, 6) for command in commands]


def test_a_command_says_what_when_and_who():
    reflexes = running(rule(LOW, 'origin = "learned"\nstate = "live"', action="k  ESCAPE"))
    assert reflexes.step(seen(2.5, hp=0.1)) == [Command(2.5, "k esc", Origin.LEARNED, "1")]


@pytest.mark.parametrize(
    ("settings", "hp_at", "times"),
    [
        ([], {0: 0.9, 1: 0.2, 2: 0.1, 3: 0.1, 4: 0.5, 5: 0.2}, [1, 5]),
        ([], {0: 0.2, 1: 0.2}, [0]),
        ([], {0: 0.2, 1: math.nan, 2: 0.2}, [0, 2]),
        (['hold = "100ms"'], {0: 0.2, 0.09: 0.9, 0.2: 0.2, 0.25: 0.1, 9: 0.1}, [0.3]),
        (['cooldown = "2s"'], {0: 0.2, 0.5: 0.9, 1: 0.2, 5: 0.1, 6: 0.9, 7: 0.2}, [0, 7]),
        (['cooldown = "200ms"'], {0.1: 0.2, 0.2: 0.9, 0.3: 0.2}, [0.1, 0.3]),
        (['cooldown = "2s"'], {0: 0.2, 1: 0.9, 1.5: 0.2, 1.9: 0.9, 2.1: 0.2}, [0, 2.1]),
        (['repeat = "100ms"'], {0: 0.2, 0.35: 0.9, 9: 0.9}, [0, 0.1, 0.2, 0.3]),
        (['repeat = "1s"', 'hold = "500ms"'], {0: 0.2, 3: 0.9}, [0.5, 1.5, 2.5]),
        (['repeat = "1s"', 'cooldown = "2s"'], {0: 0.2, 5: 0.9}, [0, 2, 4]),
        (['repeat = "1s"', 'cooldown = "2s"'], {0: 0.2, 0.2: 0.9, 0.4: 0.2, 3: 0.9}, [0, 2]),
        (["enabled = false"], {0: 0.2}, []),
    ],
)
def test_timing(settings, hp_at, times):
    assert firing_times(running(rule(LOW, *settings)), hp_at) == times


@pytest.mark.parametrize(
    ("sign", "holds_at"),
    [("<", [1]), ("<=", [1, 2]), (">", [3]), (">=", [2, 3]), ("==", [2]), ("!=", [1, 3])],
)
def test_comparisons_and_none_holds_for_nan(sign, holds_at):
    values = [1, 2, 3, math.nan]
    assert [v for v in values if running(rule(f'n = "{sign}2"')).step(seen(0, n=v))] == holds_at


def test_a_tick_that_rounding_makes_early_still_counts():
    reflexes = running(rule(LOW, 'hold = "200ms"'))
    reflexes.step(seen(0.1, hp=0.2))
    assert reflexes.due > 0.3
    assert names(reflexes.step(Observation(0.3))) == ["1"]
    assert reflexes.due is None


def test_late_ticks_keep_the_beat_and_a_stall_makes_no_burst():
    reflexes = running(rule(LOW, 'repeat = "1s"'))
    reflexes.step(seen(0, hp=0.2))
    assert len(reflexes.step(Observation(1.25))) == 1 and reflexes.due == 2
    assert len(reflexes.step(Observation(10))) == 1 and reflexes.due == 11


def test_all_keys_must_hold_and_readings_stand():
    reflexes = running(rule('hp = "<0.3", mana = [">0.5", "<0.9"]'))
    assert not reflexes.step(seen(0, hp=0.1, unwanted=7))
    assert not reflexes.step(seen(1, mana=0.95))
    assert reflexes.step(seen(2, mana=0.6))


def test_readings_of_one_observation_hold_together():
    reflexes = running(rule('a = ">0", b = ">0"'))
    reflexes.step(seen(0, a=0, b=1))
    assert not reflexes.step(seen(1, a=1, b=0))


def test_a_pulse_within_one_observation_fires():
    reflexes = running(rule('voice_keyword = "stop"'))
    pulse = tuple(Reading(reflexes.probes[0].key, value) for value in (1, 0))
    assert [len(reflexes.step(Observation(t, pulse))) for t in (0, 1)] == [1, 1]


def test_priority_orders_and_suppresses_nothing():
    reflexes = running(
        rule('a = ">0"'),
        rule('b = ">0"', "priority = -1"),
        rule('c = ">0"', "priority = 5", 'id = "first"'),
        rule('d = ">0"'),
    )
    assert names(reflexes.step(seen(0, b=1, d=1, a=1, c=1))) == ["first", "1", "4", "2"]


def test_only_the_persons_own_input_is_by_input():
    triggers = ['key = "f8"', 'pad = "a"', "midi_note = 60", 'app = "xterm"']
    reflexes = running(*map(rule, triggers))
    fired = reflexes.step(Observation(0, tuple(Reading(p.key, 1) for p in reflexes.probes)))
    assert [command.by_input for command in fired] == [True, True, True, False]


def test_a_click_lands_on_the_monitor_and_follows_the_box():
    monitor = Source("screen", "screen:2", (Kind.TEXT,), 800, 600, left=1920, top=100)
    click = rule('ocr_contains = "OK"', 'repeat = "1s"', action="m {cx} {CY} c")
    reflexes = running(click, sources=(monitor,))
    boxes = [Region(10, 20, 40, 10), Region(110, 20, 40, 10)]
    fired = [reflexes.step(Observation(t, (Reading(OK.key, 1, b),))) for t, b in enumerate(boxes)]
    assert [command.clx for (command,) in fired] == ["m 1950 125 c", "m 2050 125 c"]


def test_a_value_that_does_not_fit_drops_that_firing_with_a_warning():
    reflexes = running(rule('pull = ">0"', action="p lt {pull}"), rule('pull = ">0"'))
    assert [command.clx for command in reflexes.step(seen(0, pull=0.5))] == ["p lt 0.5", "k left"]
    reflexes.step(seen(1, pull=0))
    assert names(reflexes.step(seen(2, pull=math.inf))) == ["2"]
    (warning,) = reflexes.take_warnings()
    assert warning.startswith("r.toml:3: rule 1 did not act")
    assert reflexes.take_warnings() == []


def test_a_rule_that_moved_or_has_a_new_note_keeps_its_state():
    reflexes = running(rule(LOW, 'cooldown = "5s"'))
    assert reflexes.step(seen(0, hp=0.1))
    reflexes.step(table(rule('x = ">0"'), rule(LOW, 'cooldown = "5s"', 'note = "new"')))
    assert reflexes.due is None
    fired = [reflexes.step(seen(t, hp=hp)) for t, hp in enumerate([0.1, 1, 0.1, 1, 1, 0.1], 1)]
    assert list(map(names, fired)) == [[], [], [], [], [], ["2"]]


def test_a_hold_runs_on_through_a_reload():
    reflexes = running(rule(LOW, 'hold = "1s"'))
    reflexes.step(seen(0, hp=0.1))
    reflexes.step(table(rule(LOW, 'hold = "1s"'), rule('x = ">0"')))
    assert reflexes.due == 1


def test_a_new_or_changed_rule_asks_for_a_tick_and_fires_on_it():
    reflexes = running(rule(), rule(action="k up"))
    reflexes.step(seen(3, hp=0.1))
    reflexes.step(table(rule(), rule(action="k down"), rule()))
    assert reflexes.due == 3
    assert names(reflexes.step(Observation(4))) == ["2", "3"]
    assert reflexes.due is None


def test_a_removed_rule_takes_its_timer_and_its_values_along():
    reflexes = running(rule(LOW, 'repeat = "1s"'))
    reflexes.step(seen(0, hp=0.1))
    reflexes.step(table())
    assert (reflexes.due, reflexes.probes, reflexes.devices) == (None, (), frozenset())
    reflexes.step(table(rule()))
    assert not reflexes.step(Observation(5))


def test_a_bad_table_leaves_the_last_good_one_running():
    reflexes = running(rule())
    with pytest.raises(BadInput, match=r"^r\.toml:1: "):
        reflexes.step(table("[[rule"))
    assert reflexes.step(seen(0, hp=0.1))


def test_a_scan_is_a_temporary_rule_with_its_creators_origin():
    reflexes = Reflexes()
    reflexes.step(Scan("cactus", SCAN, Origin.FOCUS))
    (probe,) = reflexes.probes
    assert (probe.kind, probe.region) == (Kind.DARK_COUNT, Region(10, 20, 30, 40))
    assert reflexes.devices == {"desktop"}

    def dark(t, pixels):
        return reflexes.step(Observation(t, (Reading(probe.key, pixels),)))

    assert not dark(0, 50)
    assert dark(1, 51) == [Command(1, "k space", Origin.FOCUS, "scan:cactus")]
    assert not dark(1.1, 0) + dark(1.2, 99)  # within the default cooldown
    reflexes.step(Scan("cactus", SCAN, Origin.FOCUS))
    reflexes.step(table(rule()))
    assert not dark(2, 99)
    reflexes.step(Scan("cactus", SCAN.replace("space", "up"), Origin.FOCUS))
    assert [command.clx for command in dark(3, 99)] == ["k up"]
    reflexes.step(Scan("cactus", "", Origin.FOCUS))
    assert probe not in reflexes.probes


def test_scans_are_bounded_and_all_can_be_stopped():
    reflexes = Reflexes()
    for x in range(MAX_SCANS + 5):
        reflexes.step(Scan(f"s{x}", f"scan s{x} {x} 0 5 5 dark>1 {{ k a }}", Origin.USER))
    assert len(reflexes.probes) == MAX_SCANS
    assert "scan_stop" in reflexes.take_warnings()[0]
    reflexes.step(Scan("all", "", Origin.USER))
    assert reflexes.probes == ()


RULES = st.lists(
    st.tuples(st.sampled_from("abc"), st.sampled_from("abc"), *[st.integers(0, 3)] * 3),
    min_size=1,
    max_size=6,
)
SCENES = st.lists(st.dictionaries(st.sampled_from("abc"), st.sampled_from([0, 1, 1, math.nan])))


def second_by_second(spec, scene):
    """The contract, stated as plainly as can be, for times in whole seconds."""
    first, second, hold, cooldown, repeat = spec
    values, true_for, last_firing, last_try = {}, -1, -math.inf, None
    for t, readings in enumerate(scene):
        values |= readings
        true_for = true_for + 1 if values.get(first) == values.get(second) == 1 else -1
        cool = t - last_firing >= cooldown
        if true_for == hold or (true_for > hold and repeat and t - last_try >= repeat and cool):
            last_try = t
            if cool:
                last_firing = t
                yield t


@given(RULES, SCENES, st.data())
def test_reflexes_match_the_plain_contract_through_reorderings(specs, scene, data):
    texts = []
    for index, (first, second, hold, cooldown, repeat) in enumerate(specs):
        trigger = ", ".join(f'{name} = "==1"' for name in sorted({first, second}))
        timing = [f'hold = "{hold}s"', f'cooldown = "{cooldown}s"', f'id = "r{index}"']
        texts.append(rule(trigger, *timing, f'repeat = "{repeat}s"' if repeat else ""))
    reflexes, fired = running(*texts), []
    for t, readings in enumerate(scene):
        if readings or (reflexes.due is not None and reflexes.due <= t):
            fired += [(each.rule, each.t) for each in reflexes.step(seen(t, **readings))]
        reflexes.step(table(*data.draw(st.permutations(texts))))
    expected = [(f"r{i}", t) for i, spec in enumerate(specs) for t in second_by_second(spec, scene)]
    assert sorted(fired) == sorted(expected)


@pytest.mark.parametrize(
    ("value", "keeps_digits", "said"),
    [(3.9e-8, True, "0.000000039"), (-1.25e-5, True, "-0.0000125"), (2.6e-6, False, "0.000003")],
)
def test_a_small_number_is_said_as_it_is(value, keeps_digits, said):
    text = '[gauge.p]\nread = "number"\n[[rule]]\ntrigger = { p = "<1" }\naction = \'v "{p}"\''
    reflexes = Reflexes()
    reflexes.step(RuleTable(1, (RuleFile("rules.toml", text),), keeps_digits=keeps_digits))
    [command] = reflexes.step(Observation(0, (Reading(Probe(Kind.NUMBER).key, value),)))
    assert command.clx == f'v "{said}"'
