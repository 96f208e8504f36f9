"""Checks the machine itself: ROS, its transport, memory, display, devices and disk."""

import os
import secrets
import shutil
import signal
import time
from collections.abc import Iterator
from pathlib import Path

from saccade import plugged_in
from saccade.checkup.findings import Finding, Status, trouble
from saccade.settings import Settings
from saccade_core.errors import BadInput
from saccade_drivers import extras

DISTRO = "jazzy"
HEAR_WITHIN_S = 20.0
SHARED_MEMORY = Path("/dev/shm")
LEAST_SHARED_BYTES = 16 << 20
LEAST_DISK_BYTES, ENOUGH_DISK_BYTES = 200 << 20, 2 << 30
NEED_A_DISPLAY = frozenset({"screen", "key", "mouse", "app", "clip"})


def ros(settings: Settings) -> Iterator[Finding]:
    try:
        from rclpy.utilities import get_rmw_implementation_identifier
        from saccade_msgs.msg import Observation  # noqa: F401
    except ImportError as error:
        fix = "start it as bin/saccade, or source ROS 2 Jazzy and the built workspace"
        yield Finding("ros", Status.FAIL, str(error).partition("\n")[0], fix)
        return
    distro = os.environ.get("ROS_DISTRO") or DISTRO
    found = f"{distro}, on {get_rmw_implementation_identifier()}"
    if distro != DISTRO:
        yield Finding(
            "ros", Status.WARN, found, "source Jazzy, or no ROS at all: no other is tested"
        )
    else:
        yield Finding(
            "ros", Status.OK, found + ("" if shutil.which("ros2") else ", without `ros2`")
        )


def transport(settings: Settings) -> Iterator[Finding]:
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    if not (domain.isdecimal() and int(domain) <= 232):
        yield Finding("transport", Status.FAIL, f"ROS_DOMAIN_ID is {domain}", "set it to 0 to 232")
        return
    from saccade.transport import discovery

    found = discovery.read()
    if settings.transport == "loopback":
        for note in found.notes(has_peers=bool(settings.peers)):
            yield Finding("transport", Status.NOTE, note, "docs/machines.md has the choices")
    passed, way_in = _trial(settings)
    passes = f"a message passes between two processes, in domain {domain}"
    if not passed:
        fix = "let UDP pass on 127.0.0.1 (`ip link set lo up`, the firewall); check any DDS profile"
        if found.servers:
            fix = f"start the discovery server at {', '.join(found.servers)}, or stop naming it"
        yield Finding("transport", Status.FAIL, "no message passes between two processes", fix)
    elif way_in:
        fix = "to arm it so, turn SROS2 on or pass --arm-on-open-network (docs/machines.md)"
        yield Finding("transport", Status.WARN, f"{passes}; open to other hosts, by {way_in}", fix)
    else:
        yield Finding("transport", Status.OK, f"{passes}; closed to other hosts")


def _trial(settings: Settings) -> tuple[bool, str]:
    """Whether a message passes, and any way in for another host."""
    topic = f"/_saccade_doctor_{secrets.token_hex(4)}"
    if not (talker := os.fork()):
        try:
            _exchange(settings, topic, talks=True)
        finally:
            os._exit(0)
    try:
        return _exchange(settings, topic, talks=False)
    finally:
        os.kill(talker, signal.SIGTERM)
        os.waitpid(talker, 0)


def _exchange(settings: Settings, topic: str, *, talks: bool) -> tuple[bool, str]:
    import rclpy
    from std_msgs.msg import Empty

    from saccade import exposure
    from saccade.transport import prepare_for_a_kill, ros_started

    done: list[object] = []
    signal.signal(signal.SIGTERM, lambda *_: done.append(None))  # a clean end frees its memory
    with ros_started(settings.transport, peers=settings.peers):
        name = f"{topic[1:]}_{os.getpid()}"
        node = rclpy.create_node(name, enable_rosout=False, start_parameter_services=False)
        prepare_for_a_kill()
        if talks:
            publisher = node.create_publisher(Empty, topic, 1)
            node.create_timer(0.05, lambda: publisher.publish(Empty()))
        else:
            node.create_subscription(Empty, topic, done.append, 1)
        deadline = time.monotonic() + HEAR_WITHIN_S
        while not done and time.monotonic() < deadline:
            rclpy.spin_once(node, timeout_sec=0.05)
        way_in = exposure.opening()
        node.destroy_node()
    return any(it is not None for it in done), way_in


