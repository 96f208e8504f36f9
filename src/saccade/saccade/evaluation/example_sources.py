"""The pictures that `--yes` and `--no` name: images, folders, and moments of runs and videos."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image

from saccade.bag.reader import Bag
from saccade.evaluation import playback
from saccade.home.examples import MAX_EXAMPLES, Example, id_of, place_of
from saccade.models import pictures
from saccade.replay.why.moment import BagTimes
from saccade.settings import Settings
from saccade.settings.sensor_specs import masks_of, source_named
from saccade_core.attention.events import EARLY_S, Frame, Watch
from saccade_core.errors import BadInput
from saccade_core.observations import Region
from saccade_drivers.sensors import Break, Picture
from saccade_drivers.sensors.image_files import ImageFiles, images_in, is_still_image
from saccade_drivers.sensors.masking import blanked

QUALITY = 95
PHOTO_PX = 1280  # the longer side at which a photo is kept
_VIDEO_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:\.\d*)?|\.\d+) ?s?")
log = logging.getLogger(__name__)


class _Found(NamedTuple):
    origin: str
    image: bytes  # a JPEG, upright and masked, with none of the file's metadata
    photo: bool = False
    sensor: str = ""  # of a run's moment


def examples_of(
    watch: Watch, yes: Sequence[str], no: Sequence[str], settings: Settings
) -> list[tuple[Example, bytes]]:
    """Less any picture that is on both sides. Raises `BadInput`."""
    found = _read([*yes, *no], settings, watch.sensor)
    region = place_of(watch.region, watch.plan.polygon)
    yeses, noes = (
        {id_of(it.image, region): it for name in side for it in found[name]} for side in (yes, no)
    )
    for id_ in [it for it in yeses if it in noes]:
        clash = (
            f"--yes {yeses.pop(id_).origin} and --no {noes.pop(id_).origin} are the same picture"
        )
        if not (yeses or noes):
            raise BadInput(f"{clash}: give it to one side")
        log.warning("%s, so it is left out", clash)
    return [
        (
            Example(
                id=id_,
                met=met,
                origin=it.origin.encode(errors="replace").decode(),  # a name may be any bytes
                sensor=watch.sensor or it.sensor,
                region=region,
                photo=it.photo,
            ),
            it.image,
        )
        for met, side in ((True, yeses), (False, noes))
        for id_, it in side.items()
    ]


def _read(named: Sequence[str], settings: Settings, sensor: str) -> dict[str, list[_Found]]:
    """At least one picture for each name, or `BadInput`."""
    found: dict[str, list[_Found]] = {}
    video_moments: dict[Path, dict[str, float]] = {}
    masks = masks_of(source_named(sensor, settings), settings)
    for name in dict.fromkeys(named):
        path, when = _split(name, Path(settings.home))
        is_run = path.suffix == ".mcap" or (path.is_dir() and any(path.glob("*.mcap")))
        if when and is_run:
            found[name] = [_of_run(path, when, sensor)]
        elif when and path.is_file() and not is_still_image(path):
            video_moments.setdefault(path, {})[name] = _seconds(name, when)
        elif when:
            raise BadInput(f"{name}: {path} is no run or video, so leave the time out")
        elif path.is_dir() and not is_run:
            found[name] = _of_folder(path, settings, masks)
        elif path.is_file() and is_still_image(path):
            found[name] = [_of_image(path, settings, masks)]
        else:
            raise BadInput(
                f"{name} is no image. If it is a run or a video, name a moment: {name}@12.5"
            )
    for path, moments in video_moments.items():
        found |= {name: [it] for name, it in _of_video(path, moments, settings, masks)}
    return found


def _split(name: str, home: Path) -> tuple[Path, str]:
    """A file's own name may have an @ in it, and a run may go by its id."""
    head, _, when = name.rpartition("@")
    for path, time in ((name, ""), (head, when.strip())):
        for place in (Path(path).expanduser(), home / "bags" / path) if path else ():
            try:
                if place.exists():
                    return place, time
            except OSError as error:
                raise BadInput(f"{name}: cannot be read: {error.strerror}") from None
    raise BadInput(f'"{name}": there is no such image, folder, video or run')


