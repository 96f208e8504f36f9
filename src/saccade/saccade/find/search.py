"""The task that a worker runs, here or on a cluster: one query on one recording."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from operator import attrgetter
from typing import TYPE_CHECKING

from saccade.bag.black_box_topics import name_of
from saccade.bag.storage.span import span_ns
from saccade.capture.pose_track import PoseTrack
from saccade.find import lead_in, privacy
from saccade.find.firings import Firings
from saccade.find.lead_in import Stretch
from saccade.find.opening import OpenBag, Opened, OpenVideo
from saccade.find.query import Finding, Query, RecordingResult
from saccade.find.recordings import Recording
from saccade.find.rule_pass import RulePass
from saccade.robot.topic_suggestion import topic_suggestion
from saccade_core.commands import Command
from saccade_core.errors import BadInput
from saccade_core.observations import PICTURE_KINDS
from saccade_core.rules import check_sources, parse_table
from saccade_drivers.sensors import Message, Sample

if TYPE_CHECKING:
    from saccade.find.watch_pass import WatchPass

PROGRESS_PERIOD_S = 0.2
MOST_WARNINGS = 50  # of one recording

log = logging.getLogger(__name__)


def search(
    query: Query, recording: Recording, progress: Callable[[float], None] = lambda share: None
) -> RecordingResult:
    """Whatever goes wrong with it is in the outcome, beside what was found until then."""
    outcome = RecordingResult(recording)
    with _warnings_into(outcome):
        try:
            _search(query, outcome, progress)
        except BadInput as error:
            outcome.faults.append(str(error))
        except Exception as error:  # a library that chokes on one file must not end the search
            outcome.faults.append(f"the search failed ({type(error).__name__}: {error})")
    return outcome


def _search(query: Query, outcome: RecordingResult, progress: Callable[[float], None]) -> None:
    recording, window = outcome.recording, query.window
    span = span_ns(recording.path) if recording.is_bag and not window.is_open else None
    if span and (span[1] < window.since_ns or span[0] > window.until_ns):
        outcome.outside = True
        return
    query = replace(query, settings=privacy.settings_for(recording, query.settings))
    with closing(_Search(query, outcome, progress)) as it:
        it.run(whole=window.is_open or bool(span and all(map(window.holds, span))))


class _OutOfStep(Exception):
    """A rule's cooldown or repeat reaches into the window from before the lead-in."""


