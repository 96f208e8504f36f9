"""The manual's examples load, its commands parse, and its driver installs and runs."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

from saccade.home import watch_file
from saccade.settings import layers
from saccade_core import clx
from saccade_core.rules import RuleFile, parse_table
from testbed.command_line import commands_in, completions, parse

ROOT = Path(__file__).parents[3]
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "rules/README.md",
    *sorted(ROOT.glob("docs/*/*.md")),
]
BLOCK = re.compile(r"(?:^`([^`\n]+)`[^\n]*:\n\n)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Example(NamedTuple):
    place: str
    file: str  # if the line before names one
    language: str
    text: str


EXAMPLES = [
    Example(f"{page.relative_to(ROOT)}:{text.count(chr(10), 0, it.start(3))}", *it.groups(""))
    for page in PAGES
    for text in [page.read_text()]
    for it in BLOCK.finditer(text)
]


def each(*languages):
    chosen = [it for it in EXAMPLES if it.language in languages]
    assert chosen, f"no example is marked {languages}"
    return pytest.mark.parametrize("example", chosen, ids=[it.place for it in chosen])


@pytest.fixture
def load(tmp_path, caplog):
    """Loads settings from the text of a config file and of a `.env`, with no warning."""

    def load(config="", variables=""):
        (tmp_path / "config.yaml").write_text(config)
        (tmp_path / ".env").write_text(variables)
        with mock.patch.dict(os.environ):
            settings = layers.load({"home": str(tmp_path)}, tmp_path / "config.yaml")
        assert not caplog.messages
        return settings

    return load


@each("toml")
def test_a_rule_or_watch_example_loads(example, tmp_path):
    tables = tomllib.loads(example.text)
    if "watch" in tables:
        (tmp_path / watch_file.NAME).write_text(example.text)
        assert len(watch_file.read(tmp_path)) == len(tables["watch"])
    elif "project" not in tables:  # which pip reads, below
        table = parse_table((RuleFile(example.place, example.text),))
        assert len(table.rules) == len(tables.get("rule", ()))
        assert (table.rules or table.gauges) and not table.warnings


def test_the_config_examples_load(load):
    texts = [it.text for it in EXAMPLES if it.language in ("yaml", "yml")]
    for text in (*texts, *(path.read_text() for path in ROOT.glob("config/*.yaml"))):
        assert load(config=text).model_fields_set > {"home"}, text


@each("clx")
def test_a_script_parses(example):
    assert clx.parse(example.text)


@each("sh", "bash")
def test_commands_and_their_variables_are_real(example, load):
    for words in commands_in(example.text):
        parse(words)
    words = shlex.split(example.text.replace("\\\n", " "), comments=True)
    settings = (it.partition("=") for it in words if re.match(r"SACCADE_\w+=", it))
    load(variables="".join(f"{name}={json.dumps(value)}\n" for name, _, value in settings))


def test_no_rule_or_config_example_escapes_by_lacking_its_mark():
    signs = re.compile(r"^\[\[(rule|watch)\]\]|^\[gauge\.|ros__parameters:", re.MULTILINE)
    unmarked = [it for it in EXAMPLES if it.language not in ("toml", "yaml", "yml", "sh", "bash")]
    assert [it.place for it in unmarked if signs.search(it.text)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_its_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", BLOCK.sub("", page.read_text()))
    assert [it for it in targets if not (page.parent / it).exists()] == []


def test_the_outside_sensor_installs_and_runs_as_written(saccade, tmp_path, monkeypatch):
    examples = [it for it in EXAMPLES if it.place.startswith("docs/guides/drivers.md")]
    for example in (it for it in examples if it.file):
        (tmp_path / example.file).parent.mkdir(exist_ok=True)
        (tmp_path / example.file).write_text(example.text)
    (script,) = (it.text for it in examples if it.language == "sh")
    *preparing, running = script.splitlines()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)

    # As written, but offline and into a folder of the test's own.
    pip = f"{shlex.quote(sys.executable)} -I -m pip install --no-index --no-build-isolation -t site"
    prepare = "\n".join(preparing).replace("bin/saccade exec pip install", pip)
    subprocess.run(["bash", "-ec", prepare], check=True)
    (words,) = commands_in(running)
    assert saccade(*words).finish().texts("utterance") == ["Something is hot."]
    assert completions("saccade run --sensor th").stdout.split() == ["thermal"]
