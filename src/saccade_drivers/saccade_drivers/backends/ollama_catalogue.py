"""Asks an Ollama server about a model. Sent an image, a text-only one invents a scene."""

from dataclasses import dataclass
from typing import Any

from saccade_core.attention.events import Role
from saccade_core.errors import Unavailable
from saccade_drivers.backends import ModelError
from saccade_drivers.backends.endpoint import Endpoint
from saccade_drivers.backends.failures import Rejection
from saccade_drivers.backends.remote import Client, RemoteModel
from saccade_drivers.settings.providers import ProviderSettings

ASKING_S = 5.0  # at start-up; an answer's own limit covers a later question


@dataclass(frozen=True)
class ModelListing:
    sees: bool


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

    async def _listing(self, model: str) -> ModelListing | None:
        """None if the server is not Ollama. Raises `Rejection` if it cannot tell us now."""
        if self._root and model not in self._listings:
            import httpx2

            key = self._endpoint.key
            headers = {"authorization": f"Bearer {key}"} if key else {}
            async with httpx2.AsyncClient(headers=headers, **self._transport(httpx2)) as client:
                response = await client.post(f"{self._root}/api/show", json={"model": model})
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
        return ModelListing("vision" in capabilities) if isinstance(capabilities, list) else None


def pull_it(model: str) -> str:
    return f'Ollama has no model "{model}": run `ollama pull {model}`'


def blind(model: str) -> ModelError:
    return ModelError(f"{model} cannot see, so it is sent no images: choose a vision model")