class _Search:
    def __init__(
        self, query: Query, outcome: RecordingResult, progress: Callable[[float], None]
    ) -> None:
        self._query, self._outcome, self._progress = query, outcome, progress
        self._table, self._settings = parse_table(query.rules), query.settings
        recording, settings = outcome.recording, query.settings
        self._opened: Opened
        if recording.is_bag:
            seen = any(it.kind in PICTURE_KINDS or it.is_bare_silence for it in self._table.probes)
            pictures = bool(seen or settings.watch or settings.masks)
            self._opened = OpenBag(recording, settings, pictures=pictures)
        else:
            self._opened = OpenVideo(recording, settings)
        pose_topic = name_of(settings.pose_topic, settings) if settings.pose_topic else ""
        self._pose_topics = self._opened.topics.keys() & {pose_topic}
        self._found: list[Finding] = []
        self._progress_due = self._share = 0.0

    def close(self) -> None:
        self._opened.close()

    def run(self, *, whole: bool) -> None:
        watches, rules = None, self._table.enabled_rules
        if self._settings.watch:
            from saccade.find.watch_pass import WatchPass  # the models' libraries are slow to load

            watches = WatchPass(self._opened, self._settings)
        lead_s = lead_in.lead_in_s(rules) + (watches.lead_in_s if watches else 0.0)
        window = self._query.window
        stretch = Stretch() if whole else lead_in.stretch_of(self._opened, window, lead_s)
        if stretch is None:
            self._outcome.outside = True
            return
        try:
            if watches:
                self._run_watches(watches, stretch)
            if rules:
                self._check_rules()
                try:
                    self._run_rules(stretch, watches)
                except _OutOfStep:
                    self._run_rules(Stretch(stretch.since_t, stretch.until_t), watches)
        finally:
            self._date([*(watches.findings if watches else ()), *self._found])
        self._write_clips()

    def _run_watches(self, watches: "WatchPass", stretch: Stretch) -> None:
        watches.run(stretch, self._on_time)
        waiting = deque(sorted(watches.findings, key=attrgetter("t")))
        if not (waiting and self._pose_topics):
            return
        poses = PoseTrack(log.warning)
        for sample in self._opened.samples(stretch.of(self._pose_topics)):
            while waiting and waiting[0].t < (sample.t or 0.0):
                waiting[0].pose = poses.at(waiting[0].t)
                waiting.popleft()
            if not waiting:
                return
            if isinstance(sample, Message) and sample.topic:
                poses.take(sample, sample.t or 0.0)
        for finding in waiting:
            finding.pose = poses.at(finding.t)

    def _check_rules(self) -> None:
        for warning in check_sources(self._table, self._opened.sources):
            log.warning("%s", warning.partition(": add --sensor")[0])

    def _run_rules(self, stretch: Stretch, watches: "WatchPass | None") -> None:
        poses = PoseTrack(log.warning)
        firings = Firings(self._table, poses.at)
        self._found = firings.findings
        rhythms_s = {it.name: lead_in.rhythm_s(it) for it in self._table.enabled_rules}

        def on_command(command: Command) -> None:
            if stretch.start_t and 0 < stretch.since_t - command.t <= rhythms_s[command.rule]:
                raise _OutOfStep
            firings.take(command)

        rules = RulePass(self._opened, self._query.rules, self._settings, on_command, self._on_time)
        recorded = [topic for topic, count in self._opened.topics.items() if count]
        for topic in sorted(rules.topics.difference(recorded)):
            log.warning("there is no message on %s%s", topic, topic_suggestion(topic, recorded))
        samples = self._opened.samples(stretch.of(rules.topics | self._pose_topics))
        if self._pose_topics:
            samples = self._with_poses(samples, poses)
        if stretch.start_t and isinstance(self._opened, OpenVideo):
            samples = (it for it in samples if (it.t or 0.0) >= stretch.start_t)
        rules.run(samples, stretch.until_t, watches.verdicts() if watches else ())

    def _with_poses(self, samples: Iterable[Sample], poses: PoseTrack) -> Iterator[Sample]:
        for sample in samples:
            if isinstance(sample, Message) and sample.topic in self._pose_topics:
                poses.take(sample, sample.t or 0.0)
            yield sample

    def _date(self, findings: list[Finding]) -> None:
        window = self._query.window
        for finding in sorted(findings, key=attrgetter("t")):
            finding.bag = self._outcome.recording.shown
            finding.unix_ns = ns = self._opened.stamp_ns(finding.t)
            if window.is_open or (ns is not None and window.holds(ns)):
                self._outcome.findings.append(finding)

    def _write_clips(self) -> None:
        findings, folder = self._outcome.findings, self._query.clips
        if not (findings and folder):
            return
        name = self._outcome.recording.name
        if isinstance(self._opened, OpenBag):
            from saccade.find.clips import write_bag_clips

            probes = self._table.probes
            write_bag_clips(self._opened, findings, probes, self._settings, folder, name)
        else:
            from saccade.find.video_clips import write_video_clips

            write_video_clips(self._opened, findings, self._settings, folder, name)

    def _on_time(self, t: float) -> None:
        if (now := time.monotonic()) >= self._progress_due:
            self._progress_due = now + PROGRESS_PERIOD_S
            self._share = max(self._share, min(self._opened.share(t), 0.99))
            self._progress(self._share)


@contextmanager
def _warnings_into(outcome: RecordingResult) -> Iterator[None]:
    """Those of this thread alone: a cluster's worker may run other searches beside it."""
    thread = threading.get_ident()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            texts = outcome.faults if getattr(record, "damage", False) else outcome.warnings
            text = record.getMessage()
            if record.thread == thread and text not in texts and len(texts) < MOST_WARNINGS:
                texts.append(text)

    logging.root.addHandler(collector := Collector(logging.WARNING))
    try:
        yield
    finally:
        logging.root.removeHandler(collector)
