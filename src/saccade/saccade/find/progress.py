"""Tells on the standard error how far a search has come, and what went wrong in it."""

import sys
import time
from collections import Counter
from collections.abc import Sequence

from saccade.find.query import Finding, RecordingResult
from saccade.find.recordings import Recording
from saccade_drivers.speakers.terminal import status, write_line

LOG_PERIOD_S = 10.0  # between two lines, where they cannot replace one another
MOST_ALIKE = 3  # recordings for which one warning is shown


class Progress:
    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.findings: list[Finding] = []
        self._count, self._size = len(recordings), sum(it.size for it in recordings)
        self._done = self._done_size = self._outside = self._faulty = 0
        self._shares: dict[Recording, float] = {}
        self._warned = Counter[str]()
        self._started, self._log_due = time.monotonic(), 0.0
        self._show()

    def advance(self, recording: Recording, share: float) -> None:
        self._shares[recording] = share
        self._show()

    def take(self, outcome: RecordingResult) -> None:
        recording = outcome.recording
        self._shares.pop(recording, None)
        self._done, self._done_size = self._done + 1, self._done_size + recording.size
        self._outside += outcome.outside
        self._faulty += bool(outcome.faults)
        self.findings += outcome.findings
        self._warned.update(outcome.warnings)
        fresh = (it for it in outcome.warnings if self._warned[it] <= MOST_ALIKE)
        for text in (*fresh, *outcome.faults):
            named = text.replace(str(recording.path), recording.shown)
            warn(named if str(recording.path) in text else f"{recording.shown}: {text}")
        self._show()

    def _show(self) -> None:
        size = self._done_size + sum(it.size * share for it, share in self._shares.items())
        share, now = size / self._size, time.monotonic()
        line = f"searching: {share:.0%}, {self._done} of {_counted(self._count, 'recording')} done"
        if share > 0.02 and now - self._started > 2:
            line += f", about {(now - self._started) * (1 - share) / share:.0f} s left"
        if sys.stderr.isatty():
            status(line, sys.stderr)
        elif now >= self._log_due:
            self._log_due = now + LOG_PERIOD_S
            write_line(line, sys.stderr)

    def end(self) -> None:
        """Before the results are printed."""
        status("", sys.stderr)
        for text, count in self._warned.items():
            if count > MOST_ALIKE:
                warn(f"in {_counted(count - MOST_ALIKE, 'more recording')}: {text}")

    @property
    def is_complete(self) -> bool:
        return self._done == self._count and not self._faulty

    def summary(self) -> str:
        searched = _counted(self._done - self._outside, "recording")
        parts = [f"{_counted(len(self.findings), 'incident')} in {searched}"]
        parts += [f"{self._faulty} could not be searched in whole"] * bool(self._faulty)
        parts += [f"{self._outside} more outside the times asked for"] * bool(self._outside)
        if self._done < self._count:
            parts.append(f"interrupted with {self._count - self._done} left")
        return "; ".join(parts)


def warn(text: str) -> None:
    write_line(f"saccade: warning: {text}", sys.stderr)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
