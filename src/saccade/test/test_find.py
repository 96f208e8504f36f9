"""`saccade find`, in this process."""

import csv
import io
import json
import os
import signal
from contextlib import closing

import av
import numpy as np
import pytest
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader
from rosbags.rosbag1 import Writer
from rosbags.typesys import Stores, get_typestore
from std_msgs.msg import Bool, Float64
from typer.testing import CliRunner

from saccade.capture.sources import open_sensor, open_sensors
from saccade.cli.app import app
from saccade.find import planning, printing, privacy, workers
from saccade.find.opening import OpenBag
from saccade.find.progress import Progress
from saccade.find.query import Finding, RecordingResult
from saccade.find.recordings import recordings_in
from saccade.settings import Settings
from saccade_core.carryover import NamedNumber
from saccade_core.errors import BadInput
from saccade_core.incidents import Pose
from saccade_core.observations import Region
from saccade_drivers.sensors import Message, Picture
from testbed.finding import RED, TRIAGE, field_day, found, odometry, write_video
from testbed.robot_bags import START_NS, image, plain, write_bag

HOT = """
gauge.heat = { topic = "/heat", field = "data" }
[[rule]]
id = "hot"
trigger = "heat > 1"
action = 'v "hot"'
"""


def heat(length_s, hot_s, rate_hz=5):
    times = (n / rate_hz for n in range(length_s * rate_hz))
    return [(t, "/heat", Float64(data=2.0 * (int(t) in hot_s))) for t in times]


def times(outcome):
    assert not outcome.faults
    return [round(it.t, 2) for it in outcome.findings]


def dated(outcome):
    assert not outcome.faults
    return [(it.unix_ns, round(it.t, 6), it.rule, it.text) for it in outcome.findings]


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("find") / "day", field_day(1, 14))


def test_a_rule_that_repeats_without_a_word_gives_one_incident_a_spell(day):
    guard = [it for it in found(day, TRIAGE).findings if it.rule == "guard"]
    assert [(round(it.t, 2), it.text) for it in guard] == [(1, "k a"), (7, "k a"), (13, "k a")]
    assert guard[0].values == (NamedNumber("cmd", 1.0),)


def write_ros_1(path, messages):
    store, connections = get_typestore(Stores.ROS1_NOETIC), {}
    with Writer(path) as writer:
        for t, topic, message in sorted(messages, key=lambda it: it[0]):
            if topic not in connections:
                kind = "std_msgs/msg/Float64"
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            data = np.float64(message.data).tobytes()
            writer.write(connections[topic], START_NS + round(t * 1e9), data)
    return path


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_the_clock_is_the_whole_bag_s_though_one_topic_is_read(tmp_path, storage):
    """The topic starts late and drops out for 100 s; later all do, for an hour."""
    other = [(n / 30, "/other", Float64()) for n in range(130 * 30)]
    own = [(t + 5, *rest) for t, *rest in heat(120, {2, 112}) if not 10 < t < 110]
    messages = other + own + [(t + 3730, *rest) for t, *rest in heat(10, {3})]
    if storage == "ros1":
        bag = write_ros_1(tmp_path / "a.bag", messages)
    else:
        bag = write_bag(tmp_path / "a", messages, storage)
    with closing(open_sensor(f"bag:{bag}", Settings())) as sensor:
        played = {it.recorded_ns: it.t for it in sensor.stream() if isinstance(it, Message)}
    whole = found(bag, HOT)
    assert [(it.unix_ns - START_NS) / 1e9 for it in whole.findings] == [7, 117, 3733]
    assert [it.t for it in whole.findings] == [played[it.unix_ns] for it in whole.findings]
    assert dated(found(bag, HOT, since_s=100, until_s=3733)) == dated(whole)[1:]
    assert found(bag, HOT, since_s=4000).outside


def test_chunks_without_a_wanted_topic_or_time_are_not_opened(tmp_path):
    noise = image(np.random.default_rng(1).integers(0, 255, (1100, 1000), np.uint8), "mono8")
    pictures = [(t, "/camera", noise) for t in (50.01, 50.02, 50.03, 100.01)]
    bag = write_bag(tmp_path / "a", heat(300, {20, 250}) + pictures)
    (file,) = bag.glob("*.mcap")

    def spoil(number):
        with file.open("r+b") as it:
            it.seek(make_reader(it).get_summary().chunk_indexes[number].chunk_start_offset + 20)
            it.write(b"\xff" * 200)

    spoil(1)
    assert times(found(bag, HOT)) == [20, 250]
    spoil(0)
    assert times(found(bag, HOT, since_s=240)) == [250]
    assert "is damaged" in found(bag, HOT).faults[0]


