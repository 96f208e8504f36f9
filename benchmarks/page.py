"""The page's first screen on a large home, in a real Chromium, beside the same on an empty one."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from benchmarks.processes import SACCADE
from benchmarks.report import Report, Target, Timing
from saccade.history.index import History
from saccade_core.errors import Unavailable
from testbed import large_home
from testbed.served_page import OFFLINE, browser, free_port

DAYS, INCIDENTS = 30, 10_000
ROUNDS = 7
TARGET_MS = 1000
# Gives the time since the navigation began, once the counts and each picture in view are drawn.
_OPENED = """() => new Promise((resolve, reject) => {
  const isOpen = () => {
    const inView = [...document.querySelectorAll(".entry img")]
      .filter((it) => it.getBoundingClientRect().top < innerHeight);
    const isListed = inView.length
      ? inView.every((it) => it.naturalWidth) : document.querySelector(".blank, .entry");
    return isListed && document.querySelector(".overview small").textContent;
  };
  const look = () => (isOpen() ? resolve(performance.now()) : requestAnimationFrame(look));
  look();
  setTimeout(() => reject(new Error("the page did not open")), 60_000);
})"""


def run() -> Report:
    from playwright.sync_api import sync_playwright

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (empty := scratch / "empty").mkdir()
        large_home.make(home := scratch / "large", DAYS, INCIDENTS)
        (history := History(home)).update()
        large = f"{len(history.runs())} runs and {history.count():,} entries"
        timings = {
            stack.enter_context(_served(folder)): Timing(name, [])
            for folder, name in ((home, f"a home with {large}"), (empty, "an empty home"))
        }
        playwright = stack.enter_context(sync_playwright())
        chromium = playwright.chromium.launch(executable_path=browser(), args=list(OFFLINE))
        stack.callback(chromium.close)
        for _ in range(ROUNDS):
            for url, timing in timings.items():
                with closing(
                    chromium.new_context(viewport={"width": 1440, "height": 900})
                ) as fresh:
                    tab = fresh.new_page()
                    tab.goto(url, wait_until="commit")
                    timing.samples_ms.append(tab.evaluate(_OPENED))
    median_ms = next(iter(timings.values())).median_ms
    return Report(
        "The page: from its address to the history with its pictures, with nothing cached",
        list(timings.values()),
        [Target(f"it opens in {median_ms:.0f} ms (target: {TARGET_MS} ms)", median_ms < TARGET_MS)],
    )


@contextmanager
def _served(home: Path) -> Iterator[str]:
    command = [*SACCADE, "page", "--home", str(home), "--web", str(free_port())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not (process.stdout and (found := re.search(r"http\S+", process.stdout.readline()))):
                raise Unavailable("`saccade page` did not start")
            yield found[0]
        finally:
            process.terminate()
