"""The live page in Chromium, against one armed agent on a real X server.

The models are scripted at the wire. The tests share the agent, and each passes alone.
"""

import json
import re
import threading
import time
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from playwright.sync_api import expect

from saccade.evaluation import labels
from saccade.home import watch_file
from saccade.home.examples import Examples
from saccade.learning.learned_rules import LearnedRules
from saccade_core.attention.events import Proposal, digest_of
from testbed.agent import Saccade
from testbed.browser import PHONE, chromium, drag, tab
from testbed.canvas import Canvas
from testbed.desktop import keys_down, text_field, window_manager
from testbed.page_client import PageClient
from testbed.providers import provider_server, quiet_answer
from testbed.served_page import Served, free_port
from testbed.xvfb import xvfb

SIZE = (800, 600)
RED, BLUE, WHITE = 0xD02020, 0x2070D0, 0xFFFFFF
HOLD, TAP, LAMP, SPARE = ((x, 0, 20, 20) for x in (0, 40, 80, 120))
BAR = (200, 20, 200, 30)
TITLE = '<script>alert("title")</script>'
PAINTED = "<script>alert(1)</script>"
REPLY = '</script><script>alert("reply")</script><img src=x onerror=alert(2)>'
BIRD = "a bird is in view"


def rule(name, region, action):
    gauge = f'[gauge.{name}]\nregion = {list(region)}\ncolor = "#d02020"\n'
    return f'{gauge}[[rule]]\nid = "{name}"\ntrigger = {{ {name} = ">0.5" }}\naction = "{action}"\n'


def scripted(request):
    """Only the watch for a bird is ever met."""
    answer = quiet_answer(request)
    if request.task == "judge":
        return {"speak": True, "text": f"said {REPLY}", "reason": f"because {REPLY}"}
    if request.task == "glance" and BIRD in request.prompt + request.system:
        answer["watches"][0]["met"] = True
        return answer | {"summary": f"saw {REPLY}"}
    return answer


class Bench(PageClient):
    def __init__(self, saccade, run, display):
        super().__init__(run)
        self.saccade, self.display = saccade, display

    def firings(self, name):
        return [it for it in self.run.events("command") if it["rule"] == name]

    def flash_until(self, region, look):
        def flash():
            for colour in (RED, WHITE):
                self.canvas.paint(colour, *region)
                time.sleep(0.15)
            return look()

        return self.run.until(flash, 60)

    def write(self, text, x, y):
        ink = np.zeros((50, 600), np.uint8)
        cv2.putText(ink, text, (5, 35), cv2.FONT_HERSHEY_DUPLEX, 1.1, 255, 2)
        for row, pixels in enumerate(ink > 127):
            for start, end in np.flatnonzero(np.diff(pixels, prepend=False)).reshape(-1, 2):
                self.canvas.paint(0, x + int(start), y + row, int(end - start), 1)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def bench(tmp_path_factory, browser):
    saccade = Saccade(tmp_path_factory.mktemp("page"))
    with ExitStack() as stack:
        display = stack.enter_context(xvfb(*SIZE))
        server = stack.enter_context(provider_server())
        server.answer = scripted
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.delenv("WAYLAND_DISPLAY", raising=False)
        own = {"DISPLAY": display, "SACCADE_SENSES": "S screen mode ocr"}
        for name, value in (server.environment | own).items():
            patch.setenv(name, value)
        stack.enter_context(window_manager(display))
        rules = saccade.rules(rule("hold", HOLD, "k d:w") + rule("tap", TAP, "k t"))
        run = saccade(
            *("run", "--sensor", "screen", "--sensor", "app", "--rules", rules, "--arm"),
            *("--glance", "openai", "--focus", "openai", "--reflect", "off", "--web", free_port()),
        )
        stack.callback(run.interrupt)
        yield Bench(saccade, run.ready(), display)
        assert "Traceback" not in run.err


@pytest.fixture(autouse=True)
def canvas(bench):
    """A white one for each test, with the keyboard's focus."""
    bench.canvas = Canvas(bench.display, 0, 0, 800, 160)
    yield
    bench.canvas.close()


@pytest.fixture
def page(browser, bench):
    with tab(browser, bench.url) as opened:
        yield opened


def button(scope, name):
    return scope.get_by_role("button", name=name)


def item(page, card, key):
    return page.locator(f"#{card} li[data-key={json.dumps(key)}]")


def add_watch(page, text):
    page.get_by_label("A new watch").fill(text)
    page.keyboard.press("Enter")
    return item(page, "watches", text)


@pytest.fixture
def alert(page, bench):
    """The row of the alert for the bird."""
    if not watch_file.read(bench.saccade.home):
        add_watch(page, BIRD)
    bench.flash_until(SPARE, lambda: bench.run.events("utterance"))
    return page.locator(".row.alert").last


