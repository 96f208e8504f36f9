"""The sound of a file, in the recording's own time."""

import logging
import math
from collections.abc import Generator, Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path

import av
import numpy as np

from saccade_core.errors import BadInput
from saccade_core.observations import SOUND_KINDS, Region
from saccade_core.timeline import JITTER_NS, Stamped
from saccade_drivers.sensors import SAMPLE_RATE_HZ, Samples, Sound
from saccade_drivers.sensors.media_tracks import open_media, play_tracks, stamp_ns
from saccade_drivers.sensors.mono import CHUNK_SAMPLES, MonoChunks

_TAIL_CHUNKS = 32  # a second of silence: only a pause shows that the last word is over
# FFmpeg makes their stamps up, and wrongly so after a change of rate.
_UNSTAMPED = ("aac", "ac3", "eac3", "loas", "mp3")
_DRIFT_S = 0.1  # between the count of samples and their stamps


class SoundFile:
    kinds = SOUND_KINDS
    bounds: Region | None = None
    live = False

    def __init__(self, path: Path) -> None:
        self._path = path
        self._damaged = False
        self._frames = self._decode()
        try:
            first = next(self._frames, None)
        except (av.FFmpegError, OSError) as error:
            raise BadInput(
                f"cannot read the sound in {path} ({error.strerror}): name a sound file"
            ) from error
        if first is None:
            raise BadInput(f"{path} holds no sound that can be decoded: copy or convert it again")
        self._first = first
        self._mono = MonoChunks()
        self._start_t, self._chunks = 0.0, 0  # of the sound since its last hole
        self._fed_t = -math.inf

    def stream(self) -> Iterator[Sound]:
        return play_tracks(self._path, self)

    def frames(self) -> Iterator[Stamped[av.AudioFrame]]:
        return chain([self._first], self._frames)

    def take(self, frame: av.AudioFrame, t: float) -> Iterator[Sound]:
        """Samples are counted for as long as the count agrees with the stamps."""
        if t < self._fed_t - JITTER_NS / 1e9:  # sound that is stamped on arrival comes in bursts
            return  # there is more sound than time for it
        if t > self._fed_t + _DRIFT_S:
            self._mono = MonoChunks()  # it held less than a chunk, whose time has passed
            self._start_t, self._chunks, self._fed_t = t, 0, t
        self._fed_t += frame.samples / frame.sample_rate
        yield from self._timed(self._mono.feed(frame))

    def break_off(self, t: float) -> Iterator[Sound]:
        self._fed_t = -math.inf
        yield Sound(np.zeros(0, np.float32), max(t, self._end_t))

    def end(self) -> Iterator[Sound]:
        tail = repeat(np.zeros(CHUNK_SAMPLES, np.float32), _TAIL_CHUNKS)
        yield from self._timed(chain(self._mono.flush(), tail))
        if self._damaged:
            logging.warning("%s is damaged or cut short: played what could be decoded", self._path)

    def close(self) -> None:
        self._frames.close()

    @property
    def _end_t(self) -> float:
        return self._start_t + self._chunks * CHUNK_SAMPLES / SAMPLE_RATE_HZ

    def _timed(self, chunks: Iterable[Samples]) -> Iterator[Sound]:
        for chunk in chunks:
            self._chunks += 1
            yield Sound(chunk, self._end_t)

    def _decode(self) -> Generator[Stamped[av.AudioFrame], None, None]:
        with open_media(self._path) as container:
            if not container.streams.audio:
                return
            place, stamped = 0, container.format.name not in _UNSTAMPED
            try:
                for packet in container.demux(container.streams.audio[0]):
                    place = packet.pos or place
                    try:
                        for frame in packet.decode():
                            length_ns = frame.samples * 10**9 // frame.sample_rate
                            ns = stamp_ns(frame) if stamped else None
                            yield Stamped(frame, ns, length_ns, steady=True, place=place)
                    except av.FFmpegError:
                        self._damaged = True  # the packets after it may be whole
            except av.FFmpegError:
                self._damaged = True
