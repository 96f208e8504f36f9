"""Fast DDS's own discovery server, and a robot in a process that knows nothing of the agent.

Both listen on every interface, as they come: run them on one of `testbed.hosts`.
"""

import contextlib
import os
import signal
import subprocess
import sys

from saccade.ros.transport import discovery

PORT = 11811
_ROBOT = """
import rclpy, sys
from std_msgs.msg import Float64
rclpy.init()
node = rclpy.create_node("robot")
force = node.create_publisher(Float64, sys.argv[1], 1)
node.create_timer(0.2, lambda: force.publish(Float64(data=99.0)))
rclpy.spin(node)
"""
_PROFILE = """<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles"><profiles>
<participant profile_name="lab" is_default_profile="true"><rtps>{}</rtps></participant>
</profiles></dds>"""
_CLIENT = """<builtin><discovery_config><discoveryProtocol>CLIENT</discoveryProtocol>
<discoveryServersList>{}</discoveryServersList></discovery_config></builtin>"""
_LOCATOR = "<locator><udpv4><address>{}</address><port>{}</port></udpv4></locator>"
_REMOTE_SERVER = """<RemoteServer prefix="44.53.00.5f.45.50.52.4f.53.49.4d.41">
<metatrafficUnicastLocatorList>{}</metatrafficUnicastLocatorList></RemoteServer>"""
OPEN_PROFILE = _PROFILE.format("<useBuiltinTransports>true</useBuiltinTransports>")


def client_profile(address, version=2):
    """As that version of Fast DDS wants it: Jazzy has 2, and Kilted 3."""
    locator = _LOCATOR.format(address, PORT)
    servers = _REMOTE_SERVER.format(locator) if version == 2 else locator
    return _PROFILE.format(_CLIENT.format(servers))


def as_ros_comes(**variables):
    """The environment of a shell in which nothing but these has been set."""
    unset = (*discovery.VARIABLES, discovery.SKIP_FOLDER_PROFILES)
    return {name: it for name, it in os.environ.items() if name not in unset} | variables


def server(host):
    words = ["fastdds", "discovery", "-i", "0", "-p", str(PORT)]
    return _running([*host.prefix, *words], as_ros_comes())


def robot(host, topic, **variables):
    return _running([*host.prefix, sys.executable, "-c", _ROBOT, topic], as_ros_comes(**variables))


@contextlib.contextmanager
def _running(command, environment):
    """In a process group, as `fastdds` leaves the work to a child."""
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, process_group=0
    ) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)
