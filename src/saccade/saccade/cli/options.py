"""Options that several verbs share."""

from pathlib import Path
from typing import Annotated

from typer import Option

SENSORS = (
    "screen[:N], webcam[:N], mic[:N], av, rtsp://..., http://..., file:PATH, bag:PATH, "
    "topic:/NAME, key, mouse, pad, midi, app, clip, sys or stub. Repeatable."
)
SPEAKERS = (
    "print, piper, gemini_tts, webhook, ntfy, apprise, mqtt, home_assistant or ros. Repeatable."
)
BACKENDS = "local (default), ollama, openai, gemini, gemini-live, anthropic, stub or off[:MODEL]."

Sensors = Annotated[list[str] | None, Option(metavar="SPEC", help=SENSORS)]
Speakers = Annotated[list[str] | None, Option(metavar="NAME", help=SPEAKERS)]
Backend = Annotated[str | None, Option(metavar="B", help=BACKENDS)]
Config = Annotated[Path | None, Option(metavar="FILE", help="Settings, as ROS parameter YAML.")]
Home = Annotated[str | None, Option(metavar="DIR", help="Holds rules/, memory/, bags/ and tmp/.")]
Events = Annotated[str | None, Option(metavar="FILE", help="Write each event as a line of JSON.")]
Namespace = Annotated[str | None, Option(metavar="NS", help="ROS namespace; saccade by default.")]
Arm = Annotated[bool | None, Option("--arm", help="Perform input commands, rather than log them.")]
Web = Annotated[int | None, Option(metavar="PORT", help="Serve the live page on this port.")]
