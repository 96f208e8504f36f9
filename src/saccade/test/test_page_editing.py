"""Rules, watches and teaching on the page, in Chromium, with no agent and with a live one."""

import json
import re
import shutil
import time
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from std_msgs.msg import Float64

from saccade.bag import directory
from saccade.editing import example_edits, trial
from saccade.editing.trial import what_if
from saccade.graph.messages import Safety
from saccade.home import watch_file
from saccade.home.examples import Examples
from saccade.learning.learned_rules import LearnedRules
from saccade.settings import Settings
from saccade.web.live_run import LiveRun
from saccade_core.attention.events import Percept, Proposal, Question, Verdict, Watch
from saccade_core.errors import BadInput
from saccade_core.observations import Header, Observation
from saccade_core.rules import RuleFile, parse_table
from saccade_drivers.sensors.stub import LEVEL_BAR, lamp_is_on
from testbed.agent import Saccade
from testbed.browser import PHONE, assert_fits, chromium, drag, tab
from testbed.large_home import DatedRun, picture
from testbed.page_client import PageClient
from testbed.served_page import free_port, served

SIZE = (640, 480)
LAMP = "the lamp is red"
RULES = """\
# The bench's rules
[gauge.lamp]
region = [270, 140, 100, 100]
color = "#e61e1e"  # as measured

[gauge.shade]
region = [270, 140, 100, 100]
dark = 120

[[rule]]
id = "lit"
trigger = { lamp = ">50%", shade = ">10%" }
action = 'v "The lamp is on"'
"""
LOW = f'[gauge.bar]\nregion = {list(LEVEL_BAR)}\ncolor = "#2070d0"\n'
STUBS = {"glance_backend": "stub", "focus_backend": "stub"}
RUN = ("run", "--sensor", "stub", "--glance", "stub", "--focus", "off", "--reflect", "off")


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Twice the stub's scene, with a watch that is written in three ways."""
    saccade = Saccade(tmp_path_factory.mktemp("editing"))
    (saccade.home / "rules").mkdir(parents=True)
    (saccade.home / "rules" / "live.toml").write_text(RULES)
    (saccade.home / "watches.toml").write_text(
        f'[[watch]]\ntext = "{LAMP}"\n\n[[watch]]\ntext = "The Lamp is red"\n'
    )
    twin = ("--watch", "the LAMP is red.")
    return saccade(
        *RUN, *twin, "--focus", "stub", "--lockstep", "--compact", "--duration", 19
    ).finish()


@pytest.fixture
def home(recorded, tmp_path):
    return shutil.copytree(recorded.home, tmp_path / "home")


def at(url, path):
    return url.replace("/?", f"{path}{'&' if '?' in path else '?'}")


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def item(page, card, key):
    return page.locator(f"#{card} li[data-key={json.dumps(key)}]")


def tried(home, gauge, trigger, since_s=-3600):
    text = f'{gauge}[[rule]]\nid = "lit"\ntrigger = "{trigger}"\naction = "look"'
    table = parse_table((RuleFile("", text),))
    return what_if(home, table, table.rules[0], time.time() + since_s, time.time() + 3600)


def test_twins_alert_once(recorded):
    assert [it for it in recorded.texts("utterance") if "stub" in it] == [
        "[stub] the LAMP is red."
    ] * 2


def test_a_trial_says_what_the_recordings_can_tell_and_what_they_cannot(home):
    low = tried(home, LOW, "bar < 30%")
    assert [it.t for it in low.firings] == pytest.approx([2.7, 12.7], abs=0.35)
    assert low.really_fired == 2 and low.judged_s == pytest.approx(19, abs=1)

    unread = tried(home, '[gauge.v]\ntopic = "/v"\nfield = "data"\n', "v > 1 or not known(v)")
    assert not unread.fired and "cannot tell" in unread.summary()
    assert any("no value of v" in it for it in unread.caveats)
    assert "Nothing was recorded" in tried(home, LOW, "bar < 30%", since_s=60).summary()

    for parts in directory.bags_in(home / "bags").values():
        directory.thin(*parts)
    pruned = tried(home, LOW, "bar < 30%")
    assert "cannot tell" in pruned.summary() and any("pruned" in it for it in pruned.caveats)
    assert tried(home, RULES.partition("[[rule]]")[0], "lamp > 50%").fired == 2


DARK = "[gauge.shade]\ndark = 5\n"


def hundred_seconds(home, at_40_s):
    run = DatedRun(home, int(time.time()) - 200)
    first = run.show(0.0, picture(1))
    for t in range(101):
        run.at(t).send("perception", "observations", Observation(float(t)))
        if t == 40:
            at_40_s(run, first)
    run.end()


