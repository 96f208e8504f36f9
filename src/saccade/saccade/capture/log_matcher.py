"""Matches log lines and device statuses, for `rosout` and `diagnostics` triggers."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from saccade.capture.gauge_throttle import Row
from saccade.robot.message_fields import number_of
from saccade.robot.own_reports import OwnReports, is_an_agent_s, is_an_agent_s_line
from saccade.robot.summaries import DIAGNOSTICS, LOG
from saccade_core.observations import Kind, Probe, ProbeKey, Reading
from saccade_core.topic_probes import Mention

FORGET_STATUS_S = 30.0  # or a node that died in error would hold its rule for good
MOST_CHARACTERS = 500  # of a name or a message that a rule can say
TYPE_OF = {Kind.LOG: LOG, Kind.DIAGNOSTIC: DIAGNOSTICS}


class _Status(NamedTuple):
    t: float
    name: str
    level: float
    message: str
    other_robot: str

    @property
    def mention(self) -> str:
        return str(
            Mention(*(" ".join(it[:MOST_CHARACTERS].split()) for it in (self.name, self.message)))
        )


class LogMatcher:
    """Of one topic. Another robot counts only for a rule whose `name` has its namespace."""

    def __init__(self, own_reports: OwnReports, run_id: str, warn: Callable[[str], None]) -> None:
        self._own_reports, self._run_id, self._warn = own_reports, run_id, warn
        self.probes: dict[Probe, Mention] = {}
        self._statuses: dict[str, _Status] = {}  # by device
        self._faulty: set[ProbeKey] = set()  # the keys of the devices' readings that are 1
        self._named_robots: set[str] = set()
        self._heard = False

    def plan(self, probes: Iterable[Probe]) -> None:
        self.probes = {it: Mention.parse(it.text) for it in probes if it.kind in TYPE_OF}
        keys = {it.key for it in self.probes}
        self._faulty = {it for it in self._faulty if it.of_device("") in keys}

    def take_statuses(self, array: Any, t: float) -> bool:
        """False if all are others': those must not hide that the robot's own have stopped."""
        ours = not array.status
        for status in (it for it in array.status if not is_an_agent_s(it, self._run_id)):
            other = self._own_reports.other_robot_of_status(status)
            ours |= not other
            level = number_of(status.level) or 0.0
            device = json.dumps([status.name, status.hardware_id], ensure_ascii=False)
            self._statuses[device] = _Status(t, status.name, level, status.message, other)
            self._heard = True
        return ours

    def diagnosed(self, t: float) -> dict[ProbeKey, float]:
        """For each probe, the value of each device and then that of them all."""
        if not self._heard:
            return {}
        statuses = self._statuses.items()
        self._statuses = {key: it for key, it in statuses if t - it.t < FORGET_STATUS_S}
        values = dict.fromkeys(sorted(self._faulty), 0.0)  # in case it has been forgotten
        for probe, mention in self.probes.items():
            if probe.kind is Kind.DIAGNOSTIC:
                own = {
                    probe.key.of_device(device): float(self._is_met(probe, mention, status))
                    for device, status in self._statuses.items()
                    if mention.name.casefold() in status.name.casefold()
                }
                values |= own | {probe.key: float(any(own.values()))}
        self._faulty = {key for key, value in values.items() if value and key.device}
        return values

    def faults(self) -> dict[ProbeKey, str]:
        """What each device that `diagnosed` found at fault says."""
        return {key: self._statuses[key.device].mention for key in self._faulty}

    def logged(self, line: Any) -> list[Row]:
        if is_an_agent_s_line(line):
            return []
        other = self._own_reports.other_robot_of_logger(line.name)
        said = _Status(0.0, line.name, line.level, line.msg, other)
        probes = (it for it in self.probes.items() if it[0].kind is Kind.LOG)
        keys = [probe.key for probe, mention in probes if self._is_met(probe, mention, said)]
        if not keys:
            return []
        return [
            [Reading(it, 1.0, mention=said.mention) for it in keys],
            [Reading(it, 0.0) for it in keys],
        ]

    def _is_met(self, probe: Probe, mention: Mention, status: _Status) -> bool:
        if status.level < probe.level or not mention.matches(status.name, status.message):
            return False
        robot = status.other_robot.rpartition("/")[2]
        if robot.casefold() in mention.name.casefold():
            return True
        if robot not in self._named_robots:
            self._named_robots.add(robot)
            self._warn(
                f"{probe.source} tells of {status.other_robot}, which is taken for another robot: "
                f'a rule hears it only with name = "{robot}"'
            )
        return False
