"""Follows objects from picture to picture, so that one wrong detection does not change a count.

Norfair matches detections to objects, and predicts their motion. It counts in frames, and pictures
come a tenth of a second or a quarter of a minute apart, so what depends on time is decided here.
"""

import itertools
import math
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import cv2
import norfair
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from saccade_core.objects import Detection, Tracked, kin_of
from saccade_core.observations import Region
from saccade_drivers.sensors import Pixels

RECENT_S = 2.5  # an older picture can neither deny an object nor vouch for it
SURE, SLOW_S = 0.95, 0.75  # such a detection needs no second picture, if that is this far off
HELD_S = 1.0  # a missed object counts for one picture, or for this long
KNOWN_S, KNOWN_MISSES = 10.0, 3  # it keeps its id until both have passed
MEMORY = 6  # pictures; an object's confidence is the second best among them
# How far an object may have moved, in its own lengths: at once, for each second, and at most.
REACH, REACH_PER_S, MOST_REACH = 0.5, 2.0, 4.0
MOST_COST = 1.2  # of a match: the share of its reach that it has moved, plus the change of colour
LOST_COST = 0.3  # one that was lost must match better
SAME_COLOURS = 0.3  # Bhattacharyya distance
LEAST_STEP = 0.1  # of its own length; less is the jitter of its box
FOREVER = 10**9  # frames, so that Norfair itself drops no object

Colours = NDArray[np.float32]

_ids = itertools.count(1)  # shared, so that those of two cameras differ


@dataclass
class _Track:
    first_t: float
    seen_t: float
    found: Detection
    colours: Colours
    id: int = field(default_factory=lambda: next(_ids))
    misses: int = 0
    step: tuple[int, int] = 0, 0  # how far it moved between its last two sightings, in pixels
    left: bool = False
    scores: deque[float] = field(default_factory=lambda: deque(maxlen=MEMORY))
    names: deque[str] = field(default_factory=lambda: deque(maxlen=MEMORY))

    @property
    def confidence(self) -> float:
        return sorted([0.0, 0.0, *self.scores])[-2]

    def see(self, t: float, found: Detection, colours: Colours, gap_s: float) -> None:
        """`gap_s` has passed since the picture before."""
        (x, y), (last_x, last_y) = found.box.centre, self.found.box.centre
        self.step = x - last_x, y - last_y
        self.seen_t, self.found, self.colours, self.misses = t, found, colours, 0
        self.names.append(found.name)
        enough = gap_s > RECENT_S or (gap_s >= SLOW_S and found.confidence >= SURE)
        self.scores.extend([found.confidence] * (2 if enough else 1))

    def is_leaving(self, region: Region) -> bool:
        """Whether one more step would take it to the picture's edge, that is, out of sight."""
        for step, start, length, origin, span in zip(
            self.step, self.found.box[:2], self.found.box[2:], region[:2], region[2:], strict=True
        ):
            near = start + step - origin
            room = near if step < 0 else span - near - length
            if abs(step) > LEAST_STEP * length and room <= 0:
                return True
        return False

    def tracked(self) -> Tracked:
        ((name, _),) = Counter(self.names).most_common(1)
        return Tracked(self.id, name, self.confidence, self.found.box, self.first_t)


