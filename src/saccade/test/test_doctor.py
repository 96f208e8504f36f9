import json
import os
import shutil
import time
from types import SimpleNamespace

import pytest

from saccade.cli.doctor import config_checks, machine_checks, parallel
from saccade.cli.doctor.findings import CheckResult, CheckStatus
from saccade.home.examples import Example, Examples
from saccade.settings import Settings
from testbed.ollama_models import SEES, stocked_server
from testbed.providers import KEY

CHECKS = {"settings", "ros", "transport", "shared-memory", "display", "devices", "disk"}
CHECKS |= {"sensors", "rules", "models", "keys", "speakers"}


@pytest.fixture
def server(monkeypatch):
    with stocked_server({"seer": SEES}) as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        yield running


def examine(saccade, variables, *flags, code):
    (saccade.home / "rules").mkdir(parents=True, exist_ok=True)
    (saccade.home / ".env").write_text("\n".join(variables))
    before = sorted(saccade.home.rglob("*"))
    done = saccade("doctor", "--home", saccade.home, "--json", *flags).finish(code)
    report = json.loads(done.out)
    assert (report["version"], report["ok"], done.err) == (1, code == 0, "")
    assert all(bool(it["fix"]) == (it["status"] != "ok") for it in report["checks"])
    counted = {saccade.home / "spending.json"} if "--ask-models" in flags else set()
    assert KEY not in done.out and set(saccade.home.rglob("*")) - counted == set(before)
    return report["checks"]


def told(checks, status):
    found = {}
    for it in (it for it in checks if it["status"] == status):
        found[it["check"]] = found.get(it["check"], "") + f"{it['found']} -> {it['fix']}\n"
    return found


def test_a_sound_setup_passes_every_check(saccade, server, display):
    models = ("SACCADE_GLANCE_BACKEND=ollama:seer", "SACCADE_FOCUS_BACKEND=anthropic")
    checks = examine(saccade, ("SACCADE_SENSOR=screen", *models), "--ask-models", code=0)
    assert {it["check"] for it in checks} == CHECKS
    assert {"ros", "transport", "display", "models", "keys"} <= told(checks, "ok").keys()
    assert [it.task for it in server.requests] == ["glance", "judge"]


@pytest.mark.parametrize(
    ("distro", "status"),
    [("jazzy", CheckStatus.OK), ("kilted", CheckStatus.OK), ("rolling", CheckStatus.WARN)],
)
def test_only_an_untested_distribution_is_warned_of(monkeypatch, distro, status):
    monkeypatch.setenv("ROS_DISTRO", distro)
    (finding,) = machine_checks.ros(Settings())
    assert finding.status is status and distro in finding.found


def test_a_rule_on_objects_needs_its_model_s_file(tmp_path):
    rules, model = tmp_path / "rules.toml", tmp_path / "yolo.onnx"
    rules.write_text('[[rule]]\ntrigger = { object = "person" }\naction = "k a"')
    settings = Settings(home=str(tmp_path), rules=str(rules), yolo_model=str(model))
    (finding,) = config_checks._rules(settings, ())
    assert finding.status is CheckStatus.FAIL and f"{model} is not a file" in finding.found
    model.touch()
    assert [it.status for it in config_checks._rules(settings, ())] == [CheckStatus.OK]


def test_examples_and_counts_need_their_models(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    Examples(tmp_path, "the hood is up").add([(Example(id="0" * 8, met=True), b"")])
    settings = Settings(home=str(tmp_path), watch=["two people are here"])
    warned = " ".join(it.found for it in config_checks.models(settings))
    assert "dinov2-small is not ready" in warned and "detr-resnet-50 is not ready" in warned


def test_each_fault_is_named_with_its_fix(saccade, server, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "GEMINI_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ROS_DOMAIN_ID", "300")
    (saccade.home / "rules").mkdir(parents=True)
    (saccade.home / "rules/live.toml").write_text("[[rule]]\ntriger = 1\n")
    (saccade.home / ".env").touch(0o644)
    (saccade.home / ".env").chmod(0o644)
    variables = (
        *("SACCADE_SENSOR=screen", "SACCADE_SPEAKER=ntfy", "SACCADE_GLANCE_FSP=2"),
        *("SACCADE_GLANCE_BACKEND=ollama", "SACCADE_FOCUS_BACKEND=gemini", f"MY_TOKEN={KEY}"),
    )
    checks = examine(saccade, variables, code=1)
    failed, warned = told(checks, "fail"), told(checks, "warn")
    for check, fix in {
        "transport": "-> set it to 0 to 232",
        "display": "-> run saccade in an X11 session",
        "sensors": "DISPLAY",
        "rules": "live.toml:2",
        "models": "-> run `ollama pull gemma3:4b`",
        "keys": "-> set GEMINI_API_KEY",
        "speakers": "SACCADE_NTFY_URL",
    }.items():
        assert fix in failed[check]
    assert "SACCADE_GLANCE_FPS" in warned["settings"] and "chmod 600" in warned["keys"]
    assert server.requests == []


@pytest.mark.parametrize(
    ("check", "free_mb", "status"),
    [
        *((machine_checks.disk, *it) for it in ((50, "fail"), (900, "warn"), (9000, "ok"))),
        *((machine_checks.shared_memory, *it) for it in ((1, "fail"), (64, "warn"), (900, "ok"))),
    ],
)
def test_little_room_is_a_warning_and_none_a_failure(check, free_mb, status, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free_mb << 20))
    assert [it.status for it in check(Settings(home=str(tmp_path / "new")))] == [status]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_check_that_dies_or_hangs_is_a_failure_and_stops_no_other():
    def dies():
        os.write(2, b"no such middleware\n")
        os._exit(1)

    fine = CheckResult("fine", CheckStatus.OK, "yes")
    died, other = parallel.run({"dies": dies, "fine": lambda: [fine]}, 120)
    assert (died.status, "no such middleware" in died.found, other) == (
        CheckStatus.FAIL,
        True,
        fine,
    )
    (hung,) = parallel.run({"hangs": lambda: time.sleep(300)}, 0.05)
    assert (hung.check, hung.status) == ("hangs", CheckStatus.FAIL)
