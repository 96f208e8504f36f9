"""The live page in Chromium, against one armed agent on a real X server.

The models are scripted at the wire. The tests share the agent, and each passes alone.
"""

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

from saccade.home import watch_file
from saccade.web.auth import key_of
from saccade_core.attention.events import Watch
from testbed.agent import Saccade
from testbed.browser import PHONE, chromium, tab
from testbed.canvas import Canvas
from testbed.desktop import keys_down, text_field, window_manager
from testbed.page_client import PageClient
from testbed.providers import provider_server, quiet_answer
from testbed.served_page import Served, free_port
from testbed.xvfb import xvfb

SIZE = (800, 600)
RED, WHITE = 0xD02020, 0xFFFFFF
HOLD, TAP, SPARE = ((x, 0, 20, 20) for x in (0, 40, 80))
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
        super().__init__(PageClient.of(run).url)
        self.saccade, self.run, self.display = saccade, run, display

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


def go(page, screen):
    page.locator("#nav").get_by_role("link", name=screen).click()


@pytest.mark.parametrize("way", ["a finger", "the keyboard"])
def test_stop_releases_a_held_key(browser, bench, way):
    with tab(browser, bench.url, **(PHONE if way == "a finger" else {})) as page:
        expect(page.locator("#safety b")).to_have_text("Armed")
        bench.flash_until(HOLD, lambda: keys_down(bench.display) == {"w"})
        if way == "a finger":
            assert page.evaluate("document.documentElement.scrollWidth") == 390
            button(page, "Missed one").tap()  # which covers all but the bar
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


def test_markup_stays_text_on_the_page_and_in_the_report(browser, page, bench, tmp_path):
    def shows_the_lines_as_text(shown):
        button(shown, "Signals").click()
        while button(shown, "Show more").count():
            button(shown, "Show more").click()
        for label, text in (("APP", "<script>alert("), ("SCREEN OCR", PAINTED), ("Glance", REPLY)):
            row = shown.locator(".row", has=shown.locator(".label", has_text=label))
            expect(row.filter(has_text=text).first).to_be_visible()

    def shows_the_alert_as_text(shown):
        shown.locator(".entry.incident", has_text=f"said {REPLY}").first.click()
        expect(shown.locator(".facts")).to_contain_text(f"because {REPLY}")
        assert not shown.locator("#view script, [onerror]").count()

    with watch_file.editing(bench.saccade.home) as edit:
        edit.add(Watch(BIRD))
    bench.flash_until(SPARE, lambda: bench.run.events("utterance"))
    with text_field(bench.display, TITLE):
        bench.run.says("signal", 'title="<script>')
    bench.write(PAINTED, 20, 90)
    go(page, "Live")
    expect(page.locator(".stage")).to_contain_text(PAINTED)
    shows_the_lines_as_text(page)
    go(page, "History")
    shows_the_alert_as_text(page)
    expect(page.locator(".why")).to_contain_text(REPLY)

    report = tmp_path / "report.html"

    def reported():  # of a run that is still going, and flushes its bag now and then
        bench.saccade("report", bench.run.bag, "-o", report).finish()
        return "script>alert(1)" in report.read_text()

    bench.run.until(reported, 60)
    assert bench.token not in report.read_text()
    with tab(browser, report.as_uri()) as shown:
        shows_the_lines_as_text(shown)
        shows_the_alert_as_text(shown)


def test_another_port_of_this_host_gets_no_secret_and_nothing_with_one(page, bench, tmp_path):
    class Neighbour(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            heard.append(str(self.headers))

    heard, picture = [], page.locator(".camera img[src]").get_attribute("src")
    (tmp_path / "index.html").write_text(
        f'<iframe src="{bench.url}"></iframe><img src="{bench.origin}{picture}">'
    )
    handler = partial(Neighbour, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        other = page.context.new_page()
        other.goto(f"http://127.0.0.1:{site.server_port}/")
        site.shutdown()
    stop = """([url, token]) => fetch(url, { method: "POST", headers: { Authorization: token } })
        .catch(() => "refused")"""
    assert other.evaluate(stop, [f"{bench.origin}/api/stop", f"Bearer {bench.token}"]) == "refused"
    assert other.locator("img").evaluate("(it) => it.naturalWidth") == 0
    assert other.frame_locator("iframe").locator("#stop").count() == 0
    assert heard and not any(it in "".join(heard) for it in (bench.token, key_of(bench.token)))
    assert not bench.state()["stopped"]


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
        return [int(heard[-1][it]) for it in ("states sent", "pictures sent")]

    ros.create_subscription(DiagnosticArray, "/diagnostics", hear, 64)
    with tab(browser, bench.url) as page, Served(bench.url).never_read():
        expect(page.locator(".camera img")).to_have_js_property("naturalWidth", SIZE[0])
        bench.run.until(lambda: "web" in readers())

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
