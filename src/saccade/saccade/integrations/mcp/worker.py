"""Answers one call: JSON on the standard input, and lines of JSON on the standard output."""

import base64
import importlib
import json
import logging
import os
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path
from typing import Any, TextIO

from saccade.home import temporary_folder
from saccade.integrations.mcp.bounds import bounded
from saccade.integrations.mcp.session import Session
from saccade_core.errors import BadInput
from saccade_drivers import extras

# Each tool is the function of its name in one of these modules, which is loaded only for it.
_MODULES = {
    "agent": ("status", "stop"),
    "looking": ("look",),
    "past": ("history", "search"),
    "explaining": ("why",),
    "finding": ("find",),
    "proposals": ("check_rule", "backtest_rule", "propose_rule", "add_watch"),
}
NICENESS = 10  # an agent may be running beside it
PROGRESS_PERIOD_S = 0.5


class _Replies:
    def __init__(self, out: TextIO) -> None:
        self._out, self._share, self._due = out, -1.0, 0.0

    def send(self, **fields: object) -> None:
        try:
            print(json.dumps(fields), file=self._out, flush=True)
        except BrokenPipeError:  # the server has been killed
            raise SystemExit from None

    def progress(self, share: float, doing: str) -> None:
        """The protocol wants each report to be greater than the last."""
        if (now := time.monotonic()) >= self._due:
            self._share, self._due = max(share, self._share + 1e-6), now + PROGRESS_PERIOD_S
            self.send(share=self._share, **bounded({"doing": doing}))


def _answer(request: dict[str, Any], replies: _Replies) -> dict[str, Any]:
    tool, config = request["tool"], request["config"]
    if tool != "stop":
        os.nice(NICENESS * (os.environ.get("SACCADE_NICE", "").lower() != "false"))
    module = next(name for name, tools in _MODULES.items() if tool in tools)
    call = getattr(importlib.import_module(f"{__package__}.{module}"), tool)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(request["home"])
        session = Session(home, config and Path(config), Path(scratch), replies.progress)
        result = call(session, **request["arguments"])
    picture = base64.b64encode(result.pop("picture", b"")).decode()
    return {"result": bounded(result), "picture": picture}


def main() -> None:
    replies = _Replies(os.fdopen(os.dup(1), "w"))
    os.dup2(2, 1)  # whatever a library prints
    logging.basicConfig(format="saccade: warning: %(message)s", level=logging.WARNING)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    temporary_folder.choose()
    try:
        reply = _answer(json.load(sys.stdin), replies)
    except BadInput as error:
        reply = bounded({"error": str(error)})
    except ModuleNotFoundError as error:
        reply = bounded({"error": f"{extras.explained(error)}. Ask the user to run that"})
    except Exception as error:
        traceback.print_exc()
        reply = bounded({"error": f"it failed ({type(error).__name__}: {error})"})
    replies.send(**reply)
    os._exit(0)  # a model's library can take seconds to wind down


if __name__ == "__main__":
    main()