@pytest.mark.parametrize(
    ("trigger", "timing"),
    [
        ("heat > 1", 'hold = "95s"'),
        ("heat > 1 and door", 'hold = "96s"'),
        ("mean(heat, 120s) > 1.6", ""),
        ("age(door) > 295s", ""),
        ("heat > 1", 'repeat = "17s"'),
        ("flicker > 0", 'cooldown = "13s"'),
    ],
)
def test_a_window_has_the_incidents_of_a_full_pass(tmp_path, trigger, timing):
    flicker = [(float(t), "/flicker", Float64(data=float(t % 3))) for t in range(400)]
    door = [(1.0, "/door", Bool(data=True))]
    bag = write_bag(tmp_path / "a", heat(400, range(200, 400), 1) + flicker + door)
    rules = "".join(
        f'gauge.{it} = {{ topic = "/{it}", field = "data" }}\n'
        for it in ("heat", "door", "flicker")
    )
    rules += f"[[rule]]\ntrigger = '{trigger}'\naction = 'v \"now\"'\n{timing}"
    within = [it for it in dated(found(bag, rules)) if 290 <= it[1] <= 330]
    assert within
    assert dated(found(bag, rules, since_s=290, until_s=330)) == within


def test_a_window_is_found_each_time_that_a_reset_clock_passes_it(tmp_path):
    bag = write_bag(tmp_path / "a", heat(200, {150}) + heat(200, {30, 151}), sort=False)
    assert dated(found(bag, HOT, since_s=140, until_s=160)) == dated(found(bag, HOT))[::2]


def topics_in(clip):
    with AnyReader([clip]) as reader:
        return {
            it.topic: [(ns - START_NS) / 1e9 for _, ns, _ in reader.messages([it])]
            for it in reader.connections
        }


def test_clips_have_the_black_box_s_topics_and_move_nothing(day, tmp_path):
    clips = tmp_path / "clips"
    clips.mkdir()
    lengths = {"black_box_before_s": 1, "black_box_after_s": 0.5, "pose_topic": "/odom"}
    rules = TRIAGE.partition("rule = [")[0] + RED
    rules += '[[rule]]\nid = "guard"\ntrigger = "cmd > 0.5"\naction = "k a"'
    before = {it: it.read_bytes() for it in day.iterdir()}
    outcome = found(day, rules, clips=clips, **lengths)
    assert [(it.rule, it.t, it.pose.x) for it in outcome.findings[:2]] == [
        ("guard", 1, 1),
        ("red", 5, 5),
    ]
    assert len(list(clips.iterdir())) == len(outcome.findings) == 4
    kept = topics_in(clips / "day_00005.0s_red")
    assert kept.keys() == {"/camera", "/odom", "/recorded/cmd_vel"}
    assert (kept["/odom"][0], kept["/odom"][-1]) == (4, 5.5)
    assert before == {it: it.read_bytes() for it in day.iterdir()}
    assert not (day.parent / "home").exists()

    masked = found(day, rules, clips=clips, masks=["topic:/camera 0 0 32 20"], **lengths)
    assert {it.rule for it in masked.findings} == {"guard"}
    assert "/camera" not in topics_in(clips / "day_00001.0s_guard-2")


def test_a_clip_starts_with_what_is_latched(tmp_path):
    messages = [(0.0, "/map", Bool(data=True)), *heat(100, {60, 62})]
    bag = write_bag(tmp_path / "a", messages, latched=["/map"])
    outcome = found(bag, HOT, clips=tmp_path, black_box_topics=["/map"])
    kept = [topics_in(tmp_path / it.clip) for it in outcome.findings]
    assert [(it["/map"], it["/heat"][-1]) for it in kept] == [([40], 70), ([42], 72)]


