"""The capture node's ROS side: it takes what the others ask for, and its loop acts on it."""

from functools import partial
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage

from saccade.capture.clock import SimClock, WallClock
from saccade.capture.hangs import Hangs
from saccade.capture.sources import open_sensors
from saccade.graph.messages import (
    Demand,
    FrameRate,
    Inquiry,
    Look,
    Meta,
    Phase,
    SceneDone,
    Status,
    ViewDone,
    Wake,
)
from saccade.graph.topics import view_topic
from saccade.nodes.capture.circumstances import CircumstanceReporter
from saccade.nodes.capture.lockstep import LockstepLoop
from saccade.nodes.capture.real_time import RealTimeLoop
from saccade.nodes.capture.topic_routes import TopicRoutes
from saccade.nodes.run_control.phases import RunPhases
from saccade.robot.ros_sensor import RosSensor
from saccade.robot.subscriptions import Subscriptions
from saccade.ros import codec
from saccade.ros.node import AgentNode
from saccade_core.observations import Kind, source_of
from saccade_core.outages import AgentPart, node_name
from saccade_core.senses.events import SensePlan

LOOKUP_PERIOD_S = 0.5  # of new topics, and of new viewers
EAGER_PERIOD_S = 0.05  # of topics that have no publisher yet, whose first messages would be lost
RATE_PERIOD_S = 2.0
# Best effort suits any publisher. The queue is deep, as lost messages would look like a gap.
CLOCK_QOS = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)


