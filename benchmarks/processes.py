"""Starts the programs that a benchmark runs, untouched by the user's own settings."""

import os
import signal
import subprocess
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from saccade_core.errors import Unavailable

SACCADE = (sys.executable, "-P", "-m", "saccade")
CHECKOUT = Path(__file__).parents[1]
_END_S = 15.0


def agent_command(home: Path, *options: str) -> list[str]:
    """In a namespace of its own, where it meets no agent of the user's."""
    namespace = f"bench_{uuid.uuid4().hex[:8]}"
    return [*SACCADE, "run", *options, "--home", str(home), "--namespace", namespace]


def environment(display: str = "") -> dict[str, str]:
    plain = {name: it for name, it in os.environ.items() if not name.startswith("SACCADE_")}
    plain["PYTHONPATH"] = os.pathsep.join(filter(None, (plain.get("PYTHONPATH"), str(CHECKOUT))))
    if display:
        plain.pop("WAYLAND_DISPLAY", None)
        plain |= {"DISPLAY": display, "XDG_SESSION_TYPE": "x11"}
    return plain


def finished(command: Sequence[str]) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, env=environment(), capture_output=True, text=True, check=False)


def output_of(command: Sequence[str]) -> str:
    """Of a `saccade` command that has to succeed."""
    if (done := finished(command)).returncode:
        raise Unavailable(f"saccade {command[len(SACCADE)]} failed: {done.stderr.strip()}")
    return done.stdout


@contextmanager
def running(
    command: Sequence[str], display: str, log: Path, cwd: Path | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=environment(display),
            cwd=cwd,
        )
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_END_S)
        process.kill()
        process.wait()


def last_words(log: Path) -> str:
    return " ".join(log.read_text(errors="replace").strip().splitlines()[-3:])
