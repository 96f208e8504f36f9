"""Draws the graph of the architecture page, by starting an agent and asking ROS about it.

Run `bin/saccade exec python -m tools.draw_graph docs/architecture.md` after changing a topic.
"""

import re
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from saccade.graph.topics import TOPICS
from saccade.settings.nodes import NODES

START_WITHIN_S = 120.0
SETTLE_S = 3.0
OUTSIDE = "outside"
# Every node has these, and they would bury the rest.
LEFT_OUT = frozenset({"run", "status", "journal", "warnings"})

_BLOCK = re.compile(r"^```mermaid\n.*?^```\n", re.DOTALL | re.MULTILINE)

Link = tuple[str, str, str]  # sender, reader, topic


def live_links(node: Any, namespace: str) -> set[Link]:
    """Of the topics in the namespace. One with a single end there has `OUTSIDE` as the other."""
    links = set()
    for full_name, _ in node.get_topic_names_and_types():
        if not full_name.startswith(f"/{namespace}/"):
            continue
        ends = (node.get_publishers_info_by_topic, node.get_subscriptions_info_by_topic)
        senders, readers = (
            {
                it.node_name
                for it in ask(full_name)
                if it.node_namespace == f"/{namespace}" and not it.node_name.startswith("_")
            }
            for ask in ends
        )
        topic = full_name.removeprefix(f"/{namespace}/")
        if senders or readers:
            links |= {(a, b, topic) for a in senders or [OUTSIDE] for b in readers or [OUTSIDE]}
    return links


def table_links() -> set[Link]:
    return {(a, b, it.name) for it in TOPICS.values() for a in it.senders for b in it.readers}


def arrows(links: Iterable[Link]) -> list[str]:
    """One for each pair of nodes. The recorder reads nearly everything, and is left out."""
    topics = defaultdict(list)
    for sender, reader, topic in sorted(links):
        if sender != reader and reader != "recorder" and topic not in LEFT_OUT:
            topics[sender, reader].append(topic)
    order = [*NODES, "guardian", OUTSIDE]
    lines = []
    for sender, reader in sorted(topics, key=lambda pair: [*map(order.index, pair)]):
        label = "<br>".join(textwrap.wrap(", ".join(topics[sender, reader]), 26))
        lines.append(f'  {sender} -->|"{label}"| {reader}')
    return lines


def diagram(links: Iterable[Link]) -> str:
    head = ["```mermaid", "flowchart TB", f'  {OUTSIDE}(["the robot, rqt"])']
    return "\n".join([*head, *arrows(links), "```", ""])


def _ask_a_running_agent(home: str) -> set[Link]:
    import rclpy

    from saccade.ros.transport import ros_started

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    namespace, events = f"drawn_{secrets.token_hex(4)}", Path(home, "events")
    words = f"run --sensor stub --glance stub --focus stub --speaker ros --arm --web {port}".split()
    words += ["--namespace", namespace, "--home", home, "--events", str(events)]
    command = [sys.executable, "-P", "-m", "saccade", *words]
    with ros_started("loopback"), subprocess.Popen(command, stdout=subprocess.DEVNULL) as agent:
        try:
            node, deadline = rclpy.create_node("_architecture"), time.monotonic() + START_WITHIN_S
            while not (events.exists() and '"ready"' in events.read_text()):
                if agent.poll() is not None or time.monotonic() > deadline:
                    sys.exit("the agent did not start")
                time.sleep(0.2)
            time.sleep(SETTLE_S)
            return live_links(node, namespace)
        finally:
            agent.send_signal(signal.SIGINT)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    page = Path(sys.argv[1])
    if not (page.is_file() and _BLOCK.search(page.read_text())):
        sys.exit(f"{page}: should be a page with a ```mermaid block, which the graph replaces")
    with tempfile.TemporaryDirectory() as scratch:
        drawn = diagram(_ask_a_running_agent(scratch))
    page.write_text(_BLOCK.sub(lambda _: drawn, page.read_text(), count=1))
