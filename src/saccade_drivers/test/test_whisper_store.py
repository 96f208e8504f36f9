import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

from saccade_core.errors import Unavailable
from saccade_drivers.perceivers.keywords import KeywordSpotter
from saccade_drivers.perceivers.whisper_store import whisper_folder
from saccade_drivers.settings.sound import SoundSettings

pytestmark = pytest.mark.integration

DEFAULT = SoundSettings().keyword_model
OPEN = """
import sys
from saccade_drivers.perceivers.keywords import KeywordSpotter
from saccade_drivers.settings.sound import SoundSettings
KeywordSpotter(SoundSettings(keyword_model=sys.argv[1]))
assert "torch" not in sys.modules
"""


def start(model, **variables):
    command = [sys.executable, "-c", OPEN, str(model)]
    environment = os.environ | {"HF_HUB_OFFLINE": "1"} | variables
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)


def test_two_processes_convert_a_folder_once_and_load_no_torch(tmp_path):
    original = snapshot_download(DEFAULT, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    children = [start(original, XDG_CACHE_HOME=str(tmp_path)) for _ in range(2)]
    said = "".join(child.communicate()[1] for child in children)
    assert [child.returncode for child in children] == [0, 0], said
    assert said.count("converting the speech model") == 1
    assert len([path for path in tmp_path.glob("saccade/whisper/*") if path.is_dir()]) == 1


def test_a_model_fetched_once_needs_no_network(tmp_path):
    whisper_folder(DEFAULT, "keyword_model")
    child = start(DEFAULT, HF_HOME=str(tmp_path))
    said = child.communicate()[1]
    assert child.returncode == 0, said


def test_a_ready_folder_is_used_as_it_is_and_a_damaged_one_is_named(tmp_path):
    copy = Path(shutil.copytree(whisper_folder(DEFAULT, "keyword_model"), tmp_path / "model"))
    assert whisper_folder(str(copy), "keyword_model") == copy
    os.truncate(copy / "model.bin", 1000)
    with pytest.raises(Unavailable, match=f"cannot load the speech model in {copy}"):
        KeywordSpotter(SoundSettings(keyword_model=str(copy)))


@pytest.mark.parametrize("name", [DEFAULT, "/no/such/folder", "tiny", "."])
def test_a_model_that_cannot_be_had_says_how_to_get_one(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
    with pytest.raises(Unavailable, match=r"cannot get the speech model .*: set keyword_model to"):
        KeywordSpotter(SoundSettings(keyword_model=name))
    assert not list(tmp_path.rglob("model.bin"))
