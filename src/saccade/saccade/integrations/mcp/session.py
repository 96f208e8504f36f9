"""The home that a call is about: its settings, its runs, its rules, and what may be shared."""

import contextlib
import glob
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from saccade.home.folder import GUEST_MARK, Home
from saccade.settings import Settings, layers, ros_outputs
from saccade.settings.sensor_specs import is_called, is_local_only, masks_of, named_specs
from saccade_core.attention.events import Role
from saccade_core.errors import BadInput, quoted
from saccade_core.observations import PICTURE_KINDS, Region, Source, source_of, topic_of
from saccade_core.rules import Rule, RuleFile, Table, parse_table
from saccade_core.rules import privacy as rule_privacy
from saccade_drivers.settings.privacy import Mask

if TYPE_CHECKING:
    from saccade.bag.reader import Bag
    from saccade.find.window import TimeWindow

_NAMING = ("namespace", "remap", "mqtt_topic")  # of topics: a mask's, and the agent's own
_OF_AN_AGENT = ("watch", *(f"{role}_{part}" for role in Role for part in ("backend", "model")))
_OPT_INS = ("model_input", "approve_learned_input")


class Session:
    """An assistant starts the server without the variables and the config that the agent had. So
    the masks and local-only sensors of the running agent, or else of the last run, hold too."""

    def __init__(
        self, home: Path, config: Path | None, scratch: Path, progress: Callable[[float, str], None]
    ) -> None:
        self.scratch = scratch
        self.home, self._config, self.progress = Home(home), config, progress
        self.agent = self.home.running_agent()

    @cached_property
    def settings(self) -> Settings:
        own, ran = layers.load({"home": str(self.home.path)}, self._config), self.ran_with
        merged = {
            key: ran[key] for key in _NAMING if key in ran and key not in own.model_fields_set
        }
        for key in ("sensor", "excluded_windows"):
            merged[key] = _distinct([*getattr(own, key), *ran.get(key, ())])
        private, masks = [], []
        for it in (dict(own), ran):
            specs = named_specs(it.get("sensor", ()))
            private += [n for name in it.get("local_only", ()) for n in _with_spec(name, specs)]
            for name, region in map(Mask.parse, it.get("masks", ())):
                masks += [str(Mask(each, region)) for each in _with_spec(name, specs)]
        merged |= {"local_only": _distinct(private), "masks": _distinct(masks)}
        return own.model_copy(update=merged)

    @cached_property
    def ran_with(self) -> dict[str, Any]:
        """The settings of the running agent, or else of the last run. Empty lists may be absent."""
        for path in self.home.path.glob(f"tmp/{self.agent.run_id}*.yaml") if self.agent else ():
            with contextlib.suppress(OSError):  # it has just ended
                return dict(yaml.safe_load(path.read_bytes())["/**"]["ros__parameters"])
        return self.last_run.settings if self.last_run else {}

    @cached_property
    def last_run(self) -> "Bag | None":
        from saccade.bag.reader import Bag

        for path in self._bags():
            with contextlib.suppress(BadInput):  # another recorder's, or not yet begun
                if not (bag := Bag(path)).settings.get("script"):
                    return bag
        return None

    def run(self, name: str) -> "Bag":
        from saccade.bag.reader import Bag

        bags = self._bags()
        name = Path(name.strip()).name  # never a path out of the home
        named = (it for it in bags if it.name == name)
        renamed = (it.parent for it in self.home.path.glob(f"bags/*/{glob.escape(name)}_*.mcap"))
        if name and (path := next(chain(named, renamed), None)):
            return Bag(path)
        if not self.last_run:
            raise BadInput("nothing is recorded in this home: the user has to run an agent first")
        if name:
            raise BadInput(
                f"no run {quoted(name)} is recorded; its bag may have been pruned. The latest are "
                + ", ".join(it.name for it in bags[:5])
            )
        return self.last_run

    def _bags(self) -> list[Path]:
        """The newest first, as a run's id starts with its time."""
        found = (it for it in self.home.path.glob("bags/[0-9]*") if it.is_dir())
        return sorted(found, key=lambda it: (GUEST_MARK not in it.name, it.name), reverse=True)

    @cached_property
    def sources(self) -> tuple[Source, ...]:
        """Those of the last run."""
        return self.marked(self.last_run.sources if self.last_run else ())

    @cached_property
    def as_run(self) -> Settings:
        """With what the running agent has for rules, outputs and models. With no agent, the last
        run's rules and outputs stand in for those that the settings do not give."""
        own, ran = self.settings, dict(self.ran_with)
        nested = {key: it for key, it in ran.items() if key.startswith(f"{ros_outputs.SETTING}.")}
        ran.setdefault(ros_outputs.SETTING, ros_outputs.grouped(nested))
        names = _OF_AN_AGENT if self.agent else ()
        taken = {name: ran[name] for name in names if name in ran}
        taken |= {name: getattr(own, name) or bool(ran.get(name)) for name in _OPT_INS}
        if self.agent or not own.ros_outputs:
            taken[ros_outputs.SETTING] = ran[ros_outputs.SETTING]
        if self.agent or not own.rules:
            taken["rules"] = self._copy_of_rules() if ran.get("rules") else ""
        return Settings.model_validate(dict(own) | taken)

    def _copy_of_rules(self) -> str:
        """A run's `--rules` file is taken from its bag, as its path may be relative."""
        bag = self.last_run
        tables = [*bag.only(bag.files[-1:]).entries({"rule_table"})] if bag else []
        if self.agent and not (tables and bag and bag.run_id == self.agent.run_id):
            raise BadInput("the agent has not recorded its rules yet: try again in a moment")
        for file in tables[-1].payload.files[:1] if tables else ():
            if Path(file.path).parts[-2:] != ("rules", "live.toml"):
                (copy := self.scratch / Path(file.path).name).write_text(file.text, "utf-8")
                return str(copy)
        return ""

    @cached_property
    def rule_files(self) -> tuple[RuleFile, ...]:
        from saccade.editing.rule_drafts import table_files

        return table_files(self.as_run)

    @cached_property
    def table(self) -> Table:
        return parse_table(self.rule_files)

    def marked(self, sources: Iterable[Source]) -> tuple[Source, ...]:
        """Local-only if it was in its run, or is now."""
        return tuple(
            replace(it, local_only=it.local_only or is_local_only(it, self.settings))
            for it in sources
        )

    def later_masks(self, source: Source, recorded: dict[str, Any]) -> list[Region]:
        """Those that a run with these settings did not put on it."""
        then = self.settings.model_copy(update={"masks": recorded.get("masks", [])})
        return [it for it in masks_of(source, self.settings) if it not in masks_of(source, then)]

    def withholds(self, rule: Rule, sources: Iterable[Source], recorded: dict[str, Any]) -> bool:
        """Whether, in that run, the rule reads a local-only sensor or what is masked now."""
        sources = self.marked(sources)
        for probe in (it.probe for it in rule.measured if it.probe.kind in PICTURE_KINDS):
            masks = self.later_masks(it, recorded) if (it := source_of(probe, sources)) else ()
            if any(not probe.region or probe.region.overlaps(mask) for mask in masks):
                return True
        topics = [topic for it in rule.measured if (topic := topic_of(it.probe))]
        if any(it.local_only and is_called(it, topic) for it in sources for topic in topics):
            return True  # in another transport
        return rule_privacy.is_local_only(rule, sources)


def window_of(since: str, until: str) -> "TimeWindow":
    from saccade.find import window

    try:
        return window.parse(since.strip() or None, until.strip() or None, datetime.now())
    except BadInput as error:
        raise BadInput(str(error).replace("--since", "since").replace("--until", "until")) from None


def _with_spec(name: str, specs: dict[str, str]) -> list[str]:
    """`webcam_2` is a place in one list of sensors. Its spec holds in any."""
    return [name, *(spec for it, spec in specs.items() if it == name)]


def _distinct(words: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(words))
