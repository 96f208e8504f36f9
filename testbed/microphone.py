"""A private PulseAudio server with a virtual microphone, for benchmarks and tests."""

import os
import subprocess
import time
from pathlib import Path

from saccade_core.errors import Unavailable

# Without `norewinds` the sink renders two seconds at a time, and a new sound loses its start.
_MODULES = """\
load-module module-native-protocol-unix socket={socket} auth-anonymous=1
load-module module-null-sink sink_name=room rate=48000 channels=2 norewinds=1
load-module module-remap-source master=room.monitor source_name=microphone
set-default-sink room
set-default-source microphone
"""
# All of ALSA's configuration, so that a test can reach no real device.
_ALSA = 'pcm.default {{ type pulse server "unix:{socket}" }}\n'


class VirtualMicrophone:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._socket = folder / "native"
        (folder / "modules.pa").write_text(_MODULES.format(socket=self._socket))
        (folder / "alsa.conf").write_text(_ALSA.format(socket=self._socket))
        (folder / "client.conf").write_text("autospawn = no\n")
        self.environment = {
            "PULSE_SERVER": f"unix:{self._socket}",
            "PULSE_RUNTIME_PATH": str(folder),
            "PULSE_STATE_PATH": str(folder),
            "PULSE_COOKIE": str(folder / "cookie"),
            "PULSE_CLIENTCONFIG": str(folder / "client.conf"),
            "ALSA_CONFIG_PATH": str(folder / "alsa.conf"),
        }
        self.server: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Also after `stop`, as a server that comes back."""
        command = ["pulseaudio", "-n", "-F", str(self._folder / "modules.pa"), "--daemonize=no"]
        command += ["--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm", "--realtime=no"]
        # With no D-Bus to find, it cannot collide with the desktop's own server.
        private = {"HOME": str(self._folder), "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
        log = self._folder / "log"
        with log.open("w") as output:
            environment = os.environ | self.environment | private
            self.server = subprocess.Popen(command, env=environment, stderr=output)
        deadline = time.monotonic() + 30
        while self._client("pactl", "get-default-source").stdout.strip() != "microphone":
            if self.server.poll() is not None or time.monotonic() > deadline:
                raise Unavailable(f"PulseAudio did not start: {log.read_text()}")
            time.sleep(0.05)

    def stop(self) -> None:
        if self.server:
            self.server.kill()
            self.server.wait()

    def play(self, path: Path) -> None:
        """Returns when the microphone has heard all of it."""
        played = self._client("paplay", "--latency-msec=200", str(path))
        if played.returncode:
            raise Unavailable(f"paplay failed: {played.stderr}")

    def _client(self, *command: str) -> "subprocess.CompletedProcess[str]":
        environment = os.environ | self.environment
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
