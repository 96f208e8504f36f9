"""Bags whose clocks have gaps, jumps and stray stamps, from the file to the rules and to `why`."""

import math
from contextlib import closing
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import pytest
from std_msgs.msg import Bool, Float64

from saccade.bag.reader import Bag
from saccade.bag.storage import mcap_file, sqlite_file
from saccade.bag.storage.folder import BagFolder
from saccade.bag.storage.order import sorts_by_time
from saccade.capture.clock import SimClock
from saccade.capture.feed import Feed
from saccade.capture.hangs import Hangs
from saccade.capture.sample_router import SampleRouter
from saccade.capture.sources import open_sensor, open_sensors
from saccade.cli.why import why
from saccade.replay.why.moment import BagTimes
from saccade.settings import Settings
from saccade_core.attention.events import Tick
from saccade_core.errors import BadInput
from saccade_core.observations import Kind, Observation, Probe, Source
from saccade_core.rules import Reflexes, RuleFile, RuleTable, parse_table
from saccade_core.rules.thinning import thresholds
from saccade_drivers.perceivers.sound_events import SoundEvents
from saccade_drivers.sensors import SAMPLE_RATE_HZ, Message, Sound
from saccade_drivers.settings.sound import SoundSettings
from testbed.robot_bags import START_NS, plain, write_bag, write_split_bag
from testbed.robot_rules import gauge, rule
from testbed.simulated_run import SimulatedRun

START_S = START_NS // 10**9
STORAGES = ("mcap", "sqlite3")
GAUGES = gauge("level", "/level", "data") + gauge("door", "/door", "data")


def level(start, count, value=1.0, topic="/level"):
    return [(start + n / 10, topic, Float64(data=float(value))) for n in range(count)]


def timed(path):
    with closing(open_sensor(f"bag:{path}", Settings())) as sensor:
        messages = [it for it in sensor.stream() if isinstance(it, Message)]
    return [(round(it.t, 3), it.read().data) for it in messages]


class Capture:
    """The router and the reflex core, joined in memory."""

    def __init__(self, table, *specs, now=None):
        self.t, self.fired, self._reflexes = 0.0, [], Reflexes()
        files = (RuleFile("rules.toml", table),)
        self._reflexes.step(RuleTable(1, files))
        settings = Settings(sensor=list(specs) or ["stub"])
        state = SimpleNamespace(restarted=False)
        node = SimpleNamespace(settings=settings, send=self._take, warn=print, node_state=state)
        clock = SimpleNamespace(now=now or (lambda: self.t), stamp_ns=lambda t: 0)
        self.router = SampleRouter(node, open_sensors(settings), clock, Hangs())
        self.router.running = True
        topics = {it: it.source for it in self._reflexes.probes}
        by_topic = {it: [p for p in topics if p.source == it] for it in topics.values()}
        self.router.gauges.plan(by_topic, thresholds(parse_table(files)), 0)
        self.router.plan(list(topics), topics)
        self.router.gauges.start(0)

    def play(self):
        with closing(self.router.sensors["bag"]) as sensor:
            for sample in sensor.stream():
                self.run_to(sample.t)
                self.router.accept("bag", sample, sample.t)
        return self.fired

    def run_to(self, end):
        while (t := min(self.router.due, self._reflexes.due or math.inf)) < end - 1e-5:
            self.t = t
            self.router.keep_up(t)
            self._observe(t, ())
        self.t = end

    def _take(self, topic, payload):
        if topic == "readings":
            self._observe(payload.t, payload.readings)

    def _observe(self, t, readings):
        self.fired += [round(it.t, 2) for it in self._reflexes.step(Observation(t, readings))]