@pytest.mark.parametrize("gauge", [DARK, '[gauge.shade]\nchange = "1s"\n'])
@pytest.mark.parametrize(
    ("then", "judged_s"),
    [
        ({"doubt": "down", "blank": True}, 40),
        ({"doubt": "frozen"}, 40),
        ({"doubt": "frozen", "header": Header(7)}, 100),  # it still delivers, as a simulator does
    ],
)
def test_a_trial_does_not_judge_a_dead_camera_by_its_last_picture(tmp_path, gauge, then, judged_s):
    hundred_seconds(
        tmp_path, lambda run, it: run.send("capture", "frames", replace(it, t=40.0, **then))
    )
    found = tried(tmp_path, gauge, "shade > 50%")
    assert (found.judged_s, found.recorded_s) == pytest.approx((judged_s, 100), abs=1)
    assert found.summary().endswith("unless on something brief.")


def test_a_trial_does_not_take_an_unknown_verdict_for_a_no(tmp_path):
    verdicts = (Verdict(LAMP, False, unknown=True),)
    blind = Percept(40.0, "", 0.0, False, (), (), (), (Question(LAMP),), verdicts)
    hundred_seconds(tmp_path, lambda run, _: run.send("glance", "percepts", blind))
    found = tried(tmp_path, f'[gauge.red]\nwatch = "{LAMP}"\n', "red == 0")
    assert not found.fired and "cannot tell" in found.summary()


def test_a_trial_that_meets_damage_does_not_say_that_nothing_fired(tmp_path, monkeypatch):
    def damaged_at_its_end(*arguments, whole=trial.add_bag):
        whole(*arguments)
        raise BadInput("the bag is damaged")

    hundred_seconds(tmp_path, lambda *_: None)
    monkeypatch.setattr(trial, "add_bag", damaged_at_its_end)
    found = tried(tmp_path, DARK, "shade < 50%")
    assert "cannot tell" in found.summary() and not found.judged


def test_rewording_a_watch_tells_of_the_examples_that_it_leaves(tmp_path):
    (tmp_path / "watches.toml").write_text(f'[[watch]]\ntext = "{LAMP}"\n')
    example_edits.teach(tmp_path, Watch(LAMP), picture(1), met=True, origin="", sensor="")
    with served(tmp_path, **STUBS) as url:
        doubts = [
            PageClient(url).post("watches/check", {"name": LAMP, "fields": {"text": it}})[1][
                "doubt"
            ]
            for it in ("The lamp is red.", "the lamp is off")
        ]
    assert not doubts[0] and "1 example behind" in doubts[1]


def test_an_armed_agents_rule_is_not_paused_or_undone_by_one_tap(browser, tmp_path):
    (path := tmp_path / "rules" / "live.toml").parent.mkdir()
    path.write_text(
        text := DARK + '[[rule]]\nid = "halt"\ntrigger = "shade > 0.5"\naction = "k l"\n'
    )
    live = LiveRun(Settings(home=str(tmp_path), run_id="armed"), ())
    live.take(Safety(armed=True, stopped=False))
    with served(tmp_path, live, **STUBS) as url, tab(browser, at(url, "/rules"), **PHONE) as page:
        expect(item(page, "rules", "halt")).to_contain_text("in this run")
        button(page, "Delete: halt").tap()
        assert_fits(page)
        button(page, "Cancel").tap()
        button(page, "Pause: halt").tap()
        expect(page.get_by_role("dialog")).to_contain_text("armed")
        assert path.read_text() == text
        button(page, "Pause now").tap()
        button(page, "Undo: Paused the rule halt").tap()
        assert "enabled = false" in path.read_text()
        button(page, "Undo now").tap()
        expect(button(page, "Pause: halt")).to_be_visible()
    assert path.read_text() == text


