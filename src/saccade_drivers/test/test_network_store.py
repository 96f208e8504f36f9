"""Converting once. The recipe here copies a file, after doing what the model's config.json says."""

import hashlib
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from saccade_core.errors import Unavailable
from saccade_drivers import extras
from saccade_drivers.networks.hub import HubModel, download, downloaded
from saccade_drivers.networks.store import Recipe, converted, is_converted
from testbed.desktop import eventually

COPY = Recipe("copying", version=1)
COPYING = """
import os, shutil, signal
def export(source, target):
    shutil.copy(source / "model.safetensors", target / "weights")
    exec((source / "config.json").read_text())
"""
CONVERT = f"""
import sys
from saccade_drivers.networks.store import HubModel, Recipe, converted
converted(HubModel(sys.argv[1]), {COPY!r})
"""


@pytest.fixture
def model(tmp_path, monkeypatch):
    (tmp_path / "copying.py").write_text(COPYING)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), *sys.path]))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (folder := tmp_path / "my model").mkdir()
    (folder / "config.json").touch()
    (folder / "model.safetensors").write_text("first")
    return HubModel(str(folder))


def kept(tmp_path):
    return [it for it in tmp_path.glob("cache/saccade/networks/*") if it.is_dir()]


def test_two_at_once_convert_once(model, tmp_path, capsys):
    assert not is_converted(model, COPY)
    with ThreadPoolExecutor() as pool:
        folders = set(pool.map(converted, [model] * 2, [COPY] * 2))
    assert [*folders] == kept(tmp_path) and is_converted(model, COPY)
    assert capsys.readouterr().err.count("converting the model") == 1


def test_a_damaged_result_a_new_recipe_or_new_weights_convert_again(model):
    (converted(model, COPY) / "weights").write_text("")
    assert (converted(model, COPY) / "weights").read_text() == "first"
    assert not is_converted(model, replace(COPY, version=2))
    (model.folder / "model.safetensors").write_text("second")
    assert (converted(model, COPY) / "weights").read_text() == "second"


def test_a_model_keeps_its_last_two_conversions_and_another_of_its_name_its_own(model, tmp_path):
    namesake = shutil.copytree(model.folder, tmp_path / "other" / model.folder.name)
    other = converted(HubModel(str(namesake)), COPY)
    folders = [converted(model, replace(COPY, version=it)) for it in (1, 2, 3)]
    assert set(kept(tmp_path)) == {other, *folders[1:]}


def test_onnxruntime_for_gpus_serves_and_a_conversion_outlasts_its_libraries(model, monkeypatch):
    installed = {"onnxruntime-gpu"}
    monkeypatch.setattr(extras, "requirements", lambda *_: ["onnxruntime~=1.32"])
    monkeypatch.setattr(extras.metadata, "distributions", lambda name: [name] * (name in installed))
    folder = converted(model, COPY)
    installed.clear()
    assert converted(model, COPY) == folder
    with pytest.raises(Unavailable, match="needs the extra local"):
        converted(model, replace(COPY, version=2))


def test_a_download_that_finds_no_room_does_not_blame_the_network(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    full = Path("/dev/full")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: full.write_text("x"))
    with pytest.raises(Unavailable, match=f"in {tmp_path}: No space left .* set HF_HOME"):
        download(HubModel("lab/eye"))


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ("open('/dev/full', 'wb', 0).write(b'x')", "No space left on device. Make room"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "lack of memory"),
        ("raise ValueError('odd weights.')", "cannot convert the model .*: odd weights$"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_nothing(model, tmp_path, fault, told):
    (model.folder / "config.json").write_text(fault)
    with pytest.raises(Unavailable, match=told):
        converted(model, COPY)
    assert not kept(tmp_path)


def test_a_killed_command_takes_its_conversion_along_and_the_next_starts_afresh(model, tmp_path):
    (model.folder / "config.json").write_text("'HANG' in os.environ and signal.pause()")
    command = [sys.executable, "-c", CONVERT, model.name]
    with subprocess.Popen(command, env=os.environ | {"HANG": "1"}) as first:
        eventually(lambda: list(tmp_path.glob("cache/**/weights")))
        assert psutil.Process(first.pid).children()
        first.kill()
    assert not is_converted(model, COPY)
    assert [converted(model, COPY)] == kept(tmp_path)  # for which the child must let go of the lock


def test_the_main_branch_serves_for_a_pinned_revision_only_with_its_weights(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    repository = tmp_path / "models--lab--eye"
    (snapshot := repository / "snapshots" / ("b" * 40)).mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(snapshot.name)
    (snapshot / "config.json").touch()
    (snapshot / "model.safetensors").write_bytes(b"weights")
    pinned = HubModel("lab/eye", "a" * 40, weights_sha256=hashlib.sha256(b"weights").hexdigest())
    assert downloaded(pinned) == snapshot
    assert not downloaded(replace(pinned, weights_sha256="0" * 64))
    assert not downloaded(replace(pinned, weights_sha256=""))


def test_a_folder_that_is_incomplete_or_absent_is_named(model):
    (model.folder / "config.json").unlink()
    with pytest.raises(Unavailable, match=r"my model lacks config\.json"):
        converted(model, COPY)
    for name in ("/no/such/folder", "~nobody-here/model"):
        with pytest.raises(Unavailable, match="neither a folder nor a Hugging Face name"):
            converted(HubModel(name), COPY)
