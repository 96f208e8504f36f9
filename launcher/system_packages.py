"""Finds the system packages that are missing, by what they provide rather than by their name."""

from __future__ import annotations

import ctypes.util
import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path

# The tests start their own on loopback. Installing these would start one for good.
_SERVICES = ("mosquitto", "prometheus")


def _header(name: str) -> bool:
    return Path("/usr/include", name).exists()


def _file(pattern: str) -> bool:
    return any(Path("/usr").glob(pattern))


def _missing(goal: str) -> list[str]:
    """`goal` is package, messages, run, test, or libraries, which needs only what rosdep brings."""
    present: dict[str, object] = {}
    if goal != "messages":
        present["python3-venv"] = importlib.util.find_spec("ensurepip")
    if goal != "package":
        present |= {
            "python3-dev": Path(sysconfig.get_path("include"), "Python.h").exists(),
            "g++": shutil.which("c++"),
        }
    if goal not in ("package", "libraries"):
        present |= {
            "make": shutil.which("make"),
            "cmake": shutil.which("cmake"),
            "libssl-dev": _header("openssl/ssl.h"),
            "libtinyxml2-dev": _header("tinyxml2.h"),
        }
    if goal in ("run", "test"):
        present |= {
            "libxcb-shm0": ctypes.util.find_library("xcb-shm"),
            "libxcb-randr0": ctypes.util.find_library("xcb-randr"),
            "libxcb-xfixes0": ctypes.util.find_library("xcb-xfixes"),
            "libx11-data": _file("share/X11/locale/compose.dir"),
            "libxkbcommon0": ctypes.util.find_library("xkbcommon"),
            "libportaudio2": ctypes.util.find_library("portaudio"),  # which brings ALSA, for MIDI
        }
    if goal not in ("package", "messages") and sys.version_info >= (3, 13):
        present |= {  # python-rtmidi has no wheel for it, and is compiled
            "pkg-config": shutil.which("pkg-config"),
            "libasound2-dev": _header("alsa/asoundlib.h"),
            "libjack-jackd2-dev": _header("jack/jack.h"),
        }
    if goal == "test":
        present |= {
            "xvfb": shutil.which("Xvfb"),
            "xdotool": shutil.which("xdotool"),
            "x11-xkb-utils": shutil.which("setxkbmap"),
            "openbox": shutil.which("openbox"),
            "zenity": shutil.which("zenity"),
            "scrot": shutil.which("scrot"),
            "pulseaudio": shutil.which("pulseaudio"),
            "pulseaudio-utils": shutil.which("pactl"),
            "xclip": shutil.which("xclip"),
            "sway": shutil.which("sway"),
            "grim": shutil.which("grim"),
            "wtype": shutil.which("wtype"),
            "wl-clipboard": shutil.which("wl-paste"),
            "python3-gi": _file("lib/python3/dist-packages/gi"),
            "gir1.2-gst-rtsp-server-1.0": _file("lib/*/girepository-1.0/GstRtspServer-1.0.typelib"),
            "gstreamer1.0-plugins-base": _file("lib/*/gstreamer-1.0/libgstapp.so"),
            "gstreamer1.0-plugins-good": _file("lib/*/gstreamer-1.0/libgstrtp.so"),
            "gstreamer1.0-plugins-ugly": _file("lib/*/gstreamer-1.0/libgstx264.so"),
            "chromium": shutil.which("chromium") or shutil.which("google-chrome"),
            "mosquitto": _file("sbin/mosquitto"),
            "prometheus": shutil.which("prometheus") and shutil.which("promtool"),
            "iproute2": shutil.which("ip"),
            "systemd": shutil.which("systemd-analyze"),
            "zsh": shutil.which("zsh"),
            "fish": shutil.which("fish"),
            "jackd2": shutil.which("jackd"),
            "espeak-ng": shutil.which("espeak-ng"),
            "libasound2-plugins": _file("lib/*/alsa-lib/libasound_module_pcm_pulse.so"),
            "pocketsphinx-testdata": _file("share/pocketsphinx/test/data"),
            "fonts-dejavu-core": _file("share/fonts/truetype/dejavu/DejaVuSans.ttf"),
        }
    return [package for package, found in present.items() if not found]


def require(goal: str, call: Callable[..., None]) -> None:
    """Install what is missing when root; otherwise exit with the command that does."""
    missing = _missing(goal)
    if not missing:
        return
    names = " ".join(missing)
    print(f"saccade: missing system packages: {names}", file=sys.stderr)
    services = [it for it in missing if it in _SERVICES and shutil.which("systemctl")]
    mask = ("systemctl", "mask", *services)
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        first = f"sudo {' '.join(mask)} && " if services else ""
        sys.exit(f"saccade: install them, then run again: {first}sudo apt-get install {names}")
    if services:
        print(f"saccade: {' '.join(mask)}, so that they do not listen", file=sys.stderr)
        call(*mask)
    print(f"saccade: apt-get install {names} ...", file=sys.stderr, flush=True)
    apt = ("apt-get", "-o", "DPkg::Lock::Timeout=600")
    env = dict(os.environ, DEBIAN_FRONTEND="noninteractive")
    # One unreachable source fails the update, yet the others may hold all that is needed.
    subprocess.run([*apt, "update"], capture_output=True, check=False)
    call(*apt, "install", "--yes", "--no-install-recommends", *missing, env=env)
