import pytest

from benchmarks.relay import judge
from benchmarks.report import Timing


@pytest.mark.parametrize(
    ("ours", "lost", "bare", "met"),
    [
        ([3, 3, 8], 0, [2, 2, 4], [True, True, True]),
        ([3, 3, 8], 1, [2, 2, 4], [False, True, True]),
        ([3.1, 3.1, 8], 0, [2, 2, 4], [True, False, True]),
        ([3, 3, 8.1], 0, [2, 2, 4], [True, True, False]),
        ([3, 3, 8], 0, [], [True, False, False]),
    ],
)
def test_each_target_can_fail(ours, lost, bare, met):
    assert [it.met for it in judge(Timing("ours", ours, lost), Timing("bare", bare))] == met
