"""A signal stream with every sensor open, and a capture that is simulated."""

import math

from saccade_core.attention.events import Tick
from saccade_core.commands import Origin
from saccade_core.observations import Source
from saccade_core.senses.clock import TimeStatus
from saccade_core.senses.events import OFF, Report, Sense, SensePlan, Signal, Steer, Wav, quoted
from saccade_core.senses.modes import PICTURES, scaled
from saccade_core.senses.reporters import reporter_for
from saccade_core.senses.reporters.raw import SystemState
from saccade_core.senses.stream import Setup, SignalStream

SOURCES = (
    Source("screen", "screen", (), 1920, 1080, senses=("screen",)),
    Source("webcam", "webcam:1", (), 640, 480, senses=("camera",)),
    Source("mic", "mic", (), senses=("voice", "audio")),
    *(
        Source(name, name, (), senses=(name,))
        for name in ("key", "mouse", "pad", "midi", "app", "clip", "sys")
    ),
)
STATUS = TimeStatus("2026-03-23T14:30:00", "CEST", 59.8, 1.234)
STEP_S = 0.05
TICK_EVERY_STEPS = 10


def by_area(width, height):
    return math.ceil(width * height / 750)


def stream_of(sources=SOURCES, image_tokens=by_area, **setup):
    return SignalStream(Setup(sources, image_tokens, **setup))


def tuning_of(stream, name):
    """By its source's name or its sense's."""
    return next(it for it in stream.plan.tunings if name in (it.source, it.sense))


def steer(stream, clx, origin=Origin.FOCUS, t=0.0):
    return stream.step(Steer(t, clx, origin))


def texts(outputs):
    return [output.text for output in outputs if isinstance(output, Signal)]


def _system_line():
    reporter = reporter_for("sys", Sense.SYS)
    reporter.take(SystemState("linux", 100, 12.5, 2**34, 2**37, 100, True, (3840, 2160), 144), 0)
    return reporter.query(0)[0].body


BODIES = {
    Sense.SYS: _system_line(),
    Sense.MOUSE: "m 1500 300",
    Sense.PAD: "p ls 0.45 -0.82",
    Sense.VOICE: quoted("go left, there is a power-up behind the door"),
    **dict.fromkeys(PICTURES, "; ".join(['txt "Start the game" 400,300 200x50'] * 12)),
}


def report_of(tuning, t, asked=False):
    """A typical line of that sense in that mode."""
    line = (t, tuning.source, tuning.sense, tuning.sense.upper())
    if tuning.sense in PICTURES and tuning.mode not in ("ocr", "yolo"):
        source = next(source for source in SOURCES if source.name == tuning.source)
        shown = tuning.region or source
        width, height = scaled(shown.width, shown.height, tuning.res_px)
        return Report(*line, "", f"{width}x{height} jpeg", asked, width, height, b"jpeg")
    if tuning.mode == "audio":
        return Report(*line, "speech", "3.0s wav", asked, sound=Wav(b"wav"), sound_s=3.0)
    return Report(*line, BODIES.get(tuning.sense, "k c-s"), asked=asked)


class Capture:
    """Runs a stream. The senses in `active` report on every beat of the plan, or once a second
    if they have none. Those in `flooding` report at every step, whatever the plan says."""

    def __init__(self, stream, active=(), flooding=()):
        self.stream, self.active, self.flooding = stream, active, flooding
        self.outputs = []
        self._steps = 0
        self._last_t = {}

    @property
    def t(self):
        return self._steps * STEP_S

    @property
    def signals(self):
        return [output for output in self.outputs if isinstance(output, Signal)]

    def tokens(self, since_t=0.0, sense=None):
        chosen = (it for it in self.signals if it.t >= since_t and sense in (None, it.sense))
        return sum(signal.tokens for signal in chosen)

    def feed(self, event):
        for output in self.stream.step(event):
            self.outputs.append(output)
            for query in output.queries if isinstance(output, SensePlan) else ():
                self.feed(report_of(query, self.t, asked=True))

    def steer(self, clx, origin=Origin.USER):
        self.feed(Steer(self.t, clx, origin))

    def run(self, duration_s):
        for _ in range(round(duration_s / STEP_S)):
            if self._steps % TICK_EVERY_STEPS == 0:
                self.feed(STATUS)
                self.feed(Tick(self.t))
            for tuning in self.stream.plan.tunings:
                for _ in range(self._beats(tuning)):
                    self.feed(report_of(tuning, self.t))
            self._steps += 1

    def _beats(self, tuning):
        if tuning.sense in self.flooding and tuning.mode != OFF:
            return 1 if tuning.sense in PICTURES else 4
        if tuning.mode == OFF or tuning.sense not in self.active:
            return 0
        line = tuning.source, tuning.sense
        if self.t - self._last_t.get(line, -math.inf) < 1 / (tuning.rate_hz or 1) - 1e-9:
            return 0
        self._last_t[line] = self.t
        return 1
