"""Fills media/ with the images that the labels here name. See docs/guides/evaluation.md.

Put car-detection.mp4 and bottle-detection.mp4 into media/ first. The dialogs need Xvfb and zenity.
"""

import json
import os
import subprocess
import time
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageGrab

from saccade_drivers.sensors import Picture, stub
from saccade_drivers.sensors.video_file import VideoFile
from testbed.xvfb import xvfb

HERE = Path(__file__).parent
DIALOGS = {
    "disk": ("--error", "--text=Could not save: the disk is full."),
    "failed": ("--error", "--text=Build failed: 3 errors."),
    "passed": ("--info", "--text=Build succeeded."),
    "download": ("--info", "--text=Download complete."),
    "delete": ("--question", "--text=Delete 12 files?"),
    "password": ("--password",),
}


def frame(video: str, t: float) -> np.ndarray:
    with closing(VideoFile(HERE / "media" / f"{video}-detection.mp4")) as file:
        pictures = (it for it in file.stream() if isinstance(it, Picture) and it.t >= t - 1e-6)
        return next(pictures).crop(file.bounds)


def dialog(name: str) -> np.ndarray:
    with xvfb(1280, 720, "-wr") as display:
        environment = os.environ | {"DISPLAY": display, "GDK_BACKEND": "x11", "NO_AT_BRIDGE": "1"}
        with subprocess.Popen(["zenity", *DIALOGS[name]], env=environment) as zenity:
            while zenity.poll() is None and not np.ptp(ImageGrab.grab(xdisplay=display)):
                time.sleep(0.2)
            time.sleep(3)  # for it to finish drawing
            pixels = np.asarray(ImageGrab.grab(xdisplay=display))
            zenity.terminate()
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)


def picture(kind: str, which: str) -> np.ndarray:
    if kind == "dialog":
        return dialog(which)
    return stub.draw(float(which)) if kind == "panel" else frame(kind, float(which))


if __name__ == "__main__":
    for line in (HERE / "scenes.jsonl").read_text().splitlines():
        path = HERE / json.loads(line)["image"]
        if not path.exists():
            cv2.imwrite(str(path), picture(*path.stem.split("-")))
