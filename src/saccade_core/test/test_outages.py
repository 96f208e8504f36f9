import pytest

from saccade_core.outages import AgentPart, Elapsed, Health, Outages

CAMERA = "the sensor webcam"
DOWN, BACK = "The sensor webcam has been down for 60 s.", "The sensor webcam is back."


def told(*spells, core=None):
    """Each spell is its seconds and the reports that come in each of them."""
    core, notices, t = core or Outages(60), [], 0
    for seconds, *reports in spells:
        for _ in range(seconds):
            t += 1
            for report in reports:
                core.step(report)
            notices += [(t, it.text) for it in core.step(Elapsed(1))]
    return notices


def camera(down):
    return Health("capture", (AgentPart(CAMERA, down),))


def test_a_minute_down_and_the_return_are_told_once_each():
    spells = (10, camera(False)), (600, camera(True)), (600, camera(False))
    assert told(*spells) == [(70, DOWN), (630, BACK)]


def test_short_outages_far_apart_are_not_told():
    assert told(*[(59, camera(True)), (60, camera(False))] * 5) == []


@pytest.mark.parametrize(("down_s", "up_s"), [(5, 5), (70, 2), (1, 15)])
def test_flapping_is_one_outage(down_s, up_s):
    spells = [(down_s, camera(True)), (up_s, camera(False))] * 100
    assert [text for _, text in told(*spells, (60, camera(False)))] == [DOWN, BACK]


def test_each_relapse_makes_the_return_wait_longer_until_an_hour_has_gone_well():
    slow = [(70, camera(True)), (30, camera(False))] * 20
    notices = told(*slow, (4000, camera(False)), *slow[:2])
    assert [text for _, text in notices] == [DOWN, BACK] * 3
    assert [t for t, _ in notices] == [60, 90, 160, 2050, 6060, 6090]


def test_the_nodes_of_a_dead_process_are_one_notice_that_stands_for_their_parts():
    alive = camera(True), Health("perception")
    notices = told((5, *alive), (100,), (30, camera(False), Health("perception")))
    assert notices == [
        (64, "The capture node and the perception node have been down for 60 s."),
        (125, "The capture node and the perception node are back."),
    ]


def test_nodes_that_go_and_come_some_seconds_apart_share_their_notices():
    first, second = Health("glance"), Health("focus")
    spells = (5, first, second), (2, second), (100,), (6, first), (30, first, second)
    assert [text for _, text in told(*spells)] == [
        "The focus node and the glance node have been down for 60 s.",
        "The focus node and the glance node are back.",
    ]


def test_each_cause_has_its_own_notice():
    capped = AgentPart("the hosted model", True, "the daily token cap is reached")
    assert told((60, camera(True), Health("glance", (capped,)))) == [
        (60, DOWN),
        (60, "The hosted model has been down for 60 s: the daily token cap is reached."),
    ]


def test_a_node_that_never_came_up_is_told():
    assert told((99,), core=Outages(60, ("capture",))) == [
        (60, "The capture node has been down for 60 s.")
    ]


def test_a_part_that_is_untried_after_a_restart_is_not_back_and_is_not_told_twice():
    told((60, camera(True)), core=(dead := Outages(60)))
    successor = Outages(60, dead.nodes, dead.told)
    spells = (100, camera(None)), (100, camera(True)), (20, camera(False))
    assert told(*spells, core=successor) == [(220, BACK)]


def test_a_part_that_is_no_longer_used_is_not_told():
    assert told((30, camera(True)), (100, Health("capture"))) == []


def test_0_turns_it_off():
    assert told((100, camera(True)), core=Outages(0)) == []
