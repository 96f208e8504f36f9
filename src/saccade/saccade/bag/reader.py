"""Reads one of our bags in the order of recording, with flat memory. It needs no index."""

import copy
import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from saccade.bag import FORMAT_VERSION, SETTINGS_RECORD, decoding, excerpts, format1
from saccade.bag.late_pictures import LatePictures, held_s
from saccade.bag.part import NOT_OURS, Part, Stored, number_of
from saccade.graph.messages import Meta
from saccade.graph.topics import TOPICS, view_topic
from saccade_core.attention.events import digest_of
from saccade_core.errors import BadInput
from saccade_core.observations import Source

VIEWS = "view/"
BLACK_BOX = excerpts.TOPIC.removeprefix("_")  # `messages` gives it only if it is named


@dataclass(frozen=True, slots=True)
class Entry:
    topic: str
    meta: Meta
    payload: Any


class BagMessage(NamedTuple):
    """An entry that is not decoded yet."""

    topic: str
    stored: Stored
    picture: Stored | None  # a frame's, unless it has been pruned
    restated: bool  # a state from before a gap, which the part after it repeats
    version: int  # of the bag's format
    thinned: bool = False  # a frame that showed nothing new, whose picture was not stored with it
    stand_in: bool = False  # nor later, so that it has the last one that was
    excerpt: excerpts.Excerpt | None = None  # of the black box, which has no `decoded`

    def decoded(self) -> Entry:
        stream, data = self.stored.stream, self.stored.data
        try:
            message = decoding.message_of(stream, data)
            if self.version == 1:
                format1.upgrade(self.topic, message)
            payload = decoding.payload_of(TOPICS[self.topic].payload, message)
            if self.picture:
                # The digest is taken afresh: a request then matches only the very same pixels.
                image = decoding.image_of(self.picture.stream, self.picture.data)
                digest = payload.digest if self.stand_in else digest_of(image)
                payload = replace(payload, image=image, digest=digest)
            return Entry(self.topic, decoding.meta_of(data), payload)
        except Exception as error:  # of the parser, or a value that this release does not know
            raise BadInput(
                f"a message on {stream.topic} cannot be read ({error}): the bag is damaged, or is "
                "of a later release"
            ) from None


