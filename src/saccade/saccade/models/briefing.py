"""What Glance and Focus are told: the settings, and the watches, prompts and memory in the home."""

import contextlib
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from importlib import resources
from pathlib import Path

from saccade.home import examples, files, watch_file
from saccade.home.memory import PREFERENCES
from saccade.home.memory_search import search_of
from saccade.models import watch_checks
from saccade.models.watch_plans import planned
from saccade.settings import Settings
from saccade_core.attention import prompts
from saccade_core.attention.duplicate_watches import without_duplicates
from saccade_core.attention.events import Attention, Learning, Note, Role, Traits, Watch
from saccade_core.attention.focus import PATIENCE_S
from saccade_core.attention.lines import cut
from saccade_core.errors import BadInput, suggestion
from saccade_core.observations import Kind, Source

PREFERENCES_CHARACTERS = 4000
MEMORY_POLL_SHARE = 0.01  # of a core, however many files there are
PROMPT_CHARACTERS = 32_000

_PLACEHOLDERS = {
    name + part: prompts.PLACEHOLDERS[task]
    for task, name in prompts.FILE_OF.items()
    for part in ("", "_request")
}


def watches(settings: Settings) -> tuple[Watch, ...]:
    """Those of this run, and then the kept ones, as they are written, with duplicates as one."""
    return without_duplicates((*map(Watch, settings.watch), *watch_file.read(Path(settings.home))))


def _serving_watches(source: Source) -> Source:
    """A watch may be met on a local-only sensor, so a `watch` gauge counts as that sensor's."""
    return replace(source, kinds=(*source.kinds, Kind.WATCH)) if source.local_only else source


