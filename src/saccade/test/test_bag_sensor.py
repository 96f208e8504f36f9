import shutil
import sqlite3
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from ament_index_python import get_package_share_directory
from mcap.writer import IndexType, Writer
from rclpy.serialization import serialize_message
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from sensor_msgs.msg import BatteryState, Image, Imu
from std_msgs.msg import Int32

from saccade.bag.storage import formats
from saccade.bag.storage.folder import BagFolder
from saccade.capture.sources import open_sensor, open_sensors
from saccade.robot import message_types
from saccade.robot.message_types import Decoder, installed
from saccade.settings import Settings
from saccade_core.errors import BadInput
from saccade_core.observations import Region
from saccade_drivers.sensors import Message, Picture
from testbed.robot_bags import edit_metadata, image, plain, write_bag, write_split_bag
from testbed.robot_rules import RobotRules, gauge, rule

STORAGES = ("mcap", "sqlite3")


def counting(numbers):
    return [(n / 10, "/n", Int32(data=n)) for n in numbers]


def messages(path, **settings):
    with closing(open_sensor(f"bag:{path}", Settings(**settings))) as sensor:
        return [it for it in sensor.stream() if isinstance(it, Message) and it.read() is not None]


def numbers(path, **settings):
    return [it.read().data for it in messages(path, **settings)]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("telemetry", {"/battery": 1565, "/imu": 1565, "/pose": 1565}),
        ("talker_mcap", {"/topic": 10, "/rosout": 10}),
        ("talker_sqlite3", {"/topic": 10, "/rosout": 10}),
        ("rosout_zstd", {"/rosout": 6}),
    ],
)
def test_public_bags_give_all_their_messages(shared_data, tmp_path, caplog, name, counts):
    folder = shutil.copytree(shared_data / "bags" / name, tmp_path / "a bag?#%20é")
    folder.chmod(0o755)
    before = contents(folder)
    [file] = [path for path in folder.iterdir() if path.name != "metadata.yaml"]
    for path in (folder, file) if name != "telemetry" else (folder,):
        assert Counter(it.topic for it in messages(path)) == counts
    assert (contents(folder), caplog.text) == (before, "")


def test_the_telemetry_voltage_falls_ten_times(shared_data):
    rules = RobotRules(gauge("voltage", "/battery", "voltage") + rule('voltage = "<-0.5"'))
    with closing(open_sensor(f"bag:{shared_data}/bags/telemetry", Settings())) as sensor:
        for sample in sensor.stream():
            rules.gauges.take(sample, sample.t)
    assert len(rules.fired) == 10


@pytest.mark.parametrize("storage", STORAGES)
def test_split_and_compressed_bags_play_in_order(tmp_path, caplog, storage):
    parts = [counting([n]) for n in range(12)]
    split = write_split_bag(tmp_path / "split", parts, storage, compressed=True)
    packed = write_bag(tmp_path / "packed", counting(range(12)), storage, per_message=True)
    home = tmp_path / "home"
    for path in (split, packed, split / "metadata.yaml"):
        played = messages(path, home=str(home))
        assert [(it.t, it.read().data) for it in played] == [(n / 10, n) for n in range(12)]
    assert (caplog.text, list((home / "tmp").iterdir())) == ("", [])
    (split / "metadata.yaml").write_text("rosbag2_bagfile_information: [")
    assert numbers(split) == list(range(12))
    assert "cannot be understood" in caplog.text


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("compressed", [False, True])
def test_a_count_that_disagrees_is_named(tmp_path, caplog, storage, compressed):
    parts = [counting([0, 1]), counting([2]), counting([3])]
    bag = write_split_bag(tmp_path / "b", parts, storage, compressed=compressed)
    next(bag.glob("b_1.*")).unlink()
    assert numbers(bag) == [0, 1, 3]
    assert "lacks b_1." in caplog.text
    assert caplog.text.count("disagree with metadata.yaml: 3 on /n, not 4") == 1
    edit_metadata(bag, lambda it: it.update(topics_with_message_count=[], message_count=7))
    assert numbers(bag) == [0, 1, 3]
    assert "a message count of 7" in caplog.text
    assert "3 on /n, not 0" in caplog.text


def test_what_a_killed_recorder_left_is_played(tmp_path, caplog):
    noise = np.random.default_rng(1).integers(0, 255, (6, 700, 700), np.uint8)
    torn = write_bag(
        tmp_path / "torn", [(t, "/c", image(it, "mono8")) for t, it in enumerate(noise)]
    )
    file = torn / "torn.mcap"
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4])
    assert len(messages(file)) == 3
    assert "damaged or cut short" in caplog.text

    running = write_bag(tmp_path / "running", counting([5]), "sqlite3")
    with closing(sqlite3.connect(running / "running.db3")) as database:
        database.executescript(
            "PRAGMA journal_mode = WAL; "
            "INSERT INTO messages SELECT 2, topic_id, timestamp + 1, data FROM messages"
        )
        killed = shutil.copytree(running, tmp_path / "killed")
    before = contents(killed)
    assert numbers(killed / "running.db3") == [5, 5]
    assert contents(killed) == before


