"""Prints a benchmark's report."""

import platform
import sys
from pathlib import Path

from benchmarks.report import Report


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    return f"{len(models)} x {models[0]}" if models else platform.machine()


def print_report(report: Report) -> None:
    print(f"\n{report.title}")
    width = max((len(timing.name) for timing in report.timings), default=0)
    if report.timings:
        print(f"  {'':{width}}  {'median ms':>10}  {'p99 ms':>10}  samples  missed")
    for timing in report.timings:
        figures = f"{timing.median_ms:10.3f}  {timing.p99_ms:10.3f}  {len(timing.samples_ms):7}"
        print(f"  {timing.name:{width}}  {figures}  {timing.missed:6}")
    for target in report.targets:
        print(f"  {'met   ' if target.met else 'MISSED'}  {target.claim}")
    for note in report.notes:
        print(f"  {note}")
    sys.stdout.flush()
