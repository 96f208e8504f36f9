"""One armed agent with all of a lab round it, and a count of each part's work at its far end."""

import contextlib
import os
import shutil
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path

import httpx
from geometry_msgs.msg import Twist

from benchmarks import reflex_page
from benchmarks import soak_world as world
from benchmarks.observed_agent import Observed, observed
from benchmarks.soak import CAP_GB
from benchmarks.soak_assistant import Assistant, assistant_of
from saccade.ros import transport
from saccade_core.errors import Unavailable
from testbed.mail import Inbox, mail_server
from testbed.mosquitto import Listener, mosquitto
from testbed.prometheus import asked, prometheus
from testbed.rover import Rover, rover_in, write_shipped
from testbed.served_page import Served, free_port

DOMAIN = 70  # the tests' workers have those from 40, and the guard's robots those from 60
SCRAPE_S = 5
WATCH = "the lamp is on"
MQTT_TOPIC = "saccade/soak"


@dataclass
class Lab:
    agent: Observed
    rover: Rover
    patrol: world.Patrol
    page: Served
    prometheus: httpx.Client
    subscriber: Listener
    inbox: Inbox
    assistant: Assistant
    warnings: Counter[str]
    _events: Counter[tuple[str, str]] = field(default_factory=Counter)

    def counts(self) -> dict[str, int]:
        """Without those of a server that does not answer."""
        for event in self.agent.news():
            self._events[event["kind"], event.get("rule") or event.get("watch") or ""] += 1
            if event["kind"] == "warning":
                self.warnings[event["text"]] += 1
        counts = {
            "commands to drive relayed": sum(map(bool, self.rover.commands)),
            "metres driven": int(self.rover.now().travelled_m),
            "stops at a wall": self.patrol.stops,
            "firings on the camera's gauge": self._events["command", "coolant"],
            "incidents of the watch": self._events["incident", WATCH],
            "incidents of the MQTT gauge": self._events["incident", "thawing"],
            "incidents heard on MQTT": len(self.subscriber.on(f"{MQTT_TOPIC}/incident")),
            "snapshots heard on MQTT": len(self.subscriber.on(f"{MQTT_TOPIC}/snapshot")),
            "mails": len(self.inbox),
            "MCP calls answered": self.assistant.answers,
        }
        with contextlib.suppress(httpx.HTTPError):
            counts["scrapes that found it armed"] = self._ever("sum_over_time", "saccade_armed")
        with contextlib.suppress(OSError, HTTPException, StopIteration):
            counts["pictures sent to the page"] = self.page.count("pictures sent")
        return counts

    def restarts(self) -> int:
        return self._ever("max_over_time", "saccade_node_restarts_total")

    def _ever(self, function: str, metric: str) -> int:
        return round(sum(asked(self.prometheus, f"{function}({metric}[1y])")))


@contextlib.contextmanager
def lab_in(scratch: Path) -> Iterator[Lab]:
    if not all(map(shutil.which, ("prometheus", "mosquitto_passwd"))):
        raise Unavailable("sudo apt-get install mosquitto prometheus")
    os.environ["ROS_DOMAIN_ID"] = str(DOMAIN)
    with contextlib.ExitStack() as stack:
        start = stack.enter_context
        start(transport.ros_started("loopback"))
        rover = start(rover_in(f"robot_{uuid.uuid4().hex[:8]}", Twist))
        start(world.every(0.1, (patrol := world.Patrol(rover)).step))
        broker = start(mosquitto(scratch))
        start(world.freezer(subscriber := broker.listener()))
        inbox = start(mail_server(mail_port := free_port()))
        scraper = start(prometheus(scratch, metrics_port := free_port(), SCRAPE_S))

        config, guard, _ = write_shipped(scratch, rover.prefix)
        (scratch / "home/rules").mkdir(parents=True)
        (scratch / "home/rules/live.toml").write_text(world.RULES)
        variables = broker.environment | {
            "SACCADE_MQTT_TOPIC": MQTT_TOPIC,
            "SACCADE_APPRISE_URL": f"mailto://127.0.0.1:{mail_port}?from=a@lab.test&to=b@lab.test",
            "SACCADE_METRICS_PORT": metrics_port,
            "SACCADE_BAG_CAP_GB": CAP_GB,
        }
        (scratch / "home/.env").write_text("".join(f"{k}={v}\n" for k, v in variables.items()))
        options = ["--config", str(config), "--rules", str(guard), "--arm"]
        options += ["--sensor", start(world.camera()), "--watch", WATCH, "--web", str(free_port())]
        options += ["--glance", "stub", "--focus", "stub", "--reflect", "stub"]
        options += ["--speaker", "mqtt", "--speaker", "apprise"]
        agent = start(observed(options, "", scratch))

        news = agent.news()
        warnings = Counter(it["text"] for it in news if it["kind"] == "warning")
        url = next(it["url"] for it in news if it["kind"] == "web")
        start(reflex_page.page(url, False, scratch, []))
        assistant = start(assistant_of(agent.home))
        yield Lab(
            agent, rover, patrol, Served(url), scraper, subscriber, inbox, assistant, warnings
        )
