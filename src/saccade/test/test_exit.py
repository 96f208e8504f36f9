"""A command ends with its own exit code, whatever its libraries are in the middle of."""

import os
import subprocess
import sys

import pytest

# `abort` stands for a C library's exit handler that crashes a thread which still uses the library.
PROGRAM = """
import atexit, ctypes, sys, threading
from saccade.cli.errors import main
from saccade_core.errors import BadInput

def command():
    libc = ctypes.CDLL(None)
    libc.__cxa_atexit(libc.abort, None, None)
    atexit.register(print, "tidied up", end="")
    threading.Thread(target=lambda: threading.main_thread().join() or print("thread done")).start()
    {ending}

main(command)
"""


@pytest.mark.parametrize(
    ("ending", "code", "said"),
    [
        ("return 0", 0, ""),
        ("return 3", 3, ""),
        ("sys.exit(4)", 4, ""),
        ("raise BadInput('no such sensor')", 2, "no such sensor"),
        ("raise ValueError('a bug')", 1, "ValueError: a bug"),
        ("raise KeyboardInterrupt", 0, ""),
        # As Ctrl-C in an import that makes a dataclass. Python would then end by SIGINT.
        ("exec('raise KeyboardInterrupt')", 0, ""),
    ],
)
def test_pythons_clean_up_runs_and_that_of_c_libraries_does_not(tmp_path, ending, code, said):
    (tmp_path / "program.py").write_text(PROGRAM.format(ending=ending))
    done = subprocess.run(
        [sys.executable, "-m", "program"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
        env=os.environ | {"PYTHONUNBUFFERED": ""},
    )
    assert (done.returncode, done.stdout) == (code, "thread done\ntidied up")
    assert done.stderr.splitlines()[-1:] == said.splitlines()
