"""The Fast DDS profile: `loopback.xml`, with this process's port, sizes, peers and servers."""

import contextlib
import functools
import os
import re
import socket
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from saccade.ros.transport import discovery
from saccade_core.errors import BadInput

LOOPBACK = Path(__file__).with_name("loopback.xml")
XMLNS = "http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles"
LARGE = {"segment_size": 64 << 20, "maxMessageSize": 16 << 20}  # whole 1080p images
DISCARD_PORT = 9
OWN_PORTS = range(61000, 65000)  # above those that Linux hands out

# A peer that comes back is found within two seconds. The lease stays long, as a short one would
# have a busy host taken for dead.
_DISCOVERY = """<builtin><discovery_config>
<leaseAnnouncement><sec>2</sec><nanosec>0</nanosec></leaseAnnouncement>
</discovery_config><metatrafficUnicastLocatorList><locator/></metatrafficUnicastLocatorList>
<initialPeersList>{}</initialPeersList></builtin>"""
# It repairs a lost message in 50 ms, where the default takes 3 s.
_HEARTBEAT = "<times><{0}><sec>0</sec><nanosec>50000000</nanosec></{0}></times>"
_CLIENT = """<builtin><discovery_config>
<discoveryProtocol>SUPER_CLIENT</discoveryProtocol>
</discovery_config></builtin>"""
_TRANSPORT = (
    "<transport_descriptor><transport_id>{0}</transport_id><type>{0}</type>{1}"
    "</transport_descriptor>"
)
_ANY_PORT = "<listening_ports><port>0</port></listening_ports>"
_OTHER_TRANSPORTS = {"UDPv6": "", "TCPv4": _ANY_PORT, "TCPv6": _ANY_PORT}
_LOCATOR = "<locator><udpv4><address>{}</address></udpv4></locator>"
_SERVER_PREFIX = "44.53.{:02x}.5f.45.50.52.4f.53.49.4d.41"  # of the server with that id


_written: list[str] = []


@contextlib.contextmanager
def in_force(
    *, large: bool, peers: Sequence[str], found: discovery.Discovery, shared_memory: bool
) -> Iterator[None]:
    """In a real file: Fast DDS takes a path that it cannot resolve as leave to open up."""
    text = _tailored(large, peers, found, shared_memory)
    descriptor, path = tempfile.mkstemp(prefix="saccade-dds-", suffix=".xml")
    _written.append(path)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(text)
        os.environ[discovery.USER_PROFILE] = discovery.user_profile()
        os.environ[discovery.SKIP_FOLDER_PROFILES] = "1"  # or it would be loaded on top of ours
        _name(path)
        yield
    finally:
        discard()


def discard() -> None:
    """DDS reads it with the first node. The variable never names a file that is gone."""
    while _written:
        _name(str(LOOPBACK.resolve(strict=True)))
        Path(_written.pop()).unlink(missing_ok=True)


def _name(path: str) -> None:
    os.environ |= dict.fromkeys(discovery.PROFILE_VARIABLES, path)
    if _is_version_3():  # which warns of the older variable
        del os.environ[discovery.PROFILE_VARIABLES[0]]


@functools.cache
def _is_version_3() -> bool:
    """Kilted's. With it the library got another name, as did parts of a profile."""
    from rclpy.utilities import get_rmw_implementation_identifier

    get_rmw_implementation_identifier()  # which loads it
    return re.search(rb"/libfastdds[^/\s]*\.so", Path("/proc/self/maps").read_bytes()) is not None


