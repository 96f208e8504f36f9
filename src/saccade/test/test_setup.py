"""`saccade setup` at a real terminal, from flags, and on `.env` files as people keep them."""

import os
import signal
import stat
import sys
import zipfile
from pathlib import Path
from unittest import mock

import pexpect
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from saccade.cli.app import app
from saccade.cli.setup import env_file, extras
from saccade.home import watch_file
from saccade.settings import layers
from saccade_core.errors import BadInput
from testbed.ollama_models import READS, SEES, stocked_server
from testbed.providers import KEY

MINE = (
    b"\xef\xbb\xbf# caf\xc3\xa9\r\nexport SACCADE_SENSOR=stub # for now\r\n\r\n"
    b'NOTE="two\r\nlines"\r\nSACCADE_GLANCE_MODEL=old\r\nSACCADE_CAPTURE_FPS=3'
)
MODELS = {"reader:1b": READS, "far:cloud": SEES | {"remote_host": "x"}, "seer:4b": SEES}


@pytest.fixture
def server():
    """Every provider's address leads to it, and no key is set."""
    with stocked_server(MODELS) as running, mock.patch.dict(os.environ):
        os.environ.update(running.environment)
        for name in [it for it in os.environ if it.endswith("_API_KEY")]:
            del os.environ[name]
        yield running


@pytest.fixture
def home(tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / ".env").write_bytes(MINE)
    return home


def files(home):
    return {it: (it.stat().st_mode, it.is_file() and it.read_bytes()) for it in home.rglob("*")}


def from_flags(home, *flags, answers=None):
    with mock.patch.dict(os.environ):
        words = ["setup", "--home", str(home), *flags]
        return CliRunner().invoke(app, words, input=answers, catch_exceptions=False)


class Terminal:
    def __init__(self, home):
        words = ["-P", "-m", "saccade", "setup", "--home", str(home)]
        self.child = pexpect.spawn(
            sys.executable,
            words,
            encoding="utf-8",
            timeout=120,
            # A suite that is run in the background would hand down its deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.shown = ""

    def see(self, text):
        self.child.expect_exact(text)
        self.shown += self.child.before + text

    def answer(self, *exchanges):
        for question, answer in exchanges:
            self.see(question)
            self.child.sendline(answer)

    def finish(self):
        self.shown += self.child.read()
        self.child.close()
        assert "Traceback" not in self.shown, self.shown
        return self.child.exitstatus


def test_at_a_terminal_it_asks_tries_and_saves(server, home, display):
    terminal = Terminal(home)
    terminal.answer(
        ("Sensors [stub]: ", "99"),
        ("Sensors [stub]: ", "screen:1"),
        ("Glance [local:old]: ", "2"),
        ("Focus [ollama:seer:4b]: ", "anthropic"),
        ("key (not shown): ", "sk-mistyped"),
        ("Speakers [print]: ", ""),
        ("Watch [none]: ", "the café's door is open"),
        ("[Y/n]: ", ""),
    )
    terminal.see("does not accept the key")
    assert (home / ".env").read_bytes() == MINE
    terminal.answer(
        ("Change your answers? [Y/n]: ", "y"),
        *(("]: ", "") for _ in ("sensors", "glance", "focus")),
        ("Enter keeps ANTHROPIC_API_KEY): ", KEY),
        *(("]: ", "") for _ in ("speakers", "watch", "trial")),
    )
    assert terminal.finish() == 0

    assert "screen:1 gives" in terminal.shown and "the screen, 1280x720" in terminal.shown
    for absent in (KEY, "sk-mistyped", "reader:1b", "far:cloud"):
        assert absent not in terminal.shown
    assert [(it.model, len(it.images)) for it in server.requests[-2:]] == [
        ("seer:4b", 1),
        ("claude-sonnet-5-6", 1),
    ]
    assert stat.S_IMODE((home / ".env").stat().st_mode) == 0o600
    assert sorted(it.name for it in home.iterdir()) == [".env", "spending.json", "watches.toml"]
    assert [it.text for it in watch_file.read(home)] == ["the café's door is open"]
    saved = layers.load({"home": str(home)})
    assert (saved.sensor, saved.capture_fps) == (["screen:1"], 3)
    assert (saved.backend_of("glance"), saved.focus_backend) == (("ollama", "seer:4b"), "anthropic")
    assert os.environ["ANTHROPIC_API_KEY"] == KEY


@pytest.mark.parametrize("moment", ["at the key", "in the trial"])
def test_ctrl_c_halfway_changes_no_file(server, home, moment):
    before = files(home)
    server.fault = "hang"
    terminal = Terminal(home)
    terminal.answer(("Sensors [stub]: ", "sys"), ("Glance [", "openai"), ("Focus [openai]: ", ""))
    terminal.see("key (not shown): ")
    if moment == "in the trial":
        terminal.child.sendline(KEY)
        terminal.answer(("Speakers [", "ros"), ("Watch [", "a door is open"), ("[Y/n]: ", "y"))
        terminal.see("Asking glance")
    terminal.child.sendintr()
    terminal.see("Nothing was saved.")
    assert terminal.child.getecho()
    assert terminal.finish() == 0
    assert files(home) == before


def test_from_flags_it_keeps_the_environments_key_and_the_agent_runs_on_it(server, saccade):
    flags = ("--sensor", "stub", "--glance", "gemini", "--focus", "off", "--watch", "a lamp is on")
    with mock.patch.dict(os.environ, GEMINI_API_KEY=KEY):
        done = from_flags(saccade.home, *flags)
        assert done.exit_code == 0 and KEY not in done.output
        before = files(saccade.home)
        assert "already" in from_flags(saccade.home, *flags, "--no-trial").output
    assert files(saccade.home) == before
    server.requests.clear()
    run = saccade("run", "--lockstep", "--duration", 1).finish()
    assert [it["error"] for it in run.events("model_call")][:1] == [None]
    assert "a lamp is on" in server.requests[0].prompt


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (("--sensor", "file:/no/such.mp4", "--glance", "off", "--focus", "off"), "such.mp4"),
        (("--glance", "ollama:reader:1b", "--focus", "off"), "cannot see"),
        (("--glance", "ollama", "--focus", "off"), "ollama pull gemma3:4b"),
        (("--glance", "stub", "--focus", "gemini"), "GEMINI_API_KEY"),
        (("--glance", "off", "--focus", "off", "--speaker", "ntfy"), "SACCADE_NTFY_URL"),
    ],
)
def test_a_failed_trial_names_its_cause_and_saves_nothing(server, home, flags, told):
    before = files(home)
    done = from_flags(home, *flags)
    assert (done.exit_code, told in done.output, files(home)) == (1, True, before), done.output


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (("--sensor", "webcm"), 'did you mean "webcam"'),
        (("--focus", "olama"), 'did you mean "ollama"'),
        (("--speaker", "pipr"), 'did you mean "piper"'),
        (("--watch", " "), "1 to 500 characters"),
        (("--glance", "ollama:a\nSACCADE_ARM=1"), "control character"),
        ((), "answer with flags"),
    ],
)
def test_bad_input_is_refused(server, home, flags, told):
    before = files(home)
    with pytest.raises(BadInput, match=told):
        from_flags(home, *flags, "--no-trial", answers="")
    assert files(home) == before


