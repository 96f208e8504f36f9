"""Runs the slow layer: asks its model, fits tripwires, and edits the home's rules and memory."""

import json
import math
import time
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from saccade.graph.messages import Meta
from saccade.home import files
from saccade.home.memory_search import search_of
from saccade.learning.tripwires import Refit, Tripwires
from saccade.nodes.model_node import ModelNode
from saccade.nodes.recall import Recaller
from saccade.ros.worker import Worker
from saccade_core.attention.events import (
    Attention,
    Frame,
    ModelRequest,
    Percept,
    Tick,
)
from saccade_core.errors import BadInput
from saccade_core.learning.events import TRIPWIRE, Change, Lesson, Review
from saccade_core.learning.summary import RunSummary
from saccade_core.rules import RuleTable, Table
from saccade_core.senses.events import Sense
from saccade_drivers.perceivers.likeness import look_alike

if TYPE_CHECKING:
    from saccade.learning.lessons import Lessons

LOG_PERIOD_S = 2.0
FLUSHED_WITHIN_S = 0.7  # the recorder has by then put the present on disk
RELOAD_WITHIN_S = 3.0


class ReflectNode(ModelNode):
    name = "reflect"

    def __init__(self, executor: Any) -> None:
        super().__init__(executor)
        self._home = Path(self.settings.home)
        self._editor = Worker(self, "lessons", limit=64)
        self._tripwires, self._summary = Tripwires(), RunSummary(self.core.private)
        self._attention, self._recaller = Attention(), Recaller(self)
        self._texts: set[str] = set()  # of the files of the table in force
        self._written, self._reload_due = "", 0.0
        self._shown: dict[str, bytes] = {}  # what its model last saw of each camera that is still
        self._retiring: set[str] = set()
        self._logged, self._log_due = (0, 0), 0.0

    @cached_property
    def _lessons(self) -> "Lessons":
        from saccade.learning.lessons import Lessons

        return Lessons(self._home)

    def busy(self) -> bool:
        """In lockstep, a new table is in force from the moment that it was learned."""
        reloading = self._written not in self._texts and time.monotonic() < self._reload_due
        return super().busy() or bool(self._editor.pending) or self._recaller.busy or reloading

    def health(self) -> dict[str, object]:
        learned = sum(rule.origin == "learned" for rule in self.core.table.rules)
        return super().health() | {"learned rules": learned}

    def dispatch(self, topic: str, payload: Any, meta: Meta) -> None:
        if isinstance(payload, Frame) and self._is_noise(payload):
            self.on_frames(payload, meta)
            return
        if isinstance(payload, Tick) and self.core.is_due(payload):
            self._read_notes()
            self.submit("recalls", self._recaller.recall(*self.core.subjects()))
        super().dispatch(topic, payload, meta)
        self._summary.add(payload)

    def _is_noise(self, frame: Frame) -> bool:
        """The core would take it for news, and have the model see it and the bag keep it."""
        shown = self._shown.get(frame.source)
        if shown and self._is_camera(frame.source) and look_alike(shown, frame.image):
            return True
        self._shown.pop(frame.source, None)
        return False

    def _is_camera(self, name: str) -> bool:
        return any(it.name == name and Sense.SCREEN not in it.senses for it in self.sources)

    def on_attention(self, attention: Attention, meta: Meta) -> None:
        super().on_attention(attention, meta)
        self._attention = self._tripwires.attention = attention
        self._retire_stale()
        if attention.learning.on and attention.learning.traits.reads:
            self._read_notes()

    def _read_notes(self) -> None:
        search_of(self._home).refresh()
        self._recaller.keep_up()

    def on_rule_table(self, table: RuleTable, meta: Meta) -> None:
        self._texts = {file.text for file in table.files}
        self._tripwires.follow(self.core.table)
        if table.version == 1:
            self._retire_stale()

    def on_frames(self, frame: Frame, meta: Meta) -> None:
        if self._attention.learning.on:
            self._tripwires.see(frame)

    def on_percepts(self, percept: Percept, meta: Meta) -> None:
        for refit in self._tripwires.learn(percept):
            self._edit(TRIPWIRE, partial(self._refit, refit))

    def decided(self, output: object) -> None:
        if isinstance(output, ModelRequest):
            self._shown = {
                it.source: image for it, image in zip(output.shots, output.images, strict=True)
            }
        if isinstance(output, Lesson):
            self._edit(output.subject, partial(self._apply, output, self.core.table))
        else:
            super().decided(output)

    def work(self, now: float) -> float:
        if self._attention.learning.on and now >= self._log_due:
            self._log_due = now + LOG_PERIOD_S
            self._write_log()
        return min(super().work(now), self._reload_due if self._reload_due > now else math.inf)

    def close(self) -> None:
        super().close()
        if self._attention.learning.on and self.core.now:
            self._write_log()
            run, core = self.settings.run_id, self.core
            text = self._summary.text(run, core.now, self._attention, core.strategy)
            self._attempt(self._lessons.memory.sum_up, run, text)

    def _retire_stale(self) -> None:
        # A run without Glance, such as one for reflexes alone, says nothing about watches.
        if self._attention.learning.on and self._attention.glance:
            for rule_id in set(self._tripwires.stale()) - self._retiring:
                self._retiring.add(rule_id)
                self.decided(Lesson(0.0, Change.RETIRE, rule_id, "", "its watch or sensor is gone"))

    def _refit(self, refit: Refit) -> str:
        self._lessons.learned_rules.fit(refit.drafts, refit.reason, evidence=refit.evidence)
        return f"fitted {refit.reason}: {refit.evidence}"

    def _apply(self, lesson: Lesson, table: Table) -> str:
        if lesson.kind is Change.PROPOSE:
            time.sleep(FLUSHED_WITHIN_S)
        return self._lessons.apply(lesson, table, self.sources)

    def _edit(self, subject: str, edit: Callable[[], str]) -> None:
        def job() -> tuple[bool, str, str]:
            try:
                return True, edit(), self._lessons.learned_rules.file().text
            except (BadInput, OSError) as refusal:
                # It goes back to the model, and the home's path often has the user's name.
                return False, str(refusal).replace(f"{self._home}/", ""), ""

        self._editor.submit(job, lambda result: self._edited(subject, *result))

    def _edited(self, subject: str, accepted: bool, text: str, table: str) -> None:
        self._retiring.discard(subject)
        if table:
            self._written, self._reload_due = table, time.monotonic() + RELOAD_WITHIN_S
        if text:
            self.submit("reviews", Review(self.core.now, subject, accepted, text))

    def _write_log(self) -> None:
        entries = self.core.log.entries(self.core.now)
        if (state := (self.core.log.changes, len(entries) + 1)) != self._logged:
            self._logged = state
            lines = (json.dumps({"ts": round(it.t, 3), it.kind: it.text}) + "\n" for it in entries)
            path = self._home / "tmp" / "obs-log.jsonl"
            self._attempt(self._replace, path, "".join(lines))

    def _replace(self, path: Path, text: str) -> None:
        with files.locked(path.parent):
            files.write(path, text, durable=False)

    def _attempt(self, write: Callable[..., None], *arguments: object) -> None:
        try:
            write(*arguments)
        except BadInput as error:
            self.warn(str(error))


NODE = ReflectNode
