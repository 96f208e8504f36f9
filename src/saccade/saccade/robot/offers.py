"""What a topic's publishers offer, and the QoS of a subscription that suits them all."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy


class Offer(NamedTuple):
    type: str = ""
    reliable: bool = False
    latched: bool = False

    @classmethod
    def of(cls, publisher: Any) -> "Offer":
        qos = publisher.qos_profile
        return cls(
            publisher.topic_type,
            qos.reliability == ReliabilityPolicy.RELIABLE,
            qos.durability == DurabilityPolicy.TRANSIENT_LOCAL,
        )

    def qos(self, depth: int) -> Any:
        qos = QoSProfile(depth=depth)
        if not self.reliable:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if self.latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        return qos


def common_offer(publishers: Sequence[Any], preferred_type: str = "") -> Offer:
    """The most that all publishers of one type offer. Of several types, the first by name."""
    offers = [Offer.of(it) for it in publishers]
    chosen = min((it.type for it in offers), key=lambda it: (it != preferred_type, it))
    alike = [it for it in offers if it.type == chosen]
    return Offer(chosen, all(it.reliable for it in alike), all(it.latched for it in alike))


def ids_of(publishers: Sequence[Any]) -> frozenset[bytes]:
    return frozenset(bytes(it.endpoint_gid) for it in publishers)
