"""Tries a rule on the past in a process of its own.

It reads a `TrialTask` from standard input, and writes a line of JSON now and then. It ends with the
page's process, as its next line then has no reader. It keeps that process's priority: someone
waits for it, and at a lower one it would starve beside a busy model.
"""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

from pydantic import BaseModel

from saccade.web.routing import Json
from saccade_core.observations import Source
from saccade_core.rules import RuleFile

SPANS_TOLD = 500


class TrialTask(BaseModel):
    home: Path
    files: tuple[RuleFile, ...]
    rule: str
    since_unix_s: float
    until_unix_s: float
    sources: tuple[Source, ...]


class TrialProcess:
    def __init__(self, task: TrialTask) -> None:
        self.latest: Json = {"done": False, "share_done": 0.0}
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__], stdin=pipe, stdout=pipe
        )
        threading.Thread(target=self._follow, args=(task,), name="trial", daemon=True).start()

    def cancel(self) -> None:
        self._process.kill()

    def _follow(self, task: TrialTask) -> None:
        with self._process as process:
            assert process.stdin and process.stdout
            try:
                with process.stdin:
                    process.stdin.write(task.model_dump_json().encode())
                for line in process.stdout:
                    self.latest = json.loads(line)
            except (OSError, ValueError):  # it has been killed in mid-line
                process.kill()
        if not self.latest["done"]:
            self.latest = {"done": True, "error": "The trial was ended before it had an answer."}


def main() -> None:
    from dataclasses import replace

    from saccade.editing.rule_drafts import rule_named
    from saccade.editing.trial import Trial, what_if
    from saccade.web.traces import Traces
    from saccade_core.rules import State, Table, parse_table

    task = TrialTask.model_validate_json(sys.stdin.buffer.read())
    table = parse_table(task.files)
    rule = replace(rule_named(table, task.rule), enabled=True, state=State.LIVE)
    traces = Traces(whole=True)
    traces.follow(Table(rules=(rule,)), 0.0)

    def tell(trial: Trial) -> None:
        told: Json = {"done": trial.share_done == 1, "share_done": trial.share_done}
        if told["done"]:
            told |= trial.model_dump(exclude={"firings"}) | {"summary": trial.summary()}
            told |= {"firings": [it._asdict() for it in trial.firings]}
            told |= {"judged": trial.judged[-SPANS_TOLD:], "plots": traces.plots()["shown"]}
        try:
            print(json.dumps(told), flush=True)
        except BrokenPipeError:
            os._exit(0)

    times = task.since_unix_s, task.until_unix_s
    tell(
        what_if(
            task.home, table, rule, *times, task.sources, on_progress=tell, on_values=traces.add
        )
    )


if __name__ == "__main__":
    main()