class Bag:
    """`path` is the bag's folder, or one MCAP file. It may still be being written."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise BadInput(f"{path}: no such bag. A run's bag is a folder under its home's bags/")
        self.path = folder = path.parent if path.name == "metadata.yaml" else path
        files = folder.glob("*.mcap") if folder.is_dir() else [path]
        self.files = sorted(files, key=lambda file: (number_of(file), file.name))
        self._all_files = self.files  # a late picture may lie beyond those that are read
        self.torn: set[Path] = set()  # files that were never finished, as a killed recorder's
        if not self.files:
            inner = max(folder.glob("*/*.mcap"), default=None)
            hint = f"Name one run's folder, such as {inner.parent}" if inner else NOT_OURS
            raise BadInput(f"{path}: holds no MCAP file. {hint}")
        first = self._part(self.files[0])
        if not first.header:
            raise BadInput(f"{first.path}: was not recorded by saccade. {NOT_OURS}")
        self.run_id, self.namespace = first.header["run"], first.header["namespace"]
        self.version = int(first.header.get("format_version", "1"))
        self._settings = first.records.get(SETTINGS_RECORD, {})

    @cached_property
    def settings(self) -> dict[str, Any]:
        """As they were recorded: an older bag lacks the newer ones."""
        return {name: json.loads(value) for name, value in self._settings.items()}

    @cached_property
    def sources(self) -> tuple[Source, ...]:
        """The run's sensors. Every part names them."""
        return next((entry.payload.sources for entry in self.entries({"run"})), ())

    def ros_topic(self, name: str) -> str:
        """The full name under which it stores, and a player publishes, one of our topics."""
        stored = format1.topic_then(name) if self.version == 1 else TOPICS[name].ros_name
        return f"/{self.namespace}/{stored}"

    def only(self, files: list[Path]) -> "Bag":
        narrowed = copy.copy(self)
        narrowed.files = files
        return narrowed

    def entries(self, topics: Collection[str] = TOPICS.keys()) -> Iterator[Entry]:
        """A part that is read without the one before it starts with the states that stood then:
        the run, the rule table, the watches and each source's frame, among others.

        A frame whose picture has been pruned is left out. One whose picture was not stored, as it
        showed nothing new, has the last one that was.
        """
        for message in self.messages(topics):
            if message.picture or message.topic != "frames":
                yield message.decoded()

    def messages(
        self, topics: Collection[str] = TOPICS.keys(), after_ns: int = 0
    ) -> Iterator[BagMessage]:
        """Those that were recorded after that stamp, to go on where a reading stopped."""

        @cache
        def name_of(topic: str) -> str:
            """Empty if it is not wanted."""
            name = topic.removeprefix(f"/{self.namespace}/")
            if name.startswith(VIEWS):
                return VIEWS if "frames" in topics else ""
            name = format1.topic_now(name) if self.version == 1 else name.removeprefix("_")
            return name if name in topics and (name in TOPICS or name == BLACK_BOX) else ""

        follows = 0
        for file in filter(Path.exists, self.files):  # a running agent may be pruning
            part = self._part(file)
            if part.header.get("run", self.run_id) != self.run_id:
                raise BadInput(f"{file}: is of another run than {self.files[0].name}: move it away")
            number, picture = int(part.header.get("part", number_of(file))), None
            standing: dict[str, Stored] = {}  # each view's last picture. A part starts with them
            late = self._late_pictures(file)
            for stored in part.messages(lambda topic: bool(name_of(topic)), after_ns):
                name, restated = name_of(stored.stream.topic), stored.first_ns < stored.log_ns
                if name == VIEWS:
                    standing[stored.stream.topic] = stored
                if 0 < stored.log_ns <= after_ns or (restated and number and number == follows):
                    continue
                if name == VIEWS:
                    picture = stored
                elif name == "frames":
                    frame = BagMessage(name, stored, picture, restated and number > 0, self.version)
                    yield frame if picture or not standing else self._filled(frame, standing, late)
                    picture = None
                else:
                    it = BagMessage(name, stored, None, restated and number > 0, self.version)
                    if name == BLACK_BOX:
                        it = it._replace(excerpt=excerpts.unwrapped(stored.data, part.records))
                    yield it
            follows = number + 1  # a gap leaves a number out; a recorder's restart leaves none
            if not part.finished:
                self.torn.add(file)

    def _late_pictures(self, file: Path) -> LatePictures:
        files = (it for it in self._all_files if number_of(it) >= number_of(file))
        settings = self.settings
        late_s = held_s(settings.get("black_box_before_s", 0), settings.get("model_timeout_s", 0))
        return LatePictures(files, self.namespace, late_s)

    def _filled(
        self, message: BagMessage, standing: dict[str, Stored], late: LatePictures
    ) -> BagMessage:
        stored = message.stored
        frame = decoding.message_of(stored.stream, stored.data)
        if not (last := standing.get(f"/{self.namespace}/{view_topic(frame.source)}")):
            return message
        last = last._replace(log_ns=stored.log_ns, first_ns=stored.first_ns)
        own = late.picture_of(frame, last)
        return message._replace(picture=own or last, thinned=True, stand_in=not own)

    def _part(self, file: Path) -> Part:
        part = Part(file)
        version = part.header.get("format_version", "1")
        if not version.isdecimal() or int(version) > FORMAT_VERSION:
            raise BadInput(
                f"{self.path}: its format is version {version}, and this release "
                f"reads up to {FORMAT_VERSION}: upgrade saccade"
            )
        return part
