"""The pictures that watches are taught with: a folder for each wording in the home's examples/."""

import contextlib
import hashlib
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from saccade.home import files
from saccade_core.attention.duplicate_watches import wording_key
from saccade_core.attention.wording import without_duration
from saccade_core.errors import BadInput
from saccade_core.objects import Polygon, shared_area
from saccade_core.observations import Region
from saccade_drivers.atomic_files import replacing

FOLDER = "examples"
INDEX = "examples.json"
UNLABELLED = "unlabelled"
FEATURES = ".features"  # derived: each file's name starts with its example's id
FORMAT_VERSION = 1
MAX_EXAMPLES = 500  # of one wording
MAX_UNLABELLED = 20
SAME_PLACE = 0.5  # the intersection over union of two regions


class Example(BaseModel):
    """A whole picture, and whether the words hold in it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str = Field(pattern=r"^[0-9a-f]{8,}$")
    met: bool
    origin: str = ""  # the file or the moment that it came from
    correction: bool = False  # of a verdict, on the page
    sensor: str = ""  # empty: it is of any sensor
    region: Region | None = None  # the part that the answer is about; None: whichever is watched
    photo: bool = False  # not a sensor's picture, so regions and masks have no place in it

    @property
    def side(self) -> str:
        return "yes" if self.met else "no"

    @property
    def file_name(self) -> str:
        return f"{self.side}-{self.id}.jpg"


class _Version(BaseModel):
    version: int


class _Index(_Version):
    text: str
    examples: tuple[Example, ...]


class Teaching(NamedTuple):
    """How far a watch is taught."""

    yes: int = 0
    no: int = 0
    decides: bool = False  # if not, the examples count only for pictures that are very like them
    revision: str = ""  # changes with the examples; empty if there is none

    @classmethod
    def by(cls, examples: Sequence[Example]) -> "Teaching":
        if not examples:
            return cls()
        yes = sum(it.met for it in examples)
        # Corrections show only the hard cases. If they took a watch over, every ordinary picture
        # would be unlike them, and the watch blind.
        decides = len({it.met for it in examples if not it.correction}) == 2
        return cls(yes, len(examples) - yes, decides, _digest(repr(list(examples)).encode()))

    def __str__(self) -> str:
        if self.decides:
            return f"taught by {self.yes} yes and {self.no} no examples"
        count = self.yes + self.no
        return f"corrected by {count} example{'s' * (count > 1)}" if count else ""


class Examples:
    """Those of one wording. Each method may raise `BadInput`."""

    def __init__(self, home: Path, text: str) -> None:
        self.text, key = " ".join(without_duration(text).split()), key_of(text)
        readable = "-".join(re.findall(r"[a-z0-9]+", key))[:48]
        self.folder = home / FOLDER / f"{readable}-{_digest(key.encode())}".lstrip("-")

    def stamp(self) -> tuple[int, ...]:
        return _stamp(self.folder)

    def read(self) -> list[Example]:
        """An example whose picture has been deleted is gone."""
        index = _read_index(self.folder / INDEX)
        return [it for it in index.examples if self.path(it).is_file()] if index else []

    def path(self, example: Example) -> Path:
        return self.folder / example.file_name

    def add(self, pictures: Iterable[tuple[Example, bytes]]) -> list[Example]:
        """All or none. Gives those that were on the other side until now."""
        new = {example.id: (example, image) for example, image in pictures}
        with files.locked(self.folder.parent):
            before = {it.id: it for it in self.read()}
            after = dict(before)
            for example, _ in new.values():
                correction = example.correction and before.get(example.id, example).correction
                after[example.id] = example.model_copy(update={"correction": correction})
            if len(after) > MAX_EXAMPLES:
                raise BadInput(
                    f"that would be {len(after)} examples, and a watch takes {MAX_EXAMPLES}: "
                    "ten or twenty that differ are enough"
                )
            for example, image in new.values():
                _write_picture(self.path(example), image)
            self._replace(list(before.values()), list(after.values()))
        return [it for it in after.values() if before.get(it.id, it).met != it.met]

    def remove(self, ids: Iterable[str]) -> None:
        unwanted = set(ids)
        with files.locked(self.folder.parent):
            before = self.read()
            self._replace(before, [it for it in before if it.id not in unwanted])

    def remove_all(self) -> None:
        """It needs no readable index."""
        with files.locked(self.folder.parent):
            try:
                (self.folder / INDEX).unlink(missing_ok=True)
                shutil.rmtree(self.folder)
            except OSError as error:
                raise BadInput(f"{self.folder}: cannot be removed: {error.strerror}") from None

    def unlabelled(self) -> list[Path]:
        """Pictures that were unlike any example, the oldest first."""
        ages = {}
        for path in (self.folder / UNLABELLED).glob("[!.]*.jpg"):
            with contextlib.suppress(OSError):  # another process has just dropped it
                ages[path] = path.stat().st_mtime_ns
        return sorted(ages, key=ages.__getitem__)

    def offer(self, image: bytes) -> Path:
        """Keeps a picture for a person to label, in place of the oldest if there are enough."""
        path = self.folder / UNLABELLED / f"{_digest(image)}.jpg"
        with files.locked(path.parent):
            _write_picture(path, image)
            for old in self.unlabelled()[:-MAX_UNLABELLED]:
                old.unlink(missing_ok=True)
        return path

    def drop_unlabelled(self, paths: Iterable[Path]) -> None:
        """Those of these that it has offered, now that they have their labels."""
        for path in {it.resolve() for it in paths} & {it.resolve() for it in self.unlabelled()}:
            path.unlink(missing_ok=True)

    def _replace(self, before: list[Example], after: list[Example]) -> None:
        """The index is what counts, so pictures come before it and go after it."""
        index = _Index(version=FORMAT_VERSION, text=self.text, examples=tuple(after))
        files.write(self.folder / INDEX, index.model_dump_json(indent=1) + "\n", durable=True)
        for path in {*map(self.path, before)} - {*map(self.path, after)}:
            path.unlink(missing_ok=True)
        for id_ in {it.id for it in before} - {it.id for it in after}:
            for path in (self.folder / FEATURES).glob(f"{id_}-*"):
                path.unlink(missing_ok=True)


def id_of(image: bytes, region: Region | None) -> str:
    """One picture may be an example for each of its regions."""
    return _digest(image + repr(tuple(region or ())).encode())


def key_of(text: str) -> str:
    """The same for words that differ only in case, spacing, apostrophes, a final stop or how long
    they must hold."""
    return wording_key(without_duration(" ".join(text.split())))


def wordings(home: Path) -> list[str]:
    indexes = map(_read_index, sorted((home / FOLDER).glob(f"*/{INDEX}")))
    return [index.text for index in indexes if index and index.examples]


def stamp(home: Path) -> tuple[object, ...]:
    """Changes whenever an example of any wording does."""
    return tuple(map(_stamp, sorted((home / FOLDER).glob("[!.]*"))))


def teaching_of(
    home: Path, text: str, region: Region | None = None, polygon: Polygon = ()
) -> Teaching:
    return Teaching.by(about(Examples(home, text).read(), place_of(region, polygon))[0])


def place_of(region: Region | None, polygon: Polygon) -> Region | None:
    """The rectangle that a watch's examples are about."""
    if region or not polygon:
        return region
    xs, ys = zip(*polygon, strict=True)
    return Region(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


def about(
    examples: Sequence[Example], region: Region | None
) -> tuple[list[Example], Region | None]:
    """The examples that bear on a region, and the region to judge.

    Words that were taught on a region, and come without one as in `eval`, are judged on it.
    """
    taught = [it for it in examples if not it.correction] or examples
    if not region and taught and all(it.region for it in taught):
        region = Counter(it.region for it in taught).most_common(1)[0][0]
    return [it for it in examples if not it.region or _is_same_place(it.region, region)], region


def _is_same_place(one: Region, other: Region | None) -> bool:
    if not other:
        return False
    shared = shared_area(one, other)
    return shared >= SAME_PLACE * (one.width * one.height + other.width * other.height - shared)


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=5).hexdigest()


def _stamp(folder: Path) -> tuple[int, ...]:
    try:
        index = (folder / INDEX).stat()
        return folder.stat().st_mtime_ns, index.st_ino, index.st_size, index.st_ctime_ns
    except OSError:
        return ()


def _read_index(path: Path) -> _Index | None:
    if not path.exists():
        return None
    text = files.read(path)
    try:
        if (version := _Version.model_validate_json(text).version) > FORMAT_VERSION:
            raise BadInput(
                f"{path}:1: its version {version} is newer than this release's {FORMAT_VERSION}: "
                "upgrade saccade"
            )
        return _Index.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        line = re.search(r"at line (\d+)", fault["msg"])
        cause = f"{'.'.join(map(str, fault['loc']))} {fault['msg']}".strip()
        raise BadInput(
            f"{path}:{line[1] if line else 1}: is damaged ({cause}): mend it, or move its folder "
            "away and teach again from the pictures in it"
        ) from None


def _write_picture(path: Path, image: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, durable=True) as file:
            file.write(image)
    except OSError as error:
        raise BadInput(f"{path}: cannot be written: {error.strerror}") from None
