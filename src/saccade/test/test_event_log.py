"""`--events FILE` keeps the earlier runs' logs, has a bound, and stays readable throughout."""

import json
import os
import resource
import stat

from saccade.bag.event_log import OLD_LOGS_KEPT, EventLog, begin_event_log

STUB = ("--sensor", "stub", "--glance", "stub", "--focus", "stub", "--reflect", "off")


def started(path, max_bytes=0):
    begin_event_log(str(path))
    return EventLog(str(path), max_bytes)


def tick(t):
    return {"kind": "tick", "t": t}


def times(text):
    return [json.loads(line)["t"] for line in text.splitlines()]


def test_a_start_keeps_the_last_logs_and_a_reader_keeps_its_file(tmp_path):
    log = tmp_path / "events.jsonl"
    log.touch(mode=0o640)
    with log.open() as follower:
        for run in range(OLD_LOGS_KEPT + 3):
            started(log).write(tick(run))
        assert times(follower.read()) == [OLD_LOGS_KEPT + 2]
    files = sorted(tmp_path.iterdir())
    assert [times(it.read_text()) for it in files] == [
        [run] for run in range(OLD_LOGS_KEPT + 2, 1, -1)
    ]
    assert {stat.S_IMODE(it.stat().st_mode) for it in files} == {0o640}


def test_a_long_run_is_split_between_lines_and_has_a_bound(tmp_path):
    log = started(tmp_path / "events", max_bytes=200)
    for t in range(1000):
        log.write(tick(t))
    files = sorted(tmp_path.iterdir(), reverse=True)
    assert len(files) == OLD_LOGS_KEPT + 1 and max(it.stat().st_size for it in files) <= 200
    kept = times("".join(it.read_text() for it in files))
    assert kept == list(range(kept[0], 1000))


def test_a_pipe_a_device_and_a_shells_file_are_only_written_to(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with (tmp_path / "redirected").open("a") as redirected:
        print(json.dumps(tick(-1)), file=redirected, flush=True)
        (tmp_path / "stdout").symlink_to(f"/dev/fd/{redirected.fileno()}")
        for path in (tmp_path / "pipe", tmp_path / "stdout", os.devnull):
            log = started(path, max_bytes=30)
            for t in range(3):
                log.write(tick(t))
    assert times(os.read(reader, 1000).decode()) == [0, 1, 2]
    assert times((tmp_path / "redirected").read_text()) == [-1, 0, 1, 2]
    assert len([*tmp_path.iterdir()]) == 3


def test_a_restarted_recorder_does_not_wait_for_a_pipes_reader_that_has_left(tmp_path, capsys):
    os.mkfifo(tmp_path / "pipe")
    EventLog(str(tmp_path / "pipe"), resumed=True).write(tick(0))
    assert "events cannot be written there" in capsys.readouterr().err


def test_with_no_room_nothing_is_torn_or_wiped_and_the_gap_is_told(tmp_path, capsys):
    path = tmp_path / "events"
    log = started(path)
    log.write(tick(0))
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + 5, limit[1]))
        log.write(tick(1))
        log.write(tick(2))
        resource.setrlimit(resource.RLIMIT_FSIZE, (5, limit[1]))
        begin_event_log(str(path))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    log.write(tick(3))
    assert [*tmp_path.iterdir()] == [path] and times(path.read_text()) == [0, 3, 3]
    assert "the 2 events before this one" in path.read_text()
    assert capsys.readouterr().err.count("warning") == 2


def test_a_run_and_a_replay_each_keep_the_log_before_theirs(saccade, tmp_path):
    log = tmp_path / "events.jsonl"
    log.write_text("yesterday\n")
    small = os.environ | {"SACCADE_EVENTS_MAX_MB": "0.001"}
    words = (*STUB, "--lockstep", "--duration", 6, "--watch", "lamp", "--events", log)
    run = saccade("run", *words, environment=small).finish()
    oldest, *ours = (it.read_text() for it in sorted(tmp_path.glob("events.*"), reverse=True))
    assert oldest == "yesterday\n" and len(ours) > 1
    events = [json.loads(line) for line in "".join(ours).splitlines()]
    assert [it["t"] for it in events if it["kind"] == "percept"] == list(range(6))

    saccade("replay", run.bag, "--events", log).finish()
    assert (tmp_path / "events.jsonl.1").read_text() == ours[-1]
    assert log.read_text().count('"percept"') == 6


def test_a_script_that_a_running_agent_performs_has_its_events_too(saccade):
    saccade("run", *STUB).ready()
    done = saccade("do", "? time").finish()
    assert done.texts("command") == ["? time"]
    assert [it["text"].split()[0] for it in done.events("signal")] == ["[TIME"]