def test_a_video_is_searched_dated_and_clipped_behind_its_masks(tmp_path):
    video = write_video(tmp_path / "a.mp4", 100, {3, 80})
    assert times(found(video, RED)) == [3, 80]
    outcome = found(video, RED, since_s=70, clips=tmp_path, masks=["file 0 0 16 16"])
    assert dated(outcome) == [(START_NS + 80 * 10**9, 80, "red", "red")]
    with av.open(outcome.findings[0].clip) as clip:
        frames = {round(it.time, 1): it.to_ndarray(format="rgb24") for it in clip.decode()}
    assert (min(frames), max(frames)) == (0, 30)
    assert frames[20.4][30, 40, 0] > 240
    assert frames[20.4][:12, :12].max() < 20
    undated = write_video(tmp_path / "b.mkv", 5, {3}, dated=False)
    assert found(undated, RED).findings[0].unix_ns is None
    assert "when it was recorded" in found(undated, RED, since_s=0).faults[0]


def test_watches_are_put_to_each_camera_and_feed_the_rules(tmp_path):
    """The scripted model finds any watch met from 3 s to 7 s."""
    messages = [
        (n / 5, topic, message)
        for n in range(45)
        for topic, message in (
            ("/left", plain((n * 5, 90, 90))),
            ("/right", plain((90, n * 5, 90))),
            ("/odom", odometry(n / 5)),
        )
    ]
    bag = write_bag(tmp_path / "a", messages)
    rules = 'gauge.on = { watch = "the lamp is red" }\n[[rule]]\ntrigger = "on"\naction = "k a"'
    models = {"glance_backend": "stub", "focus_backend": "stub", "pose_topic": "/odom"}
    outcome = found(bag, rules, watch=["the lamp is red"], **models)
    assert [(it.watch or it.rule, it.camera, it.t, it.pose.x) for it in outcome.findings] == [
        ("the lamp is red", "/left", 3, 3),
        ("the lamp is red", "/right", 3, 3),
        ("1", "", 3, 3),
    ]
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize("private", ["/camera", "topic:/camera", "topic", "bag"])
def test_a_local_only_camera_reaches_no_hosted_model(day, monkeypatch, private):
    from saccade_drivers.backends.stub import ScriptedModel

    asked = []
    monkeypatch.setattr(ScriptedModel, "hosted", True)
    monkeypatch.setattr(ScriptedModel, "answer", lambda _, request: asked.append(request))
    models = {"glance_backend": "stub", "focus_backend": "stub"}
    outcome = found(day, watch=["it is red"], local_only=[private], **models)
    assert "local-only" in outcome.faults[0]
    assert not asked


def test_a_mask_for_no_sensor_is_refused():
    privacy.check_names(Settings(local_only=["webcam", "bag_left", "/camera", "rtsp_2"]))
    with pytest.raises(BadInput, match='"camrea", which is no sensor'):
        privacy.check_names(Settings(local_only=["camrea"]))


@pytest.mark.parametrize("named", ["/cam/image", "topic:/cam/image/theora", "bag_cam_image"])
def test_a_camera_is_private_in_each_of_its_transports(tmp_path, named):
    topics = "/a", "/cam/image", "/cam/image/compressed", "/cam/image_2"
    bag = write_bag(tmp_path / "a", [(0, it, plain((255, 255, 255))) for it in topics])
    settings = Settings(sensor=[f"bag:{bag}"], masks=[f"{named} 0 0 4 4"], local_only=[named])
    (recording,), _ = recordings_in([bag])
    searched = OpenBag(recording, privacy.settings_for(recording, settings), pictures=True)
    for sensors in (open_sensors(settings), searched.sensors):
        assert [it.local_only for it in sensors][1:] == [True, True, False]
        with closing(next(iter(sensors.values()))) as sensor:
            pictures = [it for it in sensor.stream() if isinstance(it, Picture)]
            assert [it.crop(Region(0, 0, 4, 4)).max() for it in pictures] == [255, 0, 0, 255]


def test_folders_are_walked_and_each_recording_is_taken_once(tmp_path):
    names = (
        "a/metadata.yaml a/a_0.db3 a/a_1.db3 a/ros1.bag a/side.MP4 killed/killed_0.mcap "
        "killed/killed_1.mcap loose/run_0.mcap loose/run_1.mcap loose/b.bag loose/b.orig.bag "
        "loose/notes.txt loose/code.ts loose/z.mcap loose/z.mcap.zstd .trash/c.bag "
        "out/a_00012.5s_hot.mp4 out/own.mp4 "
        "old/2024-01-02-03-04-05_0.bag old/2024-01-02-03-09-05_1.bag"
    )
    for name in names.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("export {}")
    (tmp_path / "loose/dashcam.ts").write_bytes(b"G@\x11\x10\x00")
    (tmp_path / "loose/loop").symlink_to(tmp_path)
    (tmp_path / "loose/unmounted").symlink_to(tmp_path / "nothing")
    recordings, unreadable = recordings_in([tmp_path / "a/a_0.db3", tmp_path], tmp_path / "out")
    assert " ".join(str(it.path.relative_to(tmp_path)) for it in recordings) == (
        "a a/ros1.bag a/side.MP4 killed loose/b.bag loose/run_0.mcap loose/run_1.mcap "
        "loose/z.mcap.zstd loose/dashcam.ts old out/own.mp4"
    )
    assert unreadable == 1
    with pytest.raises(BadInput, match="does not exist"):
        recordings_in([tmp_path / "nothing"])