def test_a_cameras_password_is_saved_and_not_shown(server, home):
    url = "rtsp://admin:s3,cr'et@127.0.0.1:9/live"
    assert "s3" not in from_flags(home, "--sensor", url, "--no-trial").output.replace(str(home), "")
    assert layers.load({"home": str(home)}).sensor == ["rtsp://127.0.0.1:9/live"]
    assert url in os.environ.values()


def test_a_local_only_sensor_is_not_shown_to_a_hosted_model(server, home):
    (home / ".env").write_text(f"SACCADE_LOCAL_ONLY=stub\nOPENAI_API_KEY={KEY}\n")
    done = from_flags(home, "--sensor", "stub", "--glance", "openai", "--focus", "off")
    assert done.exit_code == 0 and "met now" not in done.output
    assert "not watched by Glance's hosted model" in done.output


def test_it_offers_to_install_what_a_speaker_lacks(server, home, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a_voice-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("a_voice.py", "")
        wheel.writestr(
            "a_voice-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: a_voice\nVersion: 1\n"
        )
        wheel.writestr("a_voice-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("a_voice-1.dist-info/RECORD", "")
    site = tmp_path / "site"
    os.environ.update(PIP_NO_INDEX="1", PIP_FIND_LINKS=str(tmp_path), PIP_TARGET=str(site))
    monkeypatch.syspath_prepend(site)
    monkeypatch.setitem(extras.EXTRAS, "ros", extras.Extra("a_voice", "a_voice==1", "it is a test"))
    with pytest.raises(BadInput, match="add --install"):
        from_flags(home, "--speaker", "ros")
    done = from_flags(home, "--no-trial", answers="\n\n\nros\n\ny\n")
    assert "Install a_voice==1?" in done.output and not extras.is_missing("ros")


def test_the_piper_that_it_installs_is_the_tested_one():
    pins = (Path(__file__).parents[3] / "requirements/test.txt").read_text().split()
    assert extras.EXTRAS["piper"].requirement in pins


def test_an_update_keeps_the_other_lines(home):
    env_file.update(home / ".env", {"SACCADE_SENSOR": "mic", "NOTE": "one", "NEW": "a #b"})
    assert (home / ".env").read_text("utf-8") == (
        "# café\nexport SACCADE_SENSOR=mic\nNOTE=one\n"
        "SACCADE_GLANCE_MODEL=old\nSACCADE_CAPTURE_FPS=3\nNEW='a #b'\n"
    )


LINES = ("A=1", "export A='x y' # c", "B=", "B", "# A=2", "", "  ", 'C="é\nA=3"', " A = 4")


@settings(max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(LINES), max_size=6),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.dictionaries(st.sampled_from("ABCD"), st.text("a '\"\\#$=é{}", min_size=1, max_size=6)),
)
def test_an_update_reads_back_and_loses_no_variable(
    tmp_path_factory, lines, newline, encoding, changes
):
    path = tmp_path_factory.mktemp("home") / ".env"
    path.write_bytes(newline.join(lines).encode(encoding))
    before = env_file.read(path)
    env_file.update(path, changes)
    assert env_file.read(path) == before | changes
    assert path.read_text("utf-8").count("# A=2") == lines.count("# A=2")


def test_a_linked_file_stays_linked(server, home, tmp_path):
    (home / ".env").rename(tmp_path / "kept")
    (home / ".env").symlink_to(tmp_path / "kept")
    from_flags(home, "--sensor", "sys", "--no-trial")
    assert (home / ".env").is_symlink() and b"SENSOR=sys" in (tmp_path / "kept").read_bytes()
