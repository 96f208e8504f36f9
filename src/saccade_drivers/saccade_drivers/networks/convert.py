"""Run as `python -m ... RECIPE SOURCE TARGET` by `store`. Prints the cause if it fails."""

import ctypes
import importlib
import json
import logging
import os
import shutil
import signal
import sys
import tempfile
import warnings
from pathlib import Path

from saccade_drivers import extras
from saccade_drivers.atomic_files import sync
from saccade_drivers.networks.store import CONTENTS, draft_of

PR_SET_PDEATHSIG = 1


def convert(recipe: str, source: Path, target: Path) -> None:
    """`target` appears whole or not at all."""
    shutil.rmtree(draft_of(target), ignore_errors=True)
    draft = draft_of(target) / "files"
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
    warnings.simplefilter("ignore")  # the exporter's, on which no user can act
    logging.disable(logging.WARNING)
    os.environ["TRANSFORMERS_VERBOSITY"] = "error"
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    try:
        convert(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:  # several libraries, with no base class in common
        cause = extras.explained(error) if isinstance(error, ImportError) else str(error)
        print(cause.strip().partition("\n")[0].rstrip(".") or type(error).__name__)
        sys.exit(1)
