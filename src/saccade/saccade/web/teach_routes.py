"""The page's requests about teaching a watch by examples."""

import contextlib
import logging
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from saccade.editing import example_edits
from saccade.editing.doubts import Doubt, doubts
from saccade.home.examples import Examples, Teaching, about, id_of, place_of
from saccade.web import watches
from saccade.web.change_routes import changed
from saccade.web.moments import RunMoment, frame_at
from saccade.web.routing import Json, Routes
from saccade.web.site import Site
from saccade_core.attention.events import Watch
from saccade_core.errors import BadInput

if TYPE_CHECKING:
    from saccade.teaching.judge import ExampleJudge

DOUBTS_SHOWN = 8
DOUBTS_JUDGED = 24
THUMBNAIL_PX, THUMBNAIL_QUALITY = 480, 80

routes = Routes()
log = logging.getLogger(__name__)


class OfWatch(BaseModel):
    watch: str


class Label(OfWatch):
    met: bool
    moment: RunMoment | None = None
    offered: str = ""  # in place of a moment: a picture that was unlike any example


class OfExample(OfWatch):
    id: str = Field(pattern=r"^[0-9a-f]{8,}$")


@lru_cache(maxsize=1)
def _judge(site: Site) -> "ExampleJudge":
    from saccade.teaching.judge import ExampleJudge  # the encoder's libraries

    return ExampleJudge(site.settings.model_copy(update={"keep_unlabelled": False}), log.debug)


def _offered(store: Examples, name: str) -> Path:
    if not (path := next((it for it in store.unlabelled() if it.stem == name), None)):
        raise BadInput("that picture no longer waits for a label")
    return path


@routes.get("examples")
def listed(site: Site, asked: OfWatch) -> Json:
    watch = watches.named(site, asked.watch)
    place = place_of(watch.region, watch.plan.polygon)
    known = Examples(site.home, watch.text).read()
    own = about(known, place)[0]
    teaching = Teaching.by(own)
    shown = [it.model_dump() | {"elsewhere": it not in own} for it in reversed(known)]
    return teaching._asdict() | {"examples": shown}


@routes.get("examples/accuracy", threads="slow")
def accuracy(site: Site, asked: OfWatch) -> Json:
    """Each example is judged by all the others."""
    from saccade.teaching.judge import SURE

    watch = watches.named(site, asked.watch)
    own = _judge(site).fit(watch.text, watch.sensor, watch.region, watch.plan.polygon).left_out()
    return {
        "right": sum(it > 0.5 for it in own.values()),
        "of": len(own),
        "doubtful": [example.id for example, it in own.items() if it < SURE],
    }


@routes.get("examples/doubts", threads="slow")
def least_sure(site: Site, asked: OfWatch) -> Json:
    """Once examples decide, they judge the moments afresh: each label changes what is in doubt."""
    watch = watches.named(site, asked.watch)
    store, place = Examples(site.home, watch.text), place_of(watch.region, watch.plan.polygon)
    known = store.read()
    decides, seen = Teaching.by(about(known, place)[0]).decides, {it.id for it in known}
    found = []
    for doubt, frame in doubts(site.home, watch, DOUBTS_JUDGED):
        if (example_id := id_of(frame.image, place)) not in seen:
            seen.add(example_id)
            site.frames.keep(doubt.run, [frame])  # or each picture would be a search of its bag
            found.append(_judged(site, watch, doubt, frame.image) if decides else doubt)
    shown: list[Json] = [{"offered": it.stem, "score": None} for it in reversed(store.unlabelled())]
    del shown[DOUBTS_SHOWN // 2 :]
    for doubt in sorted(found, key=lambda it: it.sureness)[: DOUBTS_SHOWN - len(shown)]:
        shown.append({"moment": _moment(doubt).model_dump(), "score": doubt.score})
    return {"shown": shown}


def _moment(doubt: Doubt) -> RunMoment:
    return RunMoment(run=doubt.run, source=doubt.source, t=doubt.t)


def _judged(site: Site, watch: Watch, doubt: Doubt, image: bytes) -> Doubt:
    taught = _judge(site).judge(watch.text, image, doubt.source, watch.region, watch.plan.polygon)
    if not taught or taught.met is None:
        return doubt._replace(sureness=0.0, score=None)
    return doubt._replace(sureness=abs(2 * taught.score - 1), score=taught.score)


@routes.post("examples/teach", threads="slow")  # the first may have to fetch the encoder
def teach(site: Site, asked: Label) -> Json:
    watch = watches.named(site, asked.watch)
    if asked.moment:
        frame = frame_at(site, asked.moment)
        if frame.blank:
            raise BadInput("that picture is all black, and would teach nothing")
        image, sensor, origin = frame.image, frame.source, f"{asked.moment.run}@{frame.t:.1f}"
        return changed(
            example_edits.teach(
                site.home, watch, image, met=asked.met, origin=origin, sensor=sensor
            )
        )
    store = Examples(site.home, watch.text)
    path = _offered(store, asked.offered)
    change = example_edits.teach(
        site.home, watch, _read(path), met=asked.met, origin=path.name, sensor=watch.sensor
    )
    store.drop_unlabelled([path])
    return changed(change)


@routes.post("examples/remove")
def remove(site: Site, asked: OfExample) -> Json:
    return changed(example_edits.forget(site.home, watches.named(site, asked.watch).text, asked.id))


@routes.picture("example")
def picture(site: Site, asked: OfExample) -> bytes:
    """An example's, or one that waits for a label."""
    from saccade.models import pictures

    store = Examples(site.home, watches.named(site, asked.watch).text)
    paths = (store.path(it) for it in store.read() if it.id == asked.id)
    image = _read(next(paths, None) or _offered(store, asked.id))
    return pictures.fit(image, None, THUMBNAIL_PX, THUMBNAIL_QUALITY)


def _read(path: Path) -> bytes:
    with contextlib.suppress(OSError):
        return path.read_bytes()
    raise BadInput(f"{path}: is gone, or cannot be read")
