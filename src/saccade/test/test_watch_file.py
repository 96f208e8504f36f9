import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from saccade.cli.watch import app
from saccade.home import watch_file
from saccade_core.attention.events import Watch
from saccade_core.errors import BadInput
from saccade_core.observations import Region

BY_HAND = """\
# my watches
version = 1

[[watch]]
text = "the door is open"

# the cat is not allowed up there
[[watch]]
Text = "a cat is on the table"  # ours is grey
"""


@pytest.fixture
def watch(tmp_path):
    def command(*words):
        words = [*words, "--home", str(tmp_path)]
        return CliRunner().invoke(app, words, catch_exceptions=False).output

    return command


def test_a_watch_is_added_listed_snoozed_and_removed(watch, tmp_path):
    text = 'a "person" \\ is in view, 猫'
    watch("add", text, "--sensor", "webcam", "--region", "1,2,30,40", "--quiet", "10pm-7:30am")
    assert watch_file.read(tmp_path) == (Watch(text, "webcam", Region(1, 2, 30, 40), 1320, 450),)
    assert watch("list") == f"1: {text}  (sensor webcam; region 1,2,30,40; quiet 22:00-07:30)\n"
    watch("snooze", "1", "1h30m")
    assert watch_file.read(tmp_path)[0].snoozed_until_unix_s == pytest.approx(
        time.time() + 5400, abs=60
    )
    watch("snooze", "all", "off")
    assert "snoozed" not in watch("list")
    watch("remove", text.upper())
    assert watch_file.read(tmp_path) == ()
    watch("add", "again")
    assert watch("list") == "1: again\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_edits_keep_a_persons_comments(watch, tmp_path, encoding):
    path = tmp_path / "watches.toml"
    path.write_text(BY_HAND, encoding, newline="\r\n")
    watch("add", "smoke is in view")
    watch("snooze", "1")
    watch("remove", "1")
    assert path.read_text() == (
        BY_HAND.replace('[[watch]]\ntext = "the door is open"\n\n', "")
        + '\n[[watch]]\ntext = "smoke is in view"\n'
    )


def test_a_list_of_inline_tables_is_edited_too(watch, tmp_path):
    (tmp_path / "watches.toml").write_text('watch = [{ text = "a" }, { text = "b" }]\n')
    watch("add", "c")
    watch("snooze", "c")
    watch("remove", "all")
    assert watch_file.read(tmp_path) == ()


def test_edits_at_the_same_time_lose_nothing(tmp_path):
    def add(number):
        with watch_file.editing(tmp_path) as edit:
            edit.add(Watch(f"watch {number}"))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(16)))
    assert len(watch_file.read(tmp_path)) == 16


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2", ":1: .*upgrade"),
        ('\n[watch]\ntext = "a"', r":2: .*\[\[watch\]\]"),
        ("[[watch]]\ntext = a cat", ":2: .*quotes"),
        ('[[watch]]\nsensor = "screen"', ":1: .*needs its words"),
        ('[[watch]]\ntext = "a"\nregoin = 1', ':3: .*did you mean "region"'),
        ('[[watch]]\ntext = "a"\nquiet = "22:00-25:00"', ":3: .*24-hour"),
        ('[[watch]]\ntext = "a"\nquiet = "10-7am"', ":3: .*24-hour"),
        ('[[watch]]\ntext = "a"\nsnoozed_until = 18:00:00', ":3: .*date and time"),
        ('[[watch]]\ntext = "a"\n[[watch]]\ntext = " a"', ":3: .*twice"),
    ],
)
def test_a_bad_file_is_located_and_left_alone(watch, tmp_path, text, message):
    (tmp_path / "watches.toml").write_text(text)
    with pytest.raises(BadInput, match=f"watches.toml{message}"):
        watch("add", "b")
    assert (tmp_path / "watches.toml").read_text() == text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("add", " "), "1 to 500"),
        (("add", "a"), "already"),
        (("add", "b", "--sensor", "webcma"), 'did you mean "webcam"'),
        (("add", "b", "--region", "1,2,0,4"), "WIDTH"),
        (("add", "b", "--quiet", "night"), "24-hour"),
        (("snooze", "1", "10"), "30m"),
        (("remove", "3"), "no kept watch"),
        (("remove", "a"), "1 or 2"),
    ],
)
def test_a_bad_command_says_what_to_write(watch, words, message):
    watch("add", "a")
    watch("add", "a", "--sensor", "screen:2")
    with pytest.raises(BadInput, match=message):
        watch(*words)


def test_each_part_of_a_plan_is_stated_kept_and_listed(watch, tmp_path):
    bay = ("--count", "cars", "--at-most", "0", "--polygon", "0,0 90,0 0,90", "--lasting", "1h30m")
    watch("add", "the bay is free", *bay, "--severity", "Error")
    watch("add", "the hood is shut", "--ask", "the hood is open", "--not")
    watch("add", "nobody is in the room")
    assert watch_file.read(tmp_path)[0].severity == "error"
    assert watch("list").splitlines() == [
        "1: the bay is free  (polygon 0,0 90,0 0,90; severity error)",
        "   read as: count(car) is exactly 0, inside its polygon, lasting 90 min",
        "2: the hood is shut",
        "   read as: not (the hood is open)",
        "3: nobody is in the room",
        "   read as: not (someone is in the room)",
    ]
    with pytest.raises(BadInput, match="--at-least needs --count"):
        watch("add", "a crowd", "--at-least", "3")
    with pytest.raises(BadInput, match='no class "persn"'):
        watch("add", "a crowd", "--at-least", "3", "--count", "persn")
    with pytest.raises(BadInput, match="has not been taught"):
        watch("add", "the hood is up", "--taught")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("not = true", "needs `ask` or `count`"),
        ('count = "person"', "needs a bound"),
        ("lasting = 300", "with its unit"),
        ("polygon = [[0, 0], [5, 5]]", "needs from 3"),
        ('severity = "eror"', "error"),
        ("taught = false", "watch forget"),
    ],
)
def test_a_part_that_makes_no_plan_is_refused_at_its_line(tmp_path, line, cause):
    (tmp_path / "watches.toml").write_text(f'[[watch]]\ntext = "x"\n{line}\n')
    with pytest.raises(BadInput, match=rf"watches\.toml:3: .*{cause}"):
        watch_file.read(tmp_path)
