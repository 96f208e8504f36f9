"""Puts files in the order of the numbers in their names."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path

# A hyphen is a sign only where it cannot be joining two parts of the name.
_NUMBER = re.compile(r"((?:(?<![^_=])-)?\d+(?:[.,]\d+)*(?:e[-+]\d\d(?!\d))?)")
_EXTENSION = re.compile(r"\.[a-z]\w*$")  # what follows the point of "12.25" is none


def in_counting_order(paths: Iterable[Path]) -> list[Path]:
    """frame2 comes before frame10, and 7.25 before 7.5.

    But take1.9 comes before take1.10. A fraction of varying width never ends in a spare 0, so one
    such name shows that all its like hold a counter after the point.
    """
    names = {path: list(_pieces(path.name)) for path in paths}
    # A hyphen that comes before every one of a series of integers, as in page_-01, is no sign.
    signed = {
        place
        for pieces in names.values()
        for place, number in pieces
        if number and not re.fullmatch(r"-\d+", number)
    }
    names = {
        path: [(place, it if place in signed else it.removeprefix("-")) for place, it in pieces]
        for path, pieces in names.items()
    }
    counters = {
        place
        for pieces in names.values()
        for place, number in pieces
        if re.search(r"[.,]\d+0$", number)
    }
    return sorted(
        names,
        key=lambda path: (
            [(place, _values(number, place in counters)) for place, number in names[path]],
            path.name,
        ),
    )


def _pieces(name: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each number, with all the text that comes before it. The last text has an empty one."""
    parts = [*_NUMBER.split(_EXTENSION.sub("", name.casefold())), ""]
    for index in range(1, len(parts), 2):
        yield tuple(parts[:index:2]), parts[index]


def _values(number: str, is_counter: bool) -> list[Decimal]:
    parts = re.split("[.,]", number) if number else []
    is_date = len(parts) == 3 and len(parts[1]) <= 2  # or a time of day, or a version
    if len(parts) > 1 and not (is_counter or is_date):
        parts[-2:] = [".".join(parts[-2:])]
    return [Decimal(part) for part in parts]
