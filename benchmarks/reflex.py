"""Pixel painted to key received, timed from outside: the whole graph against bare scripts."""

import math
import random
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks import reflex_indexing, reflex_page, reflex_video
from benchmarks.reflex_contestants import (
    CAPTION_RULE,
    Contestant,
    Lane,
    baseline,
    product,
    read_events,
)
from benchmarks.reflex_window import FlashWindow
from benchmarks.report import Report, Target, Timing
from saccade_core.errors import BadInput, Unavailable
from saccade_core.observations import Region
from testbed.served_page import browser, free_port
from testbed.xvfb import xvfb

PRODUCT = Lane("saccade", Region(100, 100, 40, 40), "a")
BASELINES = {
    "poll": Lane("60 Hz polling script", Region(300, 100, 40, 40), "b"),
    "damage": Lane("bare DAMAGE script", Region(500, 100, 40, 40), "c"),
    "pyautogui": Lane(
        "pyautogui", Region(700, 100, 40, 40), "d", patience_s=5.0, rest_s=0.6, share=0.1
    ),
}
# The most that the median and the p99 may be, as shares of the 60 Hz script's.
SHARES = (0.25, 0.5)
SHARES_BESIDE_A_PROGRAM = (0.6, 1.0)  # a browser or a video player, which does not give way
PAGES = {"open": "an open page", "stalled": "a stalled page"}

_BLOCK = 20  # flashes in a turn: short enough for a drift in load to fall on all alike
_WARM_UPS = 2
_SETTLE_S = 0.2
_LIT_S = 0.03  # after the key, so that clearing the patch does not compete with the answer's tail
_SEED = 0
_OVER_VIDEO_PX = (760, 160)  # the corner that holds the patches


def run(
    flashes: int = 200,
    busy: bool = False,
    home: Path | None = None,
    page: str = "",
    video: bool = False,
    indexing: bool = False,
) -> Report:
    """With `busy`, the graph also reads changing text and keeps glancing. Its bag is kept."""
    if flashes < 1:
        raise BadInput(f"cannot time {flashes} flashes: ask for 1 or more")
    if page and page not in PAGES:
        raise BadInput(f"--page {page}: choose {' or '.join(PAGES)}")
    if page:
        browser()
    if not shutil.which("scrot"):
        raise Unavailable("the pyautogui baseline needs scrot: sudo apt-get install scrot")
    if indexing and home:
        raise BadInput("--indexing fills a home with drawn frames: leave --home out")
    home = home or Path(tempfile.mkdtemp(prefix="saccade-bench-"))
    if indexing:
        reflex_indexing.leave_backlog(home)
    earlier_bags = set(home.glob("bags/*"))
    loads: list[Target] = []
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        events = scratch / "events.jsonl"
        display = stack.enter_context(xvfb(1920, 1080))
        if video:
            stack.enter_context(reflex_video.playing(display, scratch, loads))
        size_px = _OVER_VIDEO_PX if video else None
        stage = stack.enter_context(closing(FlashWindow(display, busy, size_px)))
        scripts = [
            stack.enter_context(baseline(script, lane, display, scratch))
            for script, lane in BASELINES.items()
        ]
        port = free_port() if page else 0
        with product(PRODUCT, display, home, events, busy, port) as graph, ExitStack() as beside:
            if page:
                url = read_events(events, "web")[0]["url"]
                beside.enter_context(reflex_page.page(url, page == "stalled", scratch, loads))
            if indexing:
                beside.enter_context(reflex_indexing.indexing(home, loads))
            timings = compete(stage, [graph, *scripts], flashes)
        glances = sum(
            call["role"] == "glance" and not call["error"]
            for call in read_events(events, "model_call")
        )
        words = sum(command["rule"] == CAPTION_RULE for command in read_events(events, "command"))
        warnings = dict.fromkeys(warning["text"] for warning in read_events(events, "warning"))

    most = SHARES_BESIDE_A_PROGRAM if page or video else SHARES
    targets = judge(timings[0], timings[1], flashes, most) + loads
    if busy:
        claim = f"the load was real: {glances} glances, and OCR found its word {words} times"
        targets.append(Target(claim, glances > 0 and words > 0))
    slow = BASELINES["pyautogui"]
    notes = [
        f"{flashes} flashes each ({slow.name}: {_due(slow, flashes)}) after {_WARM_UPS} untimed, "
        f"in alternating turns of up to {_BLOCK}, under Xvfb at 1920x1080.",
        f"The graph ran throughout, and made {glances} glances. "
        "Each script was suspended outside its turns.",
        f"The median is {timings[0].median_ms / timings[2].median_ms:.1f}x the DAMAGE script's.",
        f"Key presses that answered no flash: {stage.stray_keys}.",
        *(f"The graph warned: {text}" for text in warnings),
        *(f"Recorded in {bag}" for bag in sorted(set(home.glob("bags/*")) - earlier_bags)),
    ]
    title = "Pixel painted to key received" + (", beside OCR and Glance" if busy else "")
    title += f", with {PAGES[page]}" if page else ""
    title += ", over a full-screen video" if video else ""
    title += ", while indexing" if indexing else ""
    return Report(title, timings, targets, notes)


def compete(stage: FlashWindow, contestants: Sequence[Contestant], flashes: int) -> list[Timing]:
    """A timing for each contestant, in their order."""
    chance = random.Random(_SEED)
    results: dict[Lane, list[float | None]] = {contestant.lane: [] for contestant in contestants}
    for done in range(0, flashes, _BLOCK):
        for contestant in chance.sample(contestants, len(contestants)):
            lane = contestant.lane
            count = _due(lane, min(flashes, done + _BLOCK)) - len(results[lane])
            with contestant.turn():
                stage.rest(_SETTLE_S)
                for _ in range(0 if done else _WARM_UPS):
                    _flash(stage, lane, chance)
                results[lane] += [_flash(stage, lane, chance) for _ in range(count)]
                stage.rest(_SETTLE_S)  # a script suspended in mid-tap would leave its key down
    return [
        Timing(lane.name, [ms for ms in times if ms is not None], times.count(None))
        for lane, times in results.items()
    ]


def judge(
    graph: Timing, polling: Timing, flashes: int, most: tuple[float, float] = SHARES
) -> list[Target]:
    """Without samples the figures are NaN, which meets no target."""
    shares = graph.median_ms / polling.median_ms, graph.p99_ms / polling.p99_ms
    return [
        *(
            Target(f"{name} {share:.2f}x the 60 Hz script's (target: at most {it}x)", share <= it)
            for name, share, it in zip(("median", "p99"), shares, most, strict=True)
        ),
        Target(f"{graph.missed} of {flashes} flashes missed (target: none)", graph.missed == 0),
    ]


def _due(lane: Lane, flashes: int) -> int:
    return math.ceil(round(lane.share * flashes, 6))


def _flash(stage: FlashWindow, lane: Lane, chance: random.Random) -> float | None:
    # The spread is a whole number of 60 Hz periods, so that no phase of the poller is favoured.
    stage.rest(lane.rest_s + chance.uniform(0, math.ceil(lane.rest_s * 30) / 60))
    taken_ms = stage.flash(lane.patch, lane.key, lane.patience_s)
    stage.rest(_LIT_S)
    stage.clear(lane.patch)
    return taken_ms