class Briefing:
    """A role that asks no model has None for its traits."""

    def __init__(
        self,
        settings: Settings,
        sources: tuple[Source, ...],
        traits: Mapping[Role, Traits | None],
        ros_outputs: tuple[str, ...] = (),
    ) -> None:
        glance, focus = traits[Role.GLANCE], traits[Role.FOCUS]
        self._settings, self._home = settings, Path(settings.home)
        self._attention = Attention(
            glance=glance is not None,
            focus=focus is not None,
            glance_traits=glance or Traits(),
            focus_traits=focus or Traits(),
            sources=tuple(map(_serving_watches, sources)),
            goal=settings.goal,
            goal_steps=settings.goal_steps,
            heeds_tripwires=not settings.verbs or "look" in settings.verbs,
            ros_outputs=ros_outputs,
            checks_rests=True,
            patience_s=PATIENCE_S,
            learning=Learning(
                on=settings.backend_of("reflect")[0] != "off" and not settings.script,
                traits=traits.get(Role.REFLECT) or Traits(),
                period_s=settings.reflect_period_s,
                shadow_s=settings.shadow_s,
                approves_input=settings.approve_learned_input,
            ),
        )
        self._preferences = self._home / "memory" / f"{PREFERENCES}.md"
        self._library = search_of(self._home)
        self._reads = any(it.reads for it in self._attention.traits.values())
        self._memory_changes, self._memory_due = 0, 0.0
        self.faults: list[str] = []  # of the latest `read`: what it left as it was before
        self.doubts: list[str] = []  # and what the user should know
        self.refusals: list[str] = []  # those of the doubts that are about watches it cannot judge
        self._read_stamp = self._last_stamp = self._stamp()

    def read(self) -> Attention:
        self.faults, self.doubts, self.refusals = [], [], []
        settings = self._settings
        attention = self._attention = replace(
            self._attention,
            interval_s=1 / settings.glance_fps if settings.glance_fps else 0.0,
            max_interval_s=settings.glance_max_interval if settings.adaptive_cadence else 0.0,
        )
        parts: list[Callable[[], Attention]] = [self._with_watches] if attention.glance else []
        if self._reads:
            parts += [self._with_prompts, self._with_preferences, self._with_memory]
        for part in parts:
            try:
                self._attention = part()
            except BadInput as error:
                self.faults.append(str(error))
        return self._attention

    def retune(self, settings: Settings) -> bool:
        """Takes Glance's live parameters for the next `read`. True if they have changed."""
        before, self._settings = self._settings, settings
        return settings is not before

    def changed(self) -> bool:
        """True once a change has stood from one call to the next, so that a save is seen whole."""
        if self._reads and (now := time.monotonic()) >= self._memory_due:
            self._memory_changes += self._library.refresh()
            self._memory_due = now + min(10, (time.monotonic() - now) / MEMORY_POLL_SHARE)
        before, self._last_stamp = self._last_stamp, self._stamp()
        if self._last_stamp != before or before == self._read_stamp:
            return False
        self._read_stamp = before
        return True

    @property
    def is_settled(self) -> bool:
        """The latest `changed` found the files as they were last read."""
        return self._last_stamp == self._read_stamp

    def _stamp(self) -> list[tuple[object, ...]]:
        stamps: list[tuple[object, ...]] = [
            (self._memory_changes, self._library.edits_learned),
            examples.stamp(self._home),
        ]
        for path in (self._home / watch_file.NAME, *self._files("prompts"), self._preferences):
            with contextlib.suppress(OSError):
                found = path.stat()
                stamps.append((path, found.st_ino, found.st_size, found.st_ctime_ns))
        return stamps

    def _files(self, folder: str) -> list[Path]:
        try:
            return sorted((self._home / folder).glob("[!.]*.md"))
        except OSError:  # it is being replaced
            return []

    def _with_watches(self) -> Attention:
        placed = filter(None, map(self._planned, watches(self._settings)))
        # Again, as two may name one sensor in different ways.
        return replace(self._attention, watches=without_duplicates(placed))

    def _planned(self, watch: Watch) -> Watch | None:
        try:
            return self._placed(planned(watch, self._settings))
        except BadInput as error:  # of its examples, which are no concern of the other watches
            self.refusals.append(str(error))
            self.doubts.append(f'the watch "{watch.name}" is left out of this run: {error}')
            return None

    def _placed(self, watch: Watch) -> Watch | None:
        """With its sensor by its name in this run; None if this run cannot serve it."""
        if refusal := watch_checks.refusal(watch, self._attention.scorers, self._attention.sources):
            self.refusals.append(f"{self._home / watch_file.NAME}: {refusal}")
            self.doubts.append(f"{refusal}. It is left out of this run")
            return None
        if not (watch.sensor or watch.region or watch.plan.polygon):
            return watch
        reads = self._attention.glance_traits.reads and watch.plan.is_asked(reads=True)
        pictures_only = watch.region or watch.plan.polygon or not reads
        able = [it for it in self._attention.sources if it.pictured or not pictures_only]
        source = next((it for it in able if not watch.sensor or it.is_called(watch.sensor)), None)
        if source is None:
            names = ", ".join(it.name for it in able) or "none"
            cause = f"no open sensor serves it (those that could: {names})"
        elif not (cause := watch_checks.misfit(watch, source, self._settings)):
            return replace(watch, sensor=source.name)
        self.doubts.append(f'the watch "{watch.name}" is left out of this run: {cause}')
        return None

    def _with_prompts(self) -> Attention:
        packaged = resources.files("saccade.models") / "prompts"
        texts = {name: (packaged / f"{name}.md").read_text("utf-8") for name in _PLACEHOLDERS}
        for path in self._files("prompts"):
            if path.stem not in texts:
                advice = suggestion(path.stem, texts) or f"the prompts are {', '.join(texts)}"
                self.doubts.append(f"{path}: is not used: {advice}")
                continue
            texts[path.stem] = text = files.read(path)
            if not 0 < len(text.strip()) <= PROMPT_CHARACTERS:
                raise BadInput(
                    f"{path}:1: a prompt has 1 to {PROMPT_CHARACTERS:,} characters: "
                    "delete the file to use the built-in one"
                )
            self.doubts += _unknown_placeholders(path, text)
        return replace(self._attention, prompts=tuple(Note(*item) for item in texts.items()))

    def _with_preferences(self) -> Attention:
        text = files.read(self._preferences).strip()
        if len(text) > PREFERENCES_CHARACTERS:
            self.doubts.append(
                f"{self._preferences}: the models read only its first "
                f"{PREFERENCES_CHARACTERS:,} characters"
            )
        return replace(self._attention, preferences=cut(text, PREFERENCES_CHARACTERS))

    def _with_memory(self) -> Attention:
        """What bears on the goal and the watches. Each incident gets a search of its own."""
        self._library.refresh()
        self.doubts += [f"{fault} (it is left out)" for fault in self._library.faults.values()]
        subjects = self._attention.goal, *(it.text for it in self._attention.watches)
        return replace(self._attention, memory=self._library.recall(*subjects))


def _unknown_placeholders(path: Path, text: str) -> Iterable[str]:
    known = _PLACEHOLDERS[path.stem]
    for found in prompts.PLACEHOLDER.finditer(text):
        if found[1] not in known:
            line = text.count("\n", 0, found.start()) + 1
            advice = suggestion(found[1], known) or f"this prompt has {', '.join(known)}"
            yield f"{path}:{line}: {found[0]} is no placeholder, and stays as it is: {advice}"
