"""Settings of the speakers."""

from pydantic import Field

from saccade_drivers.settings import Section

# Read from the environment alone: whoever knows a webhook's or a topic's URL can use it.
SECRET_VARIABLES = frozenset(
    {
        "SACCADE_WEBHOOK_URL",
        "SACCADE_WEBHOOK_TOKEN",
        "SACCADE_NTFY_URL",
        "SACCADE_NTFY_TOKEN",
        "SACCADE_HA_URL",
        "SACCADE_HA_TOKEN",
        "SACCADE_APPRISE_URL",
        "SACCADE_MQTT_URL",
        "SACCADE_MQTT_USER",
        "SACCADE_MQTT_PASSWORD",
    }
)


class SpeakerSettings(Section):
    home: str = Field(default="", description="Holds `utterances/` and the outbox, in `tmp/`.")

    piper_voice: str = Field(
        default="en_US-ljspeech-medium",
        min_length=1,
        description="Piper's voice: its name, or the path of its `.onnx` file.",
    )
    piper_data_dir: str = Field(
        default="", description="A folder with Piper voices, tried before any download."
    )
    tts_model: str = Field(
        default="gemini-3.8-flash-lite-tts", min_length=1, description="The model of `gemini_tts`."
    )
    tts_voice: str = Field(default="Kore", min_length=1, description="The voice of `gemini_tts`.")

    audio_out_index: int = Field(
        default=-1,
        ge=-1,
        description="The output that speech plays on, as `saccade devices` numbers it; -1: none.",
    )
    audio_out: str = Field(
        default="",
        description="The same by name: `default` for the system's, or part of a device's name.",
    )
    play_cmd: str = Field(
        default="", description="With no output chosen, a command that plays a WAV file's path."
    )
    tts_dir: str = Field(
        default="utterances",
        min_length=1,
        description="Where speech is saved when no output is chosen, relative to the home.",
    )
    tts_max_clips: int = Field(default=200, ge=1, description="Older clips are deleted.")

    ha_tts_entity: str = Field(
        default="tts.piper", min_length=1, description="Home Assistant's text-to-speech entity."
    )
    ha_media_player: str = Field(
        default="", description="The Home Assistant entity that plays, as `media_player.kitchen`."
    )

    speaker_timeout_s: float = Field(
        default=15.0, gt=0, description="How long a speaker waits for a silent server."
    )
    outage_after_s: float = Field(
        default=60.0,
        ge=0,
        description="Remote speakers hear of a sensor or model that is down this long; 0: never.",
    )
    outbox_max_age_s: float = Field(
        default=86400.0, gt=0, description="An alert that is undelivered for this long is given up."
    )
