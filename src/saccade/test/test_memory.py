"""Writing the home's memory, and finding what bears on a question."""

import os

import pytest

from saccade.home.memory import Memory
from saccade.home.memory_search import MEMORY_CHARACTERS, MemorySearch
from saccade_core.attention import prompts
from saccade_core.attention.events import Attention
from saccade_core.errors import BadInput


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "memory").mkdir()
    return tmp_path / "memory"


@pytest.mark.parametrize(
    "name",
    [
        "../x",
        "memory/../x",
        "{home}/x",
        "a/b",
        ".env",
        "",
        "link",
        "pipe",
        "Preferences",
        "session-1",
    ],
)
def test_a_note_goes_only_into_a_plain_file_of_its_own(folder, tmp_path, name):
    (folder / "link.md").symlink_to(tmp_path / "x")
    os.mkfifo(folder / "pipe.md")
    with pytest.raises(BadInput):
        Memory(tmp_path).note(name.format(home=tmp_path), "text")
    assert sorted(it.name for it in tmp_path.rglob("*")) == ["link.md", "memory", "pipe.md"]


def test_notes_only_add_and_are_bounded(folder, tmp_path):
    (folder / "pump.md").write_text("Mine.")
    for _ in range(2):
        Memory(tmp_path).note("memory/pump.md", "It leaks.\x1b")
    with pytest.raises(BadInput, match="4,000 characters"):
        Memory(tmp_path).note("pump", "x" * 4001)
    assert (folder / "pump.md").read_text() == "Mine.\n\nIt leaks.\n"


def test_the_list_of_proven_rules_keeps_what_a_person_wrote_around_it(folder, tmp_path):
    path = folder / "rules-learned.md"
    Memory(tmp_path).list_rules([])
    assert not path.exists()
    Memory(tmp_path).list_rules(["old"])
    path.write_text(f"above\n{path.read_text()}below\n")
    Memory(tmp_path).list_rules(["new"])
    lines = [line for line in path.read_text().splitlines() if line and line[0] not in "#<"]
    assert lines == ["above", "- new", "below"]


def test_the_one_passage_that_matters_is_found_in_a_large_memory_within_the_budget(folder):
    filler = "".join(f"- Sample {n} was put into the freezer at noon.\n" for n in range(20))
    (folder / "old.md").write_text(f"{filler}- The centrifuge rattles when unbalanced.\n{filler}")
    os.utime(folder / "old.md", (0, 0))
    for number in range(300):
        (folder / f"{'session-' * (number % 2)}{number}.md").write_text(filler)
    (folder / "binary.md").write_bytes(b"a\0\0\0\0b")
    library = MemorySearch(folder)
    assert library.refresh() and not library.refresh() and list(library.faults) == ["binary"]

    def recalled(question):
        text = prompts.memory(Attention(), library.recall(question))
        assert MEMORY_CHARACTERS / 2 < len(text) <= MEMORY_CHARACTERS
        return "unbalanced" in text

    assert recalled('the "centrifuges" are rattling AND (at noon*') and not recalled("a door")
    (folder / "old.md").unlink()
    assert library.refresh() and not recalled("centrifuge")
