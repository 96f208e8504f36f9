"""The product as a user runs it: a command in a process of its own, and its event log."""

import contextlib
import functools
import json
import os
import re
import secrets
import signal
import subprocess
import sys
import threading

import psutil
import pytest

from testbed.desktop import eventually

START_S = 120  # generous: a first run may download a model
# Unless a test sets its own. On a loaded machine, a command can take over the default second, and
# one test's work would starve the slow nodes of another's agent.
UNDER_LOAD = {"SACCADE_MAX_AGE_S": "600", "SACCADE_NICE": "false"}

# Fast DDS says this when two processes that start together try the same port. It takes the next.
PORT_TAKEN = re.compile(r".*Failed init_port.*\n")


class Command:
    """One `saccade ...` command that is under way."""

    def __init__(self, folder, home, namespace, words, environment=None, prefix=()):
        folder.mkdir()
        self.home, self.namespace = home, namespace
        self._events, self._out, self._err = (folder / name for name in ("events", "out", "err"))
        self._parsed = functools.cache(json.loads)
        words = [str(word) for word in words]
        if words[0] in ("run", "demo", "do", "replay"):
            words += ["--home", str(home)]
            words += [] if "--events" in words else ["--events", str(self._events)]
        if words[0] in ("stop", "resume", "arm"):
            words += ["--home", str(home)]
        if words[0] == "run":
            words += ["--namespace", namespace]
        if words[0] in ("run", "demo"):
            environment = UNDER_LOAD | dict(environment or os.environ)
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = psutil.Popen(
                [*prefix, sys.executable, "-P", "-m", "saccade", *words],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                env=environment,
            )

    @property
    def out(self):
        return self._out.read_text()

    @property
    def err(self):
        return PORT_TAKEN.sub("", self._err.read_text())

    @property
    def bag(self):
        return max((self.home / "bags").iterdir(), key=lambda path: path.stat().st_mtime)

    def events(self, kind=None):
        text = self._events.read_text() if self._events.exists() else ""
        events = map(self._parsed, text.split("\n")[:-1])
        return [event for event in events if kind in (None, event["kind"])]

    def texts(self, kind):
        return [event["clx" if kind == "command" else "text"] for event in self.events(kind)]

    def until(self, look, timeout_s=30):
        """The first true result of `look`, or a failure that shows what the agent wrote."""
        ended, found = object(), None
        with contextlib.suppress(TimeoutError):
            found = eventually(
                lambda: look() or (self.process.poll() is not None and ended), timeout_s
            )
        if found is None or found is ended:  # only then: what was seen once may have passed since
            found = look()
        assert found, f"it did not happen:\n{self.out}{self.err}"
        return found

    def says(self, kind, part, timeout_s=30):
        """Waits for an event of that kind whose text holds `part`, and gives the text."""
        return self.until(lambda: [text for text in self.texts(kind) if part in text], timeout_s)[0]

    def ready(self):
        self.until(lambda: self.events("ready"), START_S)
        return self

    def finish(self, code=0):
        assert self.process.wait(280) == code, self.out + self.err
        assert "Traceback" not in self.err, self.err
        return self

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.finish()

    def node(self, name):
        """The process that holds a node, or the guardian."""
        for child in self.process.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if {name, f"saccade.nodes.{name}"} & set(" ".join(child.cmdline()).split()):
                    return child
        return None


class Saccade:
    """Starts commands that share a home and a ROS namespace."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.namespace = f"test_{secrets.token_hex(4)}"
        self.commands = []

    def __call__(self, *words, **options):
        folder = self.folder / f"command-{len(self.commands)}"
        self.commands.append(Command(folder, self.home, self.namespace, words, **options))
        return self.commands[-1]

    def rules(self, text, name="rules.toml"):
        path = self.folder / name
        path.write_text(text)
        return path

    def end_all(self):
        for command in self.commands:
            if command.process.poll() is None:
                command.process.terminate()
                command.process.wait(30)

    def replays(self, run):
        assert "Identical" in self("replay", run.bag, "--check").finish().out


@contextlib.contextmanager
def suspended(*processes):
    for process in processes:
        process.suspend()
    try:
        yield
    finally:
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.resume()


@pytest.fixture
def saccade(tmp_path):
    starter = Saccade(tmp_path)
    yield starter
    starter.end_all()


@pytest.fixture
def ros():
    """A ROS node of the test's own, on loopback, that is being spun."""
    import rclpy
    from rclpy.executors import SingleThreadedExecutor

    from saccade.ros.transport import ros_started

    with ros_started("loopback", shared_memory=True):  # as a robot's nodes have
        node = rclpy.create_node(f"test_{secrets.token_hex(4)}")
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        done = threading.Event()

        def spin():
            while not done.is_set():
                executor.spin_once(0.05)

        spinning = threading.Thread(target=spin)
        spinning.start()
        yield node
        done.set()
        spinning.join()
        node.destroy_node()
