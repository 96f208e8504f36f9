"""Reflect through the whole graph, on a real window. The model is scripted at the wire."""

import json
import time

from testbed.canvas import Canvas
from testbed.providers import quiet_answer

OWN = '# mine\n[[rule]]\nid = "own"\ntrigger = { silent = { for = "1000s" } }\naction = "k z"\n'
RED, WHITE, LAMP = 0xFF0000, 0xFFFFFF, (0, 0, 40, 40)


def update(name, action="k a", clause=(">", "0.5"), region=LAMP):
    lamp = {"name": "lamp", "source": "", "region": region, "kind": "color", "value": "#ff0000"}
    trigger = [{"signal": "lamp", "op": clause[0], "value": clause[1]}]
    rest = {"action": action, "expect": [], "cooldown_s": 0, "note": "the lamp asks for it"}
    return {"op": "propose", "id": name, "gauges": [lamp], "trigger": trigger, **rest}


def reply(updates=(), writes=()):
    writes = [{"file": file, "content": content} for file, content in writes]
    return {"rule_updates": updates, "memory_writes": writes, "strategy_note": "watch the lamp"}


def snapshot(home):
    files = (it for folder in ("rules", "memory") for it in (home / folder).rglob("*"))
    return {it: it.read_bytes() for it in files if it.is_file()}


def test_bad_lessons_change_nothing_and_a_good_rule_earns_its_way_and_is_rolled_back(
    saccade, display, provider, monkeypatch, tmp_path
):
    home, outside = saccade.home, tmp_path / "outside.md"
    for folder in ("rules", "memory"):
        (home / folder).mkdir(parents=True)
    (home / "rules/live.toml").write_text(OWN)
    (home / "memory/link.md").symlink_to(outside)
    (home / "memory/long.md").write_text("\n" * 1_000_001)
    monkeypatch.setenv("SACCADE_REFLECT_PERIOD_S", "1")
    monkeypatch.setenv("SACCADE_SHADOW_S", "1")
    script = []
    provider.answer = lambda request: script.pop(0) if script else quiet_answer(request)
    canvas = Canvas(display)
    run = saccade("run", "--sensor", "screen", "--glance", "off", "--reflect", "openai", "--arm")
    run.ready()

    def flash_until(look):
        def flash():
            for colour in (RED, WHITE):
                canvas.paint(colour, *LAMP)
                time.sleep(0.7)
            return look()

        return run.until(flash, 90)

    def told(part):
        return any(part in request.prompt for request in provider.requests)

    flash_until(lambda: len(provider.requests) > 2)
    before = snapshot(home)
    script += [
        reply(
            [
                update("always", clause=(">=", "0")),
                update("shell", 'k "rm -rf ~"; k enter'),
                update("broken", "k nokey"),
                update("own"),
            ],
            [("../x", "a"), (str(outside), "a"), ("link", "a")],
        ),
        reply(writes=[("big", "x" * 5_000_000)]),
        reply(writes=[("long", "a")]),
    ]
    refusals = ("is always met", "may not type", "nokey", "user's own", "no folder", "is a link")
    refusals += ("at most 4000 characters", "memory/long.md:1: too large")
    flash_until(lambda: all(map(told, refusals)))
    assert not told(str(home))
    assert snapshot(home) == before and not outside.exists() and not (home / "x.md").exists()

    script.append(reply([update("lamp")], [("lamp", "The lamp flashes red.")]))
    flash_until(lambda: any("rules approve lamp" in it for it in run.texts("learning")))
    assert canvas.pressed() == [] and {it["reason"] for it in run.events("command")} == {
        "in shadow"
    }
    listed = saccade("rules", "list", "--home", home).finish().out
    assert "lamp  learned, shadow: k a" in listed and "would have fired" in listed

    saccade("rules", "approve", "lamp", "--home", home).finish()
    flash_until(
        lambda: canvas.pressed() and told("The lamp flashes red.") and told("had its effect")
    )
    assert set(canvas.pressed()) == {"a"}

    saccade("rules", "rollback", "--home", home).finish()
    flash_until(lambda: run.events("command")[-1]["reason"] == "in shadow")
    run.interrupt()
    assert (home / "rules/live.toml").read_text().startswith(OWN)
    assert "lamp: is in shadow" in next(home.glob("memory/session-*.md")).read_text()
    log = [json.loads(line) for line in (home / "tmp/obs-log.jsonl").read_text().splitlines()]
    assert any("k a" in entry.get("command", "") for entry in log)

    before = snapshot(home)
    saccade.replays(run)
    assert snapshot(home) == before
    tested = saccade("rules", "backtest", "lamp", run.bag, "--home", home).finish().out
    assert "would have fired" in tested and "fired 0" not in tested
