"""Tells the actuator what capture knows of an incident's moment: its date, pose and picture."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from saccade.capture.sample_router import SampleRouter
from saccade.graph.messages import Circumstances, Inquiry
from saccade.robot.subscriptions import Subscriptions
from saccade.ros.node import AgentNode
from saccade.ros.worker import Worker
from saccade_drivers.sensors import Message

MOST_ENCODING = 8  # in a storm of alerts, those beyond go without a snapshot


class CircumstanceReporter:
    """All on the executor's thread, but for the encoding. `recorded` has the bags' topics."""

    is_sensor = False

    def __init__(
        self,
        node: AgentNode,
        router: SampleRouter,
        subscriptions: Subscriptions,
        recorded: Mapping[str, int],
        now: Callable[[], float],
    ) -> None:
        self._node, self._router, self._now = node, router, now
        self._encoder: Worker | None = None
        if (written := node.settings.pose_topic) and not node.settings.script:
            router.pose_topic = subscriptions.resolved(written)
            if router.pose_topic not in recorded:
                subscriptions.add(written, self)
            if recorded and not recorded.get(router.pose_topic):
                node.warn(f"the bag has no messages on {router.pose_topic}, which is pose_topic")

    def on_message(self, message: Message) -> None:
        self._router.poses.take(message, self._now())

    def on_problem(self, topic: str, cause: str) -> None:
        self._node.warn(
            f"{topic} {cause}; incidents may lack a pose" if cause else f"{topic} is back"
        )

    def answer(self, inquiry: Inquiry) -> None:
        router = self._router
        recorded_ns = router.recording_clock.stamp_ns(inquiry.t)
        found = Circumstances(inquiry.id, recorded_ns, router.poses.at(inquiry.t))
        if feed := router.feeds.get(inquiry.source):
            self._encoder = self._encoder or Worker(self._node, "snapshots")
            if self._encoder.pending < MOST_ENCODING:
                self._encoder.submit(feed.snapshot, partial(self._send, found))
                return
        self._send(found, b"")

    def _send(self, found: Circumstances, snapshot: bytes) -> None:
        self._node.send("circumstances", replace(found, snapshot=snapshot))
