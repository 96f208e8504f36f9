"""A robot that is found by a discovery server or a static peer."""

import json
import os
import subprocess
import sys

import pytest

from saccade.ros.transport import discovery, profile
from saccade_core.errors import BadInput
from testbed.discovery_server import PORT, as_ros_comes, client_profile, robot, server
from testbed.hosts import hosts  # noqa: F401
from testbed.robot_rules import gauge, rule

RULES = gauge("force", "/force", "data") + rule('force = ">50"', id="heard")
FAR = "10.213.0.2"


@pytest.fixture
def shell(monkeypatch, tmp_path):
    """Sets variables in an environment of the test's own, which has none of ROS's."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", as_ros_comes())
    return os.environ.update


def hearing(saccade, host, *options, **variables):
    words = ("run", "--rules", saccade.rules(RULES), "--glance", "off", "--compact", *options)
    run = saccade(*words, prefix=host.prefix, environment=as_ros_comes(**variables)).ready()
    run.until(lambda: [it for it in run.events("command") if it["rule"] == "heard"], 60)
    return run


def naming(saccade, address, by="variable"):
    """The variables that name a server: ROS's own, or a profile for that version of Fast DDS."""
    if by == "variable":
        return {"ROS_DISCOVERY_SERVER": f"{address}:{PORT}"}
    file = saccade.rules(client_profile(address, version=by), "client.xml")
    return {"FASTRTPS_DEFAULT_PROFILES_FILE": str(file)}


@pytest.mark.parametrize("by", ["variable", 2, 3])
def test_a_robot_on_this_host_s_server_is_heard_and_the_graph_stays_closed(saccade, hosts, by):  # noqa: F811
    edge, _ = hosts
    with server(edge), robot(edge, "/force", **naming(saccade, "127.0.0.1")):
        run = hearing(saccade, edge, **naming(saccade, "127.0.0.1", by))
        elsewhere = {"prefix": edge.prefix, "environment": as_ros_comes()}
        assert "armed" in saccade("arm", **elsewhere).finish().out
        assert "stopped" in saccade("stop", **elsewhere).finish().out
        run.interrupt()


@pytest.mark.parametrize("by", ["variable", 2, 3])
def test_a_robot_on_another_host_s_server_is_heard_and_cannot_arm(saccade, hosts, by):  # noqa: F811
    edge, workstation = hosts
    with server(workstation), robot(workstation, "/force", **naming(saccade, workstation.address)):
        run = hearing(saccade, edge, **naming(saccade, workstation.address, by))
        assert f"open to the network, to reach {workstation.address}" in run.err
        refused = saccade("arm", prefix=edge.prefix, environment=as_ros_comes()).finish(2)
        assert "open to the network" in refused.err
        run.interrupt()


def test_a_robot_that_is_a_static_peer_is_heard(saccade, hosts):  # noqa: F811
    edge, workstation = hosts
    with robot(workstation, "/force", ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST"):
        run = hearing(saccade, edge, ROS_STATIC_PEERS=workstation.address).interrupt()
    assert "open to the network" in run.err


@pytest.mark.parametrize(
    ("value", "far"),
    [
        ("127.0.0.1:11811", False),
        (";;localhost:11811;", False),
        (":11811", False),
        ("0.0.0.0", False),
        ("[::1]:11811", False),
        (f"127.0.0.1;{FAR}", True),
        (f"TCPv4:[{FAR}]:42100", True),
        ("UDPv6:[fd00:213::2]:11811", True),
    ],
)
def test_only_a_server_on_another_host_opens_the_graph(shell, value, far):
    shell(ROS_DISCOVERY_SERVER=value)
    found = discovery.read()
    found.check()
    assert found.servers and found.has_far_server == far


def test_the_environment_file_s_server_comes_first(shell, tmp_path):
    (tmp_path / "e.json").write_text(json.dumps({"ROS_DISCOVERY_SERVER": FAR}))
    shell(ROS_DISCOVERY_SERVER="127.0.0.1", FASTDDS_ENVIRONMENT_FILE="e.json")
    assert list(discovery.read().servers) == [FAR]


def test_a_server_that_is_no_host_is_refused_by_name(shell):
    shell(ROS_DISCOVERY_SERVER="a..b:11811")
    with pytest.raises(BadInput, match=r"ROS_DISCOVERY_SERVER names 'a\.\.b'"):
        discovery.read().check()


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}, "SUBNET"),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF"}, "OFF"),
        ({"ROS_LOCALHOST_ONLY": "1", "ROS_STATIC_PEERS": FAR}, "ROS_STATIC_PEERS"),
        ({"ROS_DISCOVERY_SERVER": "localhost", "ROS_SUPER_CLIENT": "False"}, "ROS_SUPER_CLIENT"),
        ({"FASTDDS_DEFAULT_PROFILES_FILE": "gone.xml"}, "gone.xml cannot be read"),
        ({"FASTDDS_BUILTIN_TRANSPORTS": "LARGE_DATA"}, "FASTDDS_BUILTIN_TRANSPORTS"),
        ({"ROS2_EASY_MODE": FAR}, "ROS2_EASY_MODE"),
        ({"RMW_IMPLEMENTATION": "rmw_zenoh_cpp", "ROS_STATIC_PEERS": FAR}, "ROS_STATIC_PEERS"),
        ({"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp", "CYCLONEDDS_URI": "<a/>"}, "CYCLONEDDS_URI"),
    ],
)
def test_what_is_not_followed_is_said(shell, variables, named):
    assert not list(discovery.read().notes(has_peers=False))
    shell(variables)
    notes = "\n".join(discovery.read().notes(has_peers=False))
    assert named in notes and "open to the network" not in notes


def test_cyclone_s_own_peers_are_followed(shell, tmp_path):
    (tmp_path / "c.xml").write_text(f'<!-- <Peer address="10.213.0.9"/> --><Peer address="{FAR}"/>')
    shell(RMW_IMPLEMENTATION="rmw_cyclonedds_cpp", CYCLONEDDS_URI=f"file://{tmp_path}/c.xml")
    assert list(discovery.read().peers) == [FAR]


def test_a_process_that_inherits_our_profile_still_finds_the_user_s_server(shell, tmp_path):
    (tmp_path / "client.xml").write_text(client_profile(FAR))
    shell(FASTDDS_DEFAULT_PROFILES_FILE="client.xml")
    read = discovery.PROFILE_VARIABLES[profile._is_version_3() :]  # which drops the older one
    for _ in range(2):
        with profile.in_force(large=False, peers=(), found=discovery.read(), shared_memory=True):
            ours = {os.environ[name] for name in read}
            assert len(ours) == 1 and "client.xml" not in ours
        assert list(discovery.read().servers) == [FAR]


def test_the_middleware_s_errors_stay_out_of_standard_output():
    script = "import rclpy; rclpy.init(); rclpy.create_node('n').destroy_node(); rclpy.shutdown()"
    faulty = dict.fromkeys(discovery.PROFILE_VARIABLES, str(profile.LOOPBACK))
    faulty["ROS_DISCOVERY_SERVER"] = "127.0.0.1:99999"
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | faulty, capture_output=True, check=False
    )
    assert b"Error" in done.stderr and not done.stdout
