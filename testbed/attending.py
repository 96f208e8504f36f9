"""Glance and Focus in memory, wired as in the graph, with the test in the models' place."""

from dataclasses import replace

from saccade.models.briefing import Briefing
from saccade.settings import Settings
from saccade_core.attention.events import (
    Answer,
    Frame,
    Judgement,
    ModelReply,
    ModelRequest,
    Percept,
    Role,
    Sighting,
    Step,
    Tick,
    Traits,
    Verdict,
    Watch,
    digest_of,
)
from saccade_core.attention.focus import Focus
from saccade_core.attention.glance import Glance
from saccade_core.observations import Region, Source
from saccade_core.senses.events import Signal

SCORER, READER, HOSTED = Traits(), Traits(reads=True), Traits(reads=True, hosted=True)
CAMERA = Source("webcam", "webcam", (), 640, 480, senses=("camera",))
SCREEN = Source("screen", "screen", (), 640, 480, senses=("screen",))
MIC = Source("mic", "mic", (), senses=("voice",))
PERSON = Watch("a person is in view")


class Rig:
    def __init__(self, *watches, glance=READER, focus=READER, sources=(CAMERA,), **changes):
        traits = {Role.GLANCE: glance, Role.FOCUS: focus}
        briefing = Briefing(Settings(home="/nonexistent"), sources, traits)
        self.settings = replace(briefing.read(), watches=watches, **changes)
        self.glance, self.focus = Glance(), Focus()
        self.outputs = []
        self.waiting = {}  # the unanswered request of each role
        self.t = 0.0
        self.looks_alike = True  # each new frame, beside the glanced one
        self.feed(self.settings)

    def feed(self, event):
        for output in (*self.glance.step(event), *self.focus.step(event)):
            self.outputs.append(output)
            if isinstance(output, ModelRequest):
                assert output.role not in self.waiting
                self.waiting[output.role] = output
            elif isinstance(output, Percept):
                self.feed(output)

    def change(self, **changes):
        self.settings = replace(self.settings, **changes)
        self.feed(self.settings)

    def show(self, t, source="webcam", blank=False, **fields):
        image = f"{source}@{t:g}".encode()
        self.feed(
            Frame(t, source, Region(0, 0, 640, 480), digest_of(image), image, blank, **fields)
        )

    def tell(self, source, sense, body, **fields):
        text = f"[{sense.upper()} t={self.t:g}] {body}"
        self.feed(Signal(self.t, text, 1, source, sense, **fields))

    def tick(self, t, *, still=False, **flags):
        """Unless `still`, each picture source has a new frame."""
        self.t = t
        for source in self.settings.sources:
            if source.width and not still:
                self.show(t, source.name)
        tick = Tick(t, **flags)
        if self.looks_alike and (wanted := self.glance.to_compare(tick)):
            self.glance.step(wanted[0])
        self.feed(tick)

    def reply(self, role, **fields):
        request = self.waiting.pop(role)
        self.feed(ModelReply(request.t, role, request.number, "test", **fields))

    def see(self, met=False, score=0.0, summary="a room", **fields):
        """Answers Glance, if it is asking."""
        if request := self.waiting.get(Role.GLANCE):
            verdicts = tuple(Verdict(it.watch, met, score) for it in request.questions)
            sighting = Sighting(summary, verdicts=verdicts, **fields)
            self.reply(Role.GLANCE, answer=Answer(sighting=sighting))

    def judge(self, text="Someone is here."):
        """Answers Focus, if it is asking."""
        if Role.FOCUS in self.waiting:
            self.reply(Role.FOCUS, answer=Answer(judgement=Judgement(True, text, "plain to see")))

    def write(self, clx, status="working", reason="to get on"):
        self.reply(Role.FOCUS, answer=Answer(step=Step(clx, status, reason)))

    def run(self, until, each=lambda: None, **flags):
        while self.t < until:
            self.tick(self.t + 0.5, **flags)
            each()

    def all(self, kind):
        return [output for output in self.outputs if isinstance(output, kind)]

    def requests(self, role):
        return [request for request in self.all(ModelRequest) if request.role is role]

    def times(self, role):
        return [request.t for request in self.requests(role)]
