"""`saccade search` and an agent's indexer, with the real model."""

import json
import os
from contextlib import suppress

import cv2
import numpy as np
import psutil
import pytest
from typer.testing import CliRunner

from saccade.cli.app import app
from saccade.history.search.engine import Search
from saccade.settings import Settings
from saccade_core.errors import BadInput
from testbed.desktop import eventually
from testbed.recorded_run import RecordedRun


def drawn(shape):
    pixels = np.full((360, 640, 3), 255, np.uint8)
    if shape == "triangle":
        return cv2.fillPoly(pixels, [np.array([(320, 60), (180, 300), (460, 300)])], (0, 160, 0))
    return cv2.circle(pixels, (320, 180), 120, (220, 0, 0), -1)


def indexer_of(agent):
    """Known by its policy: on a busy machine it may not run for long enough to take its title."""
    for child in agent.process.children(recursive=True):
        with suppress(ProcessLookupError):
            if os.sched_getscheduler(child.pid) == os.SCHED_IDLE:
                return child
    return None


def test_a_search_turns_the_agents_indexer_on_which_dies_with_it(saccade):
    run = RecordedRun(saccade.home, "20200101-000000-shapes")
    run.show(0, drawn("circle")).show(4, drawn("triangle")).end()
    done = saccade("search", "A green triangle", "--json", "--home", saccade.home).finish()
    first, second = json.loads(done.out)["moments"]
    assert (first["t"], second["t"], first["source"], first["pose"]) == (4, 0, "webcam", None)

    search = Search(Settings(home=str(saccade.home)))
    words = "run", "--sensor", "stub", "--glance", "off", "--focus", "off"
    agent = saccade(*words, environment=os.environ | {"SACCADE_SEARCH_CORE_SHARE": "1"}).ready()
    indexer = agent.until(lambda: indexer_of(agent), 240)
    os.sched_setscheduler(indexer.pid, os.SCHED_OTHER, os.sched_param(0))
    agent.until(lambda: search.state().frames > 2, 240)
    assert indexer.cmdline()[0] == "saccade indexer"
    loaded = " ".join(it.path for it in indexer.memory_maps())
    assert "onnxruntime" in loaded and "torch" not in loaded and "embeddings" not in loaded

    agent.node("recorder").kill()
    eventually(lambda: not indexer.is_running() or indexer.status() == psutil.STATUS_ZOMBIE, 60)
    agent.says("warning", "recorder died, and is back", 60)  # or the bag would be short
    agent.interrupt()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "give either words"),
        (["a", "--like", __file__], "give either words"),
        (["--like", __file__], "no still image"),
        (["--like", "nowhere.jpg"], "no such file"),
        (["a", "--since", "7"], "could mean several times"),
    ],
)
def test_bad_input_is_named_before_anything_is_made(tmp_path, words, cause):
    error = CliRunner().invoke(app, ["search", *words, "--home", str(tmp_path)]).exception
    assert isinstance(error, BadInput) and cause in str(error)
    assert not (tmp_path / "search").exists()
