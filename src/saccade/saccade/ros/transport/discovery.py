"""Where the user's ROS environment says that other nodes are: its peers and discovery servers.

`transport: loopback` follows those, and has a line for each thing that it does not follow.
"""

import contextlib
import ipaddress
import json
import os
import re
import socket
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from saccade_core.errors import BadInput

SERVER, PEERS, RANGE = "ROS_DISCOVERY_SERVER", "ROS_STATIC_PEERS", "ROS_AUTOMATIC_DISCOVERY_RANGE"
SUPER_CLIENT, LOCALHOST_ONLY = "ROS_SUPER_CLIENT", "ROS_LOCALHOST_ONLY"
ENVIRONMENT_FILE, EASY_MODE = "FASTDDS_ENVIRONMENT_FILE", "ROS2_EASY_MODE"
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
FOLDER_PROFILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
SKIP_FOLDER_PROFILES = "SKIP_DEFAULT_XML_FILE"
CYCLONE_URI = "CYCLONEDDS_URI"
# The profile that ours has displaced, for the processes that inherit ours.
USER_PROFILE = "_SACCADE_USER_PROFILE"
OWN_PROFILE = re.compile(r"/saccade-dds-\w+\.xml$|/saccade/ros/transport/loopback\.xml$")

_FILES = (*PROFILE_VARIABLES, USER_PROFILE, ENVIRONMENT_FILE, "ZENOH_SESSION_CONFIG_URI")
VARIABLES = (
    *(SERVER, PEERS, RANGE, SUPER_CLIENT, LOCALHOST_ONLY, EASY_MODE, CYCLONE_URI, *_FILES),
    *("RMW_IMPLEMENTATION", "FASTDDS_BUILTIN_TRANSPORTS", "ZENOH_CONFIG_OVERRIDE"),
)
_SERVER_ENTRY = re.compile(
    r"(?:(?:UDP|TCP)v[46]:)?\[(?P<bracketed>[^\]]*)\](?::\d+)?"
    r"|(?P<plain>[\w.-]*)(?::\d+)?|(?P<ipv6>[0-9a-fA-F:]+)"
)
_CYCLONE_PEER = re.compile(r"""<Peer\s[^>]*address=["'](?:\w+/)?([\w.-]+)""", re.IGNORECASE)


@dataclass
class Discovery:
    peers: dict[str, str] = field(default_factory=dict)  # each host, and what has named it
    servers: dict[str, str] = field(default_factory=dict)
    server_list: ElementTree.Element | None = None  # as the user's profile has it
    unfollowed: list[str] = field(default_factory=list)

    @property
    def has_far_server(self) -> bool:
        return any(map(is_far, self.servers))

    def check(self) -> None:
        for host, origin in (self.peers | self.servers).items():
            if not _addresses(host):
                raise BadInput(f"{origin} names {host!r}, which has no address: check its name")

    def notes(self, *, has_peers: bool) -> Iterator[str]:
        """For the start of a run. `has_peers` is whether the settings name any."""
        far = [f"{h} ({by})" for h, by in (self.peers | self.servers).items() if is_far(h)]
        if far:
            yield f"the graph is open to the network, to reach {', '.join(far)}"
        elif os.environ.get(RANGE) == "SUBNET" and not has_peers and middleware() != "zenoh":
            yield (
                f"{RANGE}=SUBNET is not followed, and the graph is closed to other hosts: "
                "name one with --peer, or set SACCADE_TRANSPORT=system"
            )
        for host, origin in self.servers.items():
            yield f"the nodes find each other only while the server at {host} is up ({origin})"
        for what in self.unfollowed:
            yield f"{what}. SACCADE_TRANSPORT=system leaves ROS as you have set it"


def middleware() -> str:
    """`fastrtps`, `cyclonedds`, `zenoh` or another's name."""
    return re.sub(r"^rmw_|(_dynamic)?_cpp$", "", os.environ.get("RMW_IMPLEMENTATION") or "fastrtps")


def read() -> Discovery:
    """It gives the same in a process that has inherited a confined environment."""
    found = Discovery()
    if middleware() == "zenoh":
        names = (name for name in (SERVER, PEERS, LOCALHOST_ONLY) if os.environ.get(name))
        found.unfollowed += [f"{name} means nothing to Zenoh" for name in names]
        return found
    if os.environ.get(RANGE) == "OFF":
        found.unfollowed.append(f"{RANGE}=OFF is not followed, as the nodes must find each other")
    peers = [it.strip() for it in os.environ.get(PEERS, "").split(";") if it.strip()]
    if peers and ignores_static_peers():
        found.unfollowed.append(f"{PEERS} is void beside {LOCALHOST_ONLY}=1 or {RANGE}=OFF")
    else:
        found.peers |= dict.fromkeys(peers, PEERS)
    if middleware() == "fastrtps":
        _read_fast_dds(found)
    elif os.environ.get(SERVER):
        found.unfollowed.append(f"{SERVER} means nothing to any middleware but Fast DDS")
    if middleware() == "cyclonedds" and (uri := os.environ.get(CYCLONE_URI)):
        found.peers |= dict.fromkeys(_cyclone_peers(uri), CYCLONE_URI)
        if not any(map(is_far, found.peers)):
            found.unfollowed.append(f"{CYCLONE_URI} opens the graph only to a peer that is named")
    return found


