"""An hour of the guarded robot, a camera, the page, Prometheus, MQTT, mail and an assistant."""

import contextlib
import re
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks.report import Report, Target
from benchmarks.soak import CAP_GB, bags_gb, drops
from benchmarks.soak_lab_parts import Lab, lab_in
from benchmarks.soak_samples import (
    MEMORY_NOTE,
    Activity,
    Sample,
    early_and_late,
    flatness,
    sample,
    together,
)
from saccade_core.errors import Unavailable

ROUND_S = 3.0
ROUNDS_PER_CALL = 7  # of the assistant: each call starts a process
ROUNDS_PER_LINE = 20


@dataclass
class Record:
    agent: list[Sample] = field(default_factory=list)
    by_process: dict[str, list[Sample]] = field(default_factory=lambda: defaultdict(list))
    mcp: list[Sample] = field(default_factory=list)
    most_bags_gb: float = 0.0


def run(minutes: float = 60.0) -> Report:
    with tempfile.TemporaryDirectory() as folder, lab_in(Path(folder)) as lab:
        began, used_s = time.monotonic(), _cpu_s(lab)
        activity = Activity(lab.counts(), began)
        record = _soak(lab, activity, began, 60 * minutes)
        agent_share, whole_share = (
            (now - before) / (time.monotonic() - began)
            for now, before in zip(_cpu_s(lab), used_s, strict=True)
        )
        restarts, failures = lab.restarts(), lab.assistant.failures
        clearance_m = lab.rover.now().least_clearance_m
        targets = [
            *flatness(record.agent, "the agent's "),
            *flatness(record.mcp, "the MCP server's "),
            Target(f"{restarts} restarts of a node", not restarts),
            Target(f"the robot's least clearance was {clearance_m:.2f} m", clearance_m > 0),
            *activity.targets(),
            Target(f"{len(failures)} MCP calls failed", not failures),
        ]
        try:
            dropped = str(drops(lab.agent) or "nothing")
        except Unavailable as error:
            dropped = "unknown"
            targets.append(Target(str(error), False))
        notes = [
            MEMORY_NOTE,
            *(f"  {name}: {_change(its)}" for name, its in record.by_process.items()),
            f"The agent took {agent_share:.0%} of a core, and all together {whole_share:.0%}.",
            f"Bags at most {record.most_bags_gb:.3f} GB, with a cap of {CAP_GB:g} GB.",
            f"Dropped: {dropped}.",
            *(f"Warned ({count}): {text}" for text, count in lab.warnings.most_common(10)),
            *(f"MCP's {text}" for text in failures[:10]),
        ]
    title = f"{minutes:g} minutes with a robot, a camera, the page, Prometheus, MQTT, mail and MCP"
    return Report(title, [], targets, notes)


def _soak(lab: Lab, activity: Activity, began: float, length_s: float) -> Record:
    record = Record()
    while time.monotonic() < began + length_s:
        time.sleep(ROUND_S)
        try:
            record.mcp.append(sample(lab.assistant.server))
        except (psutil.Error, OSError):
            raise Unavailable("saccade mcp ended before its time") from None
        with contextlib.suppress(psutil.Error, OSError):  # a node is being restarted
            each = {_name(it): sample(it) for it in lab.agent.processes()}
            record.agent.append(together(each.values()))
            for name, taken in each.items():
                record.by_process[name].append(taken)
        record.most_bags_gb = max(record.most_bags_gb, bags_gb(lab.agent))
        rounds = len(record.mcp)
        if rounds % ROUNDS_PER_CALL == 0:  # between samples, so that none counts its pipes
            lab.assistant.ask()
        activity.note(lab.counts(), time.monotonic())
        if rounds % ROUNDS_PER_LINE == 0:
            t, memory_mb, _, threads, descriptors = record.agent[-1]
            figures = f"{memory_mb:.1f} MB, {threads} threads, {descriptors} descriptors"
            print(f"{(t - began) / 60:.1f} min: {figures}", file=sys.stderr)
    return record


def _name(process: psutil.Process) -> str:
    """Its nodes or its job, and its id, which tells a restarted one from the last."""
    words = " ".join(process.cmdline()).partition(" --")[0].replace("saccade.nodes.", "").split()
    return " ".join([*(it for it in words if re.fullmatch("[a-z_]+", it)), f"({process.pid})"])


def _change(samples: list[Sample]) -> str:
    early, late = early_and_late(samples)
    return (
        f"{early.memory_mb:.1f} to {late.memory_mb:.1f} MB, {early.threads:g} to {late.threads:g} "
        f"threads, {early.descriptors:g} to {late.descriptors:g} descriptors"
    )


def _cpu_s(lab: Lab) -> tuple[float, float]:
    """Of the agent, and of all that the benchmark has started."""

    def used_s(processes: Iterable[psutil.Process]) -> float:
        total_s = 0.0
        for process in processes:
            with contextlib.suppress(psutil.Error):
                total_s += sum(process.cpu_times()[:4])  # with its children that have ended
        return total_s

    own = psutil.Process()
    return used_s(lab.agent.processes()), used_s([own, *own.children(recursive=True)])
