"""Help, and completion in real shells."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest
from typer.testing import CliRunner

from saccade.cli.app import app
from saccade_drivers.program import program
from testbed.command_line import commands_in, completions, parse, verbs

VERBS = {path: verb for path, verb in verbs() if not hasattr(verb, "commands")}
SHELLS = {"bash": ["--norc"], "zsh": ["-f"], "fish": ["--no-config"]}


@pytest.mark.parametrize("path", VERBS, ids=" ".join)
def test_a_verbs_help_has_an_example_of_it_and_all_its_examples_parse(path):
    shown = CliRunner().invoke(app, [*path, "--help"], env={"COLUMNS": "300"}).output
    examples = list(commands_in(re.sub(r"\x1b\[[\d;]*m", "", shown)))
    assert path in [parse(words) for words in examples]


@pytest.mark.parametrize("words", ["run --sensro stub", "run --web x", "replay", "rules chek a"])
def test_a_wrong_example_would_not_parse(words):
    with pytest.raises(Exception, match=r"sensro|integer|Missing|chek"):
        parse(*commands_in(f"SACCADE_ARM=1 bin/saccade {words} > log"))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("saccade do", ["do", "doctor"]),
        ("saccade watch s", ["snooze"]),
        ("saccade run --sensor s", ["screen", "stub", "sys"]),
        ("saccade run --arm --lo", ["--lockstep"]),
        ("saccade setup --glance o", ["off", "ollama", "openai"]),
        ("saccade run --watch 'a b' --focus=gem", ["--focus=gemini", "--focus=gemini-live"]),
        ("saccade run --speaker r", ["ros"]),
        ("saccade bench ru", ["rules"]),
        ("saccade run --rules ", []),
        ("saccade replay --che", ["--check"]),
        ("saccade run --watch \"it's --", []),
    ],
)
def test_what_is_offered(line, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert sorted(completions(line).stdout.split()) == words


def test_completion_imports_nothing_heavy():
    imports = completions("saccade run --sensor ", "-X", "importtime").stderr
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in modules
    assert not modules & {"numpy", "rclpy", "cv2", "yaml", "aiohttp", "rich"}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is missing: sudo apt-get install {shell}")
    (tmp_path / "my clips").mkdir()
    (tmp_path / "my clips" / "door.mp4").touch()
    (tmp_path / "game.toml").touch()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/saccade").write_text(
        f'#!/bin/sh\n[ "$_ARGCOMPLETE" ] && exec "{sys.executable}" -P -m saccade "$@"\n'
        "printf '<%s>' \"$@\"; echo ' ran'\n"
    )
    (tmp_path / "bin/saccade").chmod(0o755)
    (tmp_path / "script").write_text(CliRunner().invoke(app, ["completion", shell]).output)
    environment = {k: v for k, v in os.environ.items() if not k.startswith("XDG_")}
    environment |= {"HOME": str(tmp_path), "TERM": "dumb"}
    terminal = pexpect.spawn(shell, SHELLS[shell], cwd=tmp_path, env=environment, encoding="utf-8")

    def ran(keys):
        terminal.sendline(keys)
        terminal.expect(r"(<run>.*) ran", timeout=120)
        return terminal.match[1]

    with terminal:
        terminal.sendline("source ./script")
        assert ran("bin/saccade run --sensor fi\tmy\td\t--rules ga\t") == (
            "<run><--sensor><file:my clips/door.mp4><--rules><game.toml>"
        )
        terminal.sendline(
            "set -x PATH $PWD/bin $PATH" if shell == "fish" else "PATH=$PWD/bin:$PATH"
        )
        assert ran("saccade run --glance=ol\t") == "<run><--glance=ollama>"


def test_tab_starts_no_build(tmp_path):
    root = Path(__file__).parents[3]
    for path in root.iterdir():
        if path.name not in (".workspace", "bin"):
            (tmp_path / path.name).symlink_to(path)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "python3").write_text("#!/bin/sh\necho building; exit 3\n")
    (tmp_path / "bin" / "python3").chmod(0o755)
    launcher = shutil.copy(root / "bin/saccade", tmp_path / "bin")
    environment = os.environ | {"PATH": f"{tmp_path}/bin:{os.defpath}"}

    def output(**variables):
        variables |= environment
        done = subprocess.run([launcher], env=variables, capture_output=True, check=False)
        return done.stdout + done.stderr

    assert output(_ARGCOMPLETE="1") == b""
    assert output() == b"building\n"


def test_an_advised_command_works_in_the_folder_that_the_user_is_in(tmp_path, monkeypatch):
    checkout = tmp_path / "my robot"
    (checkout / "bin").mkdir(parents=True)
    (checkout / "bin/saccade").touch(0o755)
    (tmp_path / "links").mkdir()
    (tmp_path / "links/saccade").symlink_to(checkout / "bin/saccade")
    monkeypatch.setenv("_SACCADE_CHECKOUT", str(checkout))
    monkeypatch.delenv("_SACCADE_ON_PATH", raising=False)
    monkeypatch.setenv("PATH", os.defpath)
    for folder, word in {
        checkout: "bin/saccade",
        checkout / "bin": "./saccade",
        tmp_path: "'my robot/bin/saccade'",
        tmp_path / "links": f"'{checkout}/bin/saccade'",
    }.items():
        monkeypatch.chdir(folder)
        assert program() == word
    monkeypatch.setenv("PATH", str(tmp_path / "links"))
    assert program() == "saccade"