def test_a_watch_is_added_judged_snoozed_and_removed(page, bench):
    def kept():
        return {it.text: it for it in watch_file.read(bench.saccade.home)}

    text = "the <b>door</b> is open"
    watch = add_watch(page, text)
    bench.flash_until(SPARE, lambda: "not met" in watch.inner_text())
    expect(watch).to_contain_text(text)
    add_watch(page, text)
    expect(page.locator("#new-watch .fault")).to_contain_text("already")

    button(watch, "Snooze").click()
    button(page, "1 hour").click()
    expect(watch).to_contain_text("snoozed")
    assert kept()[text].snoozed_until_unix_s == pytest.approx(time.time() + 3600, abs=120)
    button(watch, "Remove").click()
    button(page, "Remove it").click()
    expect(watch).to_have_count(0)
    assert text not in kept()


def test_a_drawn_region_shows_its_value_and_its_rule_fires(page, bench):
    x, y, width, height = BAR
    bench.canvas.paint(BLUE, x, y, width // 2, height)
    expect(button(page, "Draw a region")).to_be_enabled()
    drag(page, page.locator(".drawable"), SIZE, BAR)
    page.get_by_label("Colour", exact=True).fill("#2070d0")
    expect(page.locator("#draft-value")).to_have_text(re.compile(r"^(4[4-9]|5[0-2])"))
    expect(page.locator("#draft-told")).to_have_text("would not fire now")

    before = bench.files()
    page.get_by_label("Name").fill("Low bar")
    page.get_by_label("Action").fill("k nokey")
    button(page, "Save rule").click()
    expect(page.locator("#draft-fault")).to_contain_text("nokey")
    assert bench.files() == before

    page.get_by_label("Action").fill("k b")
    button(page, "Save rule").click()
    expect(page.locator(".plot", has_text="low_bar")).to_contain_text(re.compile(r"\d%.*< 30%"))
    expect(page.locator(".mark.gauge", has_text="low_bar")).to_be_visible()
    expect(item(page, "rules", "low_bar")).to_contain_text("has not fired")
    bench.canvas.paint(WHITE, x + width // 10, y, width, height)
    bench.run.until(lambda: "b" in bench.canvas.pressed())
    expect(item(page, "rules", "low_bar")).to_contain_text("fired 1 time, 1 performed")
    expect(page.locator(".row.reflex", has_text="low_bar")).to_contain_text("k b")


def test_a_learned_rule_acts_once_approved_and_a_rejected_one_goes(page, bench):
    learned_rules = LearnedRules(bench.saccade.home)
    for name, action in (("lamp", "k l"), ("other", "k o")):
        proposal = Proposal(name, rule(name, LAMP, action), REPLY)
        learned_rules.propose(proposal, evidence="would have fired 3 times", by="reflect")
    lamp = item(page, "rules", "lamp")
    expect(lamp).to_contain_text("would have fired 3 times")
    expect(lamp).to_contain_text(REPLY)
    assert bench.flash_until(LAMP, lambda: bench.firings("lamp"))[0]["reason"] == "in shadow"
    assert "l" not in bench.canvas.pressed()

    button(page, "Reject: other").click()
    expect(item(page, "rules", "other")).to_have_count(0)
    button(page, "Approve: lamp").click()
    bench.flash_until(LAMP, lambda: "l" in bench.canvas.pressed())
    assert [it.id for it in learned_rules.learned() if not it.rule.guards] == ["lamp"]
    assert "o" not in bench.canvas.pressed()


@pytest.mark.parametrize("way", ["a finger", "the keyboard"])
def test_stop_releases_a_held_key(browser, bench, way):
    with tab(browser, bench.url, **(PHONE if way == "a finger" else {})) as page:
        expect(page.locator("#safety b")).to_have_text("Armed")
        bench.flash_until(HOLD, lambda: keys_down(bench.display) == {"w"})
        if way == "a finger":
            assert page.evaluate("document.documentElement.scrollWidth") == 390
            button(page, "Missed one").tap()  # which covers all but the bar
            page.evaluate("scrollTo(0, 9999)")
            expect(page.locator("#safety")).to_be_in_viewport(ratio=1)
            page.touchscreen.tap(330, 32)
        else:
            page.keyboard.press("Tab")
            page.keyboard.press("Enter")
        expect(page.locator("#toast")).to_contain_text("Stopped")
        assert not keys_down(bench.display)
        expect(page.locator("#safety b")).to_have_text("Stopped")
        bench.flash_until(HOLD, lambda: "stopped" in bench.firings("hold")[-1]["reason"])
        bench.saccade("arm").finish()


def test_an_alert_opens_its_clip_and_feedback_becomes_cases_and_notes(page, bench, alert):
    alert.click()
    expect(page.locator("#sheet")).to_contain_text(f"because {REPLY}")
    expect(page.locator("#sheet .stage img")).to_have_js_property("naturalWidth", SIZE[0])
    page.get_by_label("What should it know").fill("that was a leaf")
    button(page, "This was wrong").click()
    expect(alert).to_contain_text("marked wrong")
    button(page, "Missed one").click()
    expect(page.locator("#sheet .stage img")).to_have_js_property("naturalWidth", SIZE[0])
    button(page, "Save this moment").click()
    expect(page.locator("#sheet")).to_be_hidden()

    kept = Examples(bench.saccade.home, BIRD)
    assert [(it.met, it.correction) for it in kept.read()][-1] == (True, True)
    kept.remove_all()  # the other tests want the scripted model's verdicts
    cases = labels.read(bench.saccade.home / "cases/feedback.jsonl").cases
    assert [(it.watch.text, it.expected) for it in cases] == [(BIRD, False), (BIRD, True)]
    notes = (bench.saccade.home / "memory/feedback.md").read_text()
    assert "that was a leaf" in notes and "should have been given" in notes


def test_markup_stays_text_on_the_page_and_in_the_report(browser, page, bench, alert, tmp_path):
    def shows_it_as_text(shown):
        for label, text in (("APP", "<script>alert("), ("SCREEN OCR", PAINTED), ("Glance", REPLY)):
            row = shown.locator(".row", has=shown.locator(".label", has_text=label))
            expect(row.filter(has_text=text).first).to_be_visible()
        shown.locator(".row.alert").first.click()
        expect(shown.locator("#sheet .headline")).to_have_text(f"said {REPLY}")
        assert shown.locator("script").count() == 2 and not shown.locator("[onerror]").count()

    with text_field(bench.display, TITLE):
        bench.run.says("signal", 'title="<script>')
    bench.write(PAINTED, 20, 90)
    expect(page.locator(".mark.txt", has_text=PAINTED)).to_be_visible()
    button(page, "Signals").click()
    shows_it_as_text(page)

    report = tmp_path / "report.html"

    def reported():  # of a run that is still going, and flushes its bag now and then
        bench.saccade("report", bench.run.bag, "-o", report).finish()
        return "script>alert(1)" in report.read_text()

    bench.run.until(reported, 60)
    assert bench.token not in report.read_text()
    with tab(browser, report.as_uri()) as shown:
        if button(shown, "Signals").get_attribute("aria-pressed") == "false":
            button(shown, "Signals").click()
        while button(shown, "Show more").count():
            button(shown, "Show more").click()
        shows_it_as_text(shown)


def test_another_site_gets_nothing_even_with_the_token(browser, bench, tmp_path):
    digest = bench.picture()
    base, before = f"http://127.0.0.1:{bench.port}/{bench.token}", bench.files()
    (tmp_path / "index.html").write_text(
        f'<iframe src="{bench.url}"></iframe><img src="{base}/pictures/{digest}">'
    )
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site, browser.new_page() as page:
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        site.shutdown()
        post = """(url) => fetch(url, { method: "POST", mode: "no-cors", body: '{"text": "x"}' })
            .catch(() => {})"""
        for path in ("stop", "edits/add-watch"):
            page.evaluate(post, f"{base}/{path}")
        assert page.locator("img").evaluate("(it) => it.naturalWidth") == 0
        assert page.frame_locator("iframe").locator("#stop").count() == 0
    assert bench.files() == before and not bench.state()["stopped"]


def test_a_stalled_page_holds_up_nothing_and_an_unwatched_node_does_no_work(browser, bench, ros):
    heard = []

    def hear(array):
        own = (it for it in array.status if it.name.endswith(f"{bench.saccade.namespace}/web"))
        heard.extend({pair.key: pair.value for pair in it.values} for it in own)

    def readers():
        topic = f"/{bench.saccade.namespace}/observations"
        return {it.node_name for it in ros.get_subscriptions_info_by_topic(topic)}

    def work():
        heard.clear()
        bench.flash_until(TAP, lambda: len(heard) > 1)
        return [int(heard[-1][it]) for it in ("states sent", "pictures sent", "pictures decoded")]

    ros.create_subscription(DiagnosticArray, "/diagnostics", hear, 64)
    with tab(browser, bench.url) as page, Served(bench.url).never_read():
        button(page, "Draw a region").click()
        expect(page.locator("#draft-value")).to_contain_text("%")
        bench.run.until(lambda: "web" in readers())
        # The picture is capture's own JPEG, so the node encodes none even for an open page.
        source = page.locator(".drawable img").get_attribute("src")
        assert digest_of(bench.ask(source)[1]) == source.rpartition("/")[2]

        debugger = page.context.new_cdp_session(page)
        debugger.send("Debugger.enable")
        debugger.send("Debugger.pause")
        bench.run.until(lambda: "web" not in readers())
        before, taps = work(), bench.canvas.pressed().count("t")
        assert all(before) and work() == before
        assert bench.canvas.pressed().count("t") > taps
        assert bench.state()["armed"]  # for another page, beside the stalled connection

        debugger.send("Debugger.disable")
        bench.run.until(lambda: "web" in readers())
