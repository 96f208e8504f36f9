"""On a real file system that is full: a small tmpfs, which only the command under test sees."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import saccade as package

UNSHARE = ("unshare", "--user", "--map-root-user", "--mount")
STUB = ("run", "--sensor", "stub", "--glance", "stub", "--focus", "stub", "--reflect", "off")

pytestmark = pytest.mark.skipif(
    not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], check=False).returncode,
    reason="this system allows no mount namespace",
)


def after(*lines):
    """A command's prefix, which runs these shell lines first."""
    return *UNSHARE, "sh", "-ec", "\n".join((*lines, 'exec "$@"')), "sh"


def small_disk(folder, *, full):
    folder.mkdir(exist_ok=True)
    path = shlex.quote(str(folder))
    fill = f"; cat /dev/zero >{path}/filler 2>/dev/null || true" if full else ""
    return f"mount -t tmpfs -o size=8m tmpfs {path}{fill}"


def no_temporary_folder(tmp_path):
    """Python would go from one to the next. What the test needs of /tmp is mounted there again."""
    disk = tmp_path / "disk"
    needed = (it.resolve() for it in (tmp_path, Path(package.__file__), Path(sys.prefix)))
    names = {shlex.quote(it.parts[2]) for it in needed if it.is_relative_to("/tmp")}
    return after(
        small_disk(disk, full=True),
        f"cd {shlex.quote(str(disk))}",
        *(f"mkdir {name}; mount --bind /tmp/{name} {name}" for name in names),
        "mount --bind . /var/tmp; mount --rbind . /tmp; cd /tmp; unset TMPDIR TEMP TMP",
    )


@pytest.mark.parametrize("words", [STUB, ("do", 'v "hello"'), ("watch", "add", "a lamp is on")])
def test_a_full_home_is_one_message(saccade, words):
    prefix = after(small_disk(saccade.home, full=True))
    err = saccade(*words, "--home", saccade.home, prefix=prefix).finish(2).err
    assert str(saccade.home) in err and "No space left" in err and err.count("\n") == 1


def test_a_full_temporary_folder_keeps_no_agent_from_running(saccade, tmp_path):
    run = saccade(*STUB, "--duration", 1, prefix=no_temporary_folder(tmp_path)).finish()
    assert run.events("percept") and run.err == ""


def test_a_disk_that_fills_stops_the_bag_and_not_the_agent(saccade):
    run = saccade(*STUB, prefix=after(small_disk(saccade.home, full=False))).ready()
    with pytest.raises(OSError, match="No space"):
        Path(f"/proc/{run.process.pid}/root{saccade.home}/filler").write_bytes(bytes(9 << 20))
    run.says("warning", "has stopped, and the agent goes on")
    told = len(run.events("percept"))
    run.until(lambda: len(run.events("percept")) > told)
    assert "the bag lacks" in run.interrupt().texts("warning")[-1]
