"""What the metrics say, fed in memory. `test_integrations.py` has a real Prometheus."""

import math
import socket

import pytest

from saccade.graph.messages import Meta
from saccade.home.stop_file import StopFile
from saccade.integrations import prometheus
from saccade.settings import Settings, layers
from saccade_core.acting import Outcome
from saccade_core.attention.events import Answer, Attention, ModelReply, Role, Watch
from saccade_core.commands import Command, Origin
from saccade_core.errors import BadInput
from saccade_core.incidents import Incident
from saccade_core.observations import Observation, Reading
from saccade_core.rules import RuleFile, RuleTable, parse_table

RULES = """
gauge.heat = { topic = "/heat", field = "data" }
gauge.twice = { expr = "2 * heat" }
rule = [{ id = "hot", trigger = "twice > 10", action = 'v "hot"', severity = "error" }]
"""
HEAT = parse_table((RuleFile("rules", RULES),)).probes[0].key


class Bench:
    def __init__(self, home):
        self.now = 0.0
        self.metrics = prometheus.Metrics(str(home), ["capture", "actuator"], lambda: self.now)
        self.load(RULES)

    def load(self, text):
        self.follow(RuleTable(1, (RuleFile("rules", text),)))

    def follow(self, payload, epoch=1):
        self.metrics.follow(payload, Meta("run", "node", epoch, 1))

    def read(self, value):
        self.follow(Observation(self.now, (Reading(HEAT, value),)))

    def fire(self, rule):
        self.metrics.count(Outcome(Command(0.0, "look", Origin.USER, rule), True, ""))

    def __getitem__(self, name):
        samples = (it for family in self.metrics.collect() for it in family.samples)
        return {
            " ".join(it.labels.values()): it.value for it in samples if it.name == f"saccade_{name}"
        }


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.mark.parametrize("cause", ["expired", "perception is silent", "restarted", "backlog"])
def test_an_unknown_gauge_has_no_value(bench, cause):
    assert bench["reading"] == {}
    bench.read(3.0)
    assert bench["reading"] == {"heat": 3, "twice": 6}
    assert bench["reading_known"] == {"heat": 1, "twice": 1}
    if cause == "expired":
        bench.read(math.nan)
    elif cause == "perception is silent":
        bench.now += 6
    elif cause == "backlog":
        bench.metrics.diagnose("actuator", {"armed": "False"}, failing=False, behind_s=40.0)
        bench.read(4.0)
        assert bench["armed"] == {}
    else:
        bench.follow(Observation(1.0), epoch=2)
    assert bench["reading"] == {}
    assert bench["reading_known"] == {"heat": 0, "twice": 0}


def test_counters_start_at_zero_and_last_as_long_as_their_rule_or_watch(bench):
    bench.follow(Attention((Watch("the door is open"),)))
    assert bench["incidents_total"] == {"hot  error": 0, " the door is open warning": 0}
    assert bench["rule_firings_total"] == {"hot false": 0, "hot true": 0}
    bench.fire("hot")
    bench.metrics.count(Incident("a", "b", 0.0, 0, "open", watch="the door is open"))
    bench.load(RULES)
    assert bench["rule_firings_total"]["hot true"] == 1
    bench.load(RULES.replace('id = "hot"', 'id = "warm"'))
    assert bench["rule_firings_total"] == {"warm false": 0, "warm true": 0}
    assert bench["incidents_total"] == {"warm  error": 0, " the door is open warning": 1}
    bench.follow(Attention())
    assert bench["incidents_total"] == {"warm  error": 0}


def test_labels_are_bounded(bench):
    for number in range(100):
        bench.fire(f"scan:{number}")
    assert bench["rule_firings_total"] == {"hot false": 0, "hot true": 0, "scan: true": 100}
    for number in range(prometheus.MOST_SERIES):
        bench.fire(f"never in a table {number}")
    assert len(bench["rule_firings_total"]) == prometheus.MOST_SERIES


def test_model_calls_are_counted_and_only_answers_are_timed(bench):
    bench.metrics.count(ModelReply(0.0, Role.FOCUS, 1, "openai", Answer(70, 5), latency_s=2.0))
    bench.metrics.count(ModelReply(0.0, Role.FOCUS, 2, "openai", error="down", latency_s=30.0))
    tokens, calls = bench["model_tokens_total"], bench["model_calls_total"]
    assert (tokens["focus input"], tokens["focus output"], tokens["glance input"]) == (70, 5, 0)
    assert (calls["focus false"], calls["focus true"]) == (1, 1)
    assert bench["model_call_duration_seconds_sum"]["focus"] == 2.0


def test_of_a_silent_node_only_its_counts_and_a_stop_remain(bench, tmp_path):
    state = {"armed": "True", "stopped": "False", "reflex latency, ms": "2.5", "restarts": "2"}
    bench.metrics.diagnose("actuator", state | {"ntfy waiting": "3"}, failing=False)
    seen = {"webcam data age, s": "0.5", "lost on /scan": "4", "dropped demands": "1"}
    bench.metrics.diagnose("capture", seen, failing=True)
    assert (bench["armed"], bench["stopped"]) == ({"": 1}, {"": 0})
    assert bench["reflex_latency_seconds"] == {"": 0.0025}
    assert (bench["sensor_age_seconds"], bench["alerts_waiting"]) == ({"webcam": 0.5}, {"ntfy": 3})
    assert bench["node_failing"] == {"capture": 1, "actuator": 0}

    bench.now += 6
    assert bench["node_up"] == {"capture": 0, "actuator": 0}
    for name in ("armed", "stopped", "sensor_age_seconds", "reflex_latency_seconds"):
        assert bench[name] == {}
    assert bench["node_restarts_total"] == {"capture": 0, "actuator": 2}
    drops = {name: count for name, count in bench["dropped_messages_total"].items() if count}
    assert drops == {"capture /scan": 4, "capture demands": 1}
    StopFile(tmp_path).set("a test")
    assert bench["stopped"] == {"": 1}


def test_a_port_or_address_that_cannot_be_used_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(BadInput, match=f"metrics_port = {port}: that port is in use"):
            prometheus.check_port(Settings(metrics_port=port))
    with pytest.raises(BadInput, match="the page's port"):
        prometheus.check_port(Settings(metrics_port=port, web=port))
    with pytest.raises(BadInput, match=r"metrics_host.*with no port"):
        layers.load({"home": str(tmp_path), "metrics_host": "127.0.0.1:9464"})
    assert (
        Settings(metrics_host=" localhost").metrics_host == Settings().metrics_host == "127.0.0.1"
    )
