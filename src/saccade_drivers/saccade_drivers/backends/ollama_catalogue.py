"""Asks an Ollama server about a model. Sent an image, a text-only one invents a scene."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from saccade_core.attention.events import Role
from saccade_core.errors import Unavailable
from saccade_drivers.backends import ModelError
from saccade_drivers.backends.endpoint import Endpoint
from saccade_drivers.backends.failures import Rejection
from saccade_drivers.backends.ollama_loading import ModelLoader, NotOllama
from saccade_drivers.backends.remote import Client, RemoteModel
from saccade_drivers.settings.providers import ProviderSettings

if TYPE_CHECKING:
    from httpx2 import AsyncClient

SIGHT = ("vision", "multimodal")  # as Ollama and llama.cpp name the capability
ASKING_S = 5.0  # at start-up; an answer's own limit covers a later question


@dataclass(frozen=True)
class ModelListing:
    sees: bool
    most_tokens: int  # the longest context that it was trained for; 0 if that is not told
    in_cloud: bool


class Unusable(ModelError):
    """The server is there, and the model will not do until the user acts."""


class CataloguedModel(RemoteModel[Client]):
    """A model on a server that may be Ollama, whose own API is then at `root`."""

    def __init__(
        self, model: str, settings: ProviderSettings, endpoint: Endpoint, root: str | None
    ) -> None:
        super().__init__(model, settings, endpoint)
        self._root = root
        self._listings: dict[str, ModelListing | None] = {}
        self._loaders: dict[str, ModelLoader | None] = {}

    def sees(self, role: Role) -> bool:
        model = self._models[role]
        try:
            listing = self._call(model, self._listing(model), ASKING_S)
        except ModelError:
            return True  # for now: it is asked again before an image is sent
        return listing is None or listing.sees

    def fetch(self, role: Role) -> None:
        super().fetch(role)
        model = self._models[role]
        try:
            self._call(model, self._listing(model), ASKING_S)
        except Unusable as error:
            raise Unavailable(str(error)) from None
        except ModelError:
            pass  # the server may yet come up

    def load(self) -> None:
        super().load()
        self.sees(Role.GLANCE)  # asked now, so that the first glance need not wait for it

    def _authorization(self) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if (key := self._endpoint.key) else {}

    @cached_property
    def _own_api(self) -> "AsyncClient":
        import httpx2

        headers, transport = self._authorization(), self._transport(httpx2)
        return httpx2.AsyncClient(base_url=self._root or "", headers=headers, **transport)

    def _have_loaded(self, model: str, window: int = 0) -> int:
        """Outside the call's time limit. Gives the context window to ask for, which is the loaded
        one if that is larger: each change reloads the model, and another process may share it."""
        loader, loaded = self._call(model, self._in_memory(model))
        if loader:
            if loaded is None or 0 < loaded < window:
                self._call(model, loader.load(window), math.inf)
            window = window and max(window, loaded or 0)
            self._call(model, loader.keep(window))
        return window

    async def _in_memory(self, model: str) -> tuple[ModelLoader | None, int | None]:
        """No loader, unless the server is an Ollama that runs the model itself."""
        try:
            listing = await self._listing(model)
            if listing and not listing.in_cloud and model not in self._loaders:
                self._loaders[model] = ModelLoader(self._own_api, model, self._settings)
            if loader := self._loaders.get(model):
                return loader, await loader.loaded_window()
        except NotOllama:
            self._loaders[model] = None
        except Rejection:
            pass  # the call itself finds out whether that matters
        return None, None

    async def _listing(self, model: str) -> ModelListing | None:
        """None if the server is not Ollama. Raises `Rejection` if it cannot tell us now."""
        if self._root and model not in self._listings:
            response = await self._own_api.post("api/show", json={"model": model})
            self._listings[model] = self._read_listing(model, response)
        return self._listings.get(model)

    def _read_listing(self, model: str, response: Any) -> ModelListing | None:
        if response.status_code == 429 or response.is_server_error:
            raise Rejection.of(response)
        try:
            fields = dict(response.json())
        except (ValueError, TypeError):
            return None
        if response.status_code == 404 and str(fields.get("error")).startswith("model "):
            raise Unusable(pull_it(model))
        if fields.get("remote_host") and not self.hosted:
            raise Unusable(f'{model} runs in Ollama\'s cloud: use its name that ends in "cloud"')
        capabilities = fields.get("capabilities")
        if not isinstance(capabilities, list):
            return None
        sees = any(name in capabilities for name in SIGHT)
        return ModelListing(sees, _most_tokens(fields), bool(fields.get("remote_host")))


def _most_tokens(fields: dict[str, Any]) -> int:
    facts = fields.get("model_info")
    if not isinstance(facts, dict):
        return 0
    tokens = facts.get(f"{facts.get('general.architecture')}.context_length")
    return tokens if isinstance(tokens, int) else 0


def pull_it(model: str) -> str:
    return f'Ollama has no model "{model}": run `ollama pull {model}`'


def blind(model: str) -> ModelError:
    return ModelError(f"{model} cannot see, so it is sent no images: choose a vision model")
