"""Calls a model: paced, counted and capped, alike for a live node and for every other command."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType

from saccade.home import spending
from saccade.models import pictures
from saccade.settings import Settings
from saccade_core.attention.call_limits import MAX_RETRY_AFTER_S
from saccade_core.attention.events import Answer, ModelReply, ModelRequest, Role
from saccade_core.errors import BadInput
from saccade_drivers.backends import Backend, ModelError

NOT_ASKED = "not asked: "  # heads the error of a request that never left

Note = Callable[[ModelRequest, ModelRequest], None]


@dataclass
class Cost:
    calls: int = 0
    failed_calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0


class ModelCaller:
    """Serves one role, one call at a time. A failure is a reply too.

    `paced` is for a core whose time is not the provider's: it waits out `calls_per_minute` and
    Retry-After. `uncounted` is told when tokens cannot be written to the home's count.
    """

    def __init__(
        self,
        role: Role,
        backend: Backend,
        settings: Settings,
        *,
        uncounted: Callable[[BadInput], None],
        paced: bool = True,
    ) -> None:
        self.role, self.backend, self._settings = role, backend, settings
        self.cost = Cost()
        self._uncounted, self._paced = uncounted, paced
        self._home = Path(settings.home)
        self.cap = spending.cap_of(settings, settings.backend_of(role)[0], hosted=backend.hosted)
        self._next_call_at = 0.0

    def refusal(self) -> str:
        return spending.refusal(self._home, self.cap)

    def refused(self, request: ModelRequest, cause: str) -> ModelReply:
        name = self._settings.backend_of(self.role)[0]
        return ModelReply(request.t, request.role, request.number, name, error=NOT_ASKED + cause)

    def __call__(
        self,
        request: ModelRequest,
        previews: Mapping[str, bytes] = MappingProxyType({}),
        note: Note = lambda asked, sent: None,
    ) -> ModelReply:
        """`note` is told of the request as it leaves."""
        if cause := self.refusal():
            return self.refused(request, cause)
        if self._paced:
            time.sleep(max(0.0, self._next_call_at - time.monotonic()))
        started = time.monotonic()
        reply = _ask(self.backend, request, self._settings, note, previews)
        ended, per_minute = time.monotonic(), self._settings.calls_per_minute
        spaced = started + 60 / per_minute if per_minute else 0.0
        self._next_call_at = max(spaced, ended + reply.retry_after_s)
        self._count(reply)
        return replace(reply, latency_s=ended - started)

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
                self._uncounted(error)


def _ask(
    backend: Backend,
    request: ModelRequest,
    settings: Settings,
    note: Note,
    previews: Mapping[str, bytes],
) -> ModelReply:
    reply = ModelReply(
        request.t, request.role, request.number, settings.backend_of(request.role)[0]
    )
    # The embedded model scales for itself, and knows by their bytes the frames it has scored.
    scaled = request.role is not Role.FOCUS and not backend.needs_watch
    max_px = settings.glance_max_dim if scaled else 0
    try:
        fitted = pictures.fitted(request, max_px, settings.jpeg_quality, previews)
        if request.role is Role.REFLECT and not backend.sees(Role.REFLECT):
            fitted = replace(fitted, shots=(), images=())  # it can still learn from the log
        note(request, fitted)
        return replace(reply, answer=backend.answer(fitted))
    except Exception as error:  # whatever a driver raises, it is a failed call
        reply = replace(reply, error=str(error) or type(error).__name__)
        if not isinstance(error, ModelError):
            return reply
        billed = Answer(error.tokens_in, error.tokens_out)
        return replace(
            reply, answer=billed, retry_after_s=min(error.retry_after_s, MAX_RETRY_AFTER_S)
        )
