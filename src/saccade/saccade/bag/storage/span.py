"""When a bag was recorded, as far as that can be told without opening its files' indexes."""

from contextlib import closing, suppress
from pathlib import Path

import yaml

from saccade.bag.storage import metadata
from saccade.bag.storage.mcap_file import McapFile


def span_ns(path: Path) -> tuple[int, int] | None:
    """Its earliest and its latest stamp."""
    with suppress(Exception):  # whoever then opens the bag meets the same damage, and names it
        if path.is_dir():
            loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
            text = (path / metadata.NAME).read_text("utf-8")
            about = yaml.load(text, loader)["rosbag2_bagfile_information"]
            first_ns = int(about["starting_time"]["nanoseconds_since_epoch"])
            length_ns = int(about["duration"]["nanoseconds"])
            if first_ns > 0 and length_ns > 0 and metadata.UNFINISHED not in text:
                return first_ns, first_ns + length_ns
        else:
            with closing(McapFile(path)) as file:
                if file.index:
                    return file.index.first_ns, file.index.last_ns
    return None
