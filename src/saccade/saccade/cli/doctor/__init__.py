"""`saccade doctor`."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from saccade.cli import options
from saccade_core.errors import BadInput

if TYPE_CHECKING:
    from saccade.cli.doctor.findings import CheckResult

FORMAT_VERSION = 1
WITHIN_S = 60.0
WITH_A_DOWNLOAD_S = 1800.0


def doctor(
    ask_models: Annotated[
        bool, Option("--ask-models", help="Make one real call of Glance and one of Focus.")
    ] = False,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 on a warning too.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    config: options.Config = None,
    home: options.Home = None,
) -> None:
    """Check this machine and your settings, and name each fix. Exits with 1 if a check fails.

    saccade doctor

    saccade doctor --config robot.yaml --ask-models --json
    """
    from saccade.cli.doctor.findings import CheckStatus, show

    findings = []
    for finding in _findings(config, home, ask_models=ask_models):
        findings.append(finding)
        if not as_json:
            show(finding)
    failed, warned = (
        sum(it.status is bad for it in findings) for bad in (CheckStatus.FAIL, CheckStatus.WARN)
    )
    ok = not (failed or (strict and warned))
    if as_json:
        checks = [asdict(finding) for finding in findings]
        print(json.dumps({"version": FORMAT_VERSION, "ok": ok, "checks": checks}, indent=2))
    else:
        print(f"\n{failed} failed, {warned} warned." if failed or warned else "\nAll is well.")
    raise typer.Exit(int(not ok))


def _findings(
    config: Path | None, home: str | None, *, ask_models: bool
) -> Iterator["CheckResult"]:
    from saccade.cli.doctor import config_checks, machine_checks, parallel
    from saccade.cli.doctor.findings import (
        CheckResult,
        CheckStatus,
        problem_finding,
        warnings_as_findings,
    )
    from saccade.settings import Settings, layers

    checks = {
        "ros": machine_checks.ros,
        "transport": machine_checks.transport,
        "shared-memory": machine_checks.shared_memory,
        "display": machine_checks.display,
        "devices": machine_checks.devices,
        "disk": machine_checks.disk,
    }
    try:
        with warnings_as_findings("settings", "correct or remove it") as doubts:
            settings = layers.load({"home": home}, config)
    except BadInput as error:
        yield problem_finding(
            "settings",
            CheckStatus.FAIL,
            error,
            "correct it: docs/reference/settings.md lists them all",
        )
        settings = Settings(home=str(Path(home or layers.default_home()).absolute()))
    else:
        yield from doubts or [
            CheckResult("settings", CheckStatus.OK, f"the home is {settings.home}")
        ]
        checks |= {
            "sensors": config_checks.senses,
            "models": config_checks.answers if ask_models else config_checks.models,
            "keys": config_checks.keys,
            "speakers": config_checks.speakers,
        }
    bound: dict[str, parallel.Check] = {name: partial(it, settings) for name, it in checks.items()}
    yield from parallel.run(bound, WITH_A_DOWNLOAD_S if ask_models else WITHIN_S)