def test_a_rule_is_drawn_tried_saved_changed_and_undone_after_a_restart(browser, home):
    path, port = home / "rules" / "live.toml", free_port()
    with served(home, port=port, **STUBS) as url, tab(browser, at(url, "/rules/new")) as page:
        drag(page, page.locator(".drawing"), SIZE, LEVEL_BAR)
        expect(page.get_by_label("Colour")).to_have_value(re.compile("#2.[67].[cd]."))
        expect(page.locator(".readings")).to_contain_text(re.compile(r"level(8|9)\d"))
        for threshold, told in (("150%", "always met"), ("-5%", "never be met")):
            page.get_by_label("Fires when").fill(f"level < {threshold}")
            expect(page.locator(".field", has_text="Fires when")).to_contain_text(told)
            expect(button(page, "Save")).to_be_disabled()
        assert_fits(page)
        page.get_by_label("Fires when").fill("level < 30%")
        page.get_by_label("Name").fill("Low level")
        button(page, "Try it on the recordings").click()
        expect(page.locator(".outcome")).to_contain_text("would have fired 2 times")
        expect(page.locator(".firings img").last).not_to_have_js_property("naturalWidth", 0)
        assert_fits(page)
        assert path.read_text() == RULES
        button(page, "Save").click()
        expect(item(page, "rules", "Low level")).to_contain_text("level < 30%")

        page.get_by_label("Edit: lit").click()
        page.get_by_label("Fires when").fill("lamp > 60% and shade > 10%")
        button(page, "Text").click()
        text = page.get_by_label("Its text").input_value()
        page.get_by_label("Its text").fill(text + 'hold = "5"')
        expect(page.locator(".text-form .fault")).to_contain_text(re.compile("Line 13.*a unit"))
        assert_fits(page)
        page.get_by_label("Its text").fill(text)
        path.write_text(path.read_text().replace("is on", "is lit"))
        button(page, "Save").click()
        button(page, "Pause: Low level").click()
        expect(item(page, "rules", "Low level")).to_contain_text("paused")
        assert path.read_text().startswith(RULES.replace("50%", "60%").replace("is on", "is lit"))
        page.get_by_text("The lines").nth(1).click()
        assert_fits(page)
        one, other = (it.bounding_box() for it in page.locator(".mark-label").all())
        assert abs(one["y"] - other["y"]) >= one["height"]
        button(page, "Delete: lit").click()
        expect(item(page, "rules", "lit")).to_have_count(0)

    text = LOW + '[[rule]]\ntrigger = "bar < 9%"\naction = "k l"'
    LearnedRules(home).propose(Proposal("dry", text, "<b>why</b>"), evidence="twice", by="test")
    with served(home, port=port, **STUBS) as url, tab(browser, at(url, "/rules"), **PHONE) as page:
        button(page, "Undo: Deleted the rule lit").tap()
        expect(item(page, "rules", "lit")).to_contain_text("lamp > 60%")
        expect(item(page, "rules", "dry")).to_contain_text("<b>why</b>")
        assert_fits(page)
        button(page, "Approve: dry").tap()
        expect(button(page, "Pause: dry")).to_be_visible()
        page.get_by_label("Edit: lit").tap()
        expect(page.locator(".readings")).to_contain_text("shade")
        assert_fits(page)
    assert "# as measured" in path.read_text()


def test_a_polygon_is_drawn_by_finger_and_a_twin_is_refused(browser, home):
    corners, text = [(100, 100), (500, 80), (520, 400), (120, 380)], "nobody is at the <b>bench</b>"
    with served(home, **STUBS) as url, tab(browser, at(url, "/watches"), **PHONE) as page:
        expect(page.locator("#watches li")).to_have_count(1)
        page.get_by_label("A new watch").fill("THE LAMP IS RED")
        button(page, "Add").tap()
        expect(page.locator("#new-watch")).to_contain_text("already")
        page.get_by_role("link", name="Watch a place").tap()
        button(page, "Polygon").tap()
        box = page.locator(".drawing").bounding_box()
        scale = box["width"] / SIZE[0]
        for x, y in corners:
            page.touchscreen.tap(box["x"] + x * scale, box["y"] + y * scale)
        touch = page.context.new_cdp_session(page)
        for kind, points in (("Start", [corners[0]]), ("Move", [(40, 160)]), ("End", [])):
            places = [{"x": box["x"] + x * scale, "y": box["y"] + y * scale} for x, y in points]
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": places})
        page.get_by_label("Alert me when").fill(text)
        page.get_by_label("Lasting").fill("5m")
        expect(page.get_by_label("Its plan")).to_contain_text(re.compile("polygon.*5 min"))
        assert_fits(page)
        button(page, "Save").click()
        expect(page.locator("h1")).to_have_text(text)
        drawn = [it for corner in watch_file.read(home)[-1].plan.polygon for it in corner]
        assert drawn == pytest.approx([40, 160, *(it for c in corners[1:] for it in c)], abs=3)
        button(page, f"Snooze: {text}").click()
        button(page, "1 hour").click()
        expect(page.locator(".screen-head")).to_contain_text("snoozed")
        assert_fits(page)
        button(page, f"Remove: {text}").click()
        expect(page.locator("#watches li")).to_have_count(1)
        button(page.locator("#toast"), "Undo").click()
        expect(page.locator("#watches li")).to_have_count(2)
        assert_fits(page)


