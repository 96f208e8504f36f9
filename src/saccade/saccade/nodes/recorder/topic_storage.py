"""How each topic's messages go into a bag."""

from typing import Any

from rclpy.serialization import serialize_message

from saccade.bag import INCIDENT_ID_RECORD, late_pictures
from saccade.bag.picture_choice import PictureChoice
from saccade.bag.writer import BagWriter, Written
from saccade.graph.topics import Topic, view_topic
from saccade.ros import codec
from saccade_core.attention.events import Frame, Utterance

# Each message stands until the next. So do frames and scans; a new part starts with all of these.
STATES = frozenset(
    {"run", "rule_table", "demands", "attention", "today", "safety", "sense_plan"}
    | {"recording_clock", "live_names"}
)
_CHOSEN_BY = frozenset({"run", "frames", "model_requests", "percepts", "alerts"})


def keep_thinned(
    bag: BagWriter, choice: PictureChoice, topic: Topic, message: Any, *, again: bool = False
) -> None:
    """As `keep`, but for the pictures that `choice` leaves out."""
    payload = codec.decode(topic.payload, message) if topic.name in _CHOSEN_BY else None
    for frame in choice.take(payload):
        _keep_late(bag, frame)
    if not isinstance(payload, Frame) or choice.stores(payload):
        keep(bag, topic, message, again=again)
        if again and isinstance(payload, Frame):  # the recorder that died may have thinned it
            _keep_late(bag, payload)
    elif not again:
        message.image.data = b""
        bag.write((topic.ros_name, topic.ros_type, serialize_message(message)))


def _keep_late(bag: BagWriter, frame: Frame) -> None:
    late = codec.encode(frame)
    late.image.header = late.header
    bag.write((late_pictures.TOPIC, late_pictures.TYPE, serialize_message(late)))


def keep(bag: BagWriter, topic: Topic, message: Any, *, again: bool = False) -> None:
    """`again`: the bag has it, from a recorder that died. It is needed only if it is a state."""
    state = (topic.name, message.meta.node) if topic.name in STATES else None
    picture: list[Written] = []
    if topic.name == "frames":
        # A plain image topic is what rqt and the MCAP viewers can show.
        message.image.header = message.header
        view = view_topic(message.source)
        picture = [(view, "sensor_msgs/msg/CompressedImage", serialize_message(message.image))]
        message.image.data, state = b"", (topic.name, message.source)
    elif topic.name == "scans" and message.clx:
        state = topic.name, message.id
    elif topic.name == "scans":
        bag.forget(lambda it: it[0] == "scans" and message.id in (it[1], "all"))
    elif not again and topic.name == "alerts":
        bag.mark_incident()
        bag.note(INCIDENT_ID_RECORD + message.id, {})
    elif not again and (topic.payload is Utterance or getattr(message, "escalate", False)):
        bag.mark_incident()
    written = topic.ros_name, topic.ros_type, serialize_message(message)
    if state or not again:
        bag.write(*picture, written, state=state, again=again)
