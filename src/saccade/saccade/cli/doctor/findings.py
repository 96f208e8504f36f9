"""What a check reports."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum

from saccade_drivers.program import program
from saccade_drivers.speakers.terminal import write_line

# How the second part of a message begins, if it is a fix.
_FIXES = (
    *("add ", "check ", "choose ", "close ", "did you mean", "for ", "install ", "log in", "pass "),
    *("paste ", "plug ", "run ", "set ", "start ", "sudo ", "try ", "word ", "write "),
)


class CheckStatus(StrEnum):
    OK = "ok"
    NOTE = "note"  # something is absent that these settings do not need
    WARN = "warn"  # the agent would run, but less well or less safely than it could
    FAIL = "fail"  # it would not start, or not do its job


@dataclass(frozen=True)
class CheckResult:
    check: str
    status: CheckStatus
    found: str
    fix: str = ""  # only what is OK has none


def show(finding: CheckResult) -> None:
    status = "FAIL" if finding.status is CheckStatus.FAIL else finding.status
    write_line(f"{status:<5} {finding.check:<14} {finding.found}")
    if finding.fix:
        write_line(f"{'':<21}fix: {finding.fix}")


def problem_finding(
    check: str, status: CheckStatus, problem: object, otherwise: str
) -> CheckResult:
    """From a message of the form "cause: fix". `otherwise` is the fix for one of another form."""
    cause, _, last = str(problem).rpartition(": ")
    if cause and (last.lower().startswith(_FIXES) or last.startswith(f"{program()} exec ")):
        return CheckResult(check, status, cause, last)
    return CheckResult(check, status, str(problem), otherwise)


@contextmanager
def warnings_as_findings(check: str, otherwise: str) -> Iterator[list[CheckResult]]:
    findings: list[CheckResult] = []

    def keep(record: logging.LogRecord) -> bool:
        findings.append(problem_finding(check, CheckStatus.WARN, record.getMessage(), otherwise))
        return False

    handlers = logging.getLogger().handlers
    for handler in handlers:
        handler.addFilter(keep)
    try:
        yield findings
    finally:
        for handler in handlers:
            handler.removeFilter(keep)
