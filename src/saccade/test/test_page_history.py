"""The page's history in Chromium, on recorded homes with no agent, at both widths."""

import re
import shutil
import time
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from saccade.cli.report import report
from saccade.evaluation import labels
from saccade.history.entries import EntryKind, Filter
from saccade.history.index import History
from saccade.home.examples import Examples
from saccade.home.page_token import PageToken
from saccade_core.attention.events import Attention, Watch
from saccade_core.observations import Source
from testbed import large_home
from testbed.browser import PHONE, assert_fits, chromium, tab
from testbed.large_home import CAMERA, DatedRun, picture
from testbed.page_client import PageClient
from testbed.served_page import served

DOOR, BENCH, LAMP = large_home.WATCHES
ZONE = ZoneInfo("Asia/Kathmandu")  # whose hours begin at a quarter to
IN_ZONE = {"timezone_id": ZONE.key}
NOON_S = int(datetime.fromtimestamp(time.time() - 2 * 86_400, ZONE).replace(
    hour=12, minute=0, second=0).timestamp())  # fmt: skip
widths = pytest.mark.parametrize("width", [{}, PHONE], ids=["desktop", "phone"])


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def noon(tmp_path):
    """A run of 100 s in which one picture recurs, and the lamp's watch is removed."""
    run = DatedRun(tmp_path, NOON_S)
    alert = run.alert(20, LAMP, picture(1))
    run.show(25, picture(2))
    run.stay_quiet(40, DOOR)
    run.at(50).send("glance", "attention", Attention((Watch(DOOR),), sources=(CAMERA,)))
    for t, number in ((69, 7), (80, 8), (95, 7)):
        run.show(t, picture(number))
    run.warn(96, "the <b>lens</b> is fogged")
    return SimpleNamespace(home=tmp_path, bag=run.at(100).end("stopped"), alert=alert)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def cards(page):
    return page.locator(".entry")


def test_days_hours_and_filters_choose_and_back_returns(browser, tmp_path):
    large_home.make(tmp_path, days=3, incidents=150)
    (history := History(tmp_path)).update()
    incidents = history.entries(Filter(kinds=(EntryKind.INCIDENT,)))
    times = [datetime.fromtimestamp(it.unix_ns / 1e9, ZONE) for it in incidents]
    chosen = times[75]
    of_day = [it for it in times if it.date() == chosen.date()]
    of_hour = [it for it in of_day if it.hour == chosen.hour]
    with served(tmp_path) as url, tab(browser, url, **IN_ZONE) as page:
        expect(page.locator(".overview")).to_contain_text("150 incidents")
        expect(cards(page)).to_have_count(48)
        button(page, "Show older").click()
        expect(cards(page)).to_have_count(96)
        cards(page).nth(70).click()
        expect(page.locator(".facts")).to_be_visible()
        page.go_back()
        expect(cards(page).nth(70)).to_be_in_viewport()

        button(page, "Incidents").click()
        day = f"{chosen:%A, %B} {chosen.day}, {chosen.year}: {len(of_day)} incidents"
        button(page, day).click()
        page.get_by_role("button", name=f"{chosen:%H}:00: {len(of_hour)} incident").click()
        expect(cards(page).locator("time")).to_have_text([f"{it:%H:%M:%S}" for it in of_hour])
        page.reload()
        expect(cards(page)).to_have_count(len(of_hour))
        page.get_by_role("button", name="Show all days").click()
        page.get_by_label("Severity").select_option("error")
        expect(cards(page)).to_have_count(sum(it.rule == "battery-low" for it in incidents))
        page.go_back()
        page.get_by_label("Watch or rule").select_option(label=DOOR)
        expect(cards(page)).to_have_count(sum(it.watch == DOOR for it in incidents))


def test_paging_leaves_nothing_out_and_repeats_nothing(tmp_path):
    large_home.make(tmp_path, days=4, incidents=40)
    (history := History(tmp_path)).update()
    ends = {f"{it.id} end" for it in history.runs()}
    with served(tmp_path) as url:
        for show, kinds in (("", ()), ("log", (EntryKind.WARNING, EntryKind.RUN))):
            seen, answer = [], {"next": ""}
            while answer["next"] is not None:
                answer = PageClient(url).get("history", show=show, limit=3, after=answer["next"])[1]
                seen += [it["id"] for it in answer["entries"]]
            assert sorted(seen) == sorted(
                {it.id for it in history.entries(Filter(kinds=kinds))} | ends
            )


