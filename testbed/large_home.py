"""Makes a home with weeks of runs in seconds: real bags, by the real writer, on a made-up clock.

python -m testbed.large_home HOME [DAYS] [INCIDENTS]
"""

import itertools
import random
import sys
import time
from collections import Counter
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from saccade.bag.writer import BagWriter
from saccade.graph.messages import Fault, Journal, Phase, Run
from saccade.graph.topics import TOPICS
from saccade.models.pictures import jpeg
from saccade.nodes.recorder.topic_storage import keep
from saccade.ros import codec
from saccade.settings import Settings
from saccade_core.attention import events
from saccade_core.carryover import NamedNumber
from saccade_core.incidents import Incident, Pose, Severity, incident_id
from saccade_core.observations import PICTURE_KINDS, Region, Source

DAY_S = 86_400
WIDTH, HEIGHT = 320, 180
CAMERA = Source("webcam", "webcam", tuple(sorted(PICTURE_KINDS)), WIDTH, HEIGHT, senses=("camera",))
WATCHES = ("the door is open", "a person is at the bench", "the lamp is red")
RULES = {"battery-low": Severity.ERROR, "stuck": Severity.WARNING, "docked": Severity.INFO}


@cache
def picture(number):
    rng = random.Random(number)
    pixels = np.full((HEIGHT, WIDTH, 3), [rng.randrange(60, 120) for _ in range(3)], np.uint8)
    centre = rng.randrange(40, WIDTH - 40), rng.randrange(40, HEIGHT - 40)
    cv2.circle(pixels, centre, 30, [rng.randrange(256) for _ in range(3)], -1)
    return jpeg(pixels, 70)


class _DatedWriter(BagWriter):
    now_ns = 0

    def _stamp(self):
        self._last_ns = max(self.now_ns, self._last_ns + 1)
        return self._last_ns


class DatedRun:
    """Its messages are those of a real run, as far as the history reads them."""

    def __init__(self, home, started_s, watches=WATCHES, sources=(CAMERA,), save=None, **settings):
        self.id = (
            f"{time.strftime('%Y%m%d-%H%M%S', time.localtime(started_s))}-{started_s % 999:06}"
        )
        self.folder, self._sources, self.warnings = home / "bags" / self.id, sources, []
        self._started_ns, self._numbers = started_s * 10**9, Counter()
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        settings = Settings(**{"run_id": self.id, "home": str(home), "bag_cap_gb": 0} | settings)
        saving = {"before_deleting": save} if save else {}
        self.bag = _DatedWriter(self.folder, settings, self.warnings.append, **saving)
        self.bag.now_ns = self._started_ns
        watches = tuple(events.Watch(it) if isinstance(it, str) else it for it in watches)
        self._words = {it.name: it.text for it in watches}
        self.send("glance", "attention", events.Attention(watches, sources=sources))
        self.send("glance", "today", events.Today(float(started_s), time.localtime().tm_gmtoff))
        self.send("capture", "run", Run(Phase.RUNNING, sources))
        self.at(0.0)

    def send(self, node, topic, payload):
        self._numbers[node, topic] += 1
        message = codec.encode(payload)
        message.meta.run, message.meta.node = self.id, node
        message.meta.number = self._numbers[node, topic]
        keep(self.bag, TOPICS[topic], message)
        return self

    def at(self, t):
        self.bag.now_ns = self._started_ns + round(t * 1e9)
        return self.send("capture", "ticks", events.Tick(t, stamp_ns=self.bag.now_ns))

    def show(self, t, image):
        whole = Region(0, 0, WIDTH, HEIGHT)
        frame = events.Frame(t, self._sources[0].name, whole, events.digest_of(image), image)
        self.at(t).send("capture", "frames", frame)
        return frame

    def escalate(self, t, watch, image):
        frame, private = self.show(t, image), self._sources[0].local_only
        question = events.Question(watch, text=self._words.get(watch, ""))
        about = (watch,), (watch,), (events.Shot.of(frame),), (question,)
        verdicts = (events.Verdict(watch, True, 0.9),)
        percept = events.Percept(t, f"a room; {watch}", 0.9, True, *about, verdicts, private)
        return self.send("glance", "percepts", percept)

    def alert(self, t, watch, image=None, text=""):
        image, text = image or picture(int(t) % 200), text or f"{watch.capitalize()}."
        self.escalate(t, watch, image)
        self.send("focus", "decisions", events.Decision(t + 1, True, text, "it is new", watch))
        values = (NamedNumber("score", 0.9),)
        return self._incident(t, text, image, watch=watch, reason="it is new", values=values)

    def stay_quiet(self, t, watch, reason="it is only a reflection"):
        self.escalate(t, watch, picture(int(t) % 200))
        return self.send("focus", "decisions", events.Decision(t + 1, False, "", reason, watch))

    def fire(self, t, rule, value=0.14):
        image = self.show(t, picture(int(t) % 200)).image
        about = {"rule": rule, "severity": RULES.get(rule, Severity.WARNING)}
        about |= {"reason": "level < 0.2", "values": (NamedNumber("level", value),)}
        pose = Pose("map", round(t % 20, 2), round(t % 7, 2))
        return self._incident(
            t, f"{rule.replace('-', ' ').capitalize()}.", image, pose=pose, **about
        )

    def warn(self, t, text):
        return self.at(t).send("capture", "warnings", Fault(text))

    def _incident(self, t, text, image, **fields):
        said = ("actuator", "rule_utterances") if "rule" in fields else ("focus", "utterances")
        self._numbers[said] += 1
        id_ = incident_id(self.id, said[0], 0, self._numbers[said])  # as the actuator does
        private = dict.fromkeys(("local_only", "snapshot_local_only"), self._sources[0].local_only)
        unix_ns = self._started_ns + round(t * 1e9)
        incident = Incident(id_, "saccade", t, unix_ns, text, snapshot=image, **private, **fields)
        self.send("actuator", "alerts", incident)
        return id_

    def end(self, how="finished"):
        """Or "stopped", as by Ctrl-C, or "killed", with its bag as a later start repairs it."""
        if how == "finished":
            self.send("capture", "run", Run(Phase.ENDED, self._sources))
        if how != "killed":
            self.send("capture", "journal", Journal(last=True))
        self.bag.close(60)
        return self.folder


def make(home, days=30, incidents=10_000):
    """A run a day, up to now. Beside each ten incidents are a quiet decision and a warning."""
    rng, first_s, length_s = random.Random(0), int(time.time()) - days * DAY_S, DAY_S - 60
    endings = itertools.cycle(("stopped", "finished", "stopped", "killed"))
    for day in range(days):
        run = DatedRun(Path(home), first_s + day * DAY_S)
        count = incidents * (day + 1) // days - incidents * day // days
        times = sorted(round(rng.uniform(5, length_s - 5), 2) for _ in range(count))
        for number, t in enumerate(times):
            if number % 10 == 3:
                run.stay_quiet(t, rng.choice(WATCHES))
            elif number % 10 == 7:
                run.warn(t, "webcam failed: no picture for 5 s; it is being retried")
            if rng.random() < 0.5:
                run.alert(t + 0.001, rng.choice(WATCHES))
            else:
                run.fire(t, rng.choice(list(RULES)), round(rng.uniform(0, 0.2), 3))
            if number % 4 == 3:
                run.bag.flush()
        run.at(length_s).end(next(endings))


if __name__ == "__main__":
    make(sys.argv[1], *map(int, sys.argv[2:]))
