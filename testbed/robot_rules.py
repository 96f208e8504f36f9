"""Capture's topic gauges and the reflex core, joined in memory."""

import math
from collections import defaultdict

from saccade.capture.topic_gauges import TopicGauges
from saccade.settings import Settings
from saccade_core.observations import Observation
from saccade_core.rules import Reflexes, RuleFile, RuleTable, parse_table
from saccade_core.rules.thinning import thresholds
from saccade_drivers.sensors import Message


def gauge(name, topic, field, **keys):
    more = "".join(f'{key} = "{value}"\n' for key, value in keys.items())
    return f'[gauge.{name}]\ntopic = "{topic}"\nfield = "{field}"\n{more}'


def rule(trigger, action="k a", **keys):
    more = "".join(f'{key} = "{value}"\n' for key, value in keys.items())
    return f"[[rule]]\ntrigger = {{ {trigger} }}\naction = '{action}'\n{more}"


def type_of(message):
    return f"{message.__module__.partition('.')[0]}/msg/{type(message).__name__}"


class RobotRules:
    def __init__(self, table, velocities=(), **settings):
        self._velocities = velocities
        self.commands, self.warnings, self._t = [], [], 0.0
        self.readings = []  # as (t, probe, value)
        self._reflexes = self.reflexes = Reflexes()
        self.gauges = TopicGauges(Settings(**settings), self._observe, self.warnings.append)
        self.load(table)

    @property
    def fired(self):
        return [command.rule for command in self.commands]

    def load(self, table):
        files = (RuleFile("rules.toml", table),)
        self._reflexes.step(RuleTable(1, files, self._velocities))
        by_topic = defaultdict(list)
        for probe in self._reflexes.probes:
            by_topic[probe.source or "/gauges"].append(probe)
        self.gauges.plan(by_topic, thresholds(parse_table(files)), self._t)

    def restart_capture(self, table, t):
        """The rules run on, as they do on another host."""
        self.gauges = TopicGauges(Settings(), self._observe, self.warnings.append)
        self.load(table)
        self.gauges.disown(t)

    def hear(self, topic, message, t, **marks):
        self.gauges.take(Message(topic, type_of(message), lambda: message, **marks), t)

    def run_to(self, end):
        """Lets time pass as capture does, from each moment that is due to the next."""
        while (t := min(self.gauges.due, self._reflexes.due or math.inf)) < end:
            self.gauges.age(t)
            self._observe([], t)
        self._t = max(self._t, end) if end < math.inf else self._t

    def play(self, topic, messages, **marks):
        """`messages` are (t, message)."""
        for t, message in messages:
            self.run_to(t - 1e-5)
            self.hear(topic, message, t, **marks)

    @property
    def unknown_at(self):
        return [round(t, 3) for t, _, value in self.readings if math.isnan(value)]

    def _observe(self, readings, t):
        self._t = t
        self.readings += [(t, it.probe, it.value) for it in readings]
        self.commands += self._reflexes.step(Observation(t, tuple(readings)))
