"""Checks the machine itself: ROS, its transport, memory, display, devices and disk."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from saccade.cli import attached_devices
from saccade.cli.doctor.findings import CheckResult, CheckStatus, problem_finding
from saccade.settings import Settings
from saccade_core.errors import BadInput
from saccade_drivers import extras

TESTED_DISTROS = ("jazzy", "kilted")
SHARED_MEMORY = Path("/dev/shm")
LEAST_SHARED_BYTES = 16 << 20
LEAST_DISK_BYTES, ENOUGH_DISK_BYTES = 200 << 20, 2 << 30
NEED_A_DISPLAY = frozenset({"screen", "key", "mouse", "app", "clip"})


def ros(settings: Settings) -> Iterator[CheckResult]:
    try:
        from saccade_msgs.msg import Observation  # noqa: F401

        from saccade.ros.self_test import middleware
    except ImportError as error:
        fix = "start it as bin/saccade, or source ROS 2 Jazzy and the built workspace"
        yield CheckResult("ros", CheckStatus.FAIL, str(error).partition("\n")[0], fix)
        return
    distro = os.environ.get("ROS_DISTRO") or TESTED_DISTROS[0]
    found = f"{distro}, on {middleware()}"
    if distro not in TESTED_DISTROS:
        fix = "source Jazzy or Kilted, or no ROS at all: no other is tested"
        yield CheckResult("ros", CheckStatus.WARN, found, fix)
    else:
        yield CheckResult(
            "ros", CheckStatus.OK, found + ("" if shutil.which("ros2") else ", without `ros2`")
        )


def transport(settings: Settings) -> Iterator[CheckResult]:
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    if not (domain.isdecimal() and int(domain) <= 232):
        yield CheckResult(
            "transport", CheckStatus.FAIL, f"ROS_DOMAIN_ID is {domain}", "set it to 0 to 232"
        )
        return
    from saccade.ros.self_test import pass_a_message
    from saccade.ros.transport import discovery

    found = discovery.read()
    if settings.transport == "loopback":
        for note in found.notes(has_peers=bool(settings.peers)):
            yield CheckResult(
                "transport", CheckStatus.NOTE, note, "docs/guides/machines.md has the choices"
            )
    passed, way_in = pass_a_message(settings)
    passes = f"a message passes between two processes, in domain {domain}"
    if not passed:
        fix = "let UDP pass on 127.0.0.1 (`ip link set lo up`, the firewall); check any DDS profile"
        if found.servers:
            fix = f"start the discovery server at {', '.join(found.servers)}, or stop naming it"
        yield CheckResult(
            "transport", CheckStatus.FAIL, "no message passes between two processes", fix
        )
    elif way_in:
        fix = "to arm it so, turn SROS2 on or pass --arm-on-open-network (docs/guides/machines.md)"
        yield CheckResult(
            "transport", CheckStatus.WARN, f"{passes}; open to other hosts, by {way_in}", fix
        )
    else:
        yield CheckResult("transport", CheckStatus.OK, f"{passes}; closed to other hosts")


def shared_memory(settings: Settings) -> Iterator[CheckResult]:
    from saccade.ros.transport import ROOM_FOR_LARGE_BYTES

    check = "shared-memory"
    fix = (
        "give a container --shm-size=256m; with no ROS program running, "
        f"remove what killed ones left: rm {SHARED_MEMORY}/fastrtps_*"
    )
    if not os.access(SHARED_MEMORY, os.W_OK):
        mount = f"sudo mount -t tmpfs -o mode=1777 tmpfs {SHARED_MEMORY}"
        yield CheckResult(check, CheckStatus.FAIL, f"{SHARED_MEMORY} cannot be written", mount)
        return
    free = shutil.disk_usage(SHARED_MEMORY).free
    found = f"{_size(free)} free in {SHARED_MEMORY}"
    if free < LEAST_SHARED_BYTES:
        yield CheckResult(check, CheckStatus.FAIL, found, fix)
    elif free <= ROOM_FOR_LARGE_BYTES:
        yield CheckResult(check, CheckStatus.WARN, f"{found}, so large frames may be dropped", fix)
    else:
        yield CheckResult(check, CheckStatus.OK, found)


def display(settings: Settings) -> Iterator[CheckResult]:
    needed = any(spec.partition(":")[0] in NEED_A_DISPLAY for spec in settings.sensor)
    try:
        from saccade_drivers.wayland.session import USE_X11, on_wayland
        from saccade_drivers.x11.connection import connect, disconnect
    except ModuleNotFoundError as error:
        fix = f"run {extras.install_command('desktop')}"
        yield CheckResult(
            "display", CheckStatus.FAIL if needed else CheckStatus.NOTE, str(error), fix
        )
        return
    if on_wayland():
        found = "Wayland, where only a wlroots compositor lets the screen and keys be used"
        yield CheckResult(
            "display", CheckStatus.WARN if needed else CheckStatus.NOTE, found, USE_X11
        )
        return
    try:
        server = connect()
    except BadInput as error:
        yield problem_finding(
            "display", CheckStatus.FAIL if needed else CheckStatus.NOTE, error, "set DISPLAY"
        )
        return
    wanted = ("XTEST", "DAMAGE", "MIT-SHM", "XInputExtension", "XFIXES")
    lacking = ", ".join(name for name in wanted if not server.query_extension(name))
    disconnect(server)
    found = f"X11 at {os.environ['DISPLAY']}"
    if lacking:
        fix = "turn that on in the X server: reflexes are slow or cannot act without"
        yield CheckResult("display", CheckStatus.WARN, f"{found} lacks {lacking}", fix)
    else:
        yield CheckResult("display", CheckStatus.OK, found)


def devices(settings: Settings) -> Iterator[CheckResult]:
    counts = []
    for section in attached_devices.SECTIONS:
        found, obstacle = attached_devices.find(section, settings)
        counts.append(f"{section} {len(found)}")
        if obstacle and section != "Monitors":  # of which the display's check tells
            yield problem_finding(
                "devices",
                CheckStatus.NOTE,
                f"{section}: {obstacle}",
                "see docs/reference/controls.md",
            )
    yield CheckResult("devices", CheckStatus.OK, ", ".join(counts))


def disk(settings: Settings) -> Iterator[CheckResult]:
    home = Path(settings.home)
    nearest = next(it for it in (home / "bags", home, *home.parents) if os.path.lexists(it))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        found = f"{nearest} is no folder that this user can write to"
        yield CheckResult(
            "disk", CheckStatus.FAIL, found, "choose another --home, or change its owner"
        )
        return
    free = shutil.disk_usage(nearest).free
    found = f"{_size(free)} free for {home / 'bags'}"
    if free >= ENOUGH_DISK_BYTES:
        yield CheckResult("disk", CheckStatus.OK, found)
    else:
        status = CheckStatus.FAIL if free < LEAST_DISK_BYTES else CheckStatus.WARN
        yield CheckResult(
            "disk", status, found, "delete old bags, or choose a --home on a larger disk"
        )


def _size(size_bytes: int) -> str:
    return f"{size_bytes / 1e9:.1f} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:.0f} MB"
