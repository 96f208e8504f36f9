"""The bag as a log of weeks: split, pruned, repaired, and read by later releases and by others."""

import os
import resource
import shutil
import signal
from collections import Counter
from dataclasses import dataclass, field

import psutil
import pytest
import yaml
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from saccade.bag import decoding, directory, writer
from saccade.bag.part import summary_of
from saccade.bag.pruning import DiskLimits
from saccade.bag.reader import Bag
from saccade_core.attention.events import Role, Shot
from saccade_core.errors import BadInput
from testbed.desktop import eventually
from testbed.simulated_run import RULES, SimulatedRun, replayed


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def listed(folder):
    return yaml.safe_load((folder / "metadata.yaml").read_text())["rosbag2_bagfile_information"]


def is_whole(folder):
    """By other readers than ours: the metadata, each index and the messages all agree."""
    indexed = 0
    for name in listed(folder)["relative_file_paths"]:
        with (folder / name).open("rb") as file:
            indexed += make_reader(file).get_summary().statistics.message_count
    with AnyReader([folder]) as reader:
        return sum(1 for _ in reader.messages()) == listed(folder)["message_count"] == indexed > 0


def times(outputs):
    return [it.t for it in outputs]


def test_a_split_bag_replays_as_one_and_each_part_stands_alone(tmp_path, capsys):
    folder = SimulatedRun(tmp_path, "run", watch=True, bag_split_mb=0.08).go_on(40).end()
    bag = Bag(folder)
    assert len(bag.files) > 2 and is_whole(folder)
    assert set(Counter((it.topic, it.meta) for it in bag.entries()).values()) == {1}
    session, outputs = replayed(folder)
    assert session.print_verdict() and times(outputs["commands"]) == [7.5, 17.5, 27.5, 37.5]

    part = Bag(bag.files[1])
    assert (part.sources, part.settings["bag_split_mb"]) == (bag.sources, 0.08)
    assert {"rule_table", "attention", "frames"} <= {it.topic for it in [*part.entries()][:6]}
    session, outputs = replayed(bag.files[1])
    assert outputs["percepts"] == [it.payload for it in part.entries({"percepts"})] != []
    assert not session.print_verdict() and "lacks a part" in capsys.readouterr().out

    bag.files[0].unlink()
    session, outputs = replayed(folder, RULES.replace("k left", "k up"))
    assert not session.print_verdict() and times(outputs["commands"])[-1] == 37.5
    assert "k left  (rule low)  ->  k up  (rule low)" in capsys.readouterr().out


def test_pruning_takes_our_oldest_quiet_bags_and_nothing_else(tmp_path):
    def recorded(name, **options):
        return SimulatedRun(tmp_path, name, frame_bytes=50_000, **options).go_on(5)

    running = recorded("running")
    eventful = recorded("eventful", watch=True).end()
    old, middle, new = (recorded(name).end() for name in ("z-old", "middle", "a-new"))
    (old / "notes.txt").write_text("mine")
    shutil.copytree(old, tmp_path / "kept")
    (tmp_path / "link").symlink_to(new)
    (tmp_path / "foreign").mkdir()
    (tmp_path / "foreign/foreign_0.mcap").write_bytes(b"\x89MCAP0\r\n" + bytes(900_000))
    untouched = {it: size(it) for it in (eventful, new, tmp_path / "kept", tmp_path / "foreign")}

    cap = 4 * size(new)
    pruner = SimulatedRun(tmp_path, "pruner", bag_cap_gb=cap / 1e9)
    ours = pruner.end(), running.end(), eventful, new
    assert [*old.iterdir()] == [old / "notes.txt"] and not middle.exists()
    assert {it: size(it) for it in untouched} == untouched
    assert sum(map(size, ours)) <= cap and is_whole(running.folder)
    assert "has reached its cap" in "".join(pruner.warnings)


def test_one_long_run_stays_under_the_cap_and_still_replays_exactly(tmp_path):
    run = SimulatedRun(tmp_path, "run", watch=True, frame_bytes=200_000, bag_cap_gb=0.008)
    folder = run.go_on(30).end()
    assert 0.004e9 < size(folder) <= 0.008e9 and is_whole(folder)
    pictures = [it.payload.t for it in Bag(folder).entries({"frames"})]
    assert 3.0 in pictures and 0.0 not in pictures and 29.5 in pictures  # an incident is at 3 s
    session, outputs = replayed(folder)
    assert session.print_verdict() and len(outputs["utterances"]) == 3


def test_when_even_the_log_outgrows_the_cap_its_oldest_parts_go(tmp_path, capsys):
    folder = SimulatedRun(tmp_path, "run", frame_bytes=20_000, bag_cap_gb=0.0008).go_on(30).end()
    assert size(folder) <= 0.0008e9 and is_whole(folder)
    session, outputs = replayed(folder)
    assert not session.print_verdict() and times(outputs["commands"])[-1] == 27.5
    assert "told as recorded" in capsys.readouterr().out


