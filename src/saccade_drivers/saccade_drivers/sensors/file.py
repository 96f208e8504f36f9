"""A recording on disk: `file:PATH`. Its content says what it is, never its name."""

import logging
import os
from pathlib import Path

import av

from saccade_core.errors import BadInput
from saccade_drivers.portable_os import is_missing
from saccade_drivers.sensors import Sensor
from saccade_drivers.sensors.image_files import ImageFiles, images_in, is_still_image
from saccade_drivers.sensors.media_tracks import open_media
from saccade_drivers.sensors.sound_file import SoundFile
from saccade_drivers.sensors.video_file import VideoFile, is_raw_mjpeg, video_track
from saccade_drivers.sensors.video_with_sound import VideoWithSound
from saccade_drivers.settings.pictures import PictureSettings

_WANTED = "name a video, a sound, an image or a folder of images"


def open_file(argument: str, settings: PictureSettings) -> Sensor:
    if not argument:
        raise BadInput(f'the sensor "file" needs a path, as in file:clip.mp4: {_WANTED}')
    path = Path(os.path.expanduser(argument))  # noqa: PTH111 - pathlib's raises on "~draft.mp4"
    try:
        if path.is_dir():
            return ImageFiles(images_in(path), settings.capture_fps, settings.image_bits)
        if is_missing(path):
            raise BadInput(f"{path} does not exist: {_WANTED}")
        if not path.is_file():
            raise BadInput(f"{path} is not an ordinary file: {_WANTED}")
        if is_still_image(path) and not is_raw_mjpeg(path):
            return ImageFiles([path], settings.capture_fps, settings.image_bits)
        return _open_tracks(path, settings.image_bits)
    except av.FFmpegError as error:
        raise BadInput(f"{path} is no media file, or is too damaged to play: {_WANTED}") from error
    except OSError as error:
        raise BadInput(
            f"cannot read {path} ({error.strerror}): check the path and its permissions"
        ) from error


def _open_tracks(path: Path, image_bits: int) -> Sensor:
    with open_media(path) as container:
        pictures = video_track(container)
        sound = next(iter(container.streams.audio), None)
    if pictures is None and sound is None:
        raise BadInput(f"{path} holds neither picture nor sound: {_WANTED}")
    if pictures is None:
        return SoundFile(path)
    video = VideoFile(path, image_bits)
    if sound is None:
        return video
    try:
        return VideoWithSound(path, video, SoundFile(path))
    except BadInput:
        logging.warning("the sound of %s cannot be decoded: playing its pictures alone", path)
        return video