@widths
def test_corrections_are_shown_kept_reported_and_undone(browser, noon, width):
    def cases():
        path = noon.home / "cases/feedback.jsonl"
        return labels.read(path).cases if path.exists() and path.read_text().strip() else []

    with served(noon.home) as url, tab(browser, url, **width, **IN_ZONE) as page:
        expect(page.locator("#safety b")).to_have_text("Ended")
        expect(page.locator(".line.warning")).to_contain_text("<b>lens</b>")
        page.locator(".entry.incident").click()
        expect(page.locator(".why")).to_contain_text("it is new")
        page.get_by_role("slider", name="Time").fill("60")
        expect(page.locator(".player img")).to_have_attribute("src", re.compile("t=25&"))
        page.get_by_label("What should it know").fill("that was a <i>cap</i>")
        button(page, "This was wrong").click()
        expect(page.locator("#toast")).to_contain_text("Undo")
        assert_fits(page)  # with the toast up
        button(page, "Back").click()

        button(page, "Missed one").click()
        page.go_back()
        expect(page.get_by_role("dialog")).to_have_count(0)
        button(page, "Missed one").click()
        page.get_by_role("slider", name="Time").fill("-31")
        expect(page.locator(".sheet output")).to_have_text("12:01:09")
        page.get_by_role("dialog").get_by_label("Watch").select_option(DOOR)
        assert_fits(page)
        button(page, "Save this moment").click()
        expect(page.locator(".entry.missed time")).to_have_text("12:01:09")
        assert_fits(page)
    assert [(it.watch.text, it.expected) for it in cases()] == [(LAMP, False), (DOOR, True)]

    report(noon.bag, path := noon.home / "report.html")
    with tab(browser, path.as_uri(), **width, **IN_ZONE) as page:
        expect(cards(page).locator("time")).to_have_text(["12:00:20", "12:00:40", "12:01:09"])
        expect(cards(page).locator(".badge")).to_have_text(
            ["marked wrong", "stayed quiet", "missed"]
        )
        expect(page.locator(".items li", has_text=LAMP)).to_contain_text(
            "1 alert · removed at 12:00:50"
        )
        assert_fits(page)
        cards(page).first.click()
        expect(page.get_by_role("dialog")).to_contain_text("that was a <i>cap</i>")

    (noon.home / "history.sqlite").unlink()
    with served(noon.home) as url, tab(browser, f"{url}&show=corrections", **width) as page:
        for left in (2, 1):
            expect(cards(page)).to_have_count(left)
            cards(page).last.click()
            page.locator(".correction").get_by_role("button", name="Undo").click()
            expect(page.locator("#toast")).to_contain_text("taken back")
            if left == 2:
                expect(button(page, "This was wrong")).to_be_visible()
                page.go_back()
        expect(page.locator(".blank")).to_contain_text("Nothing fits")
    assert not (cases() or Examples(noon.home, LAMP).read() or Examples(noon.home, DOOR).read())


def test_an_alert_comes_by_itself_and_its_clip_grows_to_its_length(browser, tmp_path):
    run = DatedRun(tmp_path, int(time.time()) - 60)
    run.at(10).bag.flush()
    with served(tmp_path) as url, tab(browser, url) as page:
        expect(page.locator(".line.run")).to_be_visible()
        run.alert(20, LAMP)
        run.at(22).bag.flush()
        cards(page).click()
        slider = page.get_by_role("slider", name="Time")
        expect(slider).to_have_attribute("max", "20")  # in tenths of a second
        run.show(28, picture(3))
        run.at(40).bag.flush()
        expect(slider).to_have_attribute("max", "100")
        expect(page.locator(".footage")).not_to_contain_text("Still recording")
        slider.fill("100")
        expect(page.locator(".player img")).to_have_attribute("src", re.compile("t=28&"))
    run.end()


def test_a_pruned_incident_keeps_its_picture(browser, noon):
    History(noon.home).update()
    shutil.rmtree(noon.bag)
    with served(noon.home) as url, tab(browser, url) as page:
        page.locator(".entry.incident").click()
        expect(page.locator(".notice")).to_contain_text("pruned")
        expect(page.locator("img.kept")).to_have_js_property("naturalWidth", large_home.WIDTH)
        button(page, "Export").click()
        expect(page.locator("#toast")).to_contain_text("nothing to export")


def test_a_report_has_no_picture_of_a_local_only_sensor(tmp_path):
    private = Source("webcam", "webcam", CAMERA.kinds, 320, 180, local_only=True)
    run = DatedRun(tmp_path, NOON_S, sources=(private,))
    run.alert(5, DOOR), run.fire(8, "stuck"), run.stay_quiet(12, DOOR)
    report(run.at(20).end(), path := tmp_path / "report.html")
    assert "The door is open." in path.read_text() and "data:image/jpeg" not in path.read_text()


def test_the_first_search_indexes_and_a_hit_opens_its_moment(browser, tmp_path):
    """With no camera, so that it needs no model."""
    run = DatedRun(tmp_path, NOON_S, sources=(Source("sys", "sys", ()),))
    run.warn(30, "the toolbox drawer is jammed").warn(90, "the fan is loud").at(100).end()
    with served(tmp_path) as url, tab(browser, url, **PHONE, **IN_ZONE) as page:
        page.get_by_role("searchbox").fill('toolbox "')
        page.keyboard.press("Enter")
        expect(cards(page)).to_have_text([re.compile("the toolbox drawer is jammed")])
        expect(page.locator(".day h2")).to_contain_text("Nearest")
        assert_fits(page)
        cards(page).tap()
        expect(page.locator("h1")).to_contain_text("12:00:30")
        page.go_back()
        expect(page.get_by_role("searchbox")).to_have_value('toolbox "')


def test_the_token_leaves_the_address_and_a_browser_without_it_is_told_what_to_do(browser, noon):
    with served(noon.home) as url, tab(browser, url) as page:
        origin = PageClient(url).origin
        expect(cards(page)).to_have_count(2)
        assert page.url == f"{origin}/" and page.reload().status == 200
        page.goto(f"{origin}/system?token=from-an-old-link")
        button(page, "Renew the token").click()
        button(page, "Renew it").click()
        expect(page.locator("#toast")).to_contain_text("renewed")
        page.goto(origin)
        expect(cards(page).locator("img").first).to_have_js_property(
            "naturalWidth", large_home.WIDTH
        )

        with tab(browser, f"{origin}/incidents/{noon.alert}", **PHONE) as other:
            expect(other.locator(".locked")).to_contain_text("saccade page --address")
            assert_fits(other)
            other.get_by_label("The address").fill(url)
            button(other, "Open").tap()
            expect(other.locator(".fault")).to_contain_text("not this home's token")
            other.get_by_label("The address").fill(PageToken(noon.home).read().token)
            button(other, "Open").tap()
            expect(other.locator("h1")).to_have_text("The lamp is red.")
