"""Writes a plain bag round each incident of a bag, with what a black box would have kept."""

import logging
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO, NamedTuple

from saccade.bag.black_box_topics import is_static_tf, kept_topics
from saccade.bag.live_names import live_names
from saccade.bag.mask_guard import MaskGuard
from saccade.bag.plain_bag import write_plain_bag
from saccade.bag.storage import Stored
from saccade.bag.storage.folder import unpacked
from saccade.find.opening import OpenBag
from saccade.find.query import Finding
from saccade.find.recordings import file_name
from saccade.settings import Settings
from saccade_core.observations import Probe
from saccade_core.timeline import Broken

MOST_STATIC = 1000  # different messages on /tf_static

log = logging.getLogger(__name__)


class _Spooled(NamedTuple):
    t: float
    stored: Stored  # without its data
    start: int
    length: int


def free_path(folder: Path, finding: Finding, name: str, suffix: str = "") -> Path:
    """For its clip. Nothing is overwritten, and no text of a rule's can lead out of the folder."""
    cause = file_name(finding.rule or finding.watch, 60)
    stem = f"{name}_{finding.t:07.1f}s_{cause}".lstrip(".-")
    paths = (folder / f"{stem}{f'-{it}' * (it > 1)}{suffix}" for it in count(1))
    return next(it for it in paths if not it.exists())


def write_bag_clips(
    opened: OpenBag,
    findings: Sequence[Finding],
    probes: Iterable[Probe],
    settings: Settings,
    folder: Path,
    name: str,
) -> None:
    """In one pass, however they overlap. `findings` are in the order of time."""
    before_s, after_s = settings.black_box_before_s, settings.black_box_after_s
    topics = {*kept_topics(probes, opened.sources, settings), *(it.camera for it in findings)}
    waiting, live = deque(findings), live_names(settings)
    standing: dict[object, Stored] = {}  # from before the clip: what a late subscriber would get
    spooled: deque[_Spooled] = deque()

    def write(finding: Finding, spool: BinaryIO) -> None:
        while spooled and spooled[0].t < finding.t - before_s:
            _stand(standing, _read(spool, spooled.popleft()))
        first_ns = spooled[0].stored.log_ns if spooled else finding.unix_ns or 0
        earlier = (it._replace(log_ns=first_ns, first_ns=first_ns) for it in standing.values())
        path = free_path(folder, finding, name)
        if write_plain_bag(path, chain(earlier, (_read(spool, it) for it in spooled)), live):
            finding.clip = str(path)
        else:
            log.warning("an incident has no clip, as none of its topics has a message to keep")

    with tempfile.TemporaryFile(dir=folder) as spool:
        for t, stored in _kept(opened, topics, findings[0].t - before_s, settings):
            while waiting and t > waiting[0].t + after_s:
                write(waiting.popleft(), spool)
            if not waiting:
                break
            if t >= waiting[0].t - before_s:
                start = spool.seek(0, 2)
                spooled.append(
                    _Spooled(t, stored._replace(data=b""), start, spool.write(stored.data))
                )
                continue
            if spooled:  # between two clips
                while spooled:
                    _stand(standing, _read(spool, spooled.popleft()))
                spool.truncate(0)
            _stand(standing, stored)
        for finding in waiting:
            write(finding, spool)


def _kept(
    opened: OpenBag, topics: set[str], start_t: float, settings: Settings
) -> Iterator[tuple[float, Stored]]:
    start_ns = 0 if opened.goes_back else opened.stamp_ns(start_t) or 0
    from_ns = {it: 0 if _stands(it, opened) else start_ns for it in topics & opened.topics.keys()}
    guard, hidden = MaskGuard(opened.sources, settings), set()
    for event in opened.bag.played(from_ns):
        if isinstance(event, Broken):
            continue
        stream, log_ns, _, data = event.item
        if stream.topic not in from_ns or log_ns < from_ns[stream.topic]:
            continue
        if not (settings.masks and guard.hides(stream, unpacked(data))):
            yield event.t, event.item
        elif stream.topic not in hidden:
            hidden.add(stream.topic)
            log.warning("the clips leave out %s, whose pictures a mask should cover", stream.topic)


def _stands(topic: str, opened: OpenBag) -> bool:
    return is_static_tf(topic) or opened.streams[topic].latched


def _stand(standing: dict[object, Stored], stored: Stored) -> None:
    """Each publisher of /tf_static has transforms of its own."""
    topic = stored.stream.topic
    if is_static_tf(topic) and len(standing) < MOST_STATIC:
        standing[topic, stored.data] = stored
    elif stored.stream.latched:
        standing[topic] = stored


def _read(spool: BinaryIO, it: _Spooled) -> Stored:
    spool.seek(it.start)
    return it.stored._replace(data=spool.read(it.length))
