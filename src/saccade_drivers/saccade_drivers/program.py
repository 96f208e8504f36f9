"""The name by which the user calls saccade, for messages that give a command."""

import os
import shlex
import shutil
from pathlib import Path


def program() -> str:
    """A word of a shell command that works in the user's folder."""
    checkout = os.environ.get("_SACCADE_CHECKOUT")
    if not checkout or os.environ.get("_SACCADE_ON_PATH"):
        return "saccade"
    launcher = Path(checkout, "bin", "saccade")
    if (found := shutil.which("saccade")) and Path(found).resolve() == launcher:
        return "saccade"
    try:
        beneath = launcher.relative_to(Path.cwd())
    except (ValueError, OSError):
        return shlex.quote(str(launcher))
    return shlex.quote(str(beneath)) if beneath.parent.name else "./saccade"
