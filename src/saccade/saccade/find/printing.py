"""The incidents as a table, as JSON and as CSV."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, TextIO

from saccade.find.query import Finding
from saccade_drivers.incident_json import iso_time, pose_json, values_json
from saccade_drivers.speakers.terminal import printable

VERSION = 1
COLUMNS = ("time", "bag", "t", "rule", "watch", "severity", "text", "values")
POSE_COLUMNS = ("frame", "x", "y", "z", "yaw")
# Where the decimal mark is a comma, a spreadsheet starts a new cell at each semicolon.
_BEFORE_A_FORMULA = re.compile(r'(?:^|(?<=;))(?=[\s"]*[=+@＝＋－＠-])')


def in_order(findings: Sequence[Finding]) -> list[Finding]:
    """By their dates. Those that have none come last."""
    return sorted(findings, key=lambda it: (it.unix_ns is None, it.unix_ns or 0, it.bag, it.t))


def write_json(findings: Sequence[Finding], out: TextIO) -> None:
    incidents = [as_json(it) for it in in_order(findings)]
    print(json.dumps({"version": VERSION, "incidents": incidents}, indent=2), file=out)


def as_json(it: Finding) -> dict[str, Any]:
    return {
        "time": None if it.unix_ns is None else iso_time(it.unix_ns),
        "bag": it.bag,
        "t": round(it.t, 6),
        **({"rule": it.rule} if it.rule else {"watch": it.watch}),
        "text": it.text,
        "values": values_json(it.values),
        "pose": pose_json(it.pose),
    }


def write_csv(findings: Sequence[Finding], out: TextIO) -> None:
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*COLUMNS, *POSE_COLUMNS, "clip"])
    for finding in in_order(findings):
        row = as_json(finding) | {"severity": str(finding.severity)}
        row["values"] = json.dumps(row["values"], ensure_ascii=False)
        pose = pose_json(finding.pose) or {}
        cells = [*map(row.get, COLUMNS), *map(pose.get, POSE_COLUMNS), finding.clip]
        writer.writerow([_as_text(it) if isinstance(it, str) else it for it in cells])


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, even a quoted one."""
    return _BEFORE_A_FORMULA.sub("'", printable(cell))


def write_table(findings: Sequence[Finding], out: TextIO) -> None:
    firsts = {it.bag: rank for rank, it in reversed(list(enumerate(in_order(findings))))}
    ordered = sorted(findings, key=lambda it: (firsts[it.bag], it.t))
    for bag, own in groupby(ordered, attrgetter("bag")):
        for line in ("", bag, *_rows(list(own)))[not firsts[bag] :]:
            print(printable(line), file=out)


def _rows(findings: list[Finding]) -> Iterator[str]:
    width = max(len(_cause(it)) for it in findings)
    for it in findings:
        date = "" if it.unix_ns is None else iso_time(it.unix_ns)[:21].replace("T", " ")
        details = [f"{value.name}={value.value:.4g}".replace("=nan", "=?") for value in it.values]
        details += [f"on {it.camera}"] * bool(it.camera) + [f"at {it.pose}"] * bool(it.pose)
        more = f"  ({', '.join(details)})" if details else ""
        yield f"  {date} {it.t:9.2f} s  {it.severity:<8}  {_cause(it):<{width}}  {it.text}{more}"
        if it.clip:
            yield f"      clip: {it.clip}"


def _cause(it: Finding) -> str:
    return f"rule {it.rule}" if it.rule.isdecimal() else it.rule or it.watch
