"""The guardian: a process that lets go of what the actuator holds, if that dies or hangs.

The actuator writes what it holds into a file before each press, so a reflex waits for no answer.
The guardian hears each stop that the actuator does, and acts on it if the actuator does not answer.
Its command line does not name the actuator, so that `pkill -f actuator` spares it.
"""

import contextlib
import logging
import math
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from std_srvs.srv import Trigger

from saccade.graph.lifecycle import STOP_SIGNALS
from saccade.home import node_state
from saccade.home.stop_file import StopFile
from saccade.nodes.actuator import held_file
from saccade.nodes.actuator.devices import JoyOutput
from saccade.nodes.actuator.guardian_link import DISMISSAL, PING, Brief
from saccade.nodes.actuator.releaser import DISCOVERY_S, LOOK_PERIOD_S, Releaser
from saccade.robot.declarations import declared
from saccade.robot.publishing import Publishers
from saccade.ros import transport
from saccade_core.acting import Manner
from saccade_core.effects import Drive, Effect
from saccade_core.errors import BadInput

DELIVERY_S = 0.2  # for the last messages to reach their readers
HUNG_AFTER_S = 0.2  # with no answer, or past the time at which a velocity was to be zeroed
STOPPED = "stopped by the guardian, as the actuator does not answer; `saccade resume` clears it"


class _Actuator:
    """The far end of the pipes. The kernel closes them when it dies."""

    def __init__(self) -> None:
        self.gone, self.dismissed = threading.Event(), False
        self._answered = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def ping(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), PING)

    def answers(self) -> bool:
        self._answered.clear()
        self.ping()
        return self._answered.wait(HUNG_AFTER_S)

    def _listen(self) -> None:
        while (words := os.read(sys.stdin.fileno(), 64)) and DISMISSAL not in words:
            self._answered.set()
        self.dismissed = bool(words)
        self.gone.set()


class _Guard:
    """Its ends of the outputs are made now, so that the robot knows them when the time comes."""

    def __init__(self, ros: Any, brief: Brief, held: int) -> None:
        self._brief, self._held = brief, held
        self._stop_file, self._actuator = StopFile(brief.settings.home), _Actuator()
        outputs = declared(brief.settings, lambda name, _: brief.targets[name]).values()
        velocities = [it for it in outputs if it.outlet.manner is Manner.DRIVE]
        self._publishers = Publishers(ros, velocities, lambda _: None)  # the actuator warns
        outlets, joy = (it.outlet for it in outputs), JoyOutput(ros, brief.joy_topic)
        self._releaser = Releaser(ros, brief.settings, outlets, self._publishers, joy, _warn)
        self._releaser.connect()
        self._turn = threading.RLock()
        self._released: tuple[Effect, ...] = ()  # for the stop that is in force
        self._lapsed_at = math.inf
        for name in brief.stop_services:
            service = ros.create_service(Trigger, name, self._serve_stop)
            service.send_response = partial(_respond_if_any, service.send_response)
        if os.environ.get("DISPLAY"):
            self._listen_for_hotkey()

    def stand(self) -> None:
        """Until the actuator has gone, and all is released."""
        self._actuator.ping()  # the first says that it is ready
        while not self._actuator.gone.wait(LOOK_PERIOD_S):
            with self._turn:
                self._look(time.monotonic())
        with self._turn:
            self._released = (held := held_file.read(self._held)).releases
            self._releaser.release(held)
            held_file.remove(self._brief.held_path)
        # After a death it goes on hearing stops, until there is another actuator to.
        leave_at = time.monotonic() + (0.0 if self._actuator.dismissed else DISCOVERY_S)
        while (now := time.monotonic()) < leave_at or self._releaser.due < math.inf:
            time.sleep(LOOK_PERIOD_S)
            with self._turn:
                self._publishers.look_up(now)
                self._releaser.poll(now)
        if held.releases:
            time.sleep(DELIVERY_S)
        self._publishers.close()

    def _look(self, now: float) -> None:
        self._publishers.look_up(now)
        held = held_file.read(self._held)
        if held.lapses_at != self._lapsed_at and now > held.lapses_at + HUNG_AFTER_S:
            self._lapsed_at = held.lapses_at
            self._releaser.zero([it for it in held.releases if isinstance(it, Drive)])
        if not (held.releases and self._stop_file.is_set):
            self._released = ()
        elif held.releases != self._released and not self._actuator.answers():
            self._release_for_stop()
        # An actuator that has woken may be driving again.
        self._releaser.poll(now, in_use=() if self._released else held.releases)

    def _release_for_stop(self) -> None:
        with self._turn:
            if (held := held_file.read(self._held)).releases != self._released:
                self._released = held.releases
                self._releaser.release(held)

    def _stop(self, by: str) -> bool:
        """Whether it has. Beside a living actuator, it could undo the `resume` that came next."""
        if self._actuator.answers():
            return False
        try:
            if warning := self._stop_file.set(by):
                _warn(warning)
        except BadInput as error:
            _warn(str(error))
            return False
        finally:
            self._release_for_stop()
        return True

    def _serve_stop(self, request: Any, response: Any) -> Any:
        home = Path(self._brief.settings.home)
        replaced = self._actuator.gone.is_set() and node_state.occupant(home, "actuator")
        stopped = not replaced and self._stop("the service")
        return Trigger.Response(success=True, message=STOPPED) if stopped else None

    def _listen_for_hotkey(self) -> None:
        from saccade_drivers.x11.human import HumanInput

        def relay(person: HumanInput) -> None:
            with contextlib.suppress(BadInput):
                for event in person.events():
                    if event == "hotkey":
                        self._stop("the hotkey")

        with contextlib.suppress(BadInput):  # the actuator warns of a display that is out of reach
            person = HumanInput(self._brief.settings.stop_hotkey)
            threading.Thread(target=relay, args=(person,), daemon=True).start()


def _respond_if_any(send_response: Callable[..., None], response: Any, header: Any) -> None:
    if response is not None:
        send_response(response, header)


def _warn(text: str) -> None:
    with contextlib.suppress(OSError):
        print(f"saccade: warning: guardian: {text}", file=sys.stderr)


def guard(briefing: int, held: int) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    brief = pickle.loads(os.pread(briefing, os.fstat(briefing).st_size, 0))
    with transport.ros_started(brief.settings.transport, peers=brief.settings.peers):
        ros = rclpy.create_node(
            "guardian",
            namespace=brief.settings.namespace,
            enable_rosout=False,
            start_parameter_services=False,
        )
        transport.prepare_for_a_kill()
        guardian, executor = _Guard(ros, brief, held), SingleThreadedExecutor()
        executor.add_node(ros)
        spinning = threading.Thread(target=executor.spin, daemon=True)
        spinning.start()
        guardian.stand()
        executor.shutdown()
        spinning.join(DELIVERY_S)
        ros.destroy_node()


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # the actuator has given the drivers' warnings
    guard(int(sys.argv[1]), int(sys.argv[2]))
