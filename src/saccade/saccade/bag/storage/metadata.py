"""Writes rosbag2's `metadata.yaml`, which says nothing that a bag's files do not."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from saccade.bag.storage import FileSummary, Stream
from saccade_drivers.atomic_files import replacing

NAME = "metadata.yaml"
UNFINISHED = "saccade_unfinished"


def write(folder: Path, parts: Iterable[FileSummary], version: str, *, finished: bool) -> None:
    """`version` is that of our format; empty for a plain bag. Raises `OSError`."""
    parts = list(parts)
    counts = sum((part.counts for part in parts), Counter[Stream]())
    topics = [
        {
            "topic_metadata": {
                "name": stream.topic,
                "type": stream.ros_type,
                "serialization_format": stream.serialization,
                "offered_qos_profiles": stream.qos,
                "type_description_hash": stream.type_hash,
            },
            "message_count": count,
        }
        for stream, count in sorted(counts.items())
    ]
    own = {"saccade_format_version": version} | ({} if finished else {UNFINISHED: "1"})
    information = {
        "version": 8,
        "storage_identifier": "mcap",
        **_extent(parts),
        "topics_with_message_count": topics,
        "compression_format": "",
        "compression_mode": "",
        "relative_file_paths": [part.name for part in parts],
        "files": [{"path": part.name, **_extent([part])} for part in parts],
        "custom_data": own if version else None,
        "ros_distro": "jazzy",
    }
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    text = yaml.dump({"rosbag2_bagfile_information": information}, Dumper=dumper)
    with replacing(folder / NAME) as file:
        file.write(text.encode())


def is_current(folder: Path, parts: list[Path]) -> bool:
    """Whether it is the final word on just these parts."""
    try:
        text = (folder / NAME).read_text("utf-8", "replace")
    except OSError:
        return False
    listed = text.count("path: ") == len(parts) and all(part.name in text for part in parts)
    return listed and UNFINISHED not in text


def _extent(parts: list[FileSummary]) -> dict[str, Any]:
    first_ns = min((part.first_ns for part in parts if part.counts), default=0)
    last_ns = max((part.last_ns for part in parts), default=0)
    return {
        "starting_time": {"nanoseconds_since_epoch": first_ns},
        "duration": {"nanoseconds": last_ns - first_ns},
        "message_count": sum(part.counts.total() for part in parts),
    }