def test_a_polygon_is_drawn_by_mouse_and_an_incident_teaches_its_own_place(browser, tmp_path):
    places = (0, 0, 90, 90), (100, 0, 90, 90)
    (tmp_path / "watches.toml").write_text(
        "".join(f'[[watch]]\ntext = "{LAMP}"\nregion = {list(it)}\n' for it in places)
    )
    second = replace(watch_file.read(tmp_path)[1], sensor="webcam")
    run = DatedRun(tmp_path, int(time.time()) - 200, watches=(second,))
    incident = run.alert(5, second.name)
    run.at(20).end()
    with served(tmp_path, **STUBS) as url, tab(browser, url) as page:
        page.locator(".entry.incident").click()
        button(page.locator(".teach"), "Yes").click()
        expect(page.locator(".so-far")).to_contain_text("1 yes and 0 no")
        assert incident in page.url
        assert [it.region for it in Examples(tmp_path, LAMP).read()] == [places[1]]

        page.get_by_role("link", name="Watches", exact=True).click()
        page.get_by_role("link", name="Watch a place").click()
        button(page, "Polygon").click()
        box, corners = page.locator(".drawing").bounding_box(), [(40, 40), (280, 30), (160, 150)]
        for x, y in corners:
            page.mouse.click(box["x"] + x * box["width"] / 320, box["y"] + y * box["height"] / 180)
        page.get_by_label("Alert me when").fill("the tray is empty")
        button(page, "Save").click()
        expect(page.locator("h1")).to_have_text("the tray is empty")
    drawn = watch_file.read(tmp_path)[-1].plan.polygon
    assert sum(drawn, ()) == pytest.approx(sum(corners, ()), abs=2)


def test_a_watch_is_taught_on_the_frames_that_it_is_least_sure_of(browser, home, recorded):
    store = Examples(home, LAMP)
    with served(home, **STUBS) as url, tab(browser, at(url, f"/watches/one?name={LAMP}")) as page:
        button(page.locator(".teach"), "No").click()
        expect(page.locator(".so-far")).to_contain_text("0 yes and 1 no")
        frame = page.locator(".least-sure li").first
        source = frame.locator("img").get_attribute("src")
        is_on = lamp_is_on(float(re.search(r"[?&]t=([\d.]+)", source)[1]))
        button(frame, "Yes" if is_on else "No").click()
        expect(page.locator(".examples li")).to_have_count(2)
        expect(frame.locator("img")).not_to_have_attribute("src", source)
        for t in (3.5, 5.5, 1.5):
            moment = {"run": recorded.bag.name, "t": t}
            body = {"watch": LAMP, "met": lamp_is_on(t), "moment": moment}
            assert PageClient(url).post("examples/teach", body)[0] == 200
        page.reload()
        expect(page.locator(".so-far")).to_contain_text("Accuracy so far: 100% (5 of 5")
        expect(page.locator(".plan")).to_contain_text("Decide by")
        expect(page.locator(".least-sure li").first).to_contain_text("scored")
        assert_fits(page)
        before = set(store.read())
        button(page, "Remove this example").first.click()
        expect(page.locator(".examples li")).to_have_count(4)
        button(page.locator("#toast"), "Undo").click()
        expect(page.locator(".examples li")).to_have_count(5)
        assert set(store.read()) == before
        page.set_viewport_size(PHONE["viewport"])
        assert_fits(page)


def test_a_topic_gauge_is_previewed_live_and_its_saved_rule_fires_and_is_plotted(
    browser, saccade, ros
):
    topic = f"/{saccade.namespace}_base/speed"
    publisher = ros.create_publisher(Float64, topic, 10)
    ros.create_timer(0.1, lambda: publisher.publish(Float64(data=-1.5)))
    run = saccade(*RUN, "--compact", "--watch", LAMP, "--web", free_port()).ready()
    with tab(browser, at(PageClient.of(run).url, "/rules/new")) as page:
        page.get_by_label("Gauge", exact=True).fill("speed")
        page.get_by_label("Measures").select_option("topic")
        page.get_by_label("Topic", exact=True).fill(topic)
        page.get_by_label("Field", exact=True).fill("dta")
        expect(page.locator(".preview")).to_contain_text("no number")
        page.get_by_label("Field", exact=True).fill("data")
        page.get_by_label("Fires when").fill("mean(abs(speed), 500ms) > 1")
        page.get_by_label("Name").fill("fast")
        expect(page.locator(".preview")).to_contain_text(re.compile(r"true now.*speed-1\.5"))
        assert_fits(page)
        button(page, "Save").click()
        expect(item(page, "rules", "fast")).to_contain_text(re.compile(r"fired \d"))
        page.get_by_role("link", name="Live", exact=True).click()
        expect(page.locator(".plot", has_text="mean(abs(speed)")).to_contain_text("1.5")
        button(page.locator(".teach"), "Yes").click()
        expect(page.locator(".so-far")).to_contain_text("1 yes and 0 no")
        assert_fits(page)
    run.interrupt()
