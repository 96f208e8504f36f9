"""Runs a recipe in a child process, so that its folder appears whole or not at all.

A recipe takes PyTorch, which would stay in the agent's own process for good. The child is this
module, run as `python -m ... RECIPE SOURCE TARGET`. It prints the cause if it fails.
"""

import contextlib
import ctypes
import errno
import fcntl
import importlib
import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

from saccade_core.errors import Unavailable
from saccade_drivers import extras
from saccade_drivers.atomic_files import sync

CONTENTS = "contents.json"  # each file's size, by which a damaged conversion is known
NO_ROOM = (errno.ENOSPC, errno.EDQUOT)  # the child exits with these numbers
PR_SET_PDEATHSIG = 1


def is_whole(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / CONTENTS).read_text())
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError, AttributeError):
        return False


def convert_once(
    title: str, recipe: str, source: Path, target: Path, is_done: Callable[[Path], bool] = is_whole
) -> None:
    """`recipe` is a module with a function `export(source, target)`. Raises `Unavailable`."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with Path(f"{target}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                say(f"waiting for another process, which is preparing {title}")
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not is_done(target):  # another process may have held the lock to make it
                say(f"converting {title}, once, into {target}")
                if cause := _run_child(recipe, source, target, lock.fileno()):
                    raise Unavailable(f"cannot convert {title} from {source}: {cause}")
    except OSError as error:
        raise Unavailable(
            f"cannot keep {title} in {target.parent}: {error.strerror}. "
            "Make room there, or set XDG_CACHE_HOME to another folder"
        ) from error


def say(step: str) -> None:
    print(f"saccade: {step} ...", file=sys.stderr, flush=True)


def _draft_of(target: Path) -> Path:
    return Path(f"{target}.unfinished")


def _run_child(recipe: str, source: Path, target: Path, lock: int) -> str:
    """Why it failed, if it did. It holds the lock too, in case this process is killed."""
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, recipe, str(source), str(target)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            pass_fds=[lock],
            check=False,
        )
    finally:
        shutil.rmtree(_draft_of(target), ignore_errors=True)
    if child.returncode in NO_ROOM:
        raise OSError(child.returncode, os.strerror(child.returncode))
    if child.returncode == -signal.SIGKILL:
        return "its conversion was killed, perhaps for lack of memory"
    if child.returncode:
        said = child.stdout.strip().rpartition("\n")[2]
        return said or f"its conversion ended with {child.returncode}"
    return ""


def _export(recipe: str, source: Path, target: Path) -> None:
    shutil.rmtree(_draft_of(target), ignore_errors=True)
    draft = _draft_of(target) / "files"
    draft.mkdir(parents=True)
    tempfile.tempdir = str(draft.parent)  # /tmp may be memory, and nothing would clear it of a kill
    importlib.import_module(recipe).export(source, draft)
    files = [path for path in draft.rglob("*") if path.is_file()]
    sizes = {str(path.relative_to(draft)): path.stat().st_size for path in files}
    (draft / CONTENTS).write_text(json.dumps(sizes))
    for path in (*files, draft / CONTENTS):
        sync(path)
    shutil.rmtree(target, ignore_errors=True)  # a damaged one
    draft.rename(target)


if __name__ == "__main__":
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # it does not outlive its command
    with contextlib.suppress(OSError):  # if memory runs out, the kernel ends it and not the agent
        Path("/proc/self/oom_score_adj").write_text("1000")
    warnings.simplefilter("ignore")  # the exporter's, on which no user can act
    logging.disable(logging.WARNING)
    os.environ["TRANSFORMERS_VERBOSITY"] = "error"
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    try:
        _export(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:  # several libraries, with no base class in common
        cause = extras.explained(error) if isinstance(error, ImportError) else str(error)
        print(cause.strip().partition("\n")[0].rstrip(".") or type(error).__name__)
        sys.exit(error.errno if isinstance(error, OSError) and error.errno in NO_ROOM else 1)