def ignores_static_peers() -> bool:
    """As ROS itself does."""
    return os.environ.get(LOCALHOST_ONLY) == "1" or os.environ.get(RANGE) == "OFF"


def user_profile() -> str:
    named = [os.environ[name] for name in PROFILE_VARIABLES if os.environ.get(name)]
    theirs = [path for path in named if not OWN_PROFILE.search(path)]
    return os.path.abspath(theirs[0]) if theirs else os.environ.get(USER_PROFILE, "") * bool(named)  # noqa: PTH100


def environment() -> dict[str, str]:
    """What a command in any shell and folder needs, to find the nodes of this environment."""
    given = {name: os.environ[name] for name in VARIABLES if os.environ.get(name)}
    return given | {name: str(Path(given[name]).absolute()) for name in _FILES if name in given}


def adopt(theirs: Mapping[str, str]) -> None:
    for name in VARIABLES:
        os.environ.pop(name, None)
    os.environ.update(theirs)


def is_far(host: str) -> bool:
    return not all(map(is_loopback, _addresses(host)))


def is_loopback(address: str) -> bool:
    parsed = ipaddress.ip_address(address.partition("%")[0])
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_loopback


def _addresses(host: str) -> list[str]:
    if host in ("", "0.0.0.0", "::"):  # which Fast DDS reads as this host
        return ["127.0.0.1"]
    try:
        return [str(found[4][0]) for found in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError):
        return []


def _read_fast_dds(found: Discovery) -> None:
    servers, origin = os.environ.get(SERVER, ""), SERVER
    if file := os.environ.get(ENVIRONMENT_FILE):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):  # as Fast DDS does
            servers, origin = str(json.loads(Path(file).read_bytes())[SERVER]), file
    for entry in filter(None, map(str.strip, servers.split(";"))):
        parts = _SERVER_ENTRY.fullmatch(entry)
        found.servers[next(filter(None, parts.groups()), "localhost") if parts else entry] = origin
    if path := user_profile():
        _read_profile(found, path)
    if os.environ.get(SKIP_FOLDER_PROFILES) != "1":
        found.unfollowed += [
            f"{name} in the working folder is not loaded: for its discovery servers and peers, "
            f"name it in {PROFILE_VARIABLES[0]}"
            for name in FOLDER_PROFILES
            if os.path.isfile(name) and os.path.abspath(name) != path  # noqa: PTH100, PTH113
        ]
    names = (name for name in (EASY_MODE, "FASTDDS_BUILTIN_TRANSPORTS") if os.environ.get(name))
    found.unfollowed += [f"{name} is not followed" for name in names]
    if found.servers and os.environ.get(SUPER_CLIENT, "").lower() in ("false", "0"):
        found.unfollowed.append(f"{SUPER_CLIENT} is turned on, as topics are looked up by name")


def _read_profile(found: Discovery, path: str) -> None:
    try:
        root = ElementTree.parse(path).getroot()
    except (OSError, ElementTree.ParseError) as error:
        cause = getattr(error, "strerror", None) or error
        found.unfollowed.append(f"the DDS profile {path} cannot be read ({cause})")
        return
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    for builtin in root.findall(".//participant[@is_default_profile='true']/rtps/builtin")[-1:]:
        peers = _hosts(builtin.find("initialPeersList"))
        found.peers |= {host: path for host in peers if not _is_multicast(host)}
        servers = builtin.find("discovery_config/discoveryServersList")
        if hosts := _hosts(servers):  # they come before the variable's, as in Fast DDS
            found.servers, found.server_list = dict.fromkeys(hosts, path), servers
    found.unfollowed.append(f"of the DDS profile {path}, only discovery servers and peers are used")


def _hosts(locators: ElementTree.Element | None) -> list[str]:
    return [] if locators is None else [(it.text or "").strip() for it in locators.iter("address")]


def _is_multicast(host: str) -> bool:
    return any(ipaddress.ip_address(it.partition("%")[0]).is_multicast for it in _addresses(host))


def _cyclone_peers(uri: str) -> list[str]:
    """The variable is a list of files and of pieces of XML."""
    texts = [uri]
    for part in uri.split(","):
        with contextlib.suppress(OSError, ValueError):
            texts.append(Path(part.strip().removeprefix("file://")).read_text("utf-8"))
    hosts = _CYCLONE_PEER.findall(re.sub(r"(?s)<!--.*?-->", "", "".join(texts)))
    return [host for host in hosts if not _is_multicast(host)]