def _of_folder(folder: Path, settings: Settings, masks: list[Region]) -> list[_Found]:
    try:
        paths = images_in(folder)
        if inner := [it.name for it in folder.iterdir() if it.is_dir() and it.name[0] != "."]:
            log.warning("%s: skipping the folders in it, such as %s", folder, min(inner))
    except OSError as error:
        raise BadInput(f"{folder}: cannot be read: {error.strerror}") from None
    if len(paths) > MAX_EXAMPLES:
        raise BadInput(
            f"{folder} holds {len(paths)} images, and a watch takes {MAX_EXAMPLES}: "
            "ten or twenty that differ are enough"
        )
    found = []
    for path in paths:
        try:
            found.append(_of_image(path, settings, masks))
        except BadInput as error:
            log.warning("%s (it is skipped)", error)
    if not found:
        raise BadInput(f"{folder}: none of its images can be read")
    return found


def _of_image(path: Path, settings: Settings, masks: list[Region]) -> _Found:
    with closing(ImageFiles([path], 1.0, settings.image_bits)) as file:
        picture = next(it for it in file.stream() if isinstance(it, Picture))
    if _is_photo(path):
        image = pictures.fit(_jpeg(picture, []), None, PHOTO_PX, QUALITY)
        return _Found(str(path), image, photo=True)
    return _Found(str(path), _jpeg(picture, masks))


def _is_photo(path: Path) -> bool:
    """Phones and hand-held cameras note their lens, or which way up they were held."""
    with suppress(OSError), Image.open(path) as image:  # one that is cut short may lack its notes
        exif = image.getexif()
        has_lens = ExifTags.Base.FocalLength in exif.get_ifd(ExifTags.IFD.Exif)
        return has_lens or image.format == "HEIF" or exif.get(ExifTags.Base.Orientation, 1) > 1
    return False


def _jpeg(picture: Picture, masks: list[Region]) -> bytes:
    whole = Region(0, 0, picture.width, picture.height)
    return pictures.jpeg(blanked(picture.crop(whole), whole, masks), QUALITY)


def _seconds(name: str, when: str) -> float:
    if not (found := _VIDEO_TIME.fullmatch(when)):
        raise BadInput(f'{name}: "{when}" is no time: write seconds (83.5) or m:ss (1:23)')
    hours, minutes, seconds = (float(it or 0) for it in found.groups())
    return 3600 * hours + 60 * minutes + seconds


def _of_video(
    path: Path, moments: dict[str, float], settings: Settings, masks: list[Region]
) -> Iterator[tuple[str, _Found]]:
    """In one pass, and on the clock that `run` and `eval` play it by."""
    waiting = sorted(moments, key=moments.__getitem__)
    shown, t = None, 0.0
    with closing(playback.open_file(path, settings)[1]) as video:
        for sample in video.stream():
            t = max(t, sample.t or 0.0)
            while waiting and moments[waiting[0]] < t - EARLY_S:
                if not shown:
                    raise BadInput(f"{waiting[0]}: it has no picture at that time")
                name = waiting.pop(0)
                yield name, _Found(name, _jpeg(shown, masks))
            if not waiting:
                return
            if isinstance(sample, Picture | Break):
                shown = sample if isinstance(sample, Picture) else None
    raise BadInput(f"{waiting[0]}: {path.name} ends at {t:.1f} s")


def _of_run(path: Path, when: str, sensor: str) -> _Found:
    bag = Bag(path)
    times = BagTimes(bag)
    t = times.find(when)
    cameras = [it for it in bag.sources if it.pictured]
    names = [it.name for it in cameras if len(cameras) == 1 or it.is_called(sensor)]
    if not cameras:
        raise BadInput(f"{path}: that run had no sensor with pictures")
    if not names:
        choices = ", ".join(it.name for it in cameras)
        raise BadInput(f"{path}: that run had several cameras: pass --sensor with one of {choices}")
    shown: Frame | None = None
    for message in times.leading_to(t).messages({"frames"}):
        frame = message.decoded().payload
        if frame.source == names[0]:
            if frame.t > t + EARLY_S:
                break
            shown = frame if message.picture and not frame.blank else None
    if not shown:
        raise BadInput(f"{path}: has no picture at {t:.1f} s: there was none, or it was pruned")
    return _Found(f"{bag.run_id}@{t:g}", shown.image, sensor=names[0])
