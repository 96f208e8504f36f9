"""Times the watches that must hold for a while. Only time that was watched counts."""

import math
from dataclasses import dataclass, field

from saccade_core.attention.events import EARLY_S, Verdict, Watch

OCCLUSION_S = 5.0  # a counted object may be hidden for this long, and still be the same one


@dataclass
class _Spell:
    last_t: float
    source: str = ""
    held_s: float = 0.0
    missed: bool = False  # at the last glance
    unwatched: bool = False  # since the last yes
    tracks: dict[int, tuple[float, float]] = field(default_factory=dict)  # first and last `held_s`


class WatchDurations:
    def __init__(self) -> None:
        self._spells: dict[str, _Spell] = {}
        self._blind_t: dict[str, float] = {}

    def __contains__(self, watch: str) -> bool:
        return watch in self._spells

    def states(self) -> dict[str, bool]:
        """The watches that are being timed, and whether the last glance missed each."""
        return {watch: spell.missed for watch, spell in self._spells.items()}

    def keep_only(self, watches: list[Watch]) -> None:
        names = {watch.name for watch in watches}
        self._spells = {name: it for name, it in self._spells.items() if name in names}
        self._blind_t = {name: t for name, t in self._blind_t.items() if name in names}

    def go_blind(self, watch: Watch, source: str, t: float) -> None:
        """Even between two glances. An answer on an earlier picture then starts nothing."""
        spell = self._spells.get(watch.name)
        if not spell or spell.source in ("", source):
            self._spells.pop(watch.name, None)
            self._blind_t[watch.name] = t if watch.plan.is_absence or watch.sensor else -math.inf

    def fail(self) -> None:
        for watch in list(self._spells):
            self._miss(watch, unwatched=True)

    def held_s(self, watch: Watch, verdict: Verdict, t: float, longest_gap_s: float) -> float:
        """Takes the verdict on the pictures of time `t`."""
        name, plan = watch.name, watch.plan
        spell = self._spells.get(name)
        # One sighting ends an absence, where one miss of a presence may be a passer-by in front.
        refuted = (plan.negated or plan.at_most == 0) and not (verdict.met or verdict.unknown)
        if refuted or (spell and t - spell.last_t > longest_gap_s):
            self._spells.pop(name, None)
        if not verdict.met:
            self._miss(name, unwatched=verdict.unknown)
        if not verdict.met or t < self._blind_t.get(name, -math.inf):
            return 0.0
        spell = self._spells.setdefault(name, _Spell(t))
        spell.held_s += 0.0 if spell.unwatched else max(0.0, t - spell.last_t)
        spell.last_t = max(t, spell.last_t)
        spell.source = "" if plan.is_absence else verdict.source
        spell.missed = spell.unwatched = False
        if plan.negated or not (verdict.tracks and plan.at_least):
            return spell.held_s
        return _held_by_the_same(spell, verdict.tracks, plan.at_least)

    def _miss(self, watch: str, *, unwatched: bool) -> None:
        if (spell := self._spells.get(watch)) and spell.missed:
            del self._spells[watch]
        elif spell:
            spell.missed, spell.unwatched = True, unwatched


def _held_by_the_same(spell: _Spell, tracks: tuple[int, ...], needed: int) -> float:
    now = spell.held_s
    known = spell.tracks
    spell.tracks = {id_: it for id_, it in known.items() if now - it[1] <= OCCLUSION_S}
    spell.tracks |= {id_: (known.get(id_, (now,))[0], now) for id_ in tracks}
    return now - sorted(spell.tracks[id_][0] for id_ in tracks)[:needed][-1]


def has_lasted(watch: Watch, verdict: Verdict) -> bool:
    return verdict.met and verdict.held_s >= watch.plan.lasting_s - EARLY_S
