"""The folder in which an agent keeps its rules, memory and recordings."""

import contextlib
import fcntl
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from saccade.settings import Settings
from saccade.settings.nodes import guest_name, nodes_of
from saccade_core.errors import BadInput
from saccade_drivers.rule_files import RuleFiles

GUEST_MARK = "+"  # the bag of a host that has joined a run is named RUN+NODE


class Agent(NamedTuple):
    """Where a running agent answers."""

    namespace: str
    run_id: str = ""  # empty: whichever agent is in the namespace
    domain: str = ""
    remap: tuple[str, ...] = ()
    peers: tuple[str, ...] = ()
    has_actuator: bool = False  # on `home`, so that a stop which is written there is in force
    transport: str = ""
    variables: tuple[tuple[str, str], ...] = ()  # of ROS, by which its nodes find each other
    home: str = ""  # if it is on this host

    @property
    def no_answer(self) -> str:
        return f"no agent answers in /{self.namespace}: check --namespace and ROS_DOMAIN_ID"

    def service(self, name: str) -> str:
        """Each has a second name with the run in it, as two agents may share a namespace."""
        run = f"_run_{self.run_id.replace('-', '_')}/" if self.run_id else ""
        return f"/{self.namespace}/{run}{name}"


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def of(cls, settings: Settings) -> "Home":
        return cls(Path(settings.home))

    def create(self) -> None:
        try:
            for folder in ("rules", "memory", "bags", "tmp"):
                (self.path / folder).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(
                f"{error.filename}: cannot be made: {error.strerror}. Choose another --home"
            ) from None

    def bag(self, share: str) -> Path:
        return self.path / "bags" / share

    def parameter_file(self, share: str) -> Path:
        return self.path / "tmp" / f"{share}.yaml"

    def unfinished_mark(self, share: str) -> Path:
        return self.path / "tmp" / f"{share}.unfinished"

    @contextlib.contextmanager
    def claim(self, settings: Settings, discovery: Mapping[str, str]) -> Iterator[int]:
        """Leaves the agent's address in a file that is locked for as long as the agent runs."""
        self.running_agent()  # which clears away the files of killed runs
        path = self.path / "tmp" / f"{share_of(settings)}.agent"
        namespace = "" if settings.script else settings.namespace
        domain = os.environ.get("ROS_DOMAIN_ID") or "0"
        try:
            with path.open("w") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                address = namespace, settings.run_id, domain, settings.remap, settings.peers
                has_actuator = "actuator" in nodes_of(settings)
                details = has_actuator, settings.transport, dict(discovery)
                print(json.dumps([*address, *details]), file=file, flush=True)
                yield file.fileno()
        finally:
            self._clear(path)

    def running_agent(self) -> Agent | None:
        """The newest agent that runs on this home."""
        return max(self.running_agents(), key=lambda it: (it.run_id, it.has_actuator), default=None)

    def running_agents(self) -> list[Agent]:
        """Several if the halves of a split agent share the home."""
        agents = []
        for path in sorted(self.path.glob("tmp/*.agent")):
            with contextlib.suppress(OSError), path.open() as file:
                text = file.read()
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    if text.endswith("]\n") and (address := json.loads(text))[0]:
                        agents.append(_agent_at(*address)._replace(home=str(self.path)))
                else:
                    if text:  # an empty one is being made right now
                        self._clear(path)
        return agents

    def _clear(self, claim: Path) -> None:
        self.parameter_file(claim.stem).unlink(missing_ok=True)
        self.unfinished_mark(claim.stem).unlink(missing_ok=True)
        claim.unlink(missing_ok=True)


def _agent_at(
    namespace: str,
    run_id: str,
    domain: str,
    remap: list[str],
    peers: list[str],
    has_actuator: bool = False,
    transport: str = "",
    variables: dict[str, str] | None = None,
    *later: object,
) -> Agent:
    """An agent of another release may have left fewer fields, or more."""
    address = namespace, run_id, domain, tuple(remap), tuple(peers)
    return Agent(*address, has_actuator, transport, tuple((variables or {}).items()))


def share_of(settings: Settings) -> str:
    """Names this host's part of the run: its bag, and its files in `tmp/`."""
    return GUEST_MARK.join(filter(None, (settings.run_id, guest_name(settings.nodes))))


def rule_files(settings: Settings) -> RuleFiles:
    """A run that was started for one script has none: `do --arm` arms that script alone."""
    if settings.script:
        return RuleFiles([], [])
    given = [Path(settings.rules).expanduser()] if settings.rules else []
    return RuleFiles(given, [Home.of(settings).path / "rules" / "live.toml"])