class Tracks:
    """Of one view."""

    def __init__(self) -> None:
        self._tracker = norfair.Tracker(
            "euclidean",
            distance_threshold=MOST_COST,
            hit_counter_max=FOREVER,
            initialization_delay=0,
            past_detections_length=0,
            filter_factory=norfair.OptimizedKalmanFilterFactory(Q=4.0, vel_variance=100.0),
        )
        # The constructor takes only a function of one pair, which is slow in a crowd.
        self._tracker.distance_function = SimpleNamespace(get_distances=self._costs)
        self._tracks: dict[int, _Track] = {}  # by Norfair's id
        self._t = -math.inf

    def update(
        self, t: float, found: Sequence[Detection], pixels: Pixels, region: Region
    ) -> dict[Tracked, float]:
        """The objects that may be there now, each with its confidence in this picture alone."""
        gap_s, self._t = t - self._t, t
        detections = [
            norfair.Detection(
                np.array([it.box.centre], float),
                label=kin_of(it.name),
                data=it,
                embedding=_colours(pixels, region, it.box),
            )
            for it in found
        ]
        seen, missed = [], []
        for it in self._tracker.update(detections, period=FOREVER):
            last = it.last_detection
            track = self._tracks.get(it.id) or _Track(t, t, last.data, last.embedding)
            self._tracks[it.id] = track
            if last.age == it.age:
                track.see(t, last.data, last.embedding, gap_s)
                seen.append(track)
            else:
                track.misses += 1
                missed.append(track)
        arrived = {kin_of(it.found.name) for it in seen if it.first_t == t and it.confidence}
        held = []
        for track in missed:
            if self._is_held(track, pixels, region, kin_of(track.found.name) in arrived):
                held.append(track)
            else:
                track.scores.clear()  # if it comes back, it must be confirmed again
                track.left = track.is_leaving(region)
        self._drop_lost()
        return {it.tracked(): 0.0 if it.misses else it.found.confidence for it in (*seen, *held)}

    def _is_held(self, track: _Track, pixels: Pixels, region: Region, replaced: bool) -> bool:
        """Whether it was more likely missed than gone, or found again as another (`replaced`)."""
        unseen_s, box = self._t - track.seen_t, track.found.box
        if not track.confidence or (track.misses > 1 and unseen_s > HELD_S):
            return False
        if _unlikeness([track.colours], [_colours(pixels, region, box)]).item() < SAME_COLOURS:
            return True
        return unseen_s <= RECENT_S and not replaced and not track.is_leaving(region)

    def _drop_lost(self) -> None:
        self._tracks = {
            number: it
            for number, it in self._tracks.items()
            if not it.left and (it.misses <= KNOWN_MISSES or self._t - it.seen_t <= KNOWN_S)
        }
        objects = self._tracker.tracked_objects
        objects[:] = [it for it in objects if it.id in self._tracks]

    def _costs(self, followed: Sequence[Any], detections: Sequence[Any]) -> NDArray[np.float32]:
        """A row for each detection. Not by overlap: at a picture a second, a walker has none."""
        if not followed:
            return np.empty((len(detections), 0), np.float32)
        tracks = [self._tracks[it.id] for it in followed]
        found, before = [it.data for it in detections], [it.found for it in tracks]
        now, then = (np.array([max(it.box[2:]) for it in side]) for side in (found, before))
        shorter, longer = np.minimum.outer(now, then), np.maximum.outer(now, then)
        unseen_s = self._t - np.array([it.seen_t for it in tracks])
        reach = np.minimum(REACH + REACH_PER_S * unseen_s, MOST_REACH) * shorter
        centres = [it.box.centre for it in found]
        moved = cdist(centres, [it.box.centre for it in before])
        off_course = cdist(centres, [it.estimate[0] for it in followed])
        moved = np.where([it.misses for it in tracks], moved, np.minimum(moved, off_course))
        recoloured = _unlikeness([it.embedding for it in detections], [it.colours for it in tracks])
        resized = (1 - shorter / longer) / 2
        # Among rivals, the sure detection and the object that was just seen go first.
        doubt = np.add.outer(
            [(1 - it.confidence) / 5 for it in found],
            [0 if it.scores else LOST_COST for it in tracks],
        )
        akin = np.equal.outer([it.label for it in detections], [it.label for it in followed])
        costs = moved / reach + recoloured + resized + doubt
        return np.where(akin, costs, np.inf).astype(np.float32)


def _colours(pixels: Pixels, region: Region, box: Region) -> Colours:
    """A histogram of the box's middle, which has the least background."""
    rows, columns = pixels.shape[:2]
    shares = np.linspace(0.2, 0.8, 24)
    xs = (box.x - region.x + shares * box.width) * columns / region.width
    ys = (box.y - region.y + shares * box.height) * rows / region.height
    samples = pixels[np.ix_(ys.astype(int), xs.astype(int))]
    return np.asarray(cv2.calcHist([samples], [0, 1, 2], None, [6] * 3, [0, 256] * 3), np.float32)


def _unlikeness(some: Sequence[Colours], others: Sequence[Colours]) -> NDArray[np.float64]:
    """Of each of `some`, as a row, to each of `others`."""
    rows, columns = (np.sqrt(np.reshape(it, (len(it), -1)), dtype=float) for it in (some, others))
    return np.asarray(np.sqrt((1 - rows @ columns.T / some[0].sum()).clip(min=0)))
