"""What a driver needs that is not installed with saccade."""

import importlib
import importlib.util
import subprocess
from typing import NamedTuple

from saccade_core.errors import Unavailable
from saccade_drivers.extras import pip, requirements


class Extra(NamedTuple):
    module: str
    requirement: str
    why_apart: str


EXTRAS = {"piper": Extra("piper", " ".join(requirements("piper")), "it is under the GPL")}


def is_missing(driver: str) -> bool:
    return driver in EXTRAS and importlib.util.find_spec(EXTRAS[driver].module) is None


def install(driver: str) -> None:
    requirement = EXTRAS[driver].requirement
    done = subprocess.run(
        [*pip(), requirement], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    importlib.invalidate_caches()
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise Unavailable(f"pip could not install {requirement}: {cause}")
