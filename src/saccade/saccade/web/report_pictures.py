"""Chooses a report's pictures: each entry's own first, and then as many clips as fit."""

import base64
import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from saccade.history.entries import EntryKind, HistoryEntry
from saccade.models import pictures
from saccade.web.routing import Json
from saccade_core.attention.events import EARLY_S, Frame, digest_of
from saccade_core.observations import Source

REACH_S = 3.0  # of a clip, before its moment and after
FRAME_GAP_S = 0.45
HELD_BYTES = 256_000_000  # of memory, while the bag is read
PICTURE_BYTES = 12_000_000  # with base64's third on top, the file still passes as an attachment
PICTURE_PX = 960
PICTURE_QUALITY = 70
_PICTURED = (EntryKind.INCIDENT, EntryKind.QUIET, EntryKind.CORRECTION)


class ReportPictures:
    """None is of a local-only sensor: its frames are not to be offered, and its snapshots go."""

    def __init__(
        self, sources: Sequence[Source], entries: Sequence[tuple[HistoryEntry, bytes]]
    ) -> None:
        self.is_cut = False
        self._entries = entries
        self._private = {it.name for it in sources if it.local_only}
        self._moments = sorted(
            t for it, _ in entries if it.kind in _PICTURED for t in {it.t, _pictured_at(it)}
        )
        self._frames: dict[str, list[Frame]] = {}
        self._last: dict[str, Frame] = {}
        self._images: dict[str, str] = {}
        self._held_bytes, self._room = 0, PICTURE_BYTES
        self._full_at = math.inf  # from when no frame is held

    def offer(self, frame: Frame) -> None:
        """A frame stands until the next, so that one decides whether it is in a clip."""
        if not frame.blank:
            if last := self._last.get(frame.source):
                self._hold(last, frame.t)
            self._last[frame.source] = frame

    def attach(self, told: Sequence[Json], start: float, end: float) -> dict[str, str]:
        """Gives each of the entries' JSON its `picture` and `clip`. Returns them by digest."""
        for frame in self._last.values():
            self._hold(frame, end + REACH_S)
        pairs = [it for it in zip(self._entries, told, strict=True) if it[0][0].kind in _PICTURED]
        pairs.sort(key=lambda it: (it[0][0].kind is EntryKind.QUIET, -it[0][0].t))
        for (entry, snapshot), about in pairs:
            if entry.snapshot_local_only or entry.source in self._private:
                continue
            standing = self._clip(entry, _pictured_at(entry), _pictured_at(entry))
            if image := snapshot or b"".join(it.image for it in standing[-1:]):
                about["picture"] = self._include(image)
        for (entry, _), about in pairs:
            first, last = max(start, about["t"] - REACH_S), min(end, about["t"] + REACH_S)
            frames = self._clip(entry, first, last) if about.get("picture") else []
            digests = [self._include(it.image) for it in frames]
            if frames and all(digests):
                about["clip"] = {
                    "source": frames[0].source,
                    "size": frames[0].region[2:],
                    "region": entry.region,
                    "start": first,
                    "end": last,
                    "frames": [
                        {"t": it.t, "digest": digest}
                        for it, digest in zip(frames, digests, strict=True)
                    ],
                }
        return self._images

    def _hold(self, frame: Frame, until_t: float) -> None:
        def has_moment(first: float, last: float) -> bool:
            return bisect_left(self._moments, first) < bisect_right(self._moments, last)

        kept = self._frames.setdefault(frame.source, [])
        is_due = not kept or until_t > kept[-1].t + FRAME_GAP_S or has_moment(frame.t, until_t)
        if is_due and has_moment(frame.t - REACH_S, until_t + REACH_S):
            self._held_bytes += len(frame.image)
            if self._held_bytes > HELD_BYTES:
                self.is_cut = True
                self._full_at = min(self._full_at, frame.t)
            else:
                kept.append(frame)

    def _clip(self, entry: HistoryEntry, first: float, last: float) -> list[Frame]:
        frames = self._frames.get(entry.source or next(iter(self._frames), ""), [])
        since, until = (
            bisect_right(frames, t + EARLY_S, key=lambda it: it.t) for t in (first, last)
        )
        return frames[max(0, since - 1) : until] if last < self._full_at else []

    def _include(self, image: bytes) -> str | None:
        """Its digest, if there is room for it."""
        if (digest := digest_of(image)) not in self._images:
            if self._room <= 0:
                self.is_cut = True
                return None
            small = pictures.fit(image, None, PICTURE_PX, PICTURE_QUALITY)
            self._room -= len(small)
            self._images[digest] = "data:image/jpeg;base64," + base64.b64encode(small).decode()
        return digest


def _pictured_at(entry: HistoryEntry) -> float:
    return entry.picture_t if entry.judged and entry.source else entry.t
