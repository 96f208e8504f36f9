"""A private X server, for benchmarks and tests."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from saccade_core.errors import Unavailable


@contextmanager
def xvfb(width: int = 1920, height: int = 1080, *options: str) -> Iterator[str]:
    """Yields the value for DISPLAY."""
    if not shutil.which("Xvfb"):
        raise Unavailable("Xvfb is missing: sudo apt-get install xvfb")
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", f"{width}x{height}x24"]
    command += ["-nolisten", "tcp", "-noreset", *options]
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        try:
            os.close(writer)
            with os.fdopen(reader) as announcement:
                number = announcement.readline().strip()
            if not number:
                raise Unavailable("Xvfb did not start")
            yield f":{number}"
        finally:
            server.terminate()
