"""The service `query`, which answers `?` statements with their signal lines."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from saccade_msgs.srv import Query

from saccade.nodes.run_clock import RunClock
from saccade.ros import codec
from saccade.ros.node import AgentNode
from saccade_core import clx
from saccade_core.acting import Notice
from saccade_core.clx.statements import QueryStatement
from saccade_core.senses.events import SensePlan, Signal

ANSWER_WITHIN_S = 10.0  # a query may need a first OCR of a whole screen
MAX_WAITING = 32


@dataclass
class _Asked:
    deadline: float
    awaited: list[tuple[str, str]] = field(default_factory=list)  # source and sense
    lines: list[str] = field(default_factory=list)
    error: str = ""

    def response(self) -> Any:
        silent = ", ".join(source for source, _ in self.awaited)
        error = self.error or (silent and f"no answer from {silent} within {ANSWER_WITHIN_S:g} s")
        return Query.Response(
            error=codec.wire_text(error), lines=list(map(codec.wire_text, self.lines))
        )


class QueryService:
    """`ask` steps the signal stream with a statement, and gives what came out of it at once."""

    def __init__(self, node: AgentNode, ask: Callable[[float, str], list[Any]]) -> None:
        self._node, self._ask = node, ask
        self.clock = RunClock.of(node.settings)
        self._waiting: list[tuple[_Asked, Callable[[Any], None]]] = []
        # The events executor takes no coroutine for a service. So the callback returns what is
        # awaited, and the executor's own call to respond is put off until that has come.
        for service in node.serve("query", Query, self._serve, lambda why: _Asked(0.0, error=why)):
            service.send_response = partial(self._defer, service.send_response)

    def on_signal(self, signal: Signal) -> None:
        for asked, _ in self._waiting if signal.asked else ():
            if (signal.source, signal.sense) in asked.awaited:
                asked.awaited.remove((signal.source, signal.sense))
                asked.lines.append(signal.text)

    def work(self, now: float) -> float:
        waiting, self._waiting = self._waiting, []
        for asked, respond in waiting:
            if asked.awaited and now < asked.deadline:
                self._waiting.append((asked, respond))
            else:
                respond(asked.response())
        return min((asked.deadline for asked, _ in self._waiting), default=math.inf)

    def _serve(self, request: Any, response: Any) -> _Asked:
        asked = _Asked(time.monotonic() + ANSWER_WITHIN_S)
        try:
            for statement in self._statements(request.clx):
                self._note(asked, self._ask(self.clock.now(), clx.render((statement,))))
        except clx.ClxError as error:
            asked.error = error.cause
        return asked

    def _defer(self, send_response: Callable[..., None], asked: _Asked, header: Any) -> None:
        self._waiting.append((asked, partial(send_response, header=header)))

    def _statements(self, text: str) -> clx.Script:
        script, verbs = clx.parse(text), self._node.settings.verbs
        if not script or not all(isinstance(it, QueryStatement) for it in script):
            raise clx.ClxError(
                'this service takes ? statements alone, as in "? time; ? screen ocr"'
            )
        if verbs and "?" not in verbs:
            raise clx.ClxError("not among the allowed verbs: ?")
        if len(self._waiting) >= MAX_WAITING:
            raise clx.ClxError(f"{MAX_WAITING} queries are already waiting: try again")
        return script

    def _note(self, asked: _Asked, outputs: list[Any]) -> None:
        lines = [it.text for it in outputs if isinstance(it, Signal) and it.asked]
        queries = [query for it in outputs if isinstance(it, SensePlan) for query in it.queries]
        asked.lines += lines
        asked.awaited += ((query.source, query.sense) for query in queries)
        if not (lines or queries):
            told = (it.text for it in outputs if isinstance(it, Notice))
            asked.error = asked.error or next(told, "no open sensor may answer it")
