"""Whether the graph is closed is read from its sockets.

Cyclone and Zenoh do not load here, so plain sockets stand in for theirs, bound as they bind them.
"""

import contextlib
import socket
import subprocess
import sys

import pytest

from saccade.ros.transport import sockets
from testbed.discovery_server import OPEN_PROFILE, as_ros_comes
from testbed.hosts import hosts  # noqa: F401

RUN = ("run", "--sensor", "stub", "--glance", "off", "--compact")
CYCLONE = """
import socket, sys
from saccade.ros import reachability
from saccade.ros.transport import sockets
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.bind(("", 7410))
udp.set_inheritable(True)
print(reachability.opening())
sockets.shut_out_other_hosts(multicast_only=False)
print(reachability.opening() or "closed", flush=True)
print(udp.recv(99).decode())
"""
SEND = """
import socket, sys
socket.socket(type=socket.SOCK_DGRAM).sendto(sys.argv[1].encode(), (sys.argv[2], 7410))
"""
ROUTER = """
import socket, sys
server = socket.create_server((sys.argv[1], 7447))
links = [socket.create_connection((address, 7447)) for address in sys.argv[2:]]
print(flush=True)
sys.stdin.read()
"""
SESSION = """
import contextlib, socket, sys
from saccade.ros import reachability
from saccade.ros.transport import sockets
with sockets.noting_routers(), contextlib.suppress(ConnectionError):
    link = socket.create_connection((sys.argv[1], 7447))
print(reachability.opening() or "closed")
"""


def python(host, script, *words, **variables):
    command = [*host.prefix, sys.executable, "-c", script, *words]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, env=as_ros_comes(**variables), text=True, **pipes)


def test_a_range_of_localhost_is_no_leave_to_arm(saccade, hosts):  # noqa: F811
    shell = as_ros_comes(SACCADE_TRANSPORT="system", ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    there = {"prefix": hosts[0].prefix, "environment": shell}
    assert "by its UDP socket on" in saccade(*RUN, "--arm", "--duration", 5, **there).finish(2).err
    run = saccade(*RUN, **there).ready()
    assert "by its UDP socket on" in saccade("arm", **there).finish(2).err
    run.interrupt()


def test_the_user_s_profiles_open_nothing(saccade, hosts, tmp_path, monkeypatch):  # noqa: F811
    edge, _ = hosts
    monkeypatch.chdir(tmp_path)
    for name in ("DEFAULT_FASTRTPS_PROFILES.xml", "mine.xml"):
        (tmp_path / name).write_text(OPEN_PROFILE)
    shell = as_ros_comes(FASTRTPS_DEFAULT_PROFILES_FILE="mine.xml")
    run = saccade(*RUN, "--arm", prefix=edge.prefix, environment=shell).ready()
    bound = subprocess.check_output([*edge.prefix, "ss", "-Hlnut"], text=True).splitlines()
    addresses = {line.split()[4].rpartition(":")[0] for line in bound}
    assert {"127.0.0.1"} <= addresses <= {"127.0.0.1", "239.255.0.1"}
    assert "DEFAULT_FASTRTPS_PROFILES.xml" in run.err and "mine.xml" in run.err
    run.interrupt()


def test_a_socket_on_every_address_is_closed_to_other_hosts_alone(hosts):  # noqa: F811
    edge, workstation = hosts
    with python(edge, CYCLONE) as node:
        assert node.stdout.readline() == "its UDP socket on 0.0.0.0:7410\n"
        assert node.stdout.readline() == "closed\n"
        for host, text in ((workstation, "far"), (edge, "near")):
            with python(host, SEND, text, edge.address) as sender:
                assert sender.wait() == 0
        assert node.stdout.readline() == "near\n"


@pytest.mark.parametrize(
    ("router", "dialled", "verdict"),
    [
        (["127.0.0.1"], "127.0.0.1", "closed"),
        (["0.0.0.0"], "127.0.0.1", "a router's TCP socket on 0.0.0.0:7447"),
        (["127.0.0.1", "10.213.0.2"], "127.0.0.1", "a router's TCP link to 10.213.0.2:7447"),
        (["127.0.0.1"], "10.213.0.2", "a router at 10.213.0.2:7447"),
        (["127.0.0.2"], "127.0.0.1", "none was there at the start"),
    ],
)
def test_zenoh_is_as_open_as_its_router(hosts, router, dialled, verdict):  # noqa: F811
    edge, workstation = hosts
    with python(workstation, ROUTER, workstation.address) as far:
        far.stdout.readline()
        with python(edge, ROUTER, *router) as near:
            near.stdout.readline()
            with python(edge, SESSION, dialled, RMW_IMPLEMENTATION="rmw_zenoh_cpp") as session:
                assert verdict in session.stdout.read()


def test_no_own_socket_is_missed_while_other_programs_close_theirs():
    churn = "import socket\nwhile True: [socket.create_server(('127.0.0.1', 0)) for _ in range(99)]"
    with contextlib.ExitStack() as stack:
        for _ in range(60):
            stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", churn])).kill)
        seen = (sum(it.status == "LISTEN" for it in sockets._own_sockets()) for _ in range(200))
        assert min(seen) >= 60
