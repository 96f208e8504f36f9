"""Serves a home's page while no agent does, and leaves the port to the agent that wants it."""

import asyncio
import contextlib
import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from saccade.home.folder import Home
from saccade.home.stop_file import UNANSWERED, StopFile
from saccade.settings import Settings
from saccade.web import address
from saccade.web.server import Server
from saccade.web.site import Site
from saccade_core.errors import BadInput

POLL_S = 0.2
CONFIRMED_WITHIN_S = 10.0
KEPT = "no agent is running. The stop is kept for the next one, until `saccade resume`"


def serve(settings: Settings, port: int, tell: Callable[[str], None]) -> None:
    """Until a signal raises `KeyboardInterrupt`. Raises `BadInput`."""
    home = Path(settings.home)
    if address.is_held(home, port, "stand-in"):
        raise BadInput(
            f"`saccade page` already serves this home on port {port}: "
            "`saccade page --address` prints its address"
        )
    if not address.is_held(home, port, "node"):
        address.listen(port).close()
    for number in (signal.SIGINT, signal.SIGTERM):  # a shell's background job ignores the first
        signal.signal(number, signal.default_int_handler)
    # Closed before Python ends the threads on which it answers.
    with (
        address.hold(home, port, "stand-in"),
        contextlib.closing(Server(Site(settings, port), partial(stop, home))) as server,
    ):
        line, was_serving = f"The page of {home}: {address.url(port, server.token)}", None
        while True:
            if address.is_held(home, port, "node"):
                if was_serving is not False:
                    server.close()
                    tell(f"{line}\nAn agent serves it, until it ends.".lstrip())
                line, was_serving = "", False
            elif not was_serving:
                with contextlib.suppress(BadInput):  # the node may not have let go of it yet
                    server.open(address.listen(port))
                    tell(line or "The agent has ended, and the page goes on.")
                    line, was_serving = "", True
            time.sleep(POLL_S)


async def stop(home: Path) -> str:
    """The file is the stop. `saccade stop` then asks an agent to confirm it, which takes ROS."""
    StopFile(home).set("the page")
    if not (agent := Home(home).running_agent()):
        return KEPT
    command = sys.executable, "-P", "-m", "saccade", "stop", "--home", str(home)
    asking = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    with contextlib.suppress(TimeoutError):
        told, _ = await asyncio.wait_for(asyncio.shield(asking.communicate()), CONFIRMED_WITHIN_S)
        if asking.returncode == 0:
            return told.decode(errors="replace").strip()
    if agent.has_actuator:
        return UNANSWERED
    raise TimeoutError("its actuator is on another host, and has not answered.")
