"""A temporary folder that has room, so that a full disk keeps no node or `stop` from starting."""

import os
import tempfile

IN_MEMORY = "/dev/shm"


def choose() -> None:
    """Python tries the usual folders, and remembers one that may since have filled."""
    tempfile.tempdir = None
    try:
        tempfile.gettempdir()
    except FileNotFoundError:
        tempfile.tempdir = os.environ["TMPDIR"] = IN_MEMORY
