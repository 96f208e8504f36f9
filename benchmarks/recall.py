"""How often the note that bears on a question is among the first, by words and by meaning too."""

import tempfile
import tomllib
from pathlib import Path

from benchmarks.processes import CHECKOUT
from benchmarks.report import Report, Target, time_in_turns
from saccade.home.memory_search import MemorySearch

FIRST = 3


def run() -> Report:
    cases = tomllib.loads((CHECKOUT / "evals/recall/held_out.toml").read_text("utf-8"))
    questions, unanswered = cases["questions"], cases["unanswered"]
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(cases["notes"].values()):  # a file's name is searched too
            Path(folder, f"{number}.md").write_text(text, "utf-8")
        libraries = {name: MemorySearch(Path(folder)) for name in ("word stems", "meaning too")}
        for library in libraries.values():
            library.refresh()
    words, both = libraries.values()
    both.learn_meanings()

    def found(library: MemorySearch) -> int:
        first = {it: [text for _, _, text in library.matches(it)[:FIRST]] for it in questions}
        return sum(cases["notes"][note] in first[it] for it, note in questions.items())

    def strays(library: MemorySearch) -> int:
        return sum(bool(library.matches(it)) for it in unanswered)

    calls = {
        f"a recall by {name}": lambda round, library=library: library.recall(f"{round} dogs bark")
        for name, library in libraries.items()
    }
    claim = (
        f"the right note is among the first {FIRST} for {found(both)} of {len(questions)} "
        f"questions; by word stems alone, for {found(words)}"
    )
    note = (
        f"Of {len(unanswered)} questions on which there is no note, {strays(both)} match one; by "
        f"word stems alone, {strays(words)}."
    )
    return Report(
        f"Recall: {len(cases['notes'])} model-written notes, other than those tuned on",
        time_in_turns(calls, 50),
        [Target(claim, found(both) > found(words))],
        [note],
    )
