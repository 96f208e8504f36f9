"""A node tells how old a command is by the ticks that it has had."""

import time

from saccade.nodes.run_clock import RunClock
from saccade_core.attention.events import Tick


def test_a_first_tick_that_queued_during_a_hang_does_not_turn_the_clock_back():
    clock = RunClock(lockstep=False, beside_capture=True)
    assert not clock.is_set
    clock.tick(Tick(0.5, stamp_ns=time.time_ns() - 1000 * 10**9))
    assert clock.is_set and clock.now() >= 1000.5


def test_the_stamps_of_another_host_are_not_compared_with_this_one_s_clock():
    clock = RunClock(lockstep=False, beside_capture=False)
    clock.tick(Tick(0.5, stamp_ns=time.time_ns() - 1000 * 10**9))
    assert 0.5 <= clock.now() < 1000
