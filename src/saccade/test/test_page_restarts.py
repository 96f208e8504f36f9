"""One tab in Chromium, while `saccade page` and agents come and go on its home and port."""

import io
import re
import signal
import zipfile

import pytest
from playwright.sync_api import expect

from saccade.home.page_token import PageToken
from testbed.browser import PHONE, assert_fits, chromium, tab
from testbed.served_page import free_port

LAMP = "the lamp is red"
SCRIPTED = ("--glance", "stub", "--focus", "stub", "--reflect", "off")
RULES = """
gauge.coolant = { region = [120, 400, 400, 30], color = "#2070d0" }
rule = [{ id = "low", trigger = { coolant = "<0.3" }, action = "k left" }]
"""


@pytest.fixture
def browser():
    with chromium() as running:
        yield running


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_a_tab_outlasts_every_server_and_stop_works_with_each(saccade, browser):
    port, home = free_port(), saccade.home
    scene = ("run", "--sensor", "stub", "--watch", LAMP, "--rules", saccade.rules(RULES), *SCRIPTED)
    home.mkdir()
    as_background_job = "env", "--ignore-signal=INT"
    stand_in = saccade("page", "--web", port, "--home", home, prefix=as_background_job)
    url = stand_in.until(lambda: re.search(r"http\S+", stand_in.out), 120)[0]
    with tab(browser, url, **PHONE) as page:
        safety, toast = page.locator("#safety b"), page.locator("#toast")
        expect(safety).to_have_text("Not running")
        assert page.url == f"http://127.0.0.1:{port}/"

        first = saccade(*scene, "--web", port).ready()
        assert first.events("web")[0]["url"] == url
        expect(safety).to_have_text("Disarmed")
        expect(page.locator(".camera img")).to_have_js_property("naturalWidth", 640)

        page.locator(".entry.incident").first.tap()
        incident, slider = page.url, page.get_by_role("slider", name="Time")
        button(page, "This was wrong").tap()
        expect(page.locator(".correction")).to_contain_text("Marked wrong")
        expect(slider).to_have_attribute("max", "100")  # ten seconds
        expect(page.locator(".plot", has_text="coolant")).to_contain_text("30%")
        expect(page.locator(".why details[open]")).to_contain_text(re.compile("Alert.*Glance"))
        with page.expect_download() as download:
            button(page, "Export").tap()
        names = zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes())).namelist()
        assert f"incident-{incident.rpartition('/')[2]}/metadata.yaml" in names

        button(page, "Stop").tap()
        expect(safety).to_have_text("Stopped")
        expect(page.locator("#notes").get_by_text("saccade resume")).to_be_in_viewport(ratio=1)
        for screen in ("Live", "System", "History"):
            page.locator("#nav").get_by_role("link", name=screen).tap()
            expect(page.locator("h1")).to_have_text(screen)
            assert_fits(page)

        # `saccade page` has the port again, and reaches an agent that has no page.
        first.interrupt()
        expect(page.locator("#notes")).to_have_text(re.compile("^Stopped"))
        expect(safety).to_have_text("Ended")
        saccade("resume").finish()
        pageless = saccade(*scene).ready()
        expect(safety).to_have_text("Running")
        button(page, "Stop").tap()
        pageless.until(lambda: [it for it in pageless.events("safety") if it["stopped"]])
        expect(toast).to_contain_text("Stopped")
        pageless.interrupt()
        expect(safety).to_have_text("Ended")
        stand_in.interrupt()
        expect(safety).to_have_text("Closed")

        # With nothing to take over, a clean end and a kill are told apart.
        second = saccade(*scene, "--web", port).ready()
        expect(safety).to_have_text("Stopped")
        page.goto(incident)
        expect(page.locator(".correction")).to_contain_text("Marked wrong")
        page.locator("#nav").get_by_role("link", name="System").tap()
        expect(page.locator(".part.good").first).to_be_visible()
        second.node("web").send_signal(signal.SIGKILL)
        expect(safety).to_have_text("No contact")
        expect(safety).to_have_text("Stopped")  # its successor
        expect(page.locator(".part.good").first).to_be_visible()
        second.interrupt()
        expect(safety).to_have_text("Ended")
        expect(page.locator(".part")).to_have_count(0)

    token = PageToken(home).read().token.encode()
    holders = [it.name for it in home.rglob("*") if it.is_file() and token in it.read_bytes()]
    assert holders == ["page_token.json"]
