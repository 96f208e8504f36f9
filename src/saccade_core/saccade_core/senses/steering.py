"""Carries out `S` and `?`: what is wished of each sense, within the ceilings."""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from saccade_core import clx
from saccade_core.clx.errors import shown
from saccade_core.clx.statements import QueryStatement, SenseStatement, Setting
from saccade_core.clx.values import known
from saccade_core.commands import Origin
from saccade_core.errors import BadInput
from saccade_core.observations import Region
from saccade_core.senses.ceilings import clamped, for_models
from saccade_core.senses.events import OFF, Sense, Tuning
from saccade_core.senses.modes import DEFAULT_RES_PX, HIGH, LOW, MODES, PICTURES, Wish, rank
from saccade_core.senses.stream_setup import Setup

IDLE_IMAGE_TOKENS_PER_S = 12  # for all sources together
MODEL_ORIGINS = (Origin.FOCUS, Origin.LEARNED)

_BY_SOURCE = (*PICTURES, Sense.TOPIC)  # named by their source, where the others go by their sense
_FOR_PICTURES = frozenset({"mode", "res", "region", "full", "ocr", "yolo"})
_SENSOR_TO_ADD = {
    "voice": "mic",
    "audio": "mic",
    "camera": "webcam",
    "rtsp": "rtsp://HOST/PATH",
    "http": "http://HOST/PATH",
    "file": "file:PATH",
    "bag": "bag:PATH",
    "topic": "topic:/NAME",
}


class Channel(NamedTuple):
    source: str
    sense: Sense

    def __str__(self) -> str:
        return self.source if self.sense in _BY_SOURCE else self.sense.value


@dataclass
class Steered:
    """What came of a script, besides new tunings."""

    queries: list[Tuning] = field(default_factory=list)
    own_queries: list[Sense] = field(default_factory=list)  # that no sensor answers
    limits: list[str] = field(default_factory=list)  # ceilings that were met
    faults: list[str] = field(default_factory=list)  # for the user to put right


