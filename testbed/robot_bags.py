"""ROS messages and bags as other people's software writes them."""

import numpy as np
import yaml
import zstandard
from rclpy.serialization import serialize_message
from rosbags import interfaces as qos
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import Image

from testbed.robot_rules import type_of

START_NS = 1_700_000_000 * 10**9


def image(values, encoding, padding=0, big_endian=False):
    values = np.asarray(values)
    ordered = values.astype(values.dtype.newbyteorder(">" if big_endian else "<"))
    rows = [row.tobytes() + b"\xaa" * padding for row in ordered]
    height, width = values.shape[:2]
    return Image(
        height=height,
        width=width,
        encoding=encoding,
        is_bigendian=int(big_endian),
        step=len(rows[0]),
        data=b"".join(rows),
    )


def plain(rgb, width=32, height=24):
    return image(np.full((height, width, 3), rgb, np.uint8), "rgb8")


def both_ways(message):
    """As rclpy gives it from the graph, and as rosbags gives it from a bag."""
    store = get_typestore(Stores.ROS2_JAZZY)
    return message, store.deserialize_cdr(serialize_message(message), type_of(message))


def write_bag(
    folder, messages, storage="mcap", *, per_message=False, store=None, latched=(), sort=True
):
    """`messages` are (seconds, topic, message), or (seconds, topic, (type, bytes))."""
    store = store or get_typestore(Stores.ROS2_JAZZY)
    connections = {}
    with Writer(folder, version=8, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        for t, topic, message in sorted(messages, key=lambda it: it[0]) if sort else messages:
            if isinstance(message, tuple):
                kind, data = message
            else:
                kind = type_of(message)
                data = serialize_message(message)
            if topic not in connections:
                offers = [_latched_qos()] if topic in latched else []
                connections[topic] = writer.add_connection(
                    topic, kind, typestore=store, offered_qos_profiles=offers
                )
            data = zstandard.compress(data) if per_message else data
            writer.write(connections[topic], START_NS + round(t * 1e9), data)
    return folder


def _latched_qos():
    never = qos.QosTime(0, 0)
    kept = (
        qos.QosHistory.KEEP_LAST,
        1,
        qos.QosReliability.RELIABLE,
        qos.QosDurability.TRANSIENT_LOCAL,
    )
    return qos.Qos(*kept, never, never, qos.QosLiveliness.AUTOMATIC, never, False)


def edit_metadata(folder, change):
    root = yaml.safe_load((folder / "metadata.yaml").read_text())
    change(root["rosbag2_bagfile_information"])
    (folder / "metadata.yaml").write_text(yaml.safe_dump(root))


def write_split_bag(folder, parts, storage="mcap", *, compressed=False):
    """One file for each list of messages, all of which are on one topic."""
    write_bag(folder, [it for part in parts for it in part], storage)
    [whole] = [path for path in folder.iterdir() if path.suffix != ".yaml"]
    whole.unlink()
    names = []
    for number, part in enumerate(parts):
        piece = write_bag(folder.parent / f"{folder.name}_{number}", part, storage)
        file = piece / f"{piece.name}{whole.suffix}"
        names.append(file.name + ".zstd" * compressed)
        data = file.read_bytes()
        (folder / names[-1]).write_bytes(zstandard.compress(data) if compressed else data)
    edit_metadata(folder, lambda it: it.update(relative_file_paths=names))
    return folder
