"""A video's pictures and its sound track, as one sensor."""

from collections.abc import Iterator
from pathlib import Path

from saccade_drivers.sensors import Sample
from saccade_drivers.sensors.media_tracks import Track, play_tracks
from saccade_drivers.sensors.sound_file import SoundFile
from saccade_drivers.sensors.video_file import VideoFile


class VideoWithSound:
    live = False

    def __init__(self, path: Path, video: VideoFile, sound: SoundFile) -> None:
        self._path, self._video, self._sound = path, video, sound
        self.kinds = video.kinds | sound.kinds
        self.bounds = video.bounds

    def stream(self) -> Iterator[Sample]:
        tracks: tuple[Track[Sample], ...] = self._video, self._sound
        return play_tracks(self._path, *tracks)

    def close(self) -> None:
        self._video.close()
        self._sound.close()