def test_the_floor_prunes_only_where_that_helps():
    limits = DiskLimits(cap_bytes=0, floor_bytes=1000, part_bytes=10)
    assert limits.excess_bytes(used=500, prunable=500, free=900) == 110
    assert limits.excess_bytes(used=500, prunable=500, free=100) <= 0
    assert limits.excess_bytes(used=500, prunable=500, free=2000) <= 0


def test_below_the_floor_recording_stops_and_the_old_bags_stay(tmp_path):
    old = SimulatedRun(tmp_path, "old").go_on(1).end()
    run = SimulatedRun(tmp_path, "run", bag_min_free_gb=1e6)
    eventually(lambda: not run.go_on(1).bag.recording)
    assert is_whole(run.end()) and is_whole(old)
    (warning,) = run.warnings
    assert "has stopped" in warning and "SACCADE_BAG_MIN_FREE_GB" in warning


def test_after_a_failed_write_recording_stops_and_later_goes_on(tmp_path, monkeypatch, capsys):
    run = SimulatedRun(tmp_path, "run").go_on(10)
    monkeypatch.setattr(writer, "RETRY_AFTER_S", 0.0)
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limit[1]))
    try:
        run.go_on(10)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert not run.bag.recording
    folder = run.go_on(10).end()
    assert ["has stopped" in it for it in run.warnings] == [True, False] and is_whole(folder)
    session, outputs = replayed(folder)
    assert times(outputs["commands"]) == [7.5, 27.5]
    assert not session.print_verdict() and "before 20.5 s" in capsys.readouterr().out


@pytest.mark.parametrize("tail", [b"", bytes(5000)], ids=["cut", "zeros"])
def test_a_part_cut_anywhere_gives_all_before_the_cut_and_is_repaired(tmp_path, tail):
    folder = SimulatedRun(tmp_path, "run").go_on(4).end()
    (file,) = Bag(folder).files
    data, whole = file.read_bytes(), [*Bag(file).entries({"ticks"})]
    counts = []
    for length in range(len(data) // 4, len(data) - 50, len(data) // 40):
        file.write_bytes(data[:length] + tail)
        found = [*Bag(file).entries({"ticks"})]
        counts.append(len(found))
        assert found == whole[: len(found)]
    assert counts == sorted(counts) and counts[0] < counts[-1] == len(whole)
    SimulatedRun(tmp_path, "next").end()
    assert is_whole(folder) and [*Bag(file).entries({"ticks"})] == whole


def test_damage_in_the_middle_is_named_and_never_repaired_away(tmp_path):
    (file,) = Bag(SimulatedRun(tmp_path, "run", frame_bytes=50_000).go_on(4).end()).files
    data = bytearray(file.read_bytes()[:-100])
    data[len(data) // 3] ^= 1
    file.write_bytes(data)
    with pytest.raises(BadInput, match="is damaged"):
        replayed(file)
    following = SimulatedRun(tmp_path, "next")
    following.end()
    assert file.read_bytes() == data and "cannot be repaired" in following.warnings[0]


def test_a_killed_run_loses_at_most_a_second_and_the_next_start_repairs_it(saccade):
    run = saccade("run", "--sensor", "stub", "--glance", "stub", "--focus", "stub").ready()
    run.until(lambda: run.events("utterance"))
    processes = [run.process, *run.process.children(recursive=True)]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in processes:
            os.kill(process.pid, number)
    psutil.wait_procs(processes, 30)
    (file,) = Bag(run.bag).files
    told = [it["t"] for it in run.events("percept")]
    kept = [round(it.payload.t, 6) for it in Bag(file).entries({"percepts"})]
    assert kept == told[: len(kept)] and len(kept) >= len(told) - 1 > 0  # they are a second apart
    before = summary_of(file).counts
    assert directory.is_idle(run.bag)
    SimulatedRun(saccade.home / "bags", "next").end()
    assert is_whole(file.parent) and summary_of(file).counts == before
    session, outputs = replayed(file.parent)
    assert session.print_verdict() and "ends abruptly" in outputs["warnings"][0].text


def test_a_later_release_reads_messages_that_have_gained_and_lost_fields(tmp_path):
    @dataclass
    class LaterShot:
        source: str
        exposure_s: float
        bright: bool = True

    @dataclass
    class LaterRequest:
        role: Role
        shots: tuple[LaterShot, ...]
        earlier: tuple[Shot, ...]
        nested: LaterShot
        number: int = 0
        tags: list[str] = field(default_factory=lambda: ["none"])

    bag = Bag(SimulatedRun(tmp_path, "run", watch=True).go_on(1).end())
    stored = next(bag.messages({"model_requests"})).stored
    message = decoding.message_of(stored.stream, stored.data)
    assert decoding.payload_of(LaterRequest, message) == LaterRequest(
        Role.GLANCE, (LaterShot("camera", 0.0),), (), LaterShot("", 0.0), 1
    )
