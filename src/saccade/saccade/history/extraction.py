"""Reads the entries and the run out of a bag, a part at a time, and on from where it stopped."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from saccade.bag import INCIDENT_RECORD, directory
from saccade.bag.part import Part, number_of, summary_of
from saccade.bag.reader import Bag, BagMessage
from saccade.graph import messages
from saccade.history.entries import Ending, EntryKind, HistoryEntry, RunRecord, RunWatch
from saccade.history.escalations import Escalations
from saccade_core import clx
from saccade_core.attention.events import Attention, Decision, Percept, Tick, Utterance
from saccade_core.clx.statements import SayStatement
from saccade_core.commands import Command
from saccade_core.errors import BadInput
from saccade_core.incidents import Incident, Severity, incident_id
from saccade_core.timeline import DATES_NS
from saccade_drivers.incident_json import values_json
from saccade_drivers.speakers.terminal import printable

EVENTS = frozenset({"alerts", "decisions", "warnings"})
CONTEXT = frozenset({"run", "attention", "recording_clock", "ticks", "journal", "percepts"})
FORMAT_1_EVENTS = frozenset({"utterances", "commands"})  # it has no `alerts`
LAST_JOURNALS = 32
MOST_WATCHES = 200
BATCH = 32  # entries, with their snapshots, in memory at a time
WHOLE = -1  # in place of the size of a part that is read to its end, however it is rewritten


class Extracted(NamedTuple):
    entry: HistoryEntry
    picture: bytes = b""


class BagProgress(BaseModel):
    """How far a bag has been read, and what its next messages are to be understood by."""

    run: RunRecord
    parts: dict[str, tuple[int, int]] = {}  # by name: its size, and its last stamp that was read
    escalations: Escalations = Escalations()
    tick: tuple[float, int] | None = None  # a time of the run, and this machine's clock then
    recorded_origin_ns: int = 0  # a played recording's clock at the run's time 0
    finished: bool = False
    left: bool = False  # the nodes have said their last

    @classmethod
    def start(cls, bag: Bag) -> "BagProgress":
        agent = bag.settings.get("agent_name") or bag.namespace
        return cls(run=RunRecord(id=bag.run_id, agent=agent, masks=bag.settings.get("masks", ())))

    def has_read(self, name: str, size_bytes: int) -> bool:
        return name in self.parts and self.parts[name][0] in (size_bytes, WHOLE)

    def run_so_far(self, *, idle: bool) -> RunRecord:
        ended = Ending.FINISHED if self.finished else Ending.STOPPED if self.left else Ending.KILLED
        return self.run.model_copy(update={"ending": ended if idle else Ending.RUNNING})


class _Noted(NamedTuple):
    logged_ns: int
    id: str
    payload: object
    tick: tuple[float, int] | None
    recorded_origin_ns: int


def read_bag(path: Path) -> tuple[RunRecord, list[tuple[HistoryEntry, bytes]]]:
    """Of any of our bags, with each entry's snapshot, the oldest first."""
    bag = Bag(path)
    progress, idle = BagProgress.start(bag), directory.is_idle(bag.path)
    found = {
        it.entry.id: (it.entry, it.picture)
        for file in bag.files
        for it in PartReader(bag, file, progress).read()
    }
    entries = [
        (entry.model_copy(update={"has_picture": bool(picture)}), picture)
        for entry, picture in found.values()
    ]
    return progress.run_so_far(idle=idle), sorted(entries, key=lambda it: it[0].t)


