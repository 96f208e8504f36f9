"""The SROS2 policy, from the topic table. `tools.reference` writes it to `config/`."""

from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from saccade.bag.black_box_topics import TRANSFORMS
from saccade.graph.topics import DETECTIONS, GAUGE_TOPICS, MARKERS_TOPIC, TOPICS, view_topic
from saccade.robot.output_topic import SECOND_NODE
from saccade.ros.health import HEALTH_TOPIC
from saccade.ros.transport.security import ENCLAVE
from saccade.settings.nodes import EVERY_HOST, NODES, name_in_graph

NAMESPACE = "/saccade"
COMMAND_LINE = "_saccade"
_CONTROLS = ("stop", "resume", "arm", "do", "query")


def _services(*names: str) -> tuple[str, ...]:
    return (*names, *(f"_run_*/{name}" for name in names))


# What the topic table does not hold, by node and by right.
_EVERY_NODE: dict[str, tuple[str, ...]] = {
    "publish": ("/diagnostics", "/parameter_events", "/rosout", HEALTH_TOPIC),
    "subscribe": ("/diagnostics", "/clock"),
    "reply": ("~/*",),
}
_BESIDES: dict[str, dict[str, tuple[str, ...]]] = {
    "capture": {"publish": (view_topic("*"),), "subscribe": ("gauges",)},
    "actuator": {
        "publish": ("joy", "speech"),
        "subscribe": (HEALTH_TOPIC, "_attention", "_watch_states"),
        "reply": _services("stop", "resume", "arm", "do"),
    },
    "recognition": {"publish": (DETECTIONS,)},
    "glance": {"publish": (DETECTIONS,)},
    "rule_executor": {"publish": (f"{GAUGE_TOPICS}*",)},
    EVERY_HOST: {"publish": (MARKERS_TOPIC,), "subscribe": TRANSFORMS},
    "senses": {"reply": _services("query")},
    "web": {"subscribe": ("observations",), "request": _services("stop")},
    "guardian": {"publish": ("joy",), "reply": _services("stop")},
    COMMAND_LINE: {
        "subscribe": ("_run", "_attention", "_rule_table", "results", "signals", view_topic("*")),
        "request": (*_services(*_CONTROLS), "*/get_parameters"),
    },
}
_KINDS = {"publish": "topic", "subscribe": "topic", "reply": "service", "request": "service"}


def rights_of(node: str) -> dict[str, list[str]]:
    """Names and patterns, relative to the namespace, by what the node may do with them."""
    rights: dict[str, list[str]] = {
        "publish": [topic.ros_name for topic in TOPICS.values() if node in topic.senders],
        "subscribe": [topic.ros_name for topic in TOPICS.values() if node in topic.readers],
    }
    for extra in (_EVERY_NODE, _BESIDES.get(node, {})):
        for right, names in extra.items():
            rights[right] = [*rights.get(right, ()), *names]
    return rights


def policy() -> str:
    root = Element("policy", version="0.2.0")
    enclave = SubElement(SubElement(root, "enclaves"), "enclave", path=ENCLAVE)
    profiles = SubElement(enclave, "profiles")
    for node in (*NODES, "guardian", SECOND_NODE, COMMAND_LINE):
        _add(profiles, node, rights_of(node).items())
    for name in sorted({name_in_graph(EVERY_HOST, [node]) for node in NODES} - {EVERY_HOST}):
        _add(profiles, name, [("reply", ["~/*"])])  # in one enclave, it shares the recorder's
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode")
    return f"<!-- Written by `python -m tools.reference docs`. -->\n{text}\n"


def _add(profiles: Element, node: str, rights: Iterable[tuple[str, list[str]]]) -> None:
    profile = SubElement(profiles, "profile", ns=NAMESPACE, node=node)
    for right, names in rights:
        group = SubElement(profile, f"{_KINDS[right]}s", {right: "ALLOW"})
        for name in names:
            SubElement(group, _KINDS[right]).text = name
