"""A run in a few lines, for episodic memory."""

from collections import Counter, deque
from collections.abc import Container

from saccade_core.acting import Outcome
from saccade_core.attention.events import Attention, Utterance
from saccade_core.attention.lines import cut
from saccade_core.learning.events import Review
from saccade_core.senses.events import quoted

LINES_KEPT = 20
LINE_CHARACTERS = 300


class RunSummary:
    """It leaves out what rests on a local-only sensor: a hosted model may come to read it."""

    def __init__(self, private: Container[str]) -> None:
        self._private = private  # rules, and other subjects of reviews
        self._said: deque[str] = deque(maxlen=LINES_KEPT)
        self._learned: deque[str] = deque(maxlen=LINES_KEPT)
        self._fired: Counter[str] = Counter()
        self._utterances = 0

    def add(self, event: object) -> None:
        match event:
            case Utterance(t, text, local_only=False):
                self._utterances += 1
                self._said.append(f"at {t:.0f} s: {quoted(cut(text, LINE_CHARACTERS))}")
            case Outcome(command) if command.rule and command.rule not in self._private:
                self._fired[command.rule] += 1
            case Review(_, subject, True, text) if subject not in self._private:
                self._learned.append(f"{subject}: {cut(text, LINE_CHARACTERS)}")

    def text(self, run: str, length_s: float, settings: Attention, strategy: str) -> str:
        shown = (source.name for source in settings.sources if not source.local_only)
        sensors = ", ".join(shown) or "no shared sensor"
        fired = self._fired.most_common(LINES_KEPT)
        sections = {
            "Watches": [quoted(watch.text) for watch in settings.watches],
            f"Said ({self._utterances})": list(self._said),
            "Rules that fired": [f"{rule}: {count} times" for rule, count in fired],
            "Learned": list(self._learned),
            "Strategy": [quoted(strategy)] * bool(strategy),
        }
        parts = [f"# Run {run}\n\n{length_s:.0f} s on {sensors}. Its recording is bags/{run}.\n"]
        for title, lines in sections.items():
            if lines:
                parts.append(f"## {title}\n\n" + "".join(f"- {line}\n" for line in lines))
        return "\n".join(parts)