@pytest.mark.parametrize(
    "options", [{"use_chunking": False}, {"index_types": IndexType.NONE}, {"use_statistics": False}]
)
def test_an_mcap_file_needs_neither_chunks_nor_an_index(tmp_path, caplog, options):
    with (path := tmp_path / "plain.mcap").open("wb") as file:
        writer = Writer(file, chunk_size=100, **options)
        writer.start()
        schema = writer.register_schema("std_msgs/msg/Int32", "ros2msg", b"int32 data")
        channels = [writer.register_channel(it, "cdr", schema) for it in ("/a", "/b", "/silent")]
        for n in range(20):
            writer.add_message(channels[n // 15], n, serialize_message(Int32(data=n)), n)
        writer.finish()
    assert (numbers(path), caplog.text) == (list(range(20)), "")
    with closing(BagFolder(path)) as bag:
        assert dict(bag.counts) == {"/a": 15, "/b": 5, "/silent": 0}
        assert [it.log_ns for it in bag.messages(["/b"])] == [15, 16, 17, 18, 19]


@pytest.mark.parametrize("storage", STORAGES)
def test_a_type_is_known_from_the_bag_even_where_another_of_its_name_is_installed(
    tmp_path, storage
):
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg("float32 kelvin", "lab_msgs/msg/Probe"))
    store.register(get_types_from_msg("int8 ON=1\nProbe[] probes", "lab_msgs/msg/Oven"))
    store.register(get_types_from_msg("float32 data", "std_msgs/msg/Int32"))
    kinds = store.types
    oven = kinds["lab_msgs/msg/Oven"]([kinds["lab_msgs/msg/Probe"](k) for k in (300, 900)])
    written = {"/oven": oven, "/n": kinds["std_msgs/msg/Int32"](2.5)}
    bag = write_bag(
        tmp_path / "b",
        [
            (0, at, (it.__msgtype__, store.serialize_cdr(it, it.__msgtype__)))
            for at, it in written.items()
        ],
        storage,
        store=store,
    )
    rules = RobotRules(
        gauge("heat", "/oven", "probes[1].kelvin")
        + gauge("n", "/n", "data")
        + rule('heat = "==900", n = "==2.5"')
    )
    for message in messages(bag):
        rules.gauges.take(message, 0)
    assert rules.fired == ["1"]


@pytest.mark.parametrize("whole", [True, False], ids=["with its includes", "alone"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_idl_definition_may_include_others(caplog, whole, newline):
    def as_built(name):
        package, _, rest = name.partition("/")
        text = Path(get_package_share_directory(package), f"{rest}.idl").read_text()
        return f"{'=' * 80}\nIDL: {name}\n{text}"

    held = ["std_msgs/msg/Header", "builtin_interfaces/msg/Time"]
    held += ["geometry_msgs/msg/Quaternion", "geometry_msgs/msg/Vector3"]
    own = as_built("sensor_msgs/msg/Imu").replace("sensor_msgs", "lab_msgs")
    assert "#include" in own
    definition = "".join([own, *map(as_built, held * whole)]).replace("\n", newline)
    sent = Imu(orientation_covariance=[0.5] * 9)
    sent.header.frame_id, sent.linear_acceleration.z = "wrist", 9.75
    got = Decoder("/imu", "lab_msgs/msg/Imu", definition)(serialize_message(sent))
    assert (got.header.frame_id, got.linear_acceleration.z) == ("wrist", 9.75)
    assert (list(got.orientation_covariance), caplog.text) == ([0.5] * 9, "")


def test_a_type_that_nothing_defines_is_named(caplog):
    assert Decoder("/oven", "lab_msgs/msg/Oven")(b"\0\1\0\0") is None
    assert Decoder("/b", "sensor_msgs/msg/BatteryState")(b"\0\1\0\0\7") is None
    assert "/oven has the unknown type lab_msgs/msg/Oven" in caplog.text
    assert "/b has a message that is no sensor_msgs/msg/BatteryState" in caplog.text
    assert installed("sensor_msgs/BatteryState") is BatteryState
    assert installed("antigravity/msg/Fly") is None
    assert "antigravity" not in sys.modules


def test_a_gauge_and_a_signal_line_may_decode_a_topic_s_first_message_at_once(monkeypatch):
    monkeypatch.setattr(message_types, "installed", lambda name: time.sleep(0.1) or Int32)
    decode, data = Decoder("/n", "std_msgs/msg/Int32"), serialize_message(Int32(data=7))
    with ThreadPoolExecutor(2) as threads:
        assert [it.data for it in threads.map(decode, [data, data])] == [7, 7]


def test_each_camera_is_a_source_with_its_own_masks(tmp_path, caplog):
    white = plain((255, 255, 255))
    short = Image(height=24, width=32, encoding="rgb8", step=96, data=bytes(100))
    recorded = [(1, "/rgb/left", white), (1, "/rgb/Right", white), (1, "/a/depth", white)]
    bag = write_bag(tmp_path / "b", [*recorded, (0, "/rgb/left", short), *counting([0])])
    masks = ["bag 0 0 1 1", "/rgb/Right 0 1 2 1", "bag_rgb_left 0 2 4 1"]
    settings = Settings(sensor=[f"bag:{bag}"], masks=masks, local_only=["/a/depth"])
    opened = open_sensors(settings)
    assert [(it.name, it.topics[0], it.width, it.local_only) for it in opened] == [
        ("bag", "/rgb/Right", 32, False),
        ("bag_rgb_left", "/rgb/left", 32, False),
        ("bag_a_depth", "/a/depth", 32, True),
    ]
    with closing(next(iter(opened.values()))) as sensor:
        pictures = [it for it in sensor.stream() if isinstance(it, Picture)]
    black = [(it.topic, int((it.crop(Region(0, 0, 32, 24)) == 0).sum()) // 3) for it in pictures]
    assert black == [("/rgb/left", 5), ("/rgb/Right", 3), ("/a/depth", 1)]
    assert "an image on /rgb/left is skipped, as its data is shorter" in caplog.text

    chosen = Settings(sensor=[f"bag:{bag}"], bag_topics=["/rgb/*"], local_only=["bag"])
    opened = open_sensors(chosen)
    next(iter(opened.values())).close()
    assert [(it.senses, it.local_only) for it in opened] == [(("camera",), True)] * 2


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("absent", None, "does not exist"),
        ("notes.txt", b"hello", "neither MCAP nor sqlite3"),
        ("killed.mcap", b"", "it is empty"),
        ("bare.mcap", formats.MCAP, "holds no messages"),
        ("cut.db3", formats.SQLITE + bytes(99), "cannot be read as a bag"),
        ("cut.mcap.zstd", formats.ZSTD + b"\xff" * 9, "cannot be read as a bag"),
        ("cut.bag", b"#ROSBAG V2.0\n", "cannot be read as a bag"),
        ("old.bag", b"#ROSBAG V1.2\n", "rosbag fix"),
        ("", None, "holds no .mcap or .db3 file"),
    ],
)
def test_what_is_no_bag_is_refused(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        open_sensor(f"bag:{tmp_path / name}", Settings())


@pytest.mark.parametrize("storage", STORAGES)
def test_rosbag2_reads_what_pure_python_reads(tmp_path, monkeypatch, storage):
    pytest.importorskip("rosbag2_py", reason="this ROS has no rosbag2_py; an apt install has")
    recorded = [*counting(range(50)), *((n / 10, "/c", plain((n, 0, 0))) for n in range(50))]
    path = write_bag(tmp_path / "b", recorded, storage)

    def read():
        with closing(BagFolder(path)) as bag:
            [file] = [it for it in path.iterdir() if it.suffix != ".yaml"]
            with closing(formats.open_storage(file, None)) as opened:
                by_rosbag2 = isinstance(opened, formats.Rosbag2File)
            return (
                by_rosbag2,
                bag.topics,
                bag.counts,
                [(it.log_ns, it.data) for it in bag.messages(["/c"])],
                [(it.stream, it.log_ns, it.data) for it in bag.messages()],
            )

    theirs = read()
    monkeypatch.setitem(sys.modules, "rosbag2_py", None)
    ours = read()
    assert (theirs[0], ours[0], len(ours[-1])) == (True, False, 100)
    assert theirs[1:] == ours[1:]


class RollingReader:
    """As Jazzy's `SequentialReader` on one file of a split sqlite3 bag. The file's own metadata
    lists the others, so after its last message the reader tries to open the next of those."""

    def open(self, storage, converter):
        self._file = formats.SqliteFile(Path(storage.uri))

    def set_filter(self, wanted):
        self._topics = wanted.topics

    def seek(self, ns):
        self._rows = [*self._file.messages(self._topics)]

    def has_next(self):
        if not self._rows:
            raise RuntimeError("No storage could be initialized. Abort")
        return True

    def read_next(self):
        row = self.has_next() and self._rows.pop(0)
        return row.stream.topic, row.data, row.log_ns

    def __del__(self):
        self._file.close()


def test_rosbag2_is_not_left_to_roll_over_to_the_next_file(tmp_path, monkeypatch, caplog):
    rosbag2 = SimpleNamespace(
        SequentialReader=RollingReader,
        StorageOptions=SimpleNamespace,
        StorageFilter=SimpleNamespace,
        ConverterOptions=lambda *formats: None,
    )
    monkeypatch.setitem(sys.modules, "rosbag2_py", rosbag2)
    bag = write_split_bag(
        tmp_path / "b", [counting([0, 1]), counting([2]), counting([3])], "sqlite3"
    )
    with closing(formats.open_storage(bag / "b_1.db3", None)) as opened:
        assert isinstance(opened, formats.Rosbag2File)
    assert (numbers(bag), caplog.text) == ([0, 1, 2, 3], "")
