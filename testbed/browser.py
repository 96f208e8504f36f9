"""The system's Chromium, headless, that reaches no host but this one."""

import contextlib
import os

import pytest
from playwright.sync_api import expect, sync_playwright

from saccade_core.errors import Unavailable
from testbed import served_page

DESKTOP = {"viewport": {"width": 1440, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
PATIENCE_MS = 60_000
_MISFITS = """() => {
  const main = document.getElementById("main");
  const misfits = [document.documentElement, main].filter((it) => it.scrollWidth > innerWidth);
  const before = main.scrollTop;
  for (const it of document.querySelectorAll("a, button, input, select, summary, .badge")) {
    if (!it.checkVisibility() || it.closest("[inert]") || it.offsetWidth < 2) continue;
    it.scrollIntoView({ block: "nearest", inline: "nearest" });
    const { left, right, top, bottom } = it.getClientRects()[0];
    const isClipped = it.closest(".card, .entry, .sheet")?.scrollLeft > 0;
    const onTop = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
    if (left < 0 || right > innerWidth + 1 || isClipped || !it.contains(onTop)) misfits.push(it);
  }
  main.scrollTop = before;
  return misfits.map((it) => it.outerHTML.slice(0, 200));
}"""


@contextlib.contextmanager
def chromium():
    try:
        program = served_page.browser()
    except Unavailable as error:
        pytest.skip(str(error))
    # Headless, it has no business on an X server on which an agent under test types.
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=served_page.OFFLINE, env=environment
        )
        with contextlib.closing(browser):
            yield browser


@contextlib.contextmanager
def tab(browser, url, **options):
    """It fails on a script's error, a breach of the page's policy and any pop-up."""
    faults = []
    with contextlib.closing(browser.new_context(**(DESKTOP | options))) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda it: "Content Security" in it.text and faults.append(it.text))
        page.goto(url)
        try:
            yield page
        finally:
            assert not faults, faults


def assert_fits(page):
    """Nothing scrolls sideways, and each control and badge can be brought wholly into view."""
    assert page.evaluate(_MISFITS) == []


def drag(page, stage, size, region):
    """With the mouse, over `region` of a picture whose source has that `size` in pixels."""
    stage.scroll_into_view_if_needed()
    box, (x, y, width, height) = stage.bounding_box(), region
    scale = box["width"] / size[0]
    page.mouse.move(box["x"] + x * scale, box["y"] + y * scale)
    page.mouse.down()
    page.mouse.move(box["x"] + (x + width) * scale, box["y"] + (y + height) * scale, steps=3)
    page.mouse.up()
