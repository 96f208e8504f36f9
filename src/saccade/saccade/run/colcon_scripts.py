"""The programs of a colcon install space.

They start in the Python that ran colcon, which has none of our libraries. So they use the standard
library alone, and hand over to the launcher, which sets the libraries up once.
"""

import ctypes
import os
import signal
import sys
from importlib import metadata
from pathlib import Path
from typing import NoReturn
from urllib.parse import unquote, urlsplit

PR_SET_PDEATHSIG = 1


def command() -> NoReturn:
    _launch(*sys.argv[1:])


def agent() -> NoReturn:
    """What `agent.launch.py` starts. `ros2 launch` passes no SIGTERM on, so the kernel does."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
    _launch("exec", "python", "-P", "-m", "saccade.cli.launched", *sys.argv[1:])


def _launch(*words: str) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited
    environment = os.environ | {"_SACCADE_COLCON_PYTHON": sys.executable}
    os.execvpe("bash", ["bash", str(_launcher()), *words], environment)


def _launcher() -> Path:
    """The checkout's, so that both share one home and one set of libraries; else its copy."""
    for entry in metadata.metadata("saccade").get_all("Project-URL") or ():
        label, _, url = entry.partition(", ")
        launcher = Path(unquote(urlsplit(url).path), "bin", "saccade")
        if label == "Checkout" and os.access(launcher, os.R_OK):
            return launcher
    return Path(sys.argv[0]).parent / "../../share/saccade/bin/saccade"
