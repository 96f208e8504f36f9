"""The capture node's ROS side: it hears what the others want, and the conductor acts on it."""

from functools import partial
from typing import Any

from rclpy.qos import QoSProfile, qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage

from saccade import codec
from saccade.messages import Demand, Findings, Look, Meta, Phase, Run, Status, Wake
from saccade.nodes.base import AgentNode
from saccade.nodes.capture.conductor import Conductor
from saccade.nodes.capture.hangs import Hangs
from saccade.nodes.capture.time_flow import SimTime, WallTime
from saccade.nodes.capture.topic_routes import TopicRoutes
from saccade.robot.ros_sensor import RosSensor
from saccade.robot.subscriptions import Subscriptions
from saccade.sources import open_sensors
from saccade.topics import view_topic
from saccade_core.observations import Kind, Reading, source_of
from saccade_core.senses.events import SensePlan

LOOKUP_PERIOD_S = 0.5  # of new topics, and of new viewers
EAGER_PERIOD_S = 0.05  # of topics that have no publisher yet, whose first messages would be lost
RATE_PERIOD_S = 2.0


class Capture(AgentNode):
    name = "capture"

    def start(self) -> None:
        flow = SimTime(self.warn) if self.settings.use_sim_time else WallTime()
        self._hangs = hangs = Hangs()
        self._subscriptions = Subscriptions(self.ros, self.settings, self._now, hangs.is_hung)
        self._recorded: dict[str, int] = {}
        sensors = open_sensors(self.settings, self._connect)
        self.sources = tuple(sensors)
        self._conductor = conductor = Conductor(self, sensors, flow, hangs)
        gauges = conductor.intake.gauges
        self._routes = TopicRoutes(
            self, self._subscriptions, gauges, self._recorded, self._now, conductor.wake_by, hangs
        )
        if isinstance(flow, SimTime):
            hear = partial(self._on_clock, flow)
            self.ros.create_subscription(Clock, "/clock", hear, qos_profile_sensor_data)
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
        if not conductor.resumed:
            self.send("run", Run(Phase.STARTING, self.sources))
        self.spawn(conductor.conduct)

    def _now(self) -> float:
        return self._conductor.now() if hasattr(self, "_conductor") else 0.0

    def _connect(self, sensor: RosSensor) -> None:
        sensor.listen(self._subscriptions)
        for topic, count in sensor.counts.items():
            self._recorded[topic] = self._recorded.get(topic, 0) + count

    def _on_clock(self, flow: SimTime, message: Any) -> None:
        flow.hear(message.clock.sec * 10**9 + message.clock.nanosec)
        self._conductor.clock_moved()

    def on_status(self, status: Status, meta: Meta) -> None:
        self._conductor.hear(status, meta)

    def on_wakes(self, wake: Wake, meta: Meta) -> None:
        with self._conductor.changed:
            self._conductor.agenda.wakes[meta.node] = wake.t
            self._conductor.asked_to_end |= wake.end

    def on_looks(self, look: Look, meta: Meta) -> None:
        with self._conductor.changed:
            self._conductor.agenda.look = True

    def on_findings(self, findings: Findings, meta: Meta) -> None:
        if findings.region:
            self._conductor.feeds[findings.source].view_answered(findings.region)

    def on_sense_plan(self, plan: SensePlan, meta: Meta) -> None:
        if self.seat.late and self.phase is Phase.STARTING:  # those were a dead node's to answer
            plan = SensePlan(plan.tunings)
        for feed in self._conductor.feeds.values():
            feed.teller.tune(plan, self._conductor.now())

    def on_described(self, answer: Findings, meta: Meta) -> None:
        self._conductor.feeds[answer.source].teller.described()

    def on_demands(self, demand: Demand, meta: Meta) -> None:
        self._demands[meta.node] = demand
        demands = self._demands.values()
        probes = list(dict.fromkeys(probe for it in demands for probe in it.probes))
        topics = self._routes.plan(probes, [mark for it in demands for mark in it.thresholds])
        self._conductor.intake.plan(probes, topics)
        for probe in demand.probes if meta.node == "actuator" else ():
            if not source_of(probe, self.sources):
                sensor = "app" if probe.kind is Kind.APP else "screen"
                self.warn(f'nothing can see "{probe.text}" without --sensor {sensor}')

    def dispatch(self, topic: str, payload: Any, meta: Meta) -> None:
        super().dispatch(topic, payload, meta)
        # Under way, signs of life are no news to it.
        self._conductor.nudge_due |= topic != "status" or not self._conductor.is_under_way()

    def work(self, now: float) -> float:
        self._hangs.beat()
        # After the message has been counted as taken, or the conductor would wake too early.
        if self._conductor.nudge_due:
            self._conductor.nudge()
        if now >= self._lookup_due:
            period_s = min(LOOKUP_PERIOD_S, 1 / self.settings.capture_fps)
            self._lookup_due = now + period_s
            self._conductor.roll_call.count(period_s)
            self._look_up()
        if now >= self._topics_due:
            self._subscriptions.look_up()
            eager = self._subscriptions.waiting
            self._topics_due = now + (EAGER_PERIOD_S if eager else LOOKUP_PERIOD_S)
        return min(self._lookup_due, self._topics_due)

    def _look_up(self) -> None:
        self._count_pictures()
        self._routes.look_up()
        for name, publisher in self._viewers.items():
            frame = self._conductor.feeds[name].framer.frame
            if frame and publisher.get_subscription_count():
                publisher.publish(codec.compressed_image(frame.image))

    def _count_pictures(self) -> None:
        now, feeds = self._conductor.now(), self._conductor.feeds
        since, before = self._counted
        if now - since >= RATE_PERIOD_S and self.phase is Phase.RUNNING:
            counts = {name: feed.pictures for name, feed in feeds.items()}
            rates = [
                Reading(it, (n - before.get(it, 0)) / (now - since)) for it, n in counts.items()
            ]
            self.send("rates", Findings(now, tuple(rates)))
            self._counted = now, counts

    def _report(self, now: float) -> float:
        return self._lookup_due  # the conductor reads this node's counts directly

    def health(self) -> dict[str, object]:
        now = self._conductor.now()
        feeds = self._conductor.feeds.items()
        ages = {f"{name} data age, s": round(now - feed.heard_at, 2) for name, feed in feeds}
        return {**ages, **{f"lost on {topic}": n for topic, n in self._subscriptions.lost.items()}}

    def troubles(self) -> list[str]:
        down = [f"{name} is down" for name, feed in self._conductor.feeds.items() if feed.down]
        return down + self._conductor.roll_call.troubles()

    def close(self) -> None:
        if hasattr(self, "_conductor"):
            self._conductor.stopping.set()


NODE = Capture
