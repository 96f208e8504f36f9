"""Starts ROS in this process, with DDS tuned, and kept to loopback and the hosts that are named."""

import contextlib
import ctypes
import os
import shutil
from collections.abc import Iterator, Sequence

from saccade.ros.transport import discovery, profile, security, sockets
from saccade.ros.transport import segments as segments
from saccade_core.errors import BadInput

ROOM_FOR_LARGE_BYTES = 192 << 20  # a container's default 64 MB of /dev/shm gets the small profile
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
CYCLONE_WITHOUT_MULTICAST = (
    "<CycloneDDS><Domain><General><AllowMulticast>false</AllowMulticast></General></Domain>"
    "</CycloneDDS>"
)

_closed = False  # whether this process is to shut other hosts out, once DDS has its sockets


@contextlib.contextmanager
def ros_started(
    transport: str,
    arguments: Sequence[str] = (),
    *,
    large_messages: bool = False,
    shared_memory: bool = False,
    peers: Sequence[str] = (),
) -> Iterator[None]:
    """Starts ROS, and shuts it down after. Signals are left to the caller.

    Ask for `shared_memory` only to carry raw pictures. With it, Fast DDS can block a send for a
    second, with the interpreter's lock held, whenever any reader has stalled or been killed.
    """
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    if large_messages:
        # Otherwise glibc maps and unmaps each large image, which triples its delay.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(M_TRIM_THRESHOLD, 256 << 20)
    segments.sweep()
    if security.is_secured():
        os.environ.setdefault("ROS_SECURITY_ENCLAVE_OVERRIDE", security.ENCLAVE)
    os.environ[discovery.SUPER_CLIENT] = "TRUE"  # a plain client cannot look a topic up by name
    confined = _confined(large_messages, shared_memory, peers)
    with confined if transport == "loopback" else contextlib.nullcontext():
        on_zenoh = discovery.middleware() == "zenoh"
        no_log_files = ["--ros-args", "--disable-external-lib-logs"]
        with sockets.noting_routers() if on_zenoh else contextlib.nullcontext():
            rclpy.init(
                args=[*arguments, *no_log_files], signal_handler_options=SignalHandlerOptions.NO
            )
        try:
            yield
        finally:
            rclpy.shutdown()


def is_closed() -> bool:
    """Whether this process has started DDS for this host alone."""
    return _closed


def prepare_for_a_kill() -> None:
    """So that one leaves nothing behind for long. Call it after each participant's first node.

    DDS has bound its sockets by then, so this is also when a closed graph's are filtered.
    """
    if _closed:
        sockets.shut_out_other_hosts(multicast_only=discovery.middleware() == "fastrtps")
    segments.mark()
    profile.discard()


def check_security(transport: str) -> None:
    """So that missing keys are one message, and not a traceback from every node."""
    import rclpy

    try:
        with ros_started(transport):
            rclpy.create_node("_saccade", namespace="saccade", enable_rosout=False).destroy_node()
    except RuntimeError as error:
        cause = " ".join(str(error).partition(", at ")[0].split())
        raise BadInput(
            f"SROS2 is enforced, and cannot start ({cause}): see docs/guides/machines.md"
        ) from None


@contextlib.contextmanager
def _confined(large_messages: bool, shared_memory: bool, peers: Sequence[str]) -> Iterator[None]:
    global _closed  # noqa: PLW0603
    found, middleware = discovery.read(), discovery.middleware()
    if discovery.ignores_static_peers():
        os.environ.pop(discovery.PEERS, None)
    for unfollowed in (discovery.LOCALHOST_ONLY, discovery.EASY_MODE):
        os.environ.pop(unfollowed, None)
    named = (*peers, *found.peers, *found.servers)
    _closed = middleware in ("fastrtps", "cyclonedds") and not any(map(discovery.is_far, named))
    if middleware != "fastrtps":
        os.environ[discovery.RANGE] = "LOCALHOST"
        os.environ[discovery.PEERS] = ";".join(dict.fromkeys((*peers, *found.peers)))
        uri = os.environ.get(discovery.CYCLONE_URI)
        if _closed and uri and not uri.endswith(CYCLONE_WITHOUT_MULTICAST):
            os.environ[discovery.CYCLONE_URI] = f"{uri},{CYCLONE_WITHOUT_MULTICAST}"
        yield
        return
    large = large_messages and shutil.disk_usage("/dev/shm").free > ROOM_FOR_LARGE_BYTES
    # Any other range would have rmw replace the profile's transports with its own.
    os.environ[discovery.RANGE] = "SYSTEM_DEFAULT"
    with profile.in_force(large=large, shared_memory=shared_memory, peers=peers, found=found):
        yield
