"""`saccade bench`."""

import importlib
import inspect
import os
import platform
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from saccade.cli import options
from saccade_core.errors import BadInput, Unavailable
from saccade_drivers import extras

SOAKS = ("soak", "soak_lab")
BENCHMARKS = (
    "scan",
    "rules",
    "ocr",
    "readings",
    "click",
    "detection",
    "keyword",
    "transcription",
    "reflex",
    "replay",
    "find",
    "history",
    "search",
    "page",
    "models",
    "glance",
    "teaching",
    "recall",
    "attention",
    "demonstration",
    "game",
    "idle",
    "disk",
    "recovery",
    "relay",
    "checks",
    "guard",
    *SOAKS,
)


def bench(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]...", help=f"{', '.join(BENCHMARKS)}; if none, all but the soaks."),
    ] = None,
    busy: Annotated[
        bool, Option("--busy", help="reflex: with OCR and the embedded model running beside it.")
    ] = False,
    page: Annotated[
        str,
        Option(metavar="open|stalled", help="reflex: with the live page in a headless Chromium."),
    ] = "",
    video: Annotated[
        bool, Option("--video", help="reflex: with a full-screen video playing behind it.")
    ] = False,
    indexing: Annotated[
        bool, Option("--indexing", help="reflex: while the agent indexes frames for search.")
    ] = False,
    minutes: Annotated[float, Option(min=0.1, help="soak, soak_lab: how long.")] = 60.0,
    flashes: Annotated[int, Option(min=1, help="reflex: how many to time.")] = 200,
    kills: Annotated[int, Option(min=1, help="recovery: how many.")] = 50,
    episodes: Annotated[int, Option(min=1, help="guard: how many.")] = 200,
    baseline_python: Annotated[
        str, Option(metavar="PATH", help="detection: a Python that has ultralytics.")
    ] = "",
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="attention: a video's intervals, as for eval.")
    ] = None,
    glance: Annotated[
        str, Option(metavar="B", help="attention: `local` judges, in place of the labels.")
    ] = "",
    words: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="keyword: lone words to hear, as FOLDER/WORD/*.wav."),
    ] = None,
    speech: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="keyword: other speech, with any transcripts as NAME.txt."),
    ] = None,
    home: options.Home = None,
) -> None:
    """Measure this machine, each figure beside its baseline. Exits with 1 on a missed target.

    saccade bench scan rules

    saccade bench reflex --busy
    """
    if unknown := [name for name in names or () if name not in BENCHMARKS]:
        raise BadInput(f'unknown benchmark "{unknown[0]}": choose from {", ".join(BENCHMARKS)}')
    given = {"busy": busy, "flashes": flashes, "baseline_python": baseline_python}
    given |= {"labels": labels, "glance": glance, "page": page, "kills": kills}
    given |= {"video": video, "minutes": minutes, "episodes": episodes}
    given |= {"words": words, "speech": speech, "indexing": indexing}
    given["home"] = Path(home) if home else None
    if not (checkout := os.environ.get("_SACCADE_CHECKOUT")):
        raise BadInput(
            "the benchmarks come with a clone of the repository: run its bin/saccade bench"
        )
    extras.provide("all")
    sys.path.append(checkout)
    printing = importlib.import_module("benchmarks.printing")
    print(f"{printing.processor()}, Python {platform.python_version()}")
    met = True
    for name in names or BENCHMARKS[: -len(SOAKS)]:
        run = importlib.import_module(f"benchmarks.{name}").run
        taken = inspect.signature(run).parameters
        try:
            report = run(**{key: value for key, value in given.items() if key in taken})
        except Unavailable as error:
            if names:
                raise
            print(f"\n{name} was not measured: {error}", file=sys.stderr)
            continue
        printing.print_report(report)
        met &= all(target.met for target in report.targets)
    raise typer.Exit(int(not met))