@pytest.mark.parametrize("storage", STORAGES)
def test_a_clock_that_was_set_back_does_not_shuffle_the_bag(tmp_path, caplog, storage):
    recorded = [*level(10, 20, 1), *level(10.05, 20, 2)]
    found = timed(write_bag(tmp_path / "b", recorded, storage, sort=False))
    assert found == [(n / 10, 1 + n // 20) for n in range(40)]
    [warning] = caplog.messages
    assert "jumped back" in warning


@pytest.mark.parametrize("storage", STORAGES)
def test_a_bag_that_was_written_topic_by_topic_is_sorted(tmp_path, caplog, storage):
    recorded = [*level(0, 30, 1), *level(0.05, 30, 2, "/other")]
    found = timed(write_bag(tmp_path / "b", recorded, storage, sort=False))
    assert (found, caplog.text) == ([(n / 20, 1 + n % 2) for n in range(60)], "")


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("stray", [-START_S, 10**8])
def test_a_stray_stamp_stays_in_its_place(tmp_path, caplog, storage, stray):
    recorded = [*level(0, 10), *level(stray, 1, 2), *level(1, 10)]
    found = timed(write_bag(tmp_path / "b", recorded, storage, sort=False))
    assert (found[10], found[-1], len(caplog.messages)) == ((0.9, 2), (1.9, 1), 1)


def test_the_files_of_a_split_bag_may_jump_either_way(tmp_path, caplog):
    parts = [level(500, 10), level(0, 10), level(90_000, 10)]
    assert timed(write_split_bag(tmp_path / "b", parts)) == [(n / 10, 1) for n in range(30)]
    assert len(caplog.messages) == 1


@pytest.mark.parametrize(("resumed", "at"), [(20, 20), (3600, 61), (10**8, 1), (-50, 1)])
@pytest.mark.parametrize("trigger", ['level = ">0"', 'door = "==1"'])
def test_a_hold_starts_again_after_a_break(tmp_path, trigger, resumed, at):
    recorded = [(0, "/door", Bool(data=True)), *level(0, 10), *level(resumed, 30)]
    bag = write_bag(tmp_path / "b", recorded, sort=False)
    assert Capture(GAUGES + rule(trigger, hold="1.5s"), f"bag:{bag}").play() == [at + 1.5]


def test_a_periodic_value_from_before_a_jump_fires_nothing_after_it(tmp_path):
    before = sorted([*level(0, 10), *level(0, 10, topic="/b")], key=lambda it: it[0])
    after = [*level(900, 3, topic="/b"), *level(900.3, 10, 0)]
    bag = write_bag(tmp_path / "b", before + after)
    assert Capture(GAUGES + rule('level = ">0"'), f"bag:{bag}").play() == [0]


def test_a_quiet_topic_and_a_max_age_still_meet_a_hold(tmp_path):
    door = write_bag(tmp_path / "a", [(0, "/door", Bool(data=True)), (900, "/door", Bool())])
    assert Capture(GAUGES + rule('door = "==1"', hold="300s"), f"bag:{door}").play() == [300]
    kept = gauge("level", "/level", "data", max_age="never") + rule('level = ">0"', hold="5s")
    gap = write_bag(tmp_path / "b", [*level(0, 10), *level(20, 10)])
    assert Capture(kept, f"bag:{gap}").play() == [5]


def test_a_seek_of_the_simulated_clock_meets_no_hold():
    flow = SimClock((warnings := []).append)
    capture = Capture(GAUGES + rule('door = "==1"', hold="5s"), now=flow.now)
    flow.across_a_gap = capture.router.across_a_gap
    capture.router.gauges.take(Message("/door", "std_msgs/msg/Bool", lambda: Bool(data=True)), 0)
    for tenth in (*range(10, 20), *range(310, 400)):
        flow.on_clock(tenth * 10**8)
        capture.run_to(flow.now())
    assert (capture.fired, len(warnings)) == ([35], 1)


@pytest.mark.parametrize("others", [[], ["beep"]])
def test_a_gap_in_sound_is_no_silence_and_silence_is_known_after_it(others):
    events, read = SoundEvents(SoundSettings(silence_s=1.5)), []

    def send(topic, audio):
        found = events.hear(audio.samples, audio.probes)
        read.extend((audio.t, it.value) for it in found if it.probe == silence.key)
        heard.append((len(audio.samples), [it.text for it in audio.probes]))

    feed = Feed(Source("file", "file:a", (Kind.SOUND,)), False, Settings(), send, print)
    silence, heard = Probe(Kind.SOUND, text="silence"), []
    feed.plan([silence, *(Probe(Kind.SOUND, text=it) for it in others)], 0)
    for t, seconds in [(2, 2), (3, 0), (8, 1), (9, 1)]:
        feed.accept(Sound(np.zeros(seconds * SAMPLE_RATE_HZ, np.float32), t), t)
    assert read == [(2, 1), (3, pytest.approx(math.nan, nan_ok=True)), (8, 0), (9, 1)]
    assert ((SAMPLE_RATE_HZ, ["beep"]) in heard) == bool(others)  # a pause, which ends a beep


def test_a_bag_of_days_that_was_written_topic_by_topic_is_sorted():
    hours = [START_NS + n * 3600 * 10**9 for n in range(50)]
    assert sorts_by_time([(topic, ns + topic) for topic in range(3) for ns in hours])
    assert not sorts_by_time([*((0, ns) for ns in hours), (1, 0)])


def test_the_order_of_each_file_is_chosen_before_it_is_played(tmp_path, monkeypatch):
    with closing(BagFolder(write_split_bag(tmp_path / "b", [level(0, 5), level(1, 5)]))) as bag:
        asked = []
        for module in (mcap_file, sqlite_file):
            monkeypatch.setattr(module, "sorts_by_time", asked.append)
        assert (len(list(bag.messages())), asked) == (10, [])


def test_a_run_on_a_bag_that_jumps_is_explained_by_the_bag_s_clock(saccade, tmp_path, capsys):
    def red(start, count):
        return [(start + n / 10, "/camera", plain((208, 32, 32))) for n in range(count)]

    bag = write_bag(tmp_path / "robot", [*red(-START_S, 10), *red(0, 20)])
    table = '[gauge.red]\ncolor = "#d02020"\n' + rule('red = ">0.5"', hold="1.2s")
    words = "--rules", saccade.rules(table), "--lockstep", "--glance", "off"
    run = saccade("run", "--sensor", f"bag:{bag}", *words).finish()
    assert [it["t"] for it in run.events("command")] == pytest.approx([2.2])
    [warning] = run.texts("warning")
    assert "jumped ahead by 54 years" in warning
    when = datetime.fromtimestamp(START_S + 1).astimezone()
    why(run.bag, f"{when:%H:%M:%S}")
    told = capsys.readouterr().out
    assert f"at 2.00 s (recorded {when:%Y-%m-%d %H:%M:%S})" in told and "Command `k a`" in told


def test_why_follows_a_recording_s_clock_through_its_jumps(tmp_path):
    def at(text):
        return round(datetime.fromisoformat(text).timestamp()) * 10**9

    run = SimulatedRun(tmp_path, "run")
    for stamp_ns in (0, at("2025-06-30 23:59:58"), at("2025-01-05 14:10:20")):
        run.send("capture", "recording_clock", Tick(run._steps / 2, stamp_ns=stamp_ns))
        run.go_on(5)
    times = BagTimes(Bag(run.end()))
    found = [times.find(it) for it in ("23:59:59", "00:00:01", "14:10:21", "2025-01-05T14:10:22")]
    assert found == [6, 8, 11, 12]
    assert (times.dated(8), times.dated(1)[:6]) == ("recorded 2025-07-01 00:00:01", "played")
    with pytest.raises(BadInput, match=r"outside the bag.*with a jump at 5\.0 s"):
        times.find("2025-07-01T00:00:04")