def _next_beat(now: float, period_s: float) -> float:
    """On the clock's own grid, so that the look-ups and the diagnostics share a waking."""
    return (now // period_s + 1) * period_s


class Capture(AgentNode):
    name = "capture"

    def start(self) -> None:
        flow = SimClock(self.warn) if self.settings.use_sim_time else WallClock()
        self._hangs = hangs = Hangs()
        self._phases = RunPhases(self, flow)
        self._now = self._phases.clock.now
        self._subscriptions = Subscriptions(self.ros, self.settings, self._now, hangs.is_hung)
        self._recorded: dict[str, int] = {}
        sensors = open_sensors(self.settings, self._connect)
        self.sources = tuple(sensors)
        loop_class = LockstepLoop if self.settings.lockstep else RealTimeLoop
        self._loop = loop = loop_class(self, sensors, self._phases, hangs)
        self._wake_due = False
        gauges = loop.router.gauges
        self._routes = TopicRoutes(
            self, self._subscriptions, gauges, self._recorded, self._now, loop.wake_by, hangs
        )
        self._circumstances = CircumstanceReporter(
            self, loop.router, self._subscriptions, self._recorded, self._now
        )
        if isinstance(flow, SimClock):
            flow.across_a_gap = loop.router.across_a_gap
            on_clock = partial(self._on_clock, flow)
            self.ros.create_subscription(Clock, "/clock", on_clock, CLOCK_QOS)
        self._demands: dict[str, Demand] = {}
        self._lookup_due = self._topics_due = 0.0
        self._counted: tuple[float, dict[str, int]] = 0.0, {}
        self._viewers = {
            source.name: self.ros.create_publisher(
                CompressedImage, view_topic(source.name), QoSProfile(depth=2)
            )
            for source in self.sources
            if source.pictured
        }
        if not self._phases.resumed:
            self._phases.enter(Phase.STARTING)
        self.spawn(loop.run)

    def _connect(self, sensor: RosSensor) -> None:
        sensor.listen(self._subscriptions)
        for topic, count in sensor.counts.items():
            self._recorded[topic] = self._recorded.get(topic, 0) + count

    def _on_clock(self, flow: SimClock, message: Any) -> None:
        flow.on_clock(message.clock.sec * 10**9 + message.clock.nanosec)
        self._loop.clock_moved()

    def on_status(self, status: Status, meta: Meta) -> None:
        self._phases.take_status(status, meta)

    def on_wakes(self, wake: Wake, meta: Meta) -> None:
        with self._phases.changed:
            self._loop.schedule.wakes[meta.node] = wake.t
            self._phases.asked_to_end |= wake.end

    def on_looks(self, look: Look, meta: Meta) -> None:
        with self._phases.changed:
            self._loop.schedule.look = True

    def on_inquiries(self, inquiry: Inquiry, meta: Meta) -> None:
        self._circumstances.answer(inquiry)

    def on_views_done(self, done: ViewDone, meta: Meta) -> None:
        self._loop.feeds[done.source].view_answered(done.region, again=done.again)

    def on_sense_plan(self, plan: SensePlan, meta: Meta) -> None:
        # Its queries were a dead node's to answer.
        if self.node_state.late and self.phase is Phase.STARTING:
            plan = SensePlan(plan.tunings)
        for feed in self._loop.feeds.values():
            feed.sense_reporter.tune(plan, self._now())

    def on_scenes_done(self, done: SceneDone, meta: Meta) -> None:
        self._loop.feeds[done.source].sense_reporter.described()

    def on_demands(self, demand: Demand, meta: Meta) -> None:
        self._demands[meta.node] = demand
        demands = self._demands.values()
        probes = list(dict.fromkeys(probe for it in demands for probe in it.probes))
        topics = self._routes.plan(probes, [mark for it in demands for mark in it.thresholds])
        self._loop.router.plan(probes, topics)
        for probe in demand.probes if meta.node == "actuator" else ():
            if not source_of(probe, self.sources):
                sensor = "app" if probe.kind is Kind.APP else "screen"
                self.warn(f'nothing can see "{probe.text}" without --sensor {sensor}')

    def dispatch(self, topic: str, payload: Any, meta: Meta) -> None:
        super().dispatch(topic, payload, meta)
        # Under way, signs of life are no news to it.
        self._wake_due |= topic != "status" or not self._phases.is_under_way

    def work(self, now: float) -> float:
        self._hangs.beat()
        # After the message has been counted as taken, or the loop would wake too early.
        if self._wake_due:
            self._wake_due = False
            self._loop.wake()
        if now >= self._lookup_due:
            period_s = min(LOOKUP_PERIOD_S, 1 / self.settings.capture_fps)
            self._lookup_due = _next_beat(now, period_s)
            self._phases.liveness.count(period_s)
            self._look_up()
        if now >= self._topics_due:
            self._subscriptions.look_up()
            eager = self._subscriptions.waiting
            self._topics_due = _next_beat(now, EAGER_PERIOD_S if eager else LOOKUP_PERIOD_S)
        return min(self._lookup_due, self._topics_due)

    def _look_up(self) -> None:
        self._count_pictures()
        self._routes.look_up()
        for name, publisher in self._viewers.items():
            frame = self._loop.feeds[name].encoder.frame
            if frame and publisher.get_subscription_count():
                publisher.publish(codec.view_of(frame.image, frame.header))

    def _count_pictures(self) -> None:
        now, feeds = self._now(), self._loop.feeds
        since, before = self._counted
        if now - since >= RATE_PERIOD_S and self.phase is Phase.RUNNING:
            counts = {name: feed.pictures for name, feed in feeds.items()}
            most = max((count - before.get(name, 0) for name, count in counts.items()), default=0)
            self.send("frame_rate", FrameRate(most / (now - since)))
            self._counted = now, counts

    def _report(self, now: float) -> float:
        return self._lookup_due  # the life cycle reads this node's counts directly

    def health(self) -> dict[str, object]:
        now = self._now()
        feeds = self._loop.feeds.items()
        ages = {f"{name} data age, s": round(now - feed.heard_at, 2) for name, feed in feeds}
        return {**ages, **{f"lost on {topic}": n for topic, n in self._subscriptions.lost.items()}}

    def errors(self) -> list[str]:
        down = [f"{name} is down" for name, feed in self._loop.feeds.items() if feed.down]
        return down + self._phases.liveness.errors()

    def parts(self) -> list[AgentPart]:
        starting = self.phase is Phase.STARTING
        return [
            AgentPart("the agent", starting, "it has not started, as a model may still be loading"),
            *(AgentPart(node_name(node), down=True) for node in self._phases.liveness.awaited),
            *(feed.part() for feed in self._loop.feeds.values()),
            *self._routes.parts(),
        ]

    def close(self) -> None:
        if hasattr(self, "_loop"):
            self._loop.stopping.set()


NODE = Capture
