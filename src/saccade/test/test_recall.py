"""Recall by meaning, with the real sentence model."""

import os
from types import SimpleNamespace

import pytest

from saccade.bag.reader import Bag
from saccade.home.memory import LIST_END, LIST_START
from saccade.home.memory_search import MemorySearch, search_of
from saccade.nodes.recall import Recaller
from saccade.settings import Settings
from saccade_core.attention.events import Question, Recall
from saccade_core.errors import Unavailable
from saccade_drivers.networks import hub, sentences
from testbed.providers import quiet_answer

REX = "Rex is Maria's golden retriever. He sleeps under the bench and is allowed in."


@pytest.fixture
def model():
    try:
        hub.download(sentences.MODEL)
    except Unavailable as error:
        pytest.skip(str(error))


def crowded(folder):
    """The note on Rex is the oldest of more than a prompt holds."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "maria.md").write_text(REX)
    os.utime(folder / "maria.md", (0, 0))
    line = "was weighed, labelled with its batch number and put into the freezer at noon. " * 6
    (folder / "samples.md").write_text("".join(f"- Sample {n} {line}\n" for n in range(20)))
    (folder / "short.md").write_text("".join(f"- Tray {n}\n" for n in range(30)))
    os.utime(folder / "short.md", (1, 1))
    return folder


@pytest.mark.integration
def test_the_dog_finds_rex_and_nothing_is_found_for_being_the_nearest(model, tmp_path):
    library = MemorySearch(crowded(tmp_path))
    library.refresh()
    assert REX not in str(library.recall("the dog")) and library.lacks_meanings
    library.learn_meanings()
    assert not library.lacks_meanings
    for subjects in (["the dog"], ["a dog is in view"], ["sample " * 99, "", "\ud800", "a dog"]):
        assert REX in str(library.recall(*subjects))
    assert not library.matches("the orchestra is playing", "it is in view")
    (tmp_path / "maria.md").unlink()
    library.refresh()
    assert not library.matches("the dog")


@pytest.mark.integration
def test_a_passage_that_becomes_local_only_is_not_recalled_by_its_meaning(model, tmp_path):
    (tmp_path / "rules-learned.md").write_text(f"{LIST_START}\n- pet: {REX}\n{LIST_END}")
    library = MemorySearch(tmp_path)
    library.share((), guarded=False)
    library.refresh()
    library.learn_meanings()
    assert library.matches("the dog")
    library.share((), guarded=True)
    assert not library.recall("the dog")


def test_a_code_is_found_by_its_digits_and_no_note_by_the_word_the(tmp_path):
    (tmp_path / "lathe.md").write_text("E-417 is the clogged filter.\n\nThe UR5 is on loan.")
    library = MemorySearch(tmp_path)
    library.refresh()
    assert [len(library.matches(it)) for it in ("E-417", "ur5", "the level is 0.417")] == [1, 1, 0]


def test_notes_that_all_fit_a_prompt_need_no_model(tmp_path):
    (tmp_path / "maria.md").write_text(REX)
    (tmp_path / "session-1.md").write_text("It ran. " * 2000)
    library = MemorySearch(tmp_path)
    library.refresh()
    assert REX in str(library.recall("the dog")) and not library.lacks_meanings


def test_an_incident_recalls_by_its_watchs_words_and_a_local_only_one_chooses_nothing(tmp_path):
    crowded(tmp_path / "memory")
    search_of(tmp_path).refresh()
    recaller = Recaller(SimpleNamespace(settings=Settings(home=str(tmp_path))))
    opened = [Question("pet", text="a retriever is in view")]
    assert REX in str(recaller.for_incident(opened, "pet: yes", secret=False))
    assert REX not in str(recaller.for_incident([Question("pet")], "pet: yes", secret=False))
    assert recaller.for_incident(opened, "a retriever", secret=True) == Recall()


def sees_something(request):
    if request.task == "glance":
        return quiet_answer(request) | {"watches": [{"number": 1, "met": True}]}
    return quiet_answer(request)


def run_with_notes(saccade, provider, *words, **environment):
    provider.answer = sees_something
    crowded(saccade.home / "memory")
    options = ["--sensor", "stub", "--watch", "a dog is in view", "--lockstep", "--compact"]
    options += ["--glance", "openai", "--focus", "openai", *words]
    environment = os.environ | {"SACCADE_SIGNALS": "off"} | environment
    return saccade("run", *options, "--duration", "11", environment=environment).finish()


def test_focus_and_reflect_recall_by_meaning_and_replay_needs_no_notes(model, saccade, provider):
    run = run_with_notes(saccade, provider, "--reflect", "openai")
    requests = [entry.payload for entry in Bag(run.bag).entries({"model_requests"})]
    assert {it.role for it in requests if REX in it.system + it.prompt} == {"focus", "reflect"}
    (saccade.home / "memory" / "maria.md").unlink()
    saccade.replays(run)


def test_a_model_that_cannot_be_had_is_announced_once_and_the_run_goes_on(
    saccade, provider, tmp_path
):
    offline = {"HF_HUB_CACHE": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    run = run_with_notes(saccade, provider, "--reflect", "off", **offline)
    (warning,) = (it for it in run.texts("warning") if "by their words alone" in it)
    assert "cannot download the model Xenova/all-MiniLM-L6-v2" in warning
    assert any(it.task == "judge" for it in provider.requests)