class Steering:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        channels = [Channel(it.name, Sense(sense)) for it in setup.sources for sense in it.senses]
        self._wishes = {channel: self._at_start(channel.sense) for channel in channels}
        self._low = dict(self._wishes)
        self._idle_count = sum(wish.idle for wish in self._wishes.values())
        self._ceilings: dict[Channel, Wish] = {}
        for statement in _script("ceilings", setup.ceilings):
            for channel in self._named(statement):
                ceiling = self._ceilings.get(channel, Wish())
                self._ceilings[channel] = self._changed(channel, ceiling, statement.settings)
        for channel, ceiling in self._ceilings.items():
            self._wishes[channel] = clamped(channel.sense, self._wishes[channel], ceiling)[0]
        self._start = dict(self._wishes)
        self.at_start = Steered()
        for statement in _script("senses", setup.start):
            self._set(statement, Origin.USER, self.at_start)
        self._start = dict(self._wishes)
        self._low = {it: _lower(it.sense, self._low[it], self._start[it]) for it in channels}

    @property
    def tunings(self) -> tuple[Tuning, ...]:
        return tuple(self._tuning(channel, wish) for channel, wish in self._wishes.items())

    @property
    def steered(self) -> dict[Channel, Wish]:
        """The wishes that are no longer as they started."""
        return {channel: it for channel, it in self._wishes.items() if it != self._start[channel]}

    def restore(self, steered: dict[Channel, Wish]) -> None:
        self._wishes |= {channel: it for channel, it in steered.items() if channel in self._wishes}

    def steer(self, script: str, origin: Origin) -> Steered:
        steered = Steered()
        try:
            for statement in clx.parse(script):
                if isinstance(statement, SenseStatement):
                    self._set(statement, origin, steered)
                elif isinstance(statement, QueryStatement):
                    self._ask(statement, origin, steered)
                else:
                    raise clx.ClxError("only S and ? steer the senses")
        except clx.ClxError as error:
            steered.faults.append(f"cannot steer with {shown(script)}: {error.cause}")
        return steered

    def _at_start(self, sense: Sense) -> Wish:
        if sense is Sense.SCREEN and self._setup.watching:
            return LOW[Sense.CAMERA]
        return Wish("audio") if sense is Sense.VOICE and self._setup.hears else LOW[sense]

    def _set(self, statement: SenseStatement, origin: Origin, steered: Steered) -> None:
        channels = self._named(statement)
        if not channels and statement.sensor != "all" and statement.settings[-1].name != OFF:
            steered.faults.append(self._missing(statement.sensor))
        for channel in channels:
            now = self._wishes[channel]
            wish = self._changed(channel, now, statement.settings)
            self._wishes[channel] = self._allowed(channel, wish, now, origin, steered)

    def _ask(self, statement: QueryStatement, origin: Origin, steered: Steered) -> None:
        channels = self._named(statement)
        if not channels and statement.sensor in (Sense.TIME, Sense.SYS):
            steered.own_queries.append(Sense(statement.sensor))
        elif not channels:
            steered.faults.append(self._missing(statement.sensor))
        for channel in channels:
            now = self._wishes[channel]
            wish = replace(now, on=True, mode="image" if channel.sense in PICTURES else now.mode)
            for setting in statement.settings:
                region = _region(setting) if setting.values else None
                wish = replace(wish, region=region) if region else replace(wish, mode=setting.name)
            # That the user streams what is copied from now on does not open what was copied before.
            given = replace(now, on=False) if channel.sense is Sense.CLIP else now
            wish = self._allowed(channel, wish, given, origin, steered)
            if wish.on and (query := self._tuning(channel, wish)) not in steered.queries:
                steered.queries.append(query)

    def _missing(self, sensor: str) -> str:
        if Channel(sensor, Sense.TOPIC) in self._wishes:
            return f"{sensor} has no pictures: its lines take on, off and fps"
        return _not_open(sensor)

    def _allowed(
        self, channel: Channel, wish: Wish, now: Wish, origin: Origin, steered: Steered
    ) -> Wish:
        ceiling = self._ceilings.get(channel)
        if origin in MODEL_ORIGINS:
            ceiling = for_models(channel.sense, ceiling, self._start[channel], now)
        wish, met = clamped(channel.sense, wish, ceiling or Wish())
        if met:
            steered.limits.append(f"{channel} is held to its ceiling: {', '.join(met)}")
        return wish

    def _named(self, statement: SenseStatement | QueryStatement) -> list[Channel]:
        sensor = statement.sensor
        if sensor == "all":
            return list(self._wishes)
        if sensor in MODES and sensor not in _BY_SOURCE:
            return [channel for channel in self._wishes if channel.sense == sensor]
        lines = Channel(sensor, Sense.TOPIC)
        meant = _FOR_PICTURES.isdisjoint(setting.name for setting in statement.settings)
        return self._pictures(sensor) + ([lines] if meant and lines in self._wishes else [])

    def _pictures(self, sensor: str) -> list[Channel]:
        specs = {source.name: source.spec for source in self._setup.sources}
        pictures = [channel for channel in self._wishes if channel.sense in PICTURES]
        spellings = (sensor, "screen") if sensor == "screen:1" else (sensor,)
        found = [it for it in pictures if it.source == sensor]
        found += [it for it in pictures if specs[it.source] in spellings]
        found += [it for it in pictures if it.sense == sensor]
        return (found or (pictures if sensor == "screen" else []))[:1]

    def _changed(self, channel: Channel, wish: Wish, settings: tuple[Setting, ...]) -> Wish:
        for setting in settings:
            number = known(setting.values[0]) if setting.values else 0
            match setting.name:
                case "on" | "off":
                    wish = replace(wish, on=setting.name == "on")
                case "low":
                    wish = self._low[channel]
                case "high":
                    wish = HIGH.get(channel.sense) or self._at_start(channel.sense)
                case "mode":
                    rate_hz = wish.rate_hz if channel.sense in PICTURES else number
                    wish = replace(wish, on=True, mode=setting.mode, rate_hz=rate_hz, idle=False)
                case "fps":
                    wish = replace(wish, rate_hz=number)
                case "res":
                    wish = replace(wish, res_px=int(number))
                case "region":
                    wish = replace(wish, region=_region(setting))
                case "full":
                    wish = replace(wish, region=None)
        return wish

    def _tuning(self, channel: Channel, wish: Wish) -> Tuning:
        if not wish.on:
            return Tuning(*channel)
        res_px = (wish.res_px or DEFAULT_RES_PX) if channel.sense in PICTURES else 0
        tuning = Tuning(*channel, wish.mode, 0.0, res_px, wish.region)
        rate_hz = MODES[channel.sense][wish.mode]
        if wish.idle:
            each = IDLE_IMAGE_TOKENS_PER_S / self._idle_count
            rate_hz = min(rate_hz, each / self._setup.picture_tokens(tuning))
        rate_hz = rate_hz and (wish.rate_hz or rate_hz)
        most_hz = self._ceilings.get(channel, Wish()).rate_hz or rate_hz
        return replace(tuning, rate_hz=min(rate_hz, most_hz))


def _script(setting: str, text: str) -> list[SenseStatement]:
    try:
        script = clx.parse(text) if text.strip() else ()
        statements = [it for it in script if isinstance(it, SenseStatement)]
        if len(statements) < len(script):
            raise clx.ClxError('it takes only S statements, such as "S key off; S screen fps 1"')
        for statement in statements:
            for clause in statement.settings:
                for value in clause.values:
                    known(value)
    except clx.ClxError as error:
        raise BadInput(f"the setting {setting} = {shown(text)}: {error.cause}") from None
    return statements


def _region(setting: Setting) -> Region:
    return Region(*(int(known(value)) for value in setting.values))


def _lower(sense: Sense, usual: Wish, chosen: Wish) -> Wish:
    """What `S all low` goes to: never more than the user chose to start with."""
    if not chosen.on:
        return chosen
    least = min(usual, chosen, key=lambda wish: rank(sense, wish.mode))
    slower = chosen.rate_hz < MODES[sense][least.mode] and not least.idle
    return replace(
        least,
        rate_hz=chosen.rate_hz if slower else 0.0,
        res_px=min(chosen.res_px, DEFAULT_RES_PX),
        region=chosen.region,
    )


def _not_open(sensor: str) -> str:
    kind = re.split("[_:]", sensor)[0]
    spec = _SENSOR_TO_ADD.get(kind, sensor if ":" in sensor else kind)
    return f"{sensor} is not open: start the run with --sensor {spec}"
