"""A gauge that is being drawn on the page: its value now, and its text for the rule file."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import cv2
import numpy as np
import tomlkit
from pydantic import BaseModel, Field

from saccade.settings import Settings
from saccade.web.traces import number
from saccade.web.views import Json
from saccade_core.attention.events import Frame
from saccade_core.errors import BadInput
from saccade_core.observations import Kind, Probe, Region
from saccade_core.rules.definitions import DEFAULT_TOLERANCE
from saccade_drivers import registry
from saccade_drivers.perceivers import pixels as gauges
from saccade_drivers.sensors import Pixels

CHANGE_S = 1.0
COLOURFUL = 48  # of 255, between a pixel's highest channel and its lowest
COLOURFUL_SHARE = 0.03


class GaugeDraft(BaseModel):
    source: str
    region: Region
    measure: Literal["color", "dark", "change", "number"]
    color: str = Field("", pattern=r"^(#[0-9a-fA-F]{6})?$")  # empty: the region's own
    tolerance: int = Field(DEFAULT_TOLERANCE, ge=0, le=255)
    dark: int = Field(80, ge=0, le=255)


class RuleDraft(GaugeDraft):
    name: str = Field(min_length=1)
    comparison: str
    action: str
    hold: str = ""
    cooldown: str = ""

    @property
    def id(self) -> str:
        return "_".join(self.name.lower().split())

    def text(self) -> str:
        """The rule takes its gauge's name. The rule file's own reader judges both."""
        name = self.id
        measures: dict[str, Json] = {
            "color": {"color": self.color, "tolerance": self.tolerance},
            "dark": {"dark": self.dark},
            "change": {"change": f"{CHANGE_S:g}s"},
            "number": {"read": "number"},
        }
        gauge = {"source": self.source, "region": list(self.region), **measures[self.measure]}
        trigger = tomlkit.inline_table()
        trigger[name] = self.comparison
        timing = {key: it for key in ("hold", "cooldown") if (it := getattr(self, key).strip())}
        rule = {"id": name, "trigger": trigger, "action": self.action, **timing}
        return tomlkit.dumps({"gauge": {name: gauge}, "rule": [rule]})


def check_region(region: Region, frame: Frame) -> None:
    width, height = frame.region.width, frame.region.height
    if min(region.width, region.height) < 1 or not region.fits(width, height):
        raise BadInput(
            f"the region should lie within the {width}x{height} picture, and have an area"
        )


class Previews:
    """With the agent's own perceivers, though on the JPEG frames that the page has."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.decoded = 0

    def read(self, draft: GaugeDraft, history: Sequence[Frame], now: float) -> Json:
        check_region(draft.region, history[-1])
        pixels = self._crop(history[-1], draft.region)
        color = draft.color or own_colour(pixels)
        if draft.measure == "change":
            earlier = [it for it in history if it.t <= max(now, history[-1].t) - CHANGE_S]
            before = self._crop(earlier[-1] if earlier else history[0], draft.region)
            value = gauges.changed_share(gauges.thinned(before), gauges.thinned(pixels))
        elif draft.measure == "number":
            probe = Probe(Kind.NUMBER, region=draft.region)
            value = self._reader.read(pixels, draft.region, [probe])[0].value
        elif draft.measure == "dark":
            value = gauges.measure(pixels, Probe(Kind.DARK, level=draft.dark))
        else:
            value = gauges.measure(pixels, Probe(Kind.COLOR, text=color, level=draft.tolerance))
        return {"value": number(value), "color": color}

    def _crop(self, frame: Frame, region: Region) -> Pixels:
        check_region(region, frame)  # the picture may have had another size
        self.decoded += 1
        pixels = np.asarray(cv2.imdecode(np.frombuffer(frame.image, np.uint8), 1), np.uint8)
        x, y, width, height = region
        return pixels[y : y + height, x : x + width].copy()

    @cached_property
    def _reader(self) -> Any:
        return registry.load("perceiver", Kind.NUMBER)(self._settings)


def own_colour(pixels: Pixels) -> str:
    """The commonest. A bar or a lamp on a grey ground is what was meant, however low it stands."""
    flat = gauges.thinned(pixels).reshape(-1, 3)
    colourful = flat[np.ptp(flat, axis=1) >= COLOURFUL]
    flat = colourful if len(colourful) >= COLOURFUL_SHARE * len(flat) else flat
    cells = (flat // 32).astype(int) @ [64, 8, 1]
    blue, green, red = np.median(flat[cells == np.bincount(cells).argmax()], axis=0).astype(int)
    return f"#{red:02x}{green:02x}{blue:02x}"
