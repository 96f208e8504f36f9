"""What a day of a still, noisy 720p camera takes on disk, and whether its bag stays true."""

import os
import tempfile
import threading
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from benchmarks.observed_agent import observed
from benchmarks.processes import SACCADE, finished
from benchmarks.report import Report, Target
from saccade.bag.part import Part
from saccade.bag.reader import Bag
from saccade.models.pictures import decoded, jpeg
from saccade_core.errors import Unavailable
from testbed.http_camera import CameraServer, http_camera, part
from testbed.providers import provider_server
from testbed.still_camera import StillCamera

FPS = 10
SETTLE_S, STILL_S = 100.0, 120.0  # the first is for Glance's rests to reach their full length
LAMP_FRAMES, LAMP_WITHIN_S = 4, 120.0  # it is lit, and then dark, until so many are recorded
DIMMING_PER_S = 0.01 / 60
TARGET_GB, DAY_S = 1.0, 86_400
RULES = """
[gauge.dark]
region = [100, 100, 300, 200]
dark = 110

[gauge.moved]
region = [900, 500, 200, 150]
change = "1s"

[gauge.lamp]
region = [{x}, {y}, 4, 4]
dark = 75

[[rule]]
trigger = {{ dark = ">0.999", moved = ">0.9", lamp = "<0.5" }}
action = "k left"
"""


@dataclass
class _Scene:
    lamp: bool = False
    over: bool = False


def run() -> Report:
    camera, scene = StillCamera(), _Scene()
    with (
        tempfile.TemporaryDirectory() as folder,
        http_camera() as server,
        provider_server() as provider,
        patch.dict(os.environ, provider.environment),
    ):
        x, y = camera.lamp_at
        (rules := Path(folder, "rules.toml")).write_text(RULES.format(x=x, y=y))
        options = ["--sensor", f"http://{server.host}/stream", "--rules", str(rules)]
        options += ["--watch", "a person is in view"]
        options += [it for role in ("glance", "focus", "reflect") for it in (f"--{role}", "openai")]
        threading.Thread(target=_film, args=(camera, server, scene), daemon=True).start()
        with observed(options, "", Path(folder), events=False) as agent:
            began = time.monotonic()
            time.sleep(SETTLE_S)
            (path,) = agent.home.glob("bags/*")
            from_ns, before = time.time_ns(), _size(path)
            time.sleep(STILL_S)
            to_ns, grown = time.time_ns(), _size(path) - before
            for lit in (True, False):
                scene.lamp = lit
                _await_lamp(path, camera, lit=lit)
            unindexed, ran_s = _size(path), time.monotonic() - began
        scene.over = True
        index_share = (_size(path) - unindexed) / ran_s
        daily_gb = (grown / ((to_ns - from_ns) / 1e9) + index_share) * DAY_S / 1e9
        verdict = finished([*SACCADE, "replay", str(path), "--check", "--home", str(agent.home)])
        bag = Bag(path)
        claim = f"{daily_gb:.2f} GB a day, all topics (target: under {TARGET_GB:g} GB)"
        targets = [
            Target(claim, daily_gb < TARGET_GB),
            *_truth(bag, camera),
            Target(verdict.stdout.strip(), not verdict.returncode),
        ]
        notes = _accounts(bag, from_ns, to_ns)
    return Report(
        f"Disk: {STILL_S:g} s of a still 720p camera at {FPS} fps that dims by 1% a minute, with a "
        "watch, three pixel gauges, and a stand-in for hosted models that never asks to rest",
        [],
        targets,
        notes,
    )


def _film(camera: StillCamera, server: CameraServer, scene: _Scene) -> None:
    began = time.monotonic()
    while not scene.over:
        light = 1 - (time.monotonic() - began) * DIMMING_PER_S
        if server.parts.empty():
            server.parts.put(part(jpeg(camera.picture(light, lamp=scene.lamp), 92)))
        time.sleep(-time.monotonic() % (1 / FPS))


def _size(bag: Path) -> int:
    return sum(file.stat().st_size for file in bag.iterdir())


def _await_lamp(path: Path, camera: StillCamera, *, lit: bool) -> None:
    """On a busy machine, the agent may take no picture at all for seconds."""
    deadline = time.monotonic() + LAMP_WITHIN_S
    while [*_lamp_readings(Bag(path), camera).values()][-LAMP_FRAMES:] != [lit] * LAMP_FRAMES:
        if time.monotonic() > deadline:
            raise Unavailable(f"the agent has not seen the lamp change in {LAMP_WITHIN_S:g} s")
        time.sleep(1)


def _lamp_readings(bag: Bag, camera: StillCamera) -> dict[float, bool]:
    """Whether it was lit at the time of each frame, by its gauge, which is never thinned."""
    readings = [
        (entry.payload.t, it.value < 0.5)
        for entry in bag.entries({"observations"})
        for it in entry.payload.readings
        if it.probe.region[:2] == camera.lamp_at
    ]
    times = (it._replace(picture=None).decoded().payload.t for it in bag.messages({"frames"}))
    return {t: next((lit for at, lit in reversed(readings) if at <= t), False) for t in times}


def _truth(bag: Bag, camera: StillCamera) -> list[Target]:
    seen = {it.digest for entry in bag.entries({"model_requests"}) for it in entry.payload.shots}
    own, shown, lamp, last = set(), {}, False, b""
    x, y = camera.lamp_at
    for message in bag.messages({"frames"}):
        frame = message.decoded().payload
        if not message.stand_in:
            own.add(frame.digest)
        if frame.image != last:
            last, lamp = frame.image, decoded(frame.image)[y + 1, x + 1, 2] > 100
        shown[frame.t] = lamp
    read = _lamp_readings(bag, camera)
    wrong = sum(shown[t] != lit for t, lit in read.items())
    return [
        Target(
            f"{len(seen & own)} of the {len(seen)} frames that models saw are kept", seen <= own
        ),
        Target(
            f"a lamp of 4x4 pixels was lit in {sum(read.values())} of {len(read)} frames, and "
            f"{wrong} show otherwise",
            not wrong,
        ),
    ]


def _accounts(bag: Bag, from_ns: int, to_ns: int) -> list[str]:
    a_day = DAY_S / ((to_ns - from_ns) / 1e9)
    sizes: Counter[str] = Counter()
    for file in bag.files:
        for stored in Part(file).messages(lambda topic: True):
            if from_ns <= stored.log_ns < to_ns:
                sizes[stored.stream.topic.removeprefix(f"/{bag.namespace}/")] += len(stored.data)
    frames = (it for it in bag.messages({"frames"}) if from_ns <= it.stored.log_ns < to_ns)
    pictures = [(len(it.picture.data), not it.stand_in) for it in frames if it.picture]
    every, kept = map(sum, zip(*pictures, strict=True))
    largest = (f"{name} {size * a_day / 1e6:.0f}" for name, size in sizes.most_common(8))
    return [
        f"{kept} of {len(pictures)} pictures were stored. "
        f"All would take {every * a_day / 1e9:.1f} GB a day.",
        f"MB a day before compression: {', '.join(largest)}.",
    ]
