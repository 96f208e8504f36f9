"""The models that the Ollama server at OLLAMA_HOST already has."""

from contextlib import suppress

from saccade_core.attention.events import Role
from saccade_drivers.backends import ModelError
from saccade_drivers.backends.failures import Rejection
from saccade_drivers.backends.ollama import Ollama
from saccade_drivers.backends.ollama_catalogue import ASKING_S, Unusable
from saccade_drivers.settings.providers import ProviderSettings


class InstalledModels(Ollama):
    """Both questions raise `ModelError` if the server cannot tell."""

    def __init__(self, settings: ProviderSettings) -> None:
        super().__init__("", settings)
        self.address = self._endpoint.address
        self.usual = self.defaults[Role.GLANCE]

    def names(self) -> list[str]:
        try:
            return self._call("", self._names(), ASKING_S)
        except ModelError as error:
            if "SACCADE_MODEL_TIMEOUT_S" not in str(error):
                raise
        raise ModelError(f"Ollama at {self.address} does not answer: check OLLAMA_HOST")

    def seeing(self) -> list[str]:
        """Those that take images and run on that server itself."""
        found = []
        for name in (it for it in self.names() if not it.lower().endswith((":cloud", "-cloud"))):
            with suppress(Unusable):
                listing = self._call(name, self._listing(name), ASKING_S)
                found += [name] if listing and listing.sees else []
        return found

    async def _names(self) -> list[str]:
        response = await self._own_api.get("api/tags")
        if response.is_error:
            raise Rejection.of(response)
        return [str(model["name"]) for model in response.json()["models"] or ()]
