"""A keyboard layout: which key, under which modifiers and in which group, gives what."""

import struct
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from Xlib import X

from saccade_drivers.x11.keysyms import MODIFIER_MASKS, key_for, name_of

LEVEL_MODIFIERS = MODIFIER_MASKS["shift"] | MODIFIER_MASKS["altgr"]

# Where a PC keyboard has the keys that a layout may leave unnamed: Cyrillic ones have no Latin
# letters, and nearly all give F13 and up to media functions.
POSITIONS = {
    name: first + index
    for first, row in (
        (24, "qwertyuiop"),
        (38, "asdfghjkl"),
        (52, "zxcvbnm"),
        (191, [f"f{number}" for number in range(13, 25)]),
    )
    for index, name in enumerate(row)
}


class KeyStroke(NamedTuple):
    """One way to get a character or a named key."""

    keycode: int
    modifiers: int  # a mask, within LEVEL_MODIFIERS
    group: int


class Symbol(NamedTuple):
    keysym: int
    modifiers: int | None  # the mask that reaches it; None if Shift and AltGr cannot


Groups = tuple[tuple[Symbol, ...], ...]  # of one key: by group, then by level


@dataclass(frozen=True)
class Layout:
    """A snapshot, safe to read from any thread."""

    keys: Mapping[int, Groups]  # by keycode

    @staticmethod
    @lru_cache(maxsize=4)  # each connection of a process asks, after each change
    def parse(reply: bytes) -> "Layout":
        """From XKB's reply to a GetMap for all key types and keysyms."""
        type_count, first_keycode, key_count = struct.unpack_from("=BxBxxB", reply, 15)
        types, offset = _parse_types(reply, 40, type_count)
        keys = {}
        for keycode in range(first_keycode, first_keycode + key_count):
            *type_of_group, group_info, width, count = struct.unpack_from("=6BH", reply, offset)
            keysyms = struct.unpack_from(f"={count}I", reply, offset + 8)
            offset += 8 + 4 * count
            keys[keycode] = tuple(
                tuple(map(Symbol, keysyms[group * width :], types[type_of_group[group]]))
                for group in range(group_info & 0x0F)
            )
        return Layout(keys)

    def strokes(self, name: str, group: int) -> Sequence[KeyStroke]:
        """The simplest first. They are in `group` if that has any, else in the first that does."""
        by_group = self._strokes.get(key_for(name), {})
        return by_group.get(group) or next(iter(by_group.values()), ())

    def keysym(self, keycode: int) -> int:
        """What the key gives alone in the first group, or 0."""
        groups = self.keys.get(keycode)
        return groups[0][0].keysym if groups else X.NoSymbol

    def unused(self) -> list[int]:
        return [
            keycode
            for keycode, groups in self.keys.items()
            if not any(symbol.keysym for levels in groups for symbol in levels)
        ]

    def modifiers(self, down: Collection[int]) -> int:
        """The mask that these keys set while they are held."""
        return sum({MODIFIER_MASKS.get(name_of(self.keysym(keycode)), 0) for keycode in down})

    def pressed(self, name: str, group: int, down: Collection[int]) -> KeyStroke | None:
        """The stroke by which someone who holds the keys `down` is holding `name`, if any."""
        strokes = list(self.strokes(name, group))
        if name in POSITIONS and (not strokes or len(name) > 1):
            strokes.append(KeyStroke(POSITIONS[name], 0, group))
        for stroke in strokes:
            if stroke.keycode in down and not stroke.modifiers & ~self.modifiers(down):
                return stroke
        return None

    @cached_property
    def _strokes(self) -> dict[str, dict[int, list[KeyStroke]]]:
        found: dict[str, dict[int, list[KeyStroke]]] = {}
        for name, stroke in sorted(self._named_strokes(), key=lambda named: named[1].modifiers):
            found.setdefault(name, {}).setdefault(stroke.group, []).append(stroke)
        return found

    def _named_strokes(self) -> Iterator[tuple[str, KeyStroke]]:
        for group in range(max(map(len, self.keys.values()), default=0)):
            for keycode, groups in self.keys.items():
                for keysym, modifiers in groups[group % len(groups)] if groups else ():
                    if modifiers is not None and (name := name_of(keysym)):
                        yield name, KeyStroke(keycode, modifiers, group)


def _parse_types(reply: bytes, offset: int, count: int) -> tuple[list[list[int | None]], int]:
    """For each key type, the modifiers that reach each level; and the offset after them."""
    types = []
    for _ in range(count):
        level_count, entry_count, preserves = struct.unpack_from("=4x3B", reply, offset)
        entries = reply[offset + 8 : offset + 8 + 8 * entry_count]
        offset += 8 + entry_count * (12 if preserves else 8)
        masks = {
            level: mask
            for active, mask, level in struct.iter_unpack("=3B5x", entries)
            if active and not mask & ~LEVEL_MODIFIERS
        }
        types.append([0, *(masks.get(level) for level in range(1, level_count))])
    return types, offset
