"""Writes what was fitted to a key's presses as rules."""

import re
from dataclasses import dataclass
from decimal import Decimal

import tomlkit

from saccade_core.attention.events import Proposal
from saccade_core.clx import split_chord
from saccade_core.learning import editing, vetting
from saccade_core.observations import Kind, Probe
from saccade_core.rules.definitions import DEFAULT_WITHIN_S


@dataclass(frozen=True)
class Crossing:
    """The trigger of a rule for `key`."""

    key: str
    number: int  # of the key's cues, from 1
    probe: Probe
    rises: bool
    threshold: float
    hold_s: float

    def tap(self, cooldown_s: float, held_s: float = 0.0, clears_s: float = 0.0) -> Proposal:
        action = f"k d:{self.key}; w {_ms(held_s)}; k u:{self.key}" if held_s else f"k {self.key}"
        return self._press(action, clears_s, cooldown=_ms(cooldown_s))

    def down(self, clears_s: float = 0.0) -> Proposal:
        """With no cooldown, which after a flicker would leave the key up for the rest of a cue."""
        return self._press(f"k d:{self.key}", clears_s)

    def up(self) -> Proposal:
        ended = self._condition(holds=False)
        # A release expects only itself: suspended for want of an effect, it would leave a key down.
        return self._proposal("release", trigger=ended, action=f"k u:{self.key}", expect=ended)

    def _press(self, action: str, clears_s: float, **timing: str) -> Proposal:
        """A cue that outlasted the person's presses must not count as the rule's failure."""
        patient = self._condition(holds=False) | {"within": _ms(clears_s)}
        return self._proposal(
            "press",
            trigger=self._condition(holds=True),
            action=action,
            hold=_ms(self.hold_s) if self.hold_s else None,
            expect=patient if clears_s > DEFAULT_WITHIN_S else None,
            **timing,
        )

    def _condition(self, *, holds: bool) -> dict[str, str]:
        comparison = ((">=", "<"), ("<=", ">"))[self.rises][holds]
        return {"cue": f"{comparison}{Decimal(f'{self.threshold:.4g}'):f}"}

    def _proposal(self, verb: str, **rule: object) -> Proposal:
        modifiers, key = split_chord(self.key)
        key = re.sub(r"[^a-z0-9]", lambda odd: f"u{ord(odd[0]):04x}", key)
        number = [str(self.number)] * (self.number > 1)
        rule_id = "_".join([verb, *modifiers, key, *number])
        fields = {name: value for name, value in rule.items() if value is not None}
        text = tomlkit.dumps({"gauge": {"cue": _gauge(self.probe)}, "rule": [fields]})
        draft = vetting.drafted(Proposal(rule_id, text))
        reason = f"learned from a demonstration of the key {self.key}"
        return Proposal(rule_id, editing.text_of(draft.rules[0], draft), reason)


def _gauge(probe: Probe) -> dict[str, object]:
    measures: dict[Kind, dict[str, object]] = {
        Kind.COLOR: {"color": probe.text, "tolerance": int(probe.level)},
        Kind.DARK: {"dark": int(probe.level)},
        Kind.CHANGE: {"change": _ms(probe.level)},
    }
    source = {"source": probe.source} if probe.source else {}
    return {**source, "region": list(probe.region or ()), **measures[probe.kind]}


def _ms(seconds: float) -> str:
    return f"{round(seconds * 100) * 10}ms"
