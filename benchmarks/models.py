"""The time that the product adds around a model call, timed from outside at 1080p.

The model is a loopback server that answers at once. A rule turns each repaint into a `look`.
"""

import base64
import json
import queue
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import cv2
import mss
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.processes import agent_command, environment
from benchmarks.reflex_window import FLASH_COLOR, FlashWindow
from benchmarks.report import Report, Target, Timing
from saccade_core.errors import Unavailable
from saccade_core.observations import Region
from testbed.xvfb import xvfb

INCIDENTS = 40
PATCH = Region(0, 0, 40, 40)
REST_S = 0.08
PATIENCE_S = 120.0
RULES = f"""
[gauge.lit]
region = {list(PATCH)}
color = "{FLASH_COLOR}"

[[rule]]
trigger = {{ lit = ">0.5" }}
action = "look"
"""


class _Model(ThreadingHTTPServer):
    """Speaks Chat Completions, and notes when each request is in and its reply about to leave."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.met = False
        self.calls: queue.SimpleQueue[tuple[float, float]] = queue.SimpleQueue()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Model

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        arrived = time.perf_counter()
        if not self.path.endswith("/chat/completions"):
            return self.send_error(404)
        answer: dict[str, object] = {"speak": True, "text": "a lamp", "reason": "scripted"}
        if b'"next_look_s"' in body:
            answer = {"summary": "scripted", "salience": 0.5, "escalate": False, "next_look_s": 0}
            answer["watches"] = [{"number": 1, "met": self.server.met}]
        message = {"role": "assistant", "content": json.dumps(answer)}
        reply = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
        self.server.calls.put((arrived, time.perf_counter()))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)
        return None

    def log_message(self, format: str, *args: Any) -> None:
        pass


def run(incidents: int = INCIDENTS) -> Report:
    to_request = Timing("repaint to Glance's request", [])
    between = Timing("Glance's reply to Focus's request", [])
    to_speaker = Timing("Focus's reply to the print speaker", [])
    bare = Timing("bare script: grab, scale, JPEG, SDK", [])
    with xvfb() as display, closing(FlashWindow(display)) as stage, _Model() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        stage.show(_desktop())
        with _agent(display, model.url) as said, mss.MSS(display=display) as screen:
            from openai import OpenAI

            client = OpenAI(base_url=model.url, api_key="none")
            _next(model.calls)  # the glance at the start
            for index in range(3 * (incidents + 1)):
                model.met = index % 3 == 0  # two glances that say no close the incident
                stage.clear(PATCH._replace(width=400))
                time.sleep(REST_S)
                painted = time.perf_counter()
                # Each frame differs, or Glance would not ask about it.
                stage.flash(PATCH._replace(width=PATCH.width + 8 * (index % 40)), "a", 0)
                asked, replied = _next(model.calls)
                to_request.samples_ms.append((asked - painted) * 1000)
                if model.met:
                    asked, judged = _next(model.calls)
                    between.samples_ms.append((asked - replied) * 1000)
                    to_speaker.samples_ms.append((_next(said) - judged) * 1000)
                    time.sleep(REST_S)
                    started = time.perf_counter()
                    _ask_directly(screen, client)
                    bare.samples_ms.append((_next(model.calls)[0] - started) * 1000)
        model.shutdown()
    timings = [to_request, to_speaker, between, bare]
    for timing in timings:
        del timing.samples_ms[0]  # it pays for the connection
    added_ms = to_request.median_ms + to_speaker.median_ms
    claim = f"{added_ms:.1f} ms from frame to request and reply to speaker (target: under 30 ms)"
    return Report(
        "Time around a model call, 1080p, openai backend", timings, [Target(claim, added_ms < 30)]
    )


def _next(arrivals: "queue.SimpleQueue[Any]") -> Any:
    try:
        return arrivals.get(timeout=PATIENCE_S)
    except queue.Empty:
        raise Unavailable("the agent has stopped answering") from None


def _desktop() -> Image.Image:
    """A page of text beside a noisy picture: a blank screen would flatter the JPEG encoder."""
    chance = np.random.default_rng(0)
    pixels = np.full((1080, 1920, 3), 245, np.uint8)
    pixels[:, 1200:] = cv2.resize(chance.integers(0, 255, (90, 60, 3), np.uint8), (720, 1080))
    picture = Image.fromarray(pixels)
    for row in range(3, 53):
        line = " ".join(f"{number:x}" for number in chance.integers(0, 1 << 20, 22))
        ImageDraw.Draw(picture).text((10, 20 * row), line, "black", ImageFont.load_default(15))
    return picture


def _ask_directly(screen: Any, client: Any) -> None:
    pixels = np.asarray(screen.grab(screen.monitors[1]))
    small = cv2.resize(pixels, (768, 432), interpolation=cv2.INTER_AREA)
    jpeg = base64.b64encode(cv2.imencode(".jpg", small)[1].tobytes()).decode()
    image = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{jpeg}"}}
    client.chat.completions.create(model="bench", messages=[{"role": "user", "content": [image]}])


@contextmanager
def _agent(display: str, url: str) -> Iterator["queue.SimpleQueue[float]"]:
    """Yields the times at which its print speaker's lines arrive."""
    said: queue.SimpleQueue[float] = queue.SimpleQueue()
    variables = {k: v for k, v in environment(display).items() if not k.startswith("OPENAI_")}
    variables |= {"SACCADE_GLANCE_FPS": "0.001", "SACCADE_CALLS_PER_MINUTE": "0"}
    variables["OPENAI_BASE_URL"] = url
    with tempfile.TemporaryDirectory() as home:
        Path(home, "rules.toml").write_text(RULES)
        command = agent_command(Path(home), "--sensor", "screen")
        command += ["--watch", "the lamp is on", "--rules", f"{home}/rules.toml"]
        command += ["--glance", "openai:bench", "--focus", "openai:bench"]
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE) as agent:

            def listen() -> None:
                for line in agent.stdout or ():
                    if b" says " in line:
                        said.put(time.perf_counter())

            listening = threading.Thread(target=listen)
            listening.start()
            try:
                yield said
            finally:
                agent.terminate()
                listening.join()
