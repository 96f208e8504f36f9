"""Turns labels.toml into the frames and labelled files in media/. See docs/guides/evaluation.md.

Put each clip into media/ first, under its name in labels.toml, as in room.mp4.
"""

import json
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import cv2

HERE = Path(__file__).parent
MEDIA = HERE / "media"
KINDS = ("presence", "absence", "count")


def write_frames(name: str, clip: dict[str, Any]) -> None:
    (video,) = MEDIA.glob(f"{name}.*")
    (MEDIA / name).mkdir(exist_ok=True)
    number = 0
    with av.open(video) as file:
        for frame in file.decode(video=0):
            if frame.time >= number * clip["step_s"]:
                pixels = frame.to_ndarray(format="bgr24")
                if "size" in clip:
                    pixels = cv2.resize(pixels, clip["size"], interpolation=cv2.INTER_AREA)
                path = MEDIA / name / f"{number}.jpg"
                cv2.imwrite(str(path), pixels, [cv2.IMWRITE_JPEG_QUALITY, 92])
                number += 1


def cases(name: str, watch: str, kind: str, yes: list[int], no: list[int]) -> Iterator[str]:
    for number in sorted(yes + no):
        case = {"name": f"{name} {number}: {watch}", "image": f"{name}/{number}.jpg"}
        yield json.dumps(case | {"watch": watch, "kind": kind, "expect_escalate": number in yes})


def worded_cases(name: str, watch: dict[str, Any]) -> Iterator[str]:
    """Where a row has two wordings, the absence holds in the frames where the presence does not."""
    sides = [watch["yes"], watch["no"]]
    for kind in KINDS:
        if kind in watch:
            yield from cases(name, watch[kind], kind, *sides)
            sides.reverse()


def copy_examples(name: str, taught: dict[str, Any]) -> None:
    for side in ("yes", "no"):
        (MEDIA / name / side).mkdir(exist_ok=True)
        for number in taught[side]:
            shutil.copy(MEDIA / name / f"{number}.jpg", MEDIA / name / side)


def main() -> None:
    clips = tomllib.loads((HERE / "labels.toml").read_text())
    del clips["version"]
    worded: list[str] = []
    later: list[str] = []
    for name, clip in clips.items():
        write_frames(name, clip)
        for watch in clip["watches"]:
            worded += worded_cases(name, watch)
        if taught := clip.get("taught"):
            copy_examples(name, taught)
            later += cases(name, taught["watch"], name, taught["later_yes"], taught["later_no"])
    (MEDIA / "worded.jsonl").write_text("\n".join(worded) + "\n")
    (MEDIA / "taught.jsonl").write_text("\n".join(later) + "\n")


if __name__ == "__main__":
    main()
