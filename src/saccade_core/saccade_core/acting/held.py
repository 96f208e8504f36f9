"""What is held down, and on whose behalf.

A control is named by the effect that puts it at rest. It stays held while anyone has a claim on it.
"""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import NamedTuple

from saccade_core.effects import (
    BEND_AT_REST,
    Bend,
    Button,
    Call,
    Control,
    Drive,
    Effect,
    Key,
    Note,
    PadAxis,
    PadButton,
)

ENDED = 0  # in place of a script's number, on what it left held
_LEVELS = (Drive, PadAxis, Bend, Control)
_PEDALS = (64, 66, 69)  # sustain, sostenuto and hold 2: the controllers that keep notes sounding


class Grip(IntEnum):
    TAP = auto()  # for a moment
    MODIFIER = auto()  # for a moment, as part of a tapped chord
    HOLD = auto()  # until released


class Claim(NamedTuple):
    script: int
    grip: Grip
    by_input: bool
    tap: int = 0  # tells one script's taps apart


def rest_of(effect: Effect) -> Effect | None:
    """The effect that undoes it, or None if it leaves nothing held."""
    match effect:
        case Key() | Button() | PadButton():
            return type(effect)(effect.name, False)
        case Drive():
            return Drive(effect.topic)
        case PadAxis(name):
            return PadAxis(name, 0.0)
        case Note(port, note):
            return Note(port, note, 0)
        case Bend(port):
            return Bend(port, BEND_AT_REST)
        case Control(port, control) if control in _PEDALS:
            return Control(port, control, 0)
        case Call(output, number):
            return Call(output, number)
    return None


class Held:
    """Each change returns the effects that bring the devices into line with it."""

    def __init__(self) -> None:
        self._claims: dict[Effect, set[Claim]] = {}  # in the order of pressing
        self._axes: dict[str, float] = {}

    @property
    def releases(self) -> tuple[Effect, ...]:
        """Last pressed first, so that a key goes up before its modifiers."""
        return tuple(reversed(self._claims))

    def axis(self, name: str) -> float:
        return self._axes[name] if PadAxis(name, 0.0) in self._claims else 0.0

    def only_tapped(self, rest: Effect) -> bool:
        claims = self._claims.get(rest)
        return claims is not None and all(claim.grip is Grip.TAP for claim in claims)

    def apply(self, effect: Effect, claim: Claim) -> list[Effect]:
        rest = rest_of(effect)
        if rest is None:
            return [effect]
        if isinstance(effect, _LEVELS):
            return self._set(effect, rest, claim)
        if effect == rest:
            return self._release(rest, claim.script)
        was_down = rest in self._claims
        self._claims.setdefault(rest, set()).add(claim)
        if not was_down:
            return [effect]
        # Some synthesisers stack note-ons, and one note-off would then leave a voice sounding.
        return [rest, effect] if isinstance(effect, Note) else []

    def drop(self, which: Callable[[Effect, Claim], bool]) -> list[Effect]:
        """Ends those claims, and releases what has none left."""
        released = []
        for rest in self.releases:
            self._claims[rest] = {claim for claim in self._claims[rest] if not which(rest, claim)}
            if not self._claims[rest]:
                del self._claims[rest]
                released.append(rest)
        return released

    def leave(self, script: int) -> None:
        """What a script holds at its end stays held, for any later script to release."""
        for claims in self._claims.values():
            for claim in [it for it in claims if it.script == script]:
                claims.remove(claim)
                claims.add(Claim(ENDED, *claim[1:]))

    def _set(self, effect: Effect, rest: Effect, claim: Claim) -> list[Effect]:
        """A level cannot be shared: it belongs to whoever set it last."""
        if isinstance(effect, PadAxis):
            self._axes[effect.name] = effect.value
        if effect == rest:
            self._claims.pop(rest, None)
        else:
            self._claims[rest] = {claim}
        return [effect]

    def _release(self, rest: Effect, script: int) -> list[Effect]:
        """A script that ends a hold of its own leaves those of other running scripts alone."""
        claims = self._claims.get(rest)
        if claims is None:
            return [rest]  # something else may have left it down
        holds = {claim for claim in claims if claim.grip is Grip.HOLD}
        if any(claim.script == script for claim in holds):
            holds = {claim for claim in holds if claim.script in (script, ENDED)}
        return self.drop(lambda control, claim: control == rest and claim in holds)
