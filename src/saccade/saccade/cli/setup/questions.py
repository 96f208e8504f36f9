"""What to watch, which model, how to answer, and a first watch. Enter keeps what is set."""

import os
from collections.abc import Sequence
from functools import partial

from saccade.cli import attached_devices
from saccade.cli.setup import extras
from saccade.cli.setup.answers import Answers
from saccade.cli.setup.dialogue import ask, ask_until_valid, picked, show_menu
from saccade.settings import Settings
from saccade_core.errors import BadInput
from saccade_drivers import registry
from saccade_drivers.backends import ModelError
from saccade_drivers.backends.ollama_installed import InstalledModels
from saccade_drivers.speakers.terminal import write_line

OTHER_SENSORS = {
    "rtsp": "a network camera, by its RTSP address",
    "http": "a network camera, by its MJPEG or snapshot address",
    "topic:": "a robot's ROS topic",
    "file:": "a video, a sound or a folder of images",
    "stub": "a drawn scene, which needs no device",
}
ARGUMENTS = {"topic:": "The topic, as /camera/image_raw", "file:": "The file or folder"}
HOSTED = {
    "gemini": "Google's, hosted; it also hears",
    "openai": "OpenAI's, hosted, or the server at OPENAI_BASE_URL",
    "anthropic": "Anthropic's, hosted",
}
SPEAKERS = {
    "print": "as text, in the terminal",
    "piper": "out loud, with a voice made on this machine",
    "gemini_tts": "out loud, with Google's hosted voice",
    "ntfy": "on a phone, with a picture",
    "webhook": "as JSON, to a server of yours",
    "home_assistant": "on a Home Assistant media player",
    "ros": "as text, on a ROS topic",
    "apprise": "by mail or in a chat, with a picture",
    "mqtt": "to an MQTT broker, with Home Assistant discovery",
}
VOICES = frozenset({"piper", "gemini_tts"})


class Questions:
    def __init__(self, plan: Answers) -> None:
        self._plan = plan
        self._asked: set[str] = set()

    def ask_all(self) -> None:
        self._asked.clear()
        self._sensors()
        self._models()
        self._speakers()
        self._watch()

    def _sensors(self) -> None:
        plan = self._plan
        menu, absent = _sensor_menu(plan.settings)
        show_menu(
            "What should it watch or hear? Several numbers, or any sensor's spec, work too.", menu
        )
        for line in absent:
            write_line(f"  {line}")
        first = next(spec for spec in menu if spec == "stub" or spec not in OTHER_SENSORS)

        def take(answer: str) -> None:
            if answer or not plan.settings.sensor:
                specs = picked(answer or first, menu)
                plan.choose_sensors(
                    [it + ask(ARGUMENTS[it]) if it in ARGUMENTS else it for it in specs]
                )

        ask_until_valid(f"Sensors [{','.join(plan.settings.sensor) or first}]", take)
        self._needs(plan.settings.sensor)

    def _models(self) -> None:
        plan = self._plan
        menu, note = _model_menu(plan.settings)
        show_menu("Which model? Glance looks every second; Focus decides whether to speak.", menu)
        if note:
            write_line(f"  {note}")

        def take(role: str, default: str, answer: str) -> None:
            backend, *more = picked(answer or default, menu)
            if more:
                raise BadInput("choose one")
            plan.choose_backend(role, backend)

        def current(role: str) -> str:
            return ":".join(filter(None, plan.settings.backend_of(role)))

        glance, focus = current("glance"), current("focus")
        ask_until_valid(f"Glance [{glance}]", partial(take, "glance", glance))
        if current("glance") != glance and focus in (glance, "local"):
            focus = current("glance")
        ask_until_valid(f"Focus [{focus}]", partial(take, "focus", focus))
        self._needs([plan.settings.backend_of(role)[0] for role in ("glance", "focus")])

    def _speakers(self) -> None:
        plan = self._plan
        menu = dict(SPEAKERS)
        menu |= {
            name: "from another package" for name in registry.names("speaker") if name not in menu
        }
        for name in filter(extras.is_missing, menu):
            menu[name] += " (to be installed)"
        show_menu("How should it answer? The terminal gets the text in any case.", menu)

        def take(answer: str) -> None:
            if answer:
                plan.choose_speakers(["print", *picked(answer, menu)])

        ask_until_valid(f"Speakers [{','.join(plan.settings.speaker)}]", take)
        self._needs(plan.settings.speaker)

    def _watch(self) -> None:
        plan = self._plan
        write_line("")
        write_line('What should it speak up about? State what can be seen: "a person is in view".')
        for watch in plan.kept_watches:
            write_line(f"  It already watches for: {watch.name}")

        def take(answer: str) -> None:
            if answer:
                plan.choose_watches([answer])

        ask_until_valid(f"Watch [{''.join(plan.new_watches) or 'none'}]", take)

    def _needs(self, drivers: Sequence[str]) -> None:
        def take(variable: str, answer: str) -> None:
            if answer:
                self._plan.give(variable, answer)

        for variable, question, hidden in self._plan.needs(drivers):
            if question and variable not in self._asked:
                self._asked.add(variable)
                keeps = f"Enter keeps {variable}" if os.environ.get(variable) else ""
                hints = "; ".join(filter(None, ["not shown" * hidden, keeps]))
                asked = f"{question} ({hints})" if hints else question
                ask_until_valid(asked, partial(take, variable), hidden=hidden)


def choose_voice_output(plan: Answers) -> None:
    """With no output chosen, a voice would only save its clips."""
    settings = plan.settings
    chosen = settings.audio_out or settings.play_cmd or settings.audio_out_index >= 0
    if VOICES.intersection(settings.speaker) and not chosen:
        if attached_devices.find("Audio outputs", settings).devices:
            plan.choose_audio_out("default")
        else:
            write_line(
                f"This machine has no audio output, so speech is saved in {settings.tts_dir}/."
            )


def _sensor_menu(settings: Settings) -> tuple[dict[str, str], list[str]]:
    """Also a line for each kind of device that is not there."""
    found = {
        it: attached_devices.find(it, settings) for it in ("Cameras", "Monitors", "Microphones")
    }
    cameras, monitors, microphones = (it.devices for it in found.values())
    menu = {it.spec: f"the camera {it.name}" for it in cameras}
    menu |= {it.spec: f"the screen, {it.name}" for it in monitors}
    if microphones:
        menu["mic"] = "the default microphone"
    if microphones and cameras:
        menu[f"av:{cameras[0].variables['WEBCAM_INDEX']}"] = "the camera and the microphone as one"
    absent = [
        f"{kind}: {it.obstacle or 'none found'}" for kind, it in found.items() if not it.devices
    ]
    return menu | OTHER_SENSORS, absent


def _model_menu(settings: Settings) -> tuple[dict[str, str], str]:
    """Also what there is to say of Ollama."""
    menu = {"local": "the embedded model: private and free; it judges watches on pictures"}
    try:
        installed = InstalledModels(settings)
        seeing = installed.seeing()
    except (ModelError, BadInput) as error:
        return menu | HOSTED, f"Ollama is not offered: {error}"
    menu |= {f"ollama:{name}": f"served by Ollama at {installed.address}" for name in seeing}
    note = (
        "" if seeing else f"Ollama has no model that can see: run `ollama pull {installed.usual}`"
    )
    return menu | HOSTED, note
