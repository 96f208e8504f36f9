"""The things that a detector finds: their names, and what it means for one to be in a place."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from saccade_core.errors import BadInput, quoted, suggestion
from saccade_core.observations import Kind, Region

Polygon = tuple[tuple[int, int], ...]  # corners in a source's pixels

OBJECT_KINDS = frozenset({Kind.OBJECT, Kind.COUNT})
COCO_CLASSES = (
    "person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat",
    "traffic light", "fire hydrant", "stop sign", "parking meter", "bench", "bird", "cat", "dog",
    "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe", "backpack", "umbrella",
    "handbag", "tie", "suitcase", "frisbee", "skis", "snowboard", "sports ball", "kite",
    "baseball bat", "baseball glove", "skateboard", "surfboard", "tennis racket", "bottle",
    "wine glass", "cup", "fork", "knife", "spoon", "bowl", "banana", "apple", "sandwich", "orange",
    "broccoli", "carrot", "hot dog", "pizza", "donut", "cake", "chair", "couch", "potted plant",
    "bed", "dining table", "toilet", "tv", "laptop", "mouse", "remote", "keyboard", "cell phone",
    "microwave", "oven", "toaster", "sink", "refrigerator", "book", "clock", "vase", "scissors",
    "teddy bear", "hair drier", "toothbrush",
)  # fmt: skip
GROUPS = {
    "vehicle": ("car", "truck", "bus", "motorcycle"),
    "animal": COCO_CLASSES[COCO_CLASSES.index("bird") : COCO_CLASSES.index("giraffe") + 1],
}
# Only words for the whole of a class: a detector cannot tell a visitor or a child from a person.
_OTHER_WORDS = {
    "people": "person", "human": "person", "bike": "bicycle", "motorbike": "motorcycle",
    "plane": "airplane", "aeroplane": "airplane", "lorry": "truck", "lorries": "truck",
    "ball": "sports ball", "mug": "cup", "knives": "knife", "doughnut": "donut", "sofa": "couch",
    "plant": "potted plant", "table": "dining table", "television": "tv", "monitor": "tv",
    "phone": "cell phone", "cellphone": "cell phone", "mobile phone": "cell phone",
    "smartphone": "cell phone", "fridge": "refrigerator", "rucksack": "backpack",
    "hair dryer": "hair drier",
}  # fmt: skip
NAMES_LISTED = 12
MOST_CORNERS = 64
FOOT_SHARE = 0.04  # of a box's height, above its lower edge, which may be the picture's own
HELD_SHARE = 0.75  # of a box, for a region to hold it wherever it stands


@dataclass(frozen=True, slots=True)
class Detection:
    name: str
    confidence: float
    box: Region  # in the source's pixels


@dataclass(frozen=True, slots=True)
class Tracked:
    """An object that is followed from picture to picture."""

    id: int
    name: str
    confidence: float
    box: Region
    first_t: float  # when it was first seen


class Counted(NamedTuple):
    """What a count gauge counts. Its `str` is the probe's `text`."""

    name: str
    polygon: Polygon = ()

    def __str__(self) -> str:
        return f"{self.name} in {json.dumps(self.polygon)}" if self.polygon else self.name

    @classmethod
    def parse(cls, text: str) -> "Counted":
        if match := re.fullmatch(r"(.*) in \[((?:\[\d{1,5}, \d{1,5}\](?:, )?){3,})\]", text):
            corners = re.findall(r"(\d+), (\d+)", match[2])
            return cls(match[1], tuple((int(x), int(y)) for x, y in corners))
        return cls(text)


def class_named(word: str, classes: Collection[str] = COCO_CLASSES) -> str:
    """The class or group that a word stands for, as the model spells it; empty if none."""
    known = {_plain(name): name for name in (*_groups_among(classes), *classes)}
    word = _plain(word)
    forms = word, word.removesuffix("s"), word.removesuffix("es")
    names = (*forms, *(_OTHER_WORDS.get(form, "") for form in forms))
    return next((known[name] for name in names if name in known), "")


def require_class(word: str, classes: Collection[str] = COCO_CLASSES) -> str:
    if name := class_named(word, classes):
        return name
    advice = suggestion(word.casefold(), (*classes, *_groups_among(classes)), likeness=0.65)
    hint = f"{advice} It knows" if advice else "it knows"
    more = f" and {len(classes) - NAMES_LISTED} more" if len(classes) > NAMES_LISTED else ""
    listed = ", ".join(list(classes)[:NAMES_LISTED]) + more
    raise BadInput(f"the detector has no class {quoted(word)}: {hint} {listed}")


def is_a(found: str, wanted: str, classes: Collection[str] = ()) -> bool:
    """Whether the class `found` is `wanted`, or is in that group, unless a class has its name."""
    return found == wanted or (_plain(found) in GROUPS.get(wanted, ()) and wanted not in classes)


def kin_of(name: str) -> str:
    """Its group, within which a detector often takes one class for another; or else itself."""
    return next((group for group in GROUPS if is_a(name, group)), name)


def _groups_among(classes: Collection[str]) -> list[str]:
    return [group for group in GROUPS if any(is_a(name, group) for name in classes)]


def _plain(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def is_inside(box: Region, region: Region | None = None, polygon: Polygon = ()) -> bool:
    """Whether it stands there. A region also holds what hangs in it, or is cut off by its edge."""
    x, y = box.x + box.width / 2, box.y + box.height * (1 - FOOT_SHARE)
    if polygon and not _encloses(polygon, x, y):
        return False
    if region is None:
        return True
    stands = 0 <= x - region.x < region.width and 0 <= y - region.y < region.height
    return stands or shared_area(box, region) >= HELD_SHARE * box.width * box.height


def shared_area(one: Region, other: Region) -> int:
    width = min(one.x + one.width, other.x + other.width) - max(one.x, other.x)
    height = min(one.y + one.height, other.y + other.height) - max(one.y, other.y)
    return max(width, 0) * max(height, 0)


def _encloses(polygon: Polygon, x: float, y: float) -> bool:
    """A ray from a point inside crosses an odd number of edges."""
    crossed = sum(
        (y1 > y) != (y2 > y) and x < x1 + (y - y1) * (x2 - x1) / (y2 - y1)
        for (x1, y1), (x2, y2) in _edges(polygon)
    )
    return crossed % 2 == 1


def polygon_fault(corners: Sequence[tuple[int, int]]) -> str:
    """Why these corners make no polygon; empty if they do."""
    if not 3 <= len(corners) <= MOST_CORNERS:
        return f"needs from 3 to {MOST_CORNERS} corners, as in [[0, 300], [200, 250], [200, 400]]"
    if min(min(corner) for corner in corners) < 0:
        return "is off any picture: x and y count from 0 at the source's top left"
    edges = _edges(corners)
    if any(
        _turn(a, b, c) * _turn(a, b, d) < 0 and _turn(c, d, a) * _turn(c, d, b) < 0
        for a, b in edges
        for c, d in edges
    ):
        return "crosses itself: list its corners in the order of a walk round it"
    if not sum(_turn(corners[0], a, b) for a, b in edges):
        return "has no area: its corners lie on one line"
    return ""


def _edges(corners: Sequence[tuple[int, int]]) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    return list(zip(corners, (*corners[1:], corners[0]), strict=True))


def _turn(a: tuple[int, int], b: tuple[int, int], c: tuple[int, int]) -> int:
    """Its sign tells on which side of the line from `a` to `b` the point `c` lies."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