def test_a_clip_of_a_bag_with_a_long_name_can_be_written(tmp_path):
    bag = write_bag(tmp_path / "a", heat(3, {1})).rename(tmp_path / ("試" * 80))
    assert times(found(bag, HOT, clips=tmp_path)) == [1]


def test_a_gauge_that_cannot_be_read_is_a_fault(tmp_path):
    rules = "[[rule]]\ntrigger.template = 'logo.png'\naction = 'k a'"
    (tmp_path / "logo.png").write_text("no picture")
    outcome = found(write_video(tmp_path / "a.mp4", 1, {}), rules)
    assert "could not be read" in outcome.faults[0]
    assert "logo.png" in outcome.warnings[0]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_search_prints_what_it_has_and_fails(tmp_path, monkeypatch, number):
    def search_here(query, recordings, *_, fork):
        yield RecordingResult(recordings[0], [Finding(1, "hot", "error", (), "hot")])
        signal.raise_signal(number)

    def find():
        flags = "--rules", tmp_path / "rules.toml", "--json", "--home", tmp_path / "home"
        return CliRunner().invoke(app, ["find", *map(str, (tmp_path, *flags))])

    for name in ("a.bag", "b.bag", "rules.toml"):
        (tmp_path / name).write_text(HOT)
    monkeypatch.setattr(workers, "search_here", search_here)
    done = find()
    assert (done.exit_code, len(json.loads(done.stdout)["incidents"])) == (1, 1)
    assert done.stderr.endswith("interrupted with 1 left\n")
    monkeypatch.setattr(planning, "prepare_models", lambda *_, here: signal.raise_signal(number))
    assert find().exit_code == 1


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_file_that_kills_its_worker_is_named_and_the_rest_are_searched(
    tmp_path, monkeypatch, capsys
):
    def search(query, recording, progress):
        if recording.name == "b":
            os.kill(os.getpid(), signal.SIGKILL)
        return RecordingResult(recording)

    monkeypatch.setattr(workers, "search", search)
    for name in "abcd":
        (tmp_path / f"{name}.bag").touch()
    recordings, _ = recordings_in([tmp_path])
    progress = Progress(recordings)
    for outcome in workers.search_here(None, recordings, 2, progress.advance, fork=True):
        progress.take(outcome)
    assert "b.bag: the process that searched it ended by SIGKILL" in capsys.readouterr().err
    assert progress.summary() == "0 incidents in 4 recordings; 1 could not be searched in whole"


def printed(write, findings):
    write(findings, out := io.StringIO())
    return out.getvalue()


def test_text_stays_text_in_each_form():
    values = (NamedNumber("near", float("inf")),)
    pose = Pose("map", -1.5, 2)
    findings = [
        Finding(2, " =1+1\x1b[2J\r\n@x;=2", "error", values, watch="+w", bag="-b"),
        Finding(1, 'a, "b"', "info", (), "1", pose=pose, bag="a", unix_ns=START_NS),
    ]
    first, second = csv.DictReader(io.StringIO(printed(printing.write_csv, findings)))
    assert (first["text"], first["x"]) == ('a, "b"', "-1.5")
    assert [second[it] for it in ("bag", "watch", "text")] == [
        "'-b",
        "'+w",
        r"' =1+1\x1b[2J\r\n@x;'=2",
    ]
    first, second = json.loads(printed(printing.write_json, findings))["incidents"]
    assert list(first) == ["time", "bag", "t", "rule", "text", "values", "pose"]
    assert (second["time"], second["watch"], second["values"]) == (None, "+w", {"near": None})
    assert "\x1b" not in printed(printing.write_table, findings)
