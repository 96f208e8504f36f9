"""Picks the pins of some parts out of `runtime.txt`, which has those of all."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from pathlib import Path

REQUIREMENTS = Path(__file__).resolve().parent.parent / "requirements"
BASE, ALL = "base", "all"


def parts() -> dict[str, set[str]]:
    """The packages of each, with all that they depend on."""
    lines = (it.partition(":") for it in (REQUIREMENTS / "parts.txt").read_text().splitlines())
    found = {part: set(packages.split()) for part, _, packages in lines}
    return found | {ALL: {"torch", *(name for name, _ in _pins())}}


def packages_of(wanted: Iterable[str]) -> set[str]:
    return set().union(*(parts()[part] for part in wanted))


def text_for(packages: Collection[str]) -> str:
    """As a requirements file, with the markers and hashes."""
    return "".join(pin for name, pin in _pins() if name in packages)


def _pins() -> list[tuple[str, str]]:
    entries = re.split(r"(?m)^(?=\w)", (REQUIREMENTS / "runtime.txt").read_text())
    return [(it.partition("==")[0], it) for it in entries if it]
