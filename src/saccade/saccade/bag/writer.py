"""Writes a rosbag2 folder with the `mcap` library.

rosbag2's own recorder leaves an empty file when it is killed. This one is flushed as it goes.
"""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from saccade.bag import FORMAT_VERSION, HEADER_RECORD, INCIDENT_RECORD, SETTINGS_RECORD, excerpts
from saccade.bag.definitions import definition, type_hash
from saccade.bag.maintenance import Maintenance
from saccade.bag.part import Part, number_of
from saccade.bag.storage import Stored, Stream, qos
from saccade.bag.storage.mcap_writer import CHUNK_BYTES, McapWriter
from saccade.settings import Settings

# A file's index is held in memory until it is closed, so even a still scene needs new files.
SPLIT_NS = 3600 * 10**9
RETRY_AFTER_S = 30.0

# Reliable and volatile. A player then loses nothing that a reader has room for, and the nodes of
# a live agent, which ask for transient-local, do not even connect to it.
OFFERED_QOS = qos.offered()

State = tuple[str, str]  # a topic, and whose state it is
Written = tuple[str, str, bytes]  # a relative topic, its type, and a serialized message


class Bookmark(NamedTuple):
    """How far a bag had come at a flush."""

    part: int
    size_bytes: int


class BagWriter:
    """If the disk fails or fills, recording stops with a warning until there is room again."""

    def __init__(
        self,
        folder: Path,
        settings: Settings,
        warn: Callable[[str], None],
        after: Bookmark | None = None,
        before_deleting: Callable[[Path], None] = lambda bag: None,
    ) -> None:
        """It goes on in a folder that has parts, `after` the last flush that was noted."""
        self.flushed: Callable[[Bookmark], None] = lambda mark: None
        self._folder, self._settings, self._warn = folder, settings, warn
        self._maintenance = Maintenance(folder, settings, warn, before_deleting)
        self._states: dict[State, list[Stored]] = {}  # what each new part starts with
        self._stream_records: dict[str, dict[str, str]] = {}  # of the black box; it has these too
        self.messages = 0
        self.unbroken = True  # recording has never stopped
        self._number = self._last_ns = self._split_at_bytes = 0
        self._retry_at = 0.0
        self._stopped = False
        self._part: McapWriter | None = None
        with self._guarded():
            self._go_on(after)
            self._start_part()
        self._maintenance.start()

    def _go_on(self, after: Bookmark | None) -> None:
        """What lies beyond the bookmark will be written again."""
        for path in sorted(self._folder.glob(f"{self._folder.name}_*.mcap"), key=number_of):
            number = number_of(path)
            if after and number > after.part:
                path.unlink()
                continue
            if after and number == after.part and not Part(path).finished:
                os.truncate(path, min(after.size_bytes, path.stat().st_size))
            self._number = number + 1

    @property
    def recording(self) -> bool:
        return self._part is not None

    def write(self, *messages: Written, state: State | None = None, again: bool = False) -> None:
        """They stay together in one part. If they are a `state`, they replace its last ones.

        `again` marks them as repeated from an earlier part.
        """
        stored = [
            Stored(_stream(f"/{self._settings.namespace}/{name}", ros_type), ns, ns - again, data)
            for name, ros_type, data in messages
            for ns in (self._stamp(),)
        ]
        if state:
            self._states[state] = stored
        if part := self._part:
            for each in stored:
                part.add(each)
            self.messages += len(stored)
            if part.unflushed_bytes > min(CHUNK_BYTES, self._maintenance.limits.part_bytes / 4):
                self.flush()

    def forget(self, ended: Callable[[State], bool]) -> None:
        self._states = {state: it for state, it in self._states.items() if not ended(state)}

    def write_excerpt(self, excerpt: excerpts.Excerpt) -> None:
        """A latched one is a state, so that an export needs only the parts of its own time."""
        if (name := excerpts.record_name(excerpt.stream)) not in self._stream_records:
            self._stream_records[name] = excerpts.record_of(excerpt.stream)
            self.note(name, self._stream_records[name])
        self.mark_incident()
        state = (excerpts.TOPIC, f"{excerpt.stream.topic} {excerpt.slot}") if excerpt.slot else None
        self.write((excerpts.TOPIC, excerpts.TYPE, excerpts.wrapped(excerpt)), state=state)

    def mark_incident(self) -> None:
        self.note(INCIDENT_RECORD, {})

    def note(self, name: str, values: dict[str, str]) -> None:
        """A metadata record, once in the present part."""
        if (part := self._part) and name not in part.summary.records:
            with self._guarded():
                part.note(name, values)

    def flush(self) -> None:
        with self._guarded():
            if part := self._part:
                part.flush()
                self.flushed(Bookmark(self._number - 1, part.file.tell()))
                age_ns = part.summary.last_ns - part.summary.first_ns
                if cause := self._maintenance.lack_of_room():
                    self._finish_part()
                    self._stop(cause)
                elif part.file.tell() > self._split_at_bytes or age_ns > SPLIT_NS:
                    self._finish_part()
                    self._start_part()
                else:
                    self._maintenance.follow(part.summary)
            elif time.monotonic() >= self._retry_at and self._maintenance.has_room_to_resume():
                self._start_part()
                self._stopped = False
                self._warn(f"recording to {self._folder} goes on, after a gap")

    def close(self, within_s: float) -> None:
        """`within_s` is what repairs and pruning may still take."""
        with self._guarded():
            self._finish_part()
        self._maintenance.close(within_s)

    def _stamp(self) -> int:
        """Players sort by time, so it must rise even when the wall clock is set back."""
        self._last_ns = max(time.time_ns(), self._last_ns + 1)
        return self._last_ns

    def _start_part(self) -> None:
        self._maintenance.claim()
        settings, number = self._settings, self._number
        header = {
            "format_version": str(FORMAT_VERSION),
            "namespace": settings.namespace,
            "run": settings.run_id,
            "part": str(number),
        }
        values = {name: json.dumps(value) for name, value in settings.model_dump().items()}
        path = self._folder / f"{self._folder.name}_{number}.mcap"
        try:
            records = {HEADER_RECORD: header, SETTINGS_RECORD: values} | self._stream_records
            self._part = part = McapWriter(path.open("xb"), path.name, records)
            for stored in sorted(self._states.values(), key=lambda it: it[0].first_ns):
                for each in stored:
                    part.add(each._replace(log_ns=self._stamp()))
            part.flush()
        except OSError:
            path.unlink(missing_ok=True)
            raise
        self._number += 1
        self._split_at_bytes = part.file.tell() + self._maintenance.limits.part_bytes
        self._maintenance.follow(part.summary)

    def _finish_part(self) -> None:
        if self._part:
            with self._part.file:
                self._part.finish()
        self._part = None

    def _stop(self, cause: str) -> None:
        self._retry_at = time.monotonic() + RETRY_AFTER_S
        if part := self._part:
            with contextlib.suppress(OSError):
                part.file.close()
        self._part = None
        if self._stopped:  # an attempt to go on has failed
            return
        self._stopped, self.unbroken = True, False
        self._number += 1  # the number that is left out marks the gap
        self._maintenance.follow(None)
        self._warn(f"recording to {self._folder} has stopped, and the agent goes on: {cause}")

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._stop(error.strerror or str(error))


@cache
def _stream(topic: str, ros_type: str) -> Stream:
    return Stream(topic, ros_type, definition(ros_type).encode(), type_hash(ros_type), OFFERED_QOS)
