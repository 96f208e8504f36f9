"""The recognition node's own decisions, without a graph."""

from types import SimpleNamespace

import pytest

from saccade.graph.messages import Demand, Phase, Speaking
from saccade.nodes import recognition
from saccade.settings import Settings
from saccade_core.observations import Kind, Probe, Source
from saccade_drivers import registry

STOP = Probe(Kind.KEYWORD, text="stop")


@pytest.fixture
def node(monkeypatch):
    at_once = SimpleNamespace(submit=lambda job, done: done(job()))
    monkeypatch.setattr(recognition, "Worker", lambda *_: at_once)
    monkeypatch.setattr(recognition.AgentNode, "__init__", lambda *_: None)
    node = recognition.Recognition(None)
    node.phase, node.node_state = Phase.STARTING, SimpleNamespace(restarted=False)
    node.settings, node.failures, node.warnings = Settings(), [], []
    node.fail, node.warn = node.failures.append, node.warnings.append
    return node


@pytest.mark.parametrize(
    ("nodes", "fails"),
    [([], True), (["perception", "rule_executor"], True), (["capture", "perception"], False)],
)
def test_only_the_host_of_the_rules_fails_the_start_for_a_model(node, tmp_path, nodes, fails):
    node.settings = Settings(home=str(tmp_path), nodes=nodes)
    node._on_prepared(SimpleNamespace(failure="no model"), [STOP], None)
    assert (len(node.failures), len(node.warnings)) == (fails, not fails)


def test_a_misspelt_class_ends_the_start_before_any_download(node, tmp_path):
    rules = tmp_path / "r.toml"
    rules.write_text('[[rule]]\ntrigger = { object = "dgo" }\naction = "k a"')
    node.settings, node.leaving = Settings(home=str(tmp_path), rules=str(rules)), False
    node.sources = (Source("file", "file:a", (Kind.OBJECT,), 64, 48),)
    node.on_demands(Demand((Probe(Kind.OBJECT, text="dgo"),)), SimpleNamespace(node="rules"))
    node._prepare()
    (failure,) = node.failures
    assert 'r.toml:2: the detector has no class "dgo": did you mean "dog"?' in failure


def test_a_perceiver_is_told_that_the_agent_speaks(node, monkeypatch):
    calls = []
    perceiver = SimpleNamespace(
        prepare=lambda probe: None,
        hear=lambda *_: calls.append("quiet") or [],
        hear_over_own_voice=lambda *_: calls.append("speaking") or [],
    )
    monkeypatch.setattr(registry, "load", lambda *_: lambda settings: perceiver)
    audio = SimpleNamespace(source="mic", samples=(), probes=[STOP])
    node.on_audio(audio, None)
    node.on_speaking(Speaking(text="Top."), None)
    node.on_audio(audio, None)
    assert calls == ["quiet", "speaking"]
