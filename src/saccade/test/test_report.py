"""`saccade report`, on a recorded run. test_page.py has it on markup, and on a run under way."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from saccade.cli.report import report
from saccade.history.entries import EntryKind
from saccade.history.extraction import read_bag
from saccade_core.errors import BadInput
from testbed.browser import PHONE, assert_fits, chromium, tab
from testbed.regression_bag import ALERT, BAG

EVENTS = [json.loads(line) for line in (BAG / "events.jsonl").read_text().splitlines()]


def times(kind):
    """Without the looks of tripwires, which are no reflexes of the user's."""
    return [it["t"] for it in EVENTS if it["kind"] == kind and it.get("origin") != "learned"]


def data_of(path):
    return json.loads(path.read_text().partition('id="data">')[2].partition("</script>")[0])


def test_one_file_tells_the_run_and_loads_nothing(saccade, tmp_path):
    path = tmp_path / "night.html"
    assert f"reflexes: {len(times('command'))}," in saccade("report", BAG, "-o", path).finish().out
    with chromium() as browser, tab(browser, "about:blank", **PHONE) as page:
        loaded = []
        page.on("request", lambda request: loaded.append(request.url))
        page.goto(path.as_uri())
        expect(page.locator(".row.reflex")).to_have_count(len(times("command")))
        expect(page.locator(".plot", has_text="coolant")).to_contain_text("< 30%")
        assert_fits(page)
        page.locator(".entry.incident", has_text=ALERT).tap()
        expect(page.locator(".sheet")).to_contain_text("it was grey before")
        image, slider = page.locator(".sheet .stage img"), page.get_by_role("slider")
        expect(image).to_have_js_property("naturalWidth", 640)
        at_the_moment = image.get_attribute("src")
        slider.fill(slider.get_attribute("min"))
        expect(image).not_to_have_attribute("src", at_the_moment)
    assert [url for url in loaded if not url.startswith("data:")] == [path.as_uri()]


def test_start_and_end_choose_a_stretch(tmp_path):
    (alerted,) = (it.t for it, _ in read_bag(BAG)[1] if it.kind is EntryKind.INCIDENT)
    report(BAG, tmp_path / "early.html", end=alerted - 0.5)
    report(BAG, tmp_path / "late.html", start=alerted - 0.5)
    early, late = (data_of(tmp_path / name)["counts"] for name in ("early.html", "late.html"))
    assert (early["incidents"], late["incidents"]) == (0, 1)
    assert early["reflexes"] + late["reflexes"] == len(times("command"))


def test_a_torn_bag_is_reported_as_far_as_it_goes(tmp_path):
    bag = shutil.copytree(BAG, tmp_path / "bag")
    (part,) = bag.glob("*.mcap")
    part.write_bytes(part.read_bytes()[:-200])
    report(bag, tmp_path)
    (path,) = tmp_path.glob("report-*.html")
    assert "ends abruptly" in data_of(path)["notes"][0] and ALERT in path.read_text()


@pytest.mark.parametrize(
    ("bag", "output", "span", "told"),
    [
        (BAG / "none", "a.html", {}, "none"),
        (BAG, "notes.txt", {}, "end in .html"),
        (BAG, "none/a.html", {}, "no folder"),
        (BAG, "a.html", {"start": 5, "end": 2}, "the earlier"),
        (BAG, "a.html", {"start": 500}, "the run ends at"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(bag, output, span, told, tmp_path):
    with pytest.raises(BadInput, match=told):
        report(bag, tmp_path / output, **span)
    assert not list(tmp_path.iterdir())
