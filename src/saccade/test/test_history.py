"""The history: what it reads from bags, what outlives them, and how it is asked."""

import json
import math
import shutil
import sqlite3
import threading
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from typer.testing import CliRunner

import testbed
from saccade.bag import writer
from saccade.cli.app import app
from saccade.graph.messages import Fault
from saccade.history.entries import Ending, EntryKind, Filter
from saccade.history.extraction import read_bag
from saccade.history.index import History
from saccade.home import memory
from saccade.learning import learned_rules, rule_history
from saccade_core.attention.events import Decision, Proposal, Tick, Utterance, Watch
from saccade_core.commands import Command, Origin
from saccade_core.errors import BadInput
from saccade_core.incidents import Incident, Pose
from testbed.large_home import DatedRun, picture

START_S = int(datetime(2026, 3, 14, 9, tzinfo=UTC).timestamp())
DOOR, LAMP = "the door is open", "the lamp is red"
INCIDENTS = Filter(kinds=(EntryKind.INCIDENT,))


@pytest.fixture(scope="module")
def two_runs(tmp_path_factory):
    home = tmp_path_factory.mktemp("two_runs")
    run = DatedRun(home, START_S)
    run.alert(10.0, DOOR, picture(1))
    run.stay_quiet(20.0, LAMP).warn(30.0, "webcam failed")
    run.fire(40.0, "stuck", math.nan)
    run.end()
    run = DatedRun(home, START_S + 86_400)
    run.alert(5.0, LAMP, text="Red \x1b[2J'); DROP TABLE entries; --")
    run.end("stopped")
    return home


@pytest.fixture
def home(two_runs, tmp_path):
    return shutil.copytree(two_runs, tmp_path / "a home?#%")


def current(home):
    history = History(home)
    assert history.update()
    return history


def everything(home):
    history = current(home)
    return [(it, history.picture(it)) for it in history.entries()], history.runs()


def listed(home, *words):
    done = CliRunner().invoke(app, ["history", "--home", str(home), *words], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def test_it_has_each_incident_quiet_decision_warning_and_run(home):
    history = current(home)
    start, door, quiet, warning, stuck = history.entries()[:1:-1]
    kinds = [it.kind for it in (start, door, quiet, warning, stuck)]
    assert kinds == ["run", "incident", "quiet", "warning", "incident"]
    assert (door.watch, door.source, door.unix_ns) == (DOOR, "webcam", (START_S + 10) * 10**9)
    assert history.picture(history.entry(door.id[:7].upper())) == picture(1)
    assert (quiet.t, quiet.picture_t, quiet.judged) == (20.0, 20.0, True)
    assert (stuck.values, stuck.pose.frame, stuck.judged) == ({"level": None}, "map", False)
    assert [it.ending for it in history.runs()] == [Ending.STOPPED, Ending.FINISHED]
    assert [it.id for it, _ in read_bag(history.place(door).bag)[1]] == [
        it.id for it in (door, quiet, warning, stuck)
    ]
    revision = history.revision()
    assert history.update()
    assert history.revision() == revision


def test_messages_of_one_node_and_number_are_each_an_entry(tmp_path):
    run = DatedRun(tmp_path, START_S)
    run.stay_quiet(1.0, DOOR).send("focus", "warnings", Fault("the model is slow"))
    alert = run.alert(5.0, DOOR)
    run.send("actuator", "warnings", Fault("the webhook is down")).fire(9.0, "stuck")
    run.end()
    history = current(tmp_path)
    kinds = sorted(it.kind for it in history.entries())
    assert kinds == ["incident", "incident", "quiet", "run", "warning", "warning"]
    assert history.entry(alert).kind is EntryKind.INCIDENT


def test_a_bag_of_format_1_gives_its_alerts_as_incidents(tmp_path):
    shutil.copytree(Path(testbed.__file__).with_name("regression"), tmp_path / "bags/kept")
    history = current(tmp_path)
    (alert,) = history.entries(INCIDENTS)
    assert (alert.t, alert.watch, alert.text) == (4.03, LAMP, "The lamp has turned red.")
    assert history.picture(alert).startswith(b"\xff\xd8")
    assert history.bag(alert.run) == tmp_path / "bags/kept"


def test_a_rule_that_spoke_in_a_bag_of_format_1_gives_an_incident(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "FORMAT_VERSION", 1)
    run = DatedRun(tmp_path, START_S)
    run.send("rule_executor", "commands", Command(2.0, 'k a; v "Low."', Origin.USER, "low"))
    run.send("actuator", "utterances", Utterance(2.1, "Low."))
    run.send("actuator", "utterances", Utterance(3.1, "Hot."))
    run.send("rule_executor", "commands", Command(3.0, 'v "Hot."', Origin.USER, "2"))
    run.send("focus", "utterances", Utterance(4.0, "The goal is reached.", reason="done")).end()
    found = {(it.t, it.rule, it.text) for it in current(tmp_path).entries(INCIDENTS)}
    assert found == {(2.0, "low", "Low."), (3.1, "2", "Hot.")}


def test_a_pose_that_is_no_number_loses_no_incident(tmp_path):
    run, lost = DatedRun(tmp_path, START_S), Pose("map", math.nan, math.inf)
    run.send(
        "actuator", "alerts", Incident("a", "rover", 1.0, 10**18, "Lost.", "r", pose=lost)
    ).end()
    current(tmp_path)
    shutil.rmtree(run.folder)
    (tmp_path / "history.sqlite").unlink()
    assert current(tmp_path).entry("a").pose.y == math.inf


def other_version(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")


def zeroed(path):
    data = path.read_bytes()
    path.write_bytes(data[:8192] + bytes(len(data) - 8192))


DAMAGES = {
    "deleted": Path.unlink,
    "empty": lambda path: path.write_bytes(b""),
    "garbage": lambda path: path.write_bytes(b"not a database" * 999),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:9000]),
    "zeroed": zeroed,
    "a bad row": lambda path: path.write_bytes(path.read_bytes().replace(b'"kind"', b'"kin\xff"')),
    "another version": other_version,
}


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
def test_a_lost_index_is_rebuilt_whole_though_a_bag_is_gone(home, damage):
    before = everything(home)
    shutil.rmtree(min((home / "bags").iterdir()))
    damage(home / "history.sqlite")
    assert everything(home) == before
    assert current(home).place(before[0][-2][0]) is None


