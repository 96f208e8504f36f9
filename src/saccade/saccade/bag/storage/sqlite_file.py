"""Reads a `.db3` file, of any version of rosbag2."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from saccade.bag.storage import Stored, Stream
from saccade.bag.storage.order import sorts_by_time

MAGIC = b"SQLite format 3\0"


class SqliteFile:
    def __init__(self, path: Path) -> None:
        address = f"{path.absolute().as_uri()}?immutable=1"
        self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self._streams = self._read_streams()
            self.counts = Counter(dict.fromkeys(self._streams.values(), 0))
            query = "SELECT topic_id, count(*) FROM messages GROUP BY topic_id"
            for key, count in self._database.execute(query):
                if key in self._streams:
                    self.counts[self._streams[key]] += count
            on_failure.pop_all()

    def _read_streams(self) -> dict[int, Stream]:
        query = self._database.execute
        definitions, offers = {}, {}
        with suppress(sqlite3.OperationalError):  # they are kept only since Iron
            columns = "topic_type, CAST(encoded_message_definition AS BLOB)"
            definitions = dict(query(f"SELECT {columns} FROM message_definitions"))
        with suppress(sqlite3.OperationalError):  # they are kept only since Foxy
            offers = dict(query("SELECT id, offered_qos_profiles FROM topics"))
        rows = query("SELECT id, name, type, serialization_format FROM topics")
        return {
            key: Stream(name, kind, definitions.get(kind) or b"", "", offers.get(key) or "", form)
            for key, name, kind, form in rows
        }

    @cached_property
    def sorts(self) -> bool:
        query = "SELECT topic_id, timestamp FROM messages ORDER BY id"
        with suppress(Exception):  # `messages` meets the same damage, and raises
            return sorts_by_time(self._database.execute(query))
        return False

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        keys = ",".join(str(int(key)) for key, it in self._streams.items() if it.topic in topics)
        return self._select(f"data FROM messages WHERE topic_id IN ({keys})")

    def outline(self, from_ns: Mapping[str, int]) -> Iterator[Stored]:
        cases = "".join(
            f"WHEN topic_id = {int(key)} AND timestamp >= {int(from_ns[it.topic])} THEN data "
            for key, it in self._streams.items()
            if it.topic in from_ns
        )
        data = f"CASE {cases}ELSE x'' END" if cases else "x''"
        keys = ",".join(str(int(key)) for key in self._streams)
        return self._select(f"{data} FROM messages WHERE +topic_id IN ({keys})")

    def _select(self, data_from: str) -> Iterator[Stored]:
        rows = f"SELECT topic_id, timestamp, {data_from}"
        order = "timestamp, id" if self.sorts else "id"
        for key, log_ns, data in self._database.execute(f"{rows} ORDER BY {order}"):
            yield Stored(self._streams[key], log_ns, log_ns, data)

    def close(self) -> None:
        self._database.close()
