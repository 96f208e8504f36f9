from datetime import datetime

import pytest

from saccade.find.window import parse
from saccade_core.errors import BadInput

NOW = datetime(2026, 3, 18, 10, 30)  # a Wednesday


@pytest.mark.parametrize(
    ("since", "until", "first", "last"),
    [
        ("yesterday 14:00", "15:00", "17 14:00:00", "17 15:00:00"),
        ("Yesterday at 10pm", "6 am", "17 22:00:00", "18 06:00:00"),
        ("9:00", "now", "18 09:00:00", "18 10:30:00"),
        ("14:00", "15:00", "17 14:00:00", "17 15:00:00"),
        ("14:00", "2026-03-02 15:00", "02 14:00:00", "02 15:00:00"),
        ("yesterday", "yesterday", "17 00:00:00", "17 23:59:59"),
        ("last monday", "2 hours ago", "16 00:00:00", "18 08:30:00"),
        ("3 days ago", "90 min ago", "15 00:00:00", "18 09:00:00"),
        ("2026-03-02", "2026-03-04T09:30:15", "02 00:00:00", "04 09:30:15"),
        ("yesterday", "midnight", "17 00:00:00", "18 00:00:00"),
        ("yesterday 22:00", "24:00", "17 22:00:00", "17 23:59:59"),
        ("yesterday 8h30", "9h15", "17 08:30:00", "17 09:15:00"),
        ("1.5 hours ago", "1h30m ago", "18 09:00:00", "18 09:00:00"),
        ("2 March 14:00:30", "March 4", "02 14:00:30", "04 23:59:59"),
    ],
)
def test_times_are_read_as_people_mean_them(since, until, first, last):
    ends = (datetime.fromtimestamp(ns // 10**9) for ns in parse(since, until, NOW))
    assert [f"{it:%Y-%m-%d %T}" for it in ends] == [f"2026-03-{first}", f"2026-03-{last}"]


def test_a_time_alone_is_in_the_other_end_s_zone():
    window = parse("2023-11-15T00:13:20+02:00", "00:14:20", NOW)
    assert window == (1_700_000_000 * 10**9, 1_700_000_060 * 10**9)
    assert parse("2023-11-14T22:13:20.5Z", None, NOW).since_ns == 1_700_000_000_500_000_000


@pytest.mark.parametrize("until", ["9:00 UTC", "09:00Z", "11:00+02:00"])
def test_a_time_with_a_zone_is_on_the_other_end_s_day(until):
    since_ns, until_ns = parse("yesterday 8:00 UTC", until, NOW)
    assert until_ns - since_ns == 3600 * 10**9


def test_a_stamp_from_a_log_is_a_time():
    assert parse("1700000000.25", None, NOW).since_ns == 1_700_000_000_250_000_000


@pytest.mark.parametrize(
    "text",
    [
        "",
        "soonish",
        "15",
        "03/04/2026",
        "3/4",
        "25:00",
        "2026-13-01",
        "2026-03",
        "march",
        "yesterday 14",
        "yesterday 14.30",
        "last night",
    ],
)
def test_a_doubtful_time_is_refused(text):
    with pytest.raises(BadInput, match=r"--since .* write it like"):
        parse(text, None, NOW)


def test_a_window_that_ends_first_is_refused():
    with pytest.raises(BadInput, match="comes before --since"):
        parse("today", "3 days ago", NOW)