class PartReader:
    """It advances `progress`. A damaged part gives what lies before the damage, and a warning."""

    def __init__(self, bag: Bag, file: Path, progress: BagProgress) -> None:
        self._bag, self._file, self._progress = bag, file, progress
        self._events = EVENTS | (FORMAT_1_EVENTS if bag.version == 1 else frozenset())
        self._after_ns = progress.parts.get(file.name, (0, 0))[1]
        self._noted: list[_Noted] = []
        self._said_by: dict[str, Command] = {}  # of format 1: the latest `v` of these words
        self._tick: BagMessage | None = None
        self._journals: deque[BagMessage] = deque(maxlen=LAST_JOURNALS)

    def read(self) -> Iterator[Extracted]:
        """Raises `OSError` if the file cannot be read for now."""
        size_bytes, damage = self._file.stat().st_size, ""
        try:
            if Part(self._file).finished:
                size_bytes = WHOLE
            if size_bytes != WHOLE or self._may_matter():
                yield from self._scan()
        except BadInput as error:
            if isinstance(error.__context__, OSError):
                raise error.__context__ from None
            damage = str(error).replace(f"{self._file.parent}/", "")
        yield from self._settle()
        if damage:
            yield self._damaged(damage)
        self._progress.parts[self._file.name] = size_bytes, self._after_ns

    def _settle(self) -> Iterator[Extracted]:
        """Topics keep no order among themselves, so each waits for what it may rest on."""
        waiting, self._noted = self._noted, []
        for noted in sorted(waiting, key=lambda it: not isinstance(it.payload, Decision)):
            yield from self._found(noted)
        self._progress.escalations.forget_old()

    def _may_matter(self) -> bool:
        """Most hours of a long run have no entry, and their index says so."""
        if self._file in (self._bag.files[0], self._bag.files[-1]):
            return True
        summary, topics = summary_of(self._file), set(map(self._bag.ros_topic, self._events))
        return INCIDENT_RECORD in summary.records or any(
            it.topic in topics for it in summary.counts
        )

    def _scan(self) -> Iterator[Extracted]:
        progress, first_ns = self._progress, 0
        try:
            for message in self._bag.only([self._file]).messages(
                self._events | CONTEXT, self._after_ns
            ):
                first_ns, self._after_ns = first_ns or message.stored.log_ns, message.stored.log_ns
                if message.topic == "ticks":
                    self._tick = message
                    if len(self._noted) >= BATCH:
                        yield from self._settle()
                elif message.topic == "journal":
                    self._journals.append(message)
                elif message.topic != "commands" or b"v " in message.stored.data:
                    self._take(message)
        finally:
            if first_ns:
                started_ns = min(progress.run.started_ns or first_ns, first_ns)
                self._change_run(
                    started_ns=started_ns, last_ns=max(progress.run.last_ns, self._after_ns)
                )
        self._follow_clock()
        if self._journals and self._file == self._bag.files[-1]:
            progress.left = any(it.decoded().payload.last for it in self._journals)

    def _take(self, message: BagMessage) -> None:
        decoded, progress = message.decoded(), self._progress
        match payload := decoded.payload:
            case messages.Run(phase, sources):
                progress.finished |= phase is messages.Phase.ENDED
                self._change_run(sources=sources or progress.run.sources)
            case Attention(watches):
                known = {it.name: it for it in (*progress.run.watches, *map(RunWatch.of, watches))}
                latest = tuple(known.values())[-MOST_WATCHES:]
                self._change_run(watches=latest, glance_reads=payload.glance_traits.reads)
            case Tick(t):
                progress.recorded_origin_ns = payload.stamp_ns and payload.stamp_ns - _ns(t)
            case Percept():
                if payload.escalate:
                    progress.escalations.add(payload)
            case Command():
                statements = clx.walk(clx.parse(payload.clx), into_scans=True)
                said = (str(it.text) for it in statements if isinstance(it, SayStatement))
                self._said_by |= dict.fromkeys(said, payload)
            case _:
                self._follow_clock()
                meta = decoded.meta
                # Each topic counts from 1, and an incident is named after its utterance.
                topic = () if isinstance(payload, Utterance) else (message.topic,)
                id_ = incident_id(meta.run, meta.node, meta.epoch, meta.number, *topic)
                if isinstance(payload, Utterance) and meta.node == "actuator":
                    payload = self._said_by.get(payload.text), payload
                clocks = progress.tick, progress.recorded_origin_ns
                self._noted.append(_Noted(message.stored.log_ns, id_, payload, *clocks))

    def _follow_clock(self) -> None:
        if message := self._tick:
            tick, progress = message.decoded().payload, self._progress
            wall_ns = tick.stamp_ns if tick.stamp_ns in DATES_NS else message.stored.log_ns
            self._tick, progress.tick = None, (tick.t, wall_ns)
            self._change_run(origin_ns=progress.recorded_origin_ns or wall_ns - _ns(tick.t))

    def _change_run(self, **fields: object) -> None:
        self._progress.run = self._progress.run.model_copy(update=fields)

    def _found(self, noted: _Noted) -> Iterator[Extracted]:
        escalations = self._progress.escalations
        match it := noted.payload:
            case messages.Fault(text):
                t, logged_ns = noted.tick[0] if noted.tick else 0.0, noted.logged_ns
                yield Extracted(
                    self._entry(noted, EntryKind.WARNING, t, text=text, unix_ns=logged_ns)
                )
            case Decision(t, speak, text, reason, watch):
                seen = escalations.decide(watch, t)
                if not (speak and text):
                    about = {"watch": watch, "reason": reason, "judged": bool(seen)}
                    if seen:
                        about |= seen.fields() | {"values": {"score": seen.score}}
                        about["local_only"] = about["snapshot_local_only"] = seen.local_only
                    yield Extracted(
                        self._entry(noted, EntryKind.QUIET, seen.t if seen else t, **about)
                    )
            case Incident():
                seen = None if it.rule else escalations.seen_at(it.watch, it.t)
                names = "id agent unix_ns text rule watch severity reason pose unconfirmed"
                names += " local_only snapshot_local_only"
                about = {name: getattr(it, name) for name in names.split()}
                about |= {"values": values_json(it.values), "judged": bool(seen or it.watch)}
                about |= seen.fields() if seen else {}
                yield Extracted(self._entry(noted, EntryKind.INCIDENT, it.t, **about), it.snapshot)
            case Utterance(t, text, watch, reason, local_only):
                seen = escalations.decided_at(watch, t)
                if watch or seen:  # and not the end of a goal
                    about = {"text": text, "watch": watch, "reason": reason, "judged": True}
                    about |= seen.fields() | {"values": {"score": seen.score}} if seen else {}
                    entry = self._said(noted, seen.t if seen else t, local_only, **about)
                    yield Extracted(entry, it.snapshot)
            case (Command(t, rule=rule), Utterance(_, text, local_only=local_only)) if rule:
                yield Extracted(self._said(noted, t, local_only, text=text, rule=rule))
            case (None, Utterance(t, text, local_only=local_only)):
                late = self._said_by.get(text)  # its command may have been recorded after it
                yield Extracted(
                    self._said(noted, t, local_only, text=text, rule=late.rule if late else "")
                )

    def _said(self, noted: _Noted, t: float, private: bool, /, **fields: object) -> HistoryEntry:
        """The incident that a later release would have made of an utterance of format 1."""
        marks = {"local_only": private, "snapshot_local_only": private}
        return self._entry(
            noted, EntryKind.INCIDENT, t, severity=Severity.WARNING, **marks, **fields
        )

    def _entry(self, noted: _Noted, kind: EntryKind, t: float, /, **fields: object) -> HistoryEntry:
        unix_ns = logged_ns = noted.logged_ns
        if noted.recorded_origin_ns:
            unix_ns = noted.recorded_origin_ns + _ns(t)
        elif noted.tick:
            unix_ns = noted.tick[1] + _ns(t - noted.tick[0])
        words = {it.name: it.words for it in self._progress.run.watches}
        watch = str(fields.get("watch", ""))
        times = {"t": t, "unix_ns": unix_ns, "logged_ns": logged_ns}
        about = {"id": noted.id, "kind": kind, "words": words.get(watch, watch)}
        return HistoryEntry.model_validate(self._place() | times | about | fields)

    def _place(self) -> dict[str, object]:
        run = self._progress.run
        return {"run": run.id, "agent": run.agent, "part": number_of(self._file)}

    def _damaged(self, cause: str) -> Extracted:
        at_ns = self._after_ns or self._progress.run.last_ns or self._file.stat().st_mtime_ns
        t = self._progress.tick[0] if self._progress.tick else 0.0
        about = {"id": incident_id(self._file.name), "kind": EntryKind.WARNING}
        times = {"t": t, "unix_ns": at_ns, "logged_ns": at_ns}
        text = {"text": f"the history may lack entries here: {printable(cause)}"}
        return Extracted(HistoryEntry.model_validate(self._place() | about | times | text))


def _ns(seconds: float) -> int:
    return round(seconds * 1e9)