def shared_memory(settings: Settings) -> Iterator[Finding]:
    from saccade.transport import ROOM_FOR_LARGE_BYTES

    check = "shared-memory"
    fix = (
        "give a container --shm-size=256m; with no ROS program running, "
        f"remove what killed ones left: rm {SHARED_MEMORY}/fastrtps_*"
    )
    if not os.access(SHARED_MEMORY, os.W_OK):
        mount = f"sudo mount -t tmpfs -o mode=1777 tmpfs {SHARED_MEMORY}"
        yield Finding(check, Status.FAIL, f"{SHARED_MEMORY} cannot be written", mount)
        return
    free = shutil.disk_usage(SHARED_MEMORY).free
    found = f"{_size(free)} free in {SHARED_MEMORY}"
    if free < LEAST_SHARED_BYTES:
        yield Finding(check, Status.FAIL, found, fix)
    elif free <= ROOM_FOR_LARGE_BYTES:
        yield Finding(check, Status.WARN, f"{found}, so large frames may be dropped", fix)
    else:
        yield Finding(check, Status.OK, found)


def display(settings: Settings) -> Iterator[Finding]:
    needed = any(spec.partition(":")[0] in NEED_A_DISPLAY for spec in settings.sensor)
    try:
        from saccade_drivers.wayland.session import USE_X11, on_wayland
        from saccade_drivers.x11.connection import connect, disconnect
    except ModuleNotFoundError as error:
        fix = f"run {extras.install_command('desktop')}"
        yield Finding("display", Status.FAIL if needed else Status.NOTE, str(error), fix)
        return
    if on_wayland():
        found = "Wayland, where only a wlroots compositor lets the screen and keys be used"
        yield Finding("display", Status.WARN if needed else Status.NOTE, found, USE_X11)
        return
    try:
        server = connect()
    except BadInput as error:
        yield trouble("display", Status.FAIL if needed else Status.NOTE, error, "set DISPLAY")
        return
    wanted = ("XTEST", "DAMAGE", "MIT-SHM", "XInputExtension", "XFIXES")
    lacking = ", ".join(name for name in wanted if not server.query_extension(name))
    disconnect(server)
    found = f"X11 at {os.environ['DISPLAY']}"
    if lacking:
        fix = "turn that on in the X server: reflexes are slow or cannot act without"
        yield Finding("display", Status.WARN, f"{found} lacks {lacking}", fix)
    else:
        yield Finding("display", Status.OK, found)


def devices(settings: Settings) -> Iterator[Finding]:
    counts = []
    for section in plugged_in.SECTIONS:
        found, obstacle = plugged_in.find(section, settings)
        counts.append(f"{section} {len(found)}")
        if obstacle and section != "Monitors":  # of which the display's check tells
            yield trouble("devices", Status.NOTE, f"{section}: {obstacle}", "see docs/controls.md")
    yield Finding("devices", Status.OK, ", ".join(counts))


def disk(settings: Settings) -> Iterator[Finding]:
    home = Path(settings.home)
    nearest = next(it for it in (home / "bags", home, *home.parents) if os.path.lexists(it))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        found = f"{nearest} is no folder that this user can write to"
        yield Finding("disk", Status.FAIL, found, "choose another --home, or change its owner")
        return
    free = shutil.disk_usage(nearest).free
    found = f"{_size(free)} free for {home / 'bags'}"
    if free >= ENOUGH_DISK_BYTES:
        yield Finding("disk", Status.OK, found)
    else:
        status = Status.FAIL if free < LEAST_DISK_BYTES else Status.WARN
        yield Finding("disk", status, found, "delete old bags, or choose a --home on a larger disk")


def _size(size_bytes: int) -> str:
    return f"{size_bytes / 1e9:.1f} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:.0f} MB"