def _tailored(
    large: bool, peers: Sequence[str], found: discovery.Discovery, shared_memory: bool
) -> bytes:
    root = ElementTree.fromstring(LOOPBACK.read_text().replace(f' xmlns="{XMLNS}"', ""))
    segment, udp = root.iter("transport_descriptor")
    for name, size_bytes in LARGE.items() if large else ():
        next(segment.iter(name)).text = str(size_bytes)
    heartbeat = _HEARTBEAT.format("heartbeat_period" if _is_version_3() else "heartbeatPeriod")
    next(root.iter("data_writer")).append(ElementTree.fromstring(heartbeat))
    rtps = next(root.iter("rtps"))
    if not shared_memory:
        in_use = next(rtps.iter("userTransports"))
        in_use.remove(in_use[0])
    if (offset := _own_port_offset()) > 0:
        port = ElementTree.SubElement(rtps, "port")
        ElementTree.SubElement(port, "offsetd3").text = str(offset)
    routes = dict(map(route_to, peers))
    for peer in found.peers:
        with contextlib.suppress(BadInput):  # the start has said so, and `stop` must still work
            routes.update([route_to(peer)])
    interfaces = next(udp.iter("interfaceWhiteList"))
    for own in sorted(set(routes.values()) - {"127.0.0.1"}):
        ElementTree.SubElement(interfaces, "address").text = own
    if far_server := found.has_far_server:
        udp.remove(interfaces)  # its clients may be behind any of them
    if routes or far_server:
        # A reflex must not wait for a socket that a dead link has filled.
        ElementTree.SubElement(udp, "non_blocking_send").text = "true"
    if found.server_list is not None:
        _add_servers(root, found.server_list)
    elif routes and not found.servers:
        locators = "".join(map(_LOCATOR.format, dict.fromkeys(("127.0.0.1", *routes))))
        rtps.append(ElementTree.fromstring(_DISCOVERY.format(locators)))
    root.set("xmlns", XMLNS)
    return bytes(ElementTree.tostring(root))


def _add_servers(root: ElementTree.Element, servers: ElementTree.Element) -> None:
    """Those of the user's profile. Fast DDS adds those of the variable itself."""
    builtin = ElementTree.fromstring(_CLIENT)
    builtin[0].append(_in_this_version_s_form(servers))
    next(root.iter("rtps")).append(builtin)
    for kind, details in _OTHER_TRANSPORTS.items():
        if servers.find(f".//{kind.lower()}") is not None:
            descriptor = ElementTree.fromstring(_TRANSPORT.format(kind, details))
            next(root.iter("transport_descriptors")).append(descriptor)
            ElementTree.SubElement(next(root.iter("userTransports")), "transport_id").text = kind


def _in_this_version_s_form(servers: ElementTree.Element) -> ElementTree.Element:
    """Version 3 lists bare locators, and version 2 puts them in a `RemoteServer`. Each refuses the
    whole of a profile with the other's form, and opens up."""
    converted = ElementTree.Element(servers.tag)
    if _is_version_3():
        converted.extend(servers.findall(".//locator"))
        return converted
    converted.extend(servers.findall("RemoteServer"))
    # A server's place is its id, as in ROS_DISCOVERY_SERVER.
    for place, locator in enumerate(servers.findall("locator")):
        server = ElementTree.SubElement(
            converted, "RemoteServer", prefix=_SERVER_PREFIX.format(place)
        )
        ElementTree.SubElement(server, "metatrafficUnicastLocatorList").append(locator)
    return converted


def _own_port_offset() -> int:
    """By default a new process takes over a dead one's port for data. Now and then a sender goes on
    writing into the dead one's shared memory of that number, for good, and the new one is deaf."""
    domain = os.environ.get("ROS_DOMAIN_ID", "")
    first_of_domain = 7400 + 250 * (int(domain) if domain.isdecimal() else 0)
    return OWN_PORTS[os.getpid() % len(OWN_PORTS)] - first_of_domain


def route_to(peer: str) -> tuple[str, str]:
    """Its address, and ours on the interface that leads there. No packet is sent to it."""
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.connect((peer, DISCARD_PORT))
            return probe.getpeername()[0], probe.getsockname()[0]
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise BadInput(f"the peer {peer} cannot be reached: {cause}. Check its name") from None
