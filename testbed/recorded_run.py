"""Writes a bag of whatever frames and lines it is given, with the real writer and no agent."""

from saccade.bag.picture_choice import PictureChoice
from saccade.bag.writer import BagWriter
from saccade.graph.messages import Circumstances, Phase, Run
from saccade.graph.topics import TOPICS
from saccade.models.pictures import jpeg
from saccade.nodes.recorder.topic_storage import keep_thinned
from saccade.ros import codec
from saccade.settings import Settings
from saccade_core.attention.events import Frame, digest_of
from saccade_core.observations import PICTURE_KINDS, Region, Source


def camera(name="webcam", spec="webcam", **more):
    return Source(name, spec, tuple(sorted(PICTURE_KINDS)), 640, 360, **more)


class RecordedRun:
    def __init__(self, home, name, *sources, **settings):
        self.folder, self._sources = home / "bags" / name, sources or (camera(),)
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        self.bag = BagWriter(self.folder, Settings(run_id=name, **settings), print)
        self._choice = PictureChoice(Settings())
        self.send("run", Run(Phase.RUNNING, self._sources))

    def send(self, topic, payload):
        message = codec.encode(payload)
        message.meta.run = self.folder.name
        keep_thinned(self.bag, self._choice, TOPICS[topic], message)
        self.bag.flush()
        return self

    def show(self, t, pixels, source="", pose=None):
        image, whole = jpeg(pixels, 85), Region(0, 0, *pixels.shape[1::-1])
        frame = Frame(t, source or self._sources[0].name, whole, digest_of(image), image)
        if pose:
            self.send("poses", Circumstances(frame.digest, pose=pose))
        return self.send("frames", frame)

    def end(self):
        self.bag.close(60)
        return self.folder
