"""The answers so far. Nothing reaches a file before `save`."""

import json
import os
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from saccade.cli.setup import env_file
from saccade.graph.lifecycle import STOP_SIGNALS, signal_handler
from saccade.home import files, watch_file
from saccade.models import roles
from saccade.settings import Settings, layers
from saccade.settings.sensor_specs import driver_of
from saccade_core.attention.events import Watch
from saccade_core.errors import BadInput
from saccade_drivers import registry

ROLES = ("glance", "focus")


class Need(NamedTuple):
    """A variable that a driver reads."""

    variable: str
    question: str = ""  # empty: it is not asked for, but kept if the environment has it
    hidden: bool = True


_GEMINI = (
    Need("GEMINI_API_KEY", "Gemini's API key"),
    Need("GOOGLE_API_KEY"),
    Need("GOOGLE_GEMINI_BASE_URL"),
)
NEEDS = {
    "rtsp": (
        Need("SACCADE_RTSP_URL", "The camera's address, as rtsp://HOST:PORT/PATH", hidden=False),
        Need("SACCADE_RTSP_USER", "Its user name, if any", hidden=False),
        Need("SACCADE_RTSP_PASSWORD", "Its password, if any"),
        Need("SACCADE_RTSP_HOST"),
        Need("SACCADE_RTSP_PATH"),
    ),
    "http": (
        Need(
            "SACCADE_HTTP_URL", "Its MJPEG or snapshot address, as http://HOST/PATH", hidden=False
        ),
        Need("SACCADE_HTTP_USER", "Its user name, if any", hidden=False),
        Need("SACCADE_HTTP_PASSWORD", "Its password, if any"),
    ),
    "ollama": (Need("OLLAMA_HOST"), Need("OLLAMA_API_KEY")),
    "gemini": _GEMINI,
    "gemini-live": _GEMINI,
    "gemini_tts": _GEMINI,
    "openai": (Need("OPENAI_API_KEY", "OpenAI's API key"), Need("OPENAI_BASE_URL")),
    "anthropic": (Need("ANTHROPIC_API_KEY", "Anthropic's API key"), Need("ANTHROPIC_BASE_URL")),
    "ntfy": (
        Need("SACCADE_NTFY_URL", "The topic's URL, as https://ntfy.sh/A-LONG-RANDOM-NAME"),
        Need("SACCADE_NTFY_TOKEN"),
    ),
    "webhook": (Need("SACCADE_WEBHOOK_URL", "The webhook's URL"), Need("SACCADE_WEBHOOK_TOKEN")),
    "apprise": (Need("SACCADE_APPRISE_URL", "An Apprise URL, as mailtos://USER:PASSWORD@HOST"),),
    "mqtt": (
        Need("SACCADE_MQTT_URL", "The broker, as mqtt://HOST or mqtts://HOST"),
        Need("SACCADE_MQTT_USER", "Its user name, if any", hidden=False),
        Need("SACCADE_MQTT_PASSWORD", "Its password, if any"),
    ),
    "home_assistant": (
        Need("SACCADE_HA_URL", "Home Assistant's URL", hidden=False),
        Need("SACCADE_HA_TOKEN", "A long-lived access token"),
        Need("SACCADE_HA_MEDIA_PLAYER", "The player, as media_player.kitchen", hidden=False),
    ),
}


