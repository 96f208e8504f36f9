"""Two hosts on one machine: network namespaces joined by veth, each with its own /dev/shm."""

import contextlib
import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from testbed.desktop import eventually


class Host:
    def __init__(self, address, memory):
        self._memory = memory
        self.name, self.address = f"sac{secrets.token_hex(4)}", address
        # Fast DDS 3 takes a peer with its own machine id to be on this host, and sends to loopback.
        Path(memory, "machine-id").write_text(f"{secrets.token_hex(16)}\n")

    def ip(self, *words):
        subprocess.run(["ip", "-n", self.name, *words], check=True)

    def is_plugged_in(self):
        shown = subprocess.check_output(["ip", "-n", self.name, "link", "show", "cable"], text=True)
        return "state UP" in shown

    @property
    def prefix(self):
        """Runs a command there. `ip` gives it a mount namespace, and then becomes the command."""
        script = (
            f"set -e; mount --bind {self._memory} /dev/shm; "
            "[ ! -e /etc/machine-id ] || mount --bind /dev/shm/machine-id /etc/machine-id; "
            'exec "$@"'
        )
        return ["ip", "netns", "exec", self.name, "sh", "-c", script, "sh"]

    @contextlib.contextmanager
    def unplugged(self):
        self.ip("link", "set", "cable", "down")
        yield
        self.ip("link", "set", "cable", "up")


@pytest.fixture
def hosts():
    if not shutil.which("ip"):
        pytest.skip("ip is missing: sudo apt-get install iproute2")
    if os.geteuid():
        pytest.skip("making network namespaces takes root")
    with contextlib.ExitStack() as made:
        memories = (made.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")) for _ in "12")
        edge, workstation = pair = list(map(Host, ("10.213.0.1", "10.213.0.2"), memories))
        for host in pair:
            if subprocess.run(["ip", "netns", "add", host.name], check=False).returncode:
                pytest.skip("this container may not make network namespaces")
            made.callback(subprocess.run, ["ip", "netns", "del", host.name])
        edge.ip("link", "add", "cable", "type", "veth", "peer", "cable", "netns", workstation.name)
        for host in pair:
            host.ip("address", "add", f"{host.address}/24", "dev", "cable")
            host.ip("link", "set", "lo", "up")
            host.ip("link", "set", "cable", "up")
        # DDS lists the interfaces once, and leaves out any that is still coming up.
        eventually(lambda: all(host.is_plugged_in() for host in pair), 30)
        yield pair


def wrong_clocks(folder):
    """Runs a command with its monotonic clock a day ahead, and its wall clock years behind."""
    library, source = folder / "wrong_clock.so", Path(__file__).with_name("wrong_clock.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return ["unshare", "--time", "--monotonic", "86400", "env", f"LD_PRELOAD={library}"]
