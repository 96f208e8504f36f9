"""Has an Ollama server load a model, and keep it in memory for as long as this process lives.

Ollama aborts a loading when the client that asked for it hangs up. Within a call's time limit, a
model that needs longer would never answer.
"""

import asyncio
import logging
from typing import TYPE_CHECKING

from saccade_drivers.backends import ModelError
from saccade_drivers.backends.failures import Rejection
from saccade_drivers.settings.providers import ProviderSettings

if TYPE_CHECKING:
    from httpx2 import AsyncClient

LOADING_S = 900.0  # Ollama itself gives up on one that makes no progress for five minutes
RENEWALS_A_TERM = 3


class NotOllama(Exception):
    """The server lists no running models: llama.cpp copies only a part of Ollama's API."""


class ModelLoader:
    """A `window` is a context's size in tokens, and 0 stands for the server's own."""

    def __init__(self, api: "AsyncClient", model: str, settings: ProviderSettings) -> None:
        self._api, self._model, self._settings = api, model, settings
        self._renewing: asyncio.Task[None] | None = None
        self._window = 0

    async def loaded_window(self) -> int | None:
        """None if the model is not in memory, and 0 if an old server does not tell the size."""
        response = await self._api.get("api/ps")
        if response.status_code in (429, 502, 503, 504):
            raise Rejection.of(response)
        try:
            running = {_tagged(it["name"]): it for it in response.json()["models"] or ()}
        except (ValueError, LookupError, TypeError):
            raise NotOllama from None
        found = running.get(_tagged(self._model))
        return None if found is None else int(found.get("context_length", 0))

    async def load(self, window: int) -> None:
        patience_s = self._settings.model_timeout_s
        limit_s = max(LOADING_S, patience_s)
        notice = asyncio.get_running_loop().call_later(
            patience_s, logging.warning, "Ollama is still loading %s: it is waited for", self._model
        )
        try:
            await asyncio.wait_for(self._ask_for(window), limit_s)
        except TimeoutError:
            raise ModelError(
                f"Ollama has not loaded {self._model} within {limit_s:g} s: choose a smaller model"
            ) from None
        finally:
            notice.cancel()

    async def keep(self, window: int) -> None:
        """Focus may go unasked for hours, and should not start an incident by loading."""
        self._window = window
        if self._settings.ollama_keep_alive_s and (not self._renewing or self._renewing.done()):
            self._renewing = asyncio.create_task(self._renew())

    async def _renew(self) -> None:
        """It never loads: a model that has been pushed out would push another out in turn."""
        while True:
            await asyncio.sleep(self._settings.ollama_keep_alive_s / RENEWALS_A_TERM)
            try:
                async with asyncio.timeout(self._settings.model_timeout_s):
                    if (loaded := await self.loaded_window()) is None:
                        return
                    await self._ask_for(self._window and (loaded or self._window))
            except Exception:  # the next call reports what is wrong with the server
                return

    async def _ask_for(self, window: int) -> None:
        """A chat without messages loads the model, and restarts its time in memory."""
        options = {"num_ctx": window} if window else {}
        body = {"model": self._model, "messages": [], "stream": False, "options": options}
        response = await self._api.post("api/chat", json=body | keep_alive(self._settings))
        if response.is_error:
            raise Rejection.of(response)


def keep_alive(settings: ProviderSettings) -> dict[str, float]:
    return {"keep_alive": settings.ollama_keep_alive_s} if settings.ollama_keep_alive_s else {}


def _tagged(name: str) -> str:
    return name.lower().removesuffix(":latest")