def test_an_open_history_outlives_damage_and_the_loss_of_its_files(home):
    history = current(home)
    before = history.entries()
    zeroed(home / "history.sqlite")
    assert history.entries() == before
    shutil.rmtree(home / "history")
    history.update()
    assert history.entries() == before
    assert history.picture(before[-2]) == picture(1)


def test_a_growing_bag_is_followed_until_its_recorder_dies(tmp_path):
    history, run = History(tmp_path), DatedRun(tmp_path, START_S)
    run.escalate(1.0, DOOR, picture(1)).escalate(2.0, DOOR, picture(2)).bag.flush()
    (begun := run.folder / f"{run.id}_1.mcap").touch()
    history.update()
    assert not history.count(Filter(kinds=(EntryKind.WARNING,)))
    begun.unlink()
    run.send("focus", "decisions", Decision(3.0, False, "", "no", DOOR)).at(4000.0).bag.flush()
    history.update()
    run.send("focus", "decisions", Decision(4000.0, False, "", "no", DOOR)).bag.flush()
    history.update()
    quiet = history.entries(Filter(kinds=(EntryKind.QUIET,)))
    assert [(it.t, it.part) for it in quiet] == [(2.0, 1), (1.0, 0)]
    assert history.run(run.id).ending is Ending.RUNNING
    run.end("killed")
    history.update()
    assert history.run(run.id).ending is Ending.KILLED


def test_renamed_copied_foreign_and_damaged_bags_give_each_entry_once(home):
    before = everything(home)[0]
    first, second = sorted((home / "bags").iterdir())
    first.rename(renamed := home / "bags" / "the good run \udcff")
    shutil.copytree(second, home / "bags" / "zz copy")
    (home / "bags" / "foreign").mkdir()
    (home / "bags" / "foreign" / "a_0.mcap").write_text("no bag")
    assert everything(home)[0] == before
    assert current(home).bags() == {first.name: renamed, second.name: second}
    (renamed / f"{first.name}_1.mcap").write_text("no part")
    (warning,) = {it.text for it in current(home).entries()} - {it.text for it, _ in before}
    assert f"{first.name}_1.mcap" in warning


