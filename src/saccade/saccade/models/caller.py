"""Makes the cores' model calls outside a run, and gives up on a model that keeps failing."""

from collections.abc import Mapping
from types import MappingProxyType

from saccade.models.call import ModelCaller
from saccade.settings import Settings
from saccade_core.attention.events import ModelReply, ModelRequest, Role
from saccade_core.errors import BadInput
from saccade_drivers.backends import Backend

FAILURES_TO_STOP = 5  # in a row: a dead server must not cost a timeout for every case
LONGEST_WAIT_S = 120.0  # for a provider's Retry-After


class Caller:
    """Serves one role. Once it has had to stop, each further request fails with the reason."""

    def __init__(self, role: Role, backend: Backend, settings: Settings) -> None:
        self._call = ModelCaller(role, backend, settings, uncounted=self._stop_uncounted)
        self.role, self.backend, self.cost = role, backend, self._call.cost
        self.name = ":".join(filter(None, settings.backend_of(role)))
        self.is_stub = settings.backend_of(role)[0] == "stub"
        self._ready = False
        self._failures = 0
        self._stopped = ""

    def prepare(self) -> None:
        """Checks keys, and fetches and loads the model. Raises `BadInput`."""
        if not self._ready:
            self.backend.fetch(self.role)
            self.backend.load()
            self._ready = True

    def refusal(self) -> str:
        """Why it asks no more; empty while it does."""
        return self._stopped or self._call.refusal()

    def __call__(
        self, request: ModelRequest, previews: Mapping[str, bytes] = MappingProxyType({})
    ) -> ModelReply:
        if cause := self.refusal():
            return self._call.refused(request, cause)
        self.prepare()
        reply = self._call(request, previews)
        self._failures = self._failures + 1 if reply.error else 0
        if self._failures == FAILURES_TO_STOP:
            self._stopped = f"{FAILURES_TO_STOP} calls in a row had failed"
        elif reply.retry_after_s > LONGEST_WAIT_S:
            self._stopped = f"the provider wants a pause of {reply.retry_after_s:.0f} s"
        return reply

    def _stop_uncounted(self, error: BadInput) -> None:
        self._stopped = f"tokens cannot be counted towards the daily cap: {error}"
