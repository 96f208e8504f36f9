"""Turns reports into signals, in order of time and never past the budget."""

from dataclasses import replace

from saccade_core.senses.budget import Budget, Tier, tier_of
from saccade_core.senses.events import Report, Signal
from saccade_core.senses.lines import head_and_body, media_tokens, text_tokens
from saccade_core.senses.stream_setup import Setup

LINE_SHARE = 0.3  # of a window's tokens, for the text of one line
LEAST_LINE_TOKENS = 100
LONGEST_WAIT_S = 20.0
MOST_WAITING = 8  # of a tier


class Emitter:
    """Input and system lines that do not fit are dropped. The others wait for room.

    A picture is described only when it changes, so a lost line could leave a model wrong for good.
    """

    def __init__(self, setup: Setup, budget: Budget) -> None:
        self._budget = budget
        self._image_tokens = setup.image_tokens
        self._local = {source.name for source in setup.sources if source.local_only}
        self._line_tokens = max(int(budget.limit * LINE_SHARE), LEAST_LINE_TOKENS)
        self._waiting: dict[Tier, list[Report]] = {
            tier: [] for tier in reversed(Tier) if tier >= Tier.VOICE
        }
        self._t = 0.0
        self.dropped = 0

    def signal_of(self, report: Report) -> Signal:
        t = max(self._t, report.t)
        head, body = head_and_body(report, t, self._line_tokens)
        text = f"{head} {body}".rstrip()
        tokens = text_tokens(text) + media_tokens(report, self._image_tokens)
        return Signal(
            t,
            text,
            tokens,
            report.source,
            report.sense,
            asked=report.asked,
            local_only=report.source in self._local,
            image=report.image,
            sound=report.sound,
            tag=report.tag,
            body=body,
            listing=report.listing,
            header=report.header,
        )

    def send(self, report: Report, signal: Signal) -> list[Signal]:
        tier = tier_of(report)
        queue = self._waiting.get(tier)
        if queue and tier is Tier.PICTURE:
            self._keep(queue, [it for it in queue if _subject(it) != _subject(report)])
        if not queue and self._spend(tier, signal):
            return [signal]
        if queue is None or signal.tokens > self._budget.limit:
            self.dropped += 1
        else:
            queue.append(report)
            self._keep(queue, queue[-MOST_WAITING:])
        return []

    def release(self, t: float) -> list[Signal]:
        """The waiting lines that fit by now."""
        signals = []
        for tier, queue in self._waiting.items():
            self._keep(queue, [it for it in queue if t - it.t <= LONGEST_WAIT_S])
            while queue:
                late = f"{queue[0].note} late={max(t - queue[0].t, 0):.1f}s".lstrip()
                signal = self.signal_of(replace(queue[0], t=max(t, queue[0].t), note=late))
                if not self._spend(tier, signal):
                    break
                signals.append(signal)
                del queue[0]
        return signals

    def forget(self, source: str, tier: Tier) -> None:
        """What waits was made in a mode that has ended."""
        if queue := self._waiting.get(tier):
            queue[:] = [report for report in queue if report.source != source]

    def _spend(self, tier: Tier, signal: Signal) -> bool:
        fits = self._budget.spend(signal.t, tier, signal.tokens)
        if fits:
            self._t = signal.t
        return fits

    def _keep(self, queue: list[Report], kept: list[Report]) -> None:
        self.dropped += len(queue) - len(kept)
        queue[:] = kept


def _subject(report: Report) -> tuple[str, str, str]:
    return report.source, report.tag, report.note
