"""The one place where a model is called: paced, counted and capped, in a run and outside one."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType

from saccade.home import spending
from saccade.models import pictures
from saccade.models.judge import Judge
from saccade.settings import Settings
from saccade_core.attention.call_limits import MAX_RETRY_AFTER_S
from saccade_core.attention.events import Answer, ModelReply, ModelRequest, Question, Role, Watch
from saccade_core.errors import BadInput
from saccade_drivers.backends import Backend, ModelError

NOT_ASKED = "not asked: "  # heads the error of a request that never left
FAILURES_TO_STOP = 5  # in a row: a dead server must not cost a timeout for every case
LONGEST_WAIT_S = 120.0  # for a provider's Retry-After

log = logging.getLogger(__name__)

OnSend = Callable[[ModelRequest, ModelRequest], None]  # the request as asked, and as sent


@dataclass
class Cost:
    calls: int = 0
    failed_calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0


class ModelCaller:
    """Calls one role's model, one request at a time. A failure is a reply too.

    A live node passes `warn`, and its caller never gives up. Without it, as in `eval` or a replay,
    the caller stops for good once the model keeps failing or its tokens cannot be counted.
    """

    def __init__(
        self,
        role: Role,
        backend: Backend,
        settings: Settings,
        warn: Callable[[BadInput], None] | None = None,
    ) -> None:
        self.role, self.backend, self._settings, self._warn = role, backend, settings, warn
        self.backend_name = settings.backend_of(role)[0]
        self.name = ":".join(filter(None, settings.backend_of(role)))
        self.cost = Cost()
        self.cap = spending.cap_of(settings, self.backend_name, hosted=backend.hosted)
        self._home = Path(settings.home)
        self.judge = Judge(role, backend, settings, log.warning)
        self._live = warn is not None  # a node loads its models itself
        self._ready: set[str] = set()
        self._next_call_at = 0.0
        self._failures = 0  # in a row
        self._stopped = ""

    def prepare(self, watches: Sequence[Watch | Question] = ()) -> None:
        """Checks keys, and fetches and loads what these need. Raises `BadInput`."""
        if not (self._live or (needs := self.judge.needs(watches)) <= self._ready):
            self.judge.fetch(watches)
            self.judge.load(watches)
            self._ready |= needs

    def refusal(self) -> str:
        """Why it asks no more; empty while it does."""
        return self._stopped or spending.refusal(self._home, self.cap)

    def refused(self, request: ModelRequest, cause: str) -> ModelReply:
        return replace(self._blank_reply(request), error=NOT_ASKED + cause)

    def __call__(
        self,
        request: ModelRequest,
        previews: Mapping[str, bytes] = MappingProxyType({}),
        on_send: OnSend = lambda asked, sent: None,
    ) -> ModelReply:
        if cause := self.refusal():
            return self.refused(request, cause)
        self.prepare(request.questions)
        if self._settings.lockstep or not self._live:  # otherwise the core waits, in real time
            time.sleep(max(0.0, self._next_call_at - time.monotonic()))
        started = time.monotonic()
        reply = self._ask(request, previews, on_send)
        ended, per_minute = time.monotonic(), self._settings.calls_per_minute
        spaced = started + 60 / per_minute if per_minute else 0.0
        self._next_call_at = max(spaced, ended + reply.retry_after_s)
        self._count(reply)
        if not self._live:
            self._stop_if_hopeless(reply)
        return replace(reply, latency_s=ended - started)

    def _blank_reply(self, request: ModelRequest) -> ModelReply:
        return ModelReply(request.t, request.role, request.number, self.backend_name)

    def _ask(
        self, request: ModelRequest, previews: Mapping[str, bytes], on_send: OnSend
    ) -> ModelReply:
        backend, reply = self.backend, self._blank_reply(request)
        # The embedded model scales for itself, and knows by their bytes the frames it has scored.
        scaled = request.role is not Role.FOCUS and not backend.needs_watch
        max_px = self._settings.glance_max_dim if scaled else 0

        def ask(part: ModelRequest) -> Answer:
            fitted = pictures.fitted(part, max_px, self._settings.jpeg_quality, previews)
            if request.role is Role.REFLECT and not backend.sees(Role.REFLECT):
                fitted = replace(fitted, shots=(), images=())  # it can still learn from the log
            on_send(part, fitted)
            return backend.answer(fitted)

        try:
            return replace(reply, answer=self.judge.answer(request, ask))
        except Exception as error:  # whatever a driver raises, it is a failed call
            reply = replace(reply, error=str(error) or type(error).__name__)
            if not isinstance(error, ModelError):
                return reply
            billed = Answer(error.tokens_in, error.tokens_out)
            wait_s = min(error.retry_after_s, MAX_RETRY_AFTER_S)
            return replace(reply, answer=billed, retry_after_s=wait_s)

    def _count(self, reply: ModelReply) -> None:
        answer = reply.answer
        self.cost.calls += 1
        self.cost.failed_calls += bool(reply.error)
        self.cost.tokens_in += answer.tokens_in
        self.cost.tokens_out += answer.tokens_out
        if self.cap and (tokens := answer.tokens_in + answer.tokens_out):
            try:
                spending.add(self._home, self.role, tokens)
            except BadInput as error:
                if self._warn:
                    self._warn(error)
                else:
                    self._stopped = f"tokens cannot be counted towards the daily cap: {error}"

    def _stop_if_hopeless(self, reply: ModelReply) -> None:
        self._failures = self._failures + 1 if reply.error else 0
        if self._failures == FAILURES_TO_STOP:
            self._stopped = f"{FAILURES_TO_STOP} calls in a row had failed"
        elif reply.retry_after_s > LONGEST_WAIT_S:
            self._stopped = f"the provider wants a pause of {reply.retry_after_s:.0f} s"