class Answers:
    """Each `choose_` raises `BadInput`, and keeps nothing, for an answer that no run takes."""

    def __init__(self, home: str | None) -> None:
        self._exported = dict(os.environ)  # before loading adds the file's variables
        self.settings = layers.load({"home": home})
        self.home = Path(self.settings.home)
        self.path = self.home / ".env"
        self._present = env_file.read(self.path)
        self.kept_watches = watch_file.read(self.home)
        self._chosen: dict[str, str] = {}  # settings, as the text of their variables
        self._given: dict[str, str] = {}  # the values of needs

    def choose_sensors(self, specs: Sequence[str]) -> None:
        chosen = {"sensor": _listed([_anchored(spec) for spec in specs])}
        for spec in self._loaded(chosen).sensor:  # which have no password to show in an error
            kind, _ = driver_of(spec)
            if "." in kind or "/" in kind:
                raise BadInput(f'unknown sensor "{spec}": for a file, write file:{spec}')
            registry.find("sensor", kind)
        self._take(chosen)

    def choose_backend(self, role: str, backend: str) -> None:
        if (name := backend.partition(":")[0]) != "off":
            registry.find("backend", name, also=["off"])
        # An earlier backend's model would be asked of this one.
        self._take({f"{role}_backend": backend, f"{role}_model": ""})

    def choose_speakers(self, names: Sequence[str]) -> None:
        for name in set(names) - {"ros"}:
            registry.find("speaker", name, also=["ros"])
        self._take({"speaker": _listed(names)})

    def choose_audio_out(self, name: str) -> None:
        self._take({"audio_out": name})

    def choose_watches(self, texts: Sequence[str]) -> None:
        chosen = {"watch": json.dumps(list(texts), ensure_ascii=False)}
        settings = self._loaded(chosen)
        roles.check_watches(map(Watch, settings.watch), settings)
        self._take(chosen)

    def give(self, variable: str, value: str) -> None:
        if not value.isprintable():
            raise BadInput("that holds a control character: enter it again")
        self._given[variable] = os.environ[variable] = value
        self._take({})

    def needs(self, drivers: Sequence[str]) -> list[Need]:
        return list(dict.fromkeys(need for name in drivers for need in NEEDS.get(name, ())))

    @property
    def new_watches(self) -> list[str]:
        kept = {watch.name for watch in self.kept_watches}
        chosen = self.settings.watch if "watch" in self._chosen else []
        return [text for text in chosen if text not in kept]

    def summary(self) -> Iterator[str]:
        """What `save` changes, with no secret."""
        for variable, value in self._changes().items():
            name = variable.removeprefix(layers.PREFIX).lower()
            shown = _listed(self.settings.sensor) if name == "sensor" else value
            line = env_file.assignment(variable, shown) if name in self._chosen else ""
            yield f".env: {line or f'{variable} (not shown)'}"
        for text in self.new_watches:
            yield f"{watch_file.NAME}: {text}"

    def overruled(self) -> list[str]:
        """The variables of the user's shell that will beat the file's."""
        wanted = self._variables().items()
        return [name for name, value in wanted if (self._exported.get(name) or value) != value]

    def save(self) -> None:
        """Ctrl-C waits, so that it finds both files written or neither."""
        with signal_handler(signal.SIG_IGN, *STOP_SIGNALS):
            if not self.new_watches:
                with files.locked(self.home):
                    return env_file.update(self.path, self._changes())
            with watch_file.editing(self.home) as edit:
                for text in self.new_watches:
                    edit.add(Watch(text))
                return env_file.update(self.path, self._changes())

    def _variables(self) -> dict[str, str]:
        """A driver's key and address are kept too, so that it works from any other shell."""
        settings, chosen = self.settings, self._chosen
        drivers = [settings.backend_of(role)[0] for role in ROLES if f"{role}_backend" in chosen]
        drivers += [
            it for name in ("sensor", "speaker") if name in chosen for it in getattr(settings, name)
        ]
        known = self._exported | self._given
        needed = (need.variable for need in self.needs(drivers))
        variables = {
            layers.PREFIX + name.upper(): it for name, it in chosen.items() if name != "watch"
        }
        return variables | self._given | {name: known[name] for name in needed if known.get(name)}

    def _changes(self) -> dict[str, str]:
        wanted = self._variables().items()
        return {name: value for name, value in wanted if self._present.get(name, "") != value}

    def _loaded(self, chosen: dict[str, str]) -> Settings:
        if not all(value.isprintable() for value in chosen.values()):
            raise BadInput("an answer holds a control character, or is not UTF-8")
        return layers.load({"home": str(self.home), **self._chosen, **chosen})

    def _take(self, chosen: dict[str, str]) -> None:
        self.settings = self._loaded(chosen)
        self._chosen |= chosen


def _listed(items: Sequence[str]) -> str:
    items = list(dict.fromkeys(items))
    plain = not any("," in item or item.startswith("[") for item in items)
    return ",".join(items) if plain else json.dumps(items, ensure_ascii=False)


def _anchored(spec: str) -> str:
    """The agent may be started from another folder."""
    kind, _, path = spec.partition(":")
    relative = kind in ("file", "bag") and path and not path.startswith("~")
    return f"{kind}:{Path(path).absolute()}" if relative else spec