def test_several_updaters_at_once_write_each_line_once(home):
    threads = [threading.Thread(target=History(home).update) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    lines = [line for it in home.glob("history/*/*.jsonl") for line in it.read_text().splitlines()]
    assert len(lines) == History(home).count() == 7


def test_a_line_that_a_kill_cut_short_harms_no_other(home):
    before = everything(home)
    (path,) = (home / "history/2026-03-14").glob("*.jsonl")
    path.write_bytes(path.read_bytes()[:600])
    (home / "history.sqlite").unlink()
    assert everything(home) == before
    shutil.rmtree(home / "bags")
    (home / "history.sqlite").unlink()
    assert everything(home) == before


def test_what_a_person_erases_leaves_no_trace_and_what_they_put_back_returns(home):
    def traces(text):
        return [it for it in home.rglob("*") if it.is_file() and text.encode() in it.read_bytes()]

    history, before = current(home), everything(home)
    stuck, door = history.entries(INCIDENTS)[1:]
    saved = shutil.copytree(home / "history", home.parent / "saved")
    shutil.rmtree(home / "bags" / door.run)
    next(home.glob(f"history/*/*{door.id}.jpg")).unlink()
    assert not current(home).entry(door.id).has_picture
    (path,) = home.glob(f"history/*/{door.run}.jsonl")
    path.write_text("".join(it for it in path.read_text().splitlines(True) if door.id not in it))
    assert current(home).entries(INCIDENTS)[1:] == [stuck]
    assert not traces(door.text)
    for it in home.glob(f"history/*/{door.run}*"):
        it.unlink()
    history.update()
    assert not traces(door.run)
    assert not any(path.parent.iterdir())
    shutil.copytree(saved, home / "history", dirs_exist_ok=True)
    assert everything(home) == before


def test_pruning_waits_for_the_history(home):
    def fail(bag):
        raise BadInput("it is not saved")

    old = sorted((home / "bags").iterdir())
    refused = DatedRun(home, START_S + 200_000, save=fail, bag_cap_gb=1e-6)
    refused.end()
    assert all(any(it.glob("*.mcap")) for it in old)
    assert "it is not saved" in refused.warnings[-1]
    DatedRun(home, START_S + 300_000, save=History(home).save, bag_cap_gb=1e-6).end()
    assert not any(it.exists() for it in old)
    (home / "history.sqlite").unlink()
    history = current(home)
    assert [bool(history.picture(it)) for it in history.entries(INCIDENTS)] == [True] * 3


def test_the_cap_takes_the_oldest_pictures_and_then_the_oldest_days(tmp_path):
    for day in range(3):
        run = DatedRun(tmp_path, START_S + day * 86_400)
        run.alert(1.0, DOOR, bytes(50_000))
        run.end()
    history = current(tmp_path)
    assert not history.trim(200_000)
    for cap_bytes, pictured in ((110_000, [True, True, False]), (15_000, [False])):
        assert history.trim(cap_bytes)
        assert sum(it.stat().st_size for it in tmp_path.glob("history/*/*")) <= cap_bytes
        assert [it.has_picture for it in current(tmp_path).entries(INCIDENTS)] == pictured


def test_a_played_recording_dates_its_decisions_by_its_own_clock(tmp_path):
    run = DatedRun(tmp_path, START_S)
    run.send("capture", "recording_clock", Tick(0.0, stamp_ns=1_600_000_000 * 10**9))
    run.stay_quiet(7.0, DOOR).end()
    (quiet,) = current(tmp_path).entries(Filter(kinds=(EntryKind.QUIET,)))
    assert (quiet.unix_ns // 10**9, quiet.logged_ns // 10**9) == (1_600_000_007, START_S + 7)


def test_pages_filters_and_counts_over_the_night_that_summer_time_ends(tmp_path):
    scoped = Watch(DOOR, "webcam")
    run = DatedRun(tmp_path, int(datetime(2026, 10, 24, 21, tzinfo=UTC).timestamp()), [scoped])
    for hour in range(5):
        run.fire(3600.0 * hour + 1, "stuck")
        run.alert(3600.0 * hour + 1, scoped.name)
    run.end()
    history, pages = current(tmp_path), [[]]
    while page := history.entries(INCIDENTS, 3, pages[-1][-1].cursor if pages[-1] else ""):
        pages.append(page)
    assert [it for page in pages for it in page] == history.entries(INCIDENTS)
    assert history.count(Filter(watches=("The  door is open.",))) == 5
    assert history.count(Filter(watches=(scoped.name,), rules=("stuck",))) == 10
    assert history.count(Filter(watches=("%", "\udcff"), rules=("' OR 1 --",))) == 0
    berlin = ZoneInfo("Europe/Berlin")
    assert [it.hour for it in history.hours(INCIDENTS, berlin)] == [23, 0, 1, 2, 2]
    assert history.days(INCIDENTS, berlin) == {date(2026, 10, 24): 2, date(2026, 10, 25): 8}


def test_the_command_lists_and_narrows(home):
    def incidents(*words):
        return json.loads(listed(home, "--json", *words).stdout)["incidents"]

    door, stuck, lamp = incidents()
    assert list(door)[:9] == "time bag t watch text values pose id run".split()  # noqa: SIM905
    assert datetime.fromisoformat(door["time"]).timestamp() == START_S + 10
    assert door["bag"] == str(home / "bags" / door["run"])
    assert incidents("--since", door["time"], "--until", stuck["time"]) == [door, stuck]
    assert incidents("--rule", "stuck", "--watch", LAMP) == [stuck, lamp]
    table = listed(home, "--all").stdout
    assert "\x1b" not in table
    assert all(it in table for it in (lamp["id"], "webcam failed", "reflection", ": stopped at"))
    assert f'did you mean "{DOOR}"' in listed(home, "--watch", "door is opn").stderr


def test_a_home_that_cannot_be_indexed_is_not_called_empty(home):
    History(home).trim(10**9)  # which makes an empty index
    (home / "history").rmdir()
    (home / "history").touch()
    done = CliRunner().invoke(app, ["history", "--home", str(home)])
    assert done.exit_code == 1
    assert "may lack the latest" in done.stderr
    assert "no run yet" not in done.stderr


def test_old_summaries_go_but_none_that_a_person_wrote_in(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "SESSIONS_KEPT", 2)
    notes, folder = memory.Memory(tmp_path), tmp_path / "memory"
    notes.sum_up("1", "# Run 1\n")
    (folder / "session-0-mine.md").write_text("mine")
    (edited := folder / "session-1.md").write_text(edited.read_text().replace("Run", "Best run"))
    for run in "2345":
        notes.sum_up(run, f"# Run {run}\n")
    assert sorted(it.stem[8:] for it in folder.iterdir()) == ["0-mine", "1", "4", "5"]


def test_old_rule_versions_go_but_not_a_persons_nor_a_standing_rules(tmp_path, monkeypatch):
    def propose(name, key):
        text = f'[[rule]]\nid = "{name}"\ntrigger = {{ key = "{key}" }}\naction = "look"\n'
        rules.propose(Proposal(name, text, f"for {key}"), evidence="", by="reflect")

    monkeypatch.setattr(rule_history, "VERSIONS_KEPT", 2)
    monkeypatch.setattr(learned_rules, "PRUNE_EVERY", 9)
    monkeypatch.setattr(learned_rules.files, "AT_REST_S", 0)
    (tmp_path / "rules").mkdir()
    rules = learned_rules.LearnedRules(tmp_path)
    propose("old", "a")
    for number, key in enumerate("bcdefgh"):
        propose("busy", key)
        if number == 2:
            rules.approve("busy")
    assert rules.history.numbers() == [1, 4, 5, 8, 9]
    assert {it.id: it.reason for it in rules.learned()} == {"old": "for a", "busy": "for h"}


def test_a_rollback_after_pruning_undoes_only_the_last_change(tmp_path, monkeypatch):
    monkeypatch.setattr(rule_history, "VERSIONS_KEPT", 1)
    monkeypatch.setattr(learned_rules.files, "AT_REST_S", 0)
    (tmp_path / "rules").mkdir()
    rules = learned_rules.LearnedRules(tmp_path)
    text = '[[rule]]\nid = "old"\ntrigger = { key = "a" }\naction = "look"\n'
    rules.propose(Proposal("old", text, "for a"), evidence="", by="reflect")
    rules.approve("old", by="reflect")
    rules.suspend("old", "it fails", by="reflect")
    rules.score("old", 9, 0)
    rules.history.prune(["old"])
    rules.roll_back(only="old")
    assert [it.state for it in rules.learned()] == ["live"]


def test_a_running_agent_keeps_the_index_current(saccade):
    def kinds():
        if not (path := saccade.home / "history.sqlite").exists():
            return set()
        with closing(sqlite3.connect(path, 30)) as db:
            return {it for (it,) in db.execute("SELECT kind FROM entries")}

    stub = ("--sensor", "stub", "--glance", "stub", "--focus", "stub", "--compact")
    run = saccade("run", *stub, "--watch", LAMP).ready()
    run.until(lambda: "incident" in kinds())
    run.interrupt()
    history = current(saccade.home)
    alert, told = history.entries(INCIDENTS)[-1], run.events("incident")[0]
    assert (alert.id, alert.text, alert.source) == (told["id"], told["text"], "stub")
    assert [it.ending for it in history.runs()] == [Ending.STOPPED]
