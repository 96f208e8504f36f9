"""A rule or watch file as blocks of lines, so that one can change and all else stays as written.

tomlkit cannot do this for a whole file: it moves each `[[rule]]` up beside the first one.
"""

import tomllib
from bisect import bisect_right
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from saccade_core.errors import BadInput
from saccade_core.rules import RuleFile
from saccade_core.rules.parsing.outline import KeyPath, outline_of

_NAMING_KEYS = {"rule": ("id",), "watch": ("text", "sensor", "region", "polygon")}


class Conflict(BadInput):
    pass


class Block(NamedTuple):
    """A `[gauge.NAME]`, `[[rule]]` or `[[watch]]`, from its header to its last value."""

    kind: str
    name: str  # empty for a rule without an id
    start: int  # the number of lines above it
    end: int
    text: str

    def __str__(self) -> str:
        return f"the {self.kind} {self.name}".strip()


def blocks_of(text: str) -> list[Block]:
    """Those that have a header line. A table that is written inline is none."""
    lines = text.split("\n")
    spans: dict[KeyPath, list[int]] = {}
    places = outline_of(RuleFile("", text)).lines
    for path, line in places.items():
        if len(path) > 1:
            spans.setdefault(path[:2], []).append(line)
    starts = [*sorted(set(places.values())), len(lines) + 1]
    blocks = []
    for (section, key), own in spans.items():
        if lines[own[0] - 1].lstrip().startswith("["):
            start, end = own[0] - 1, starts[bisect_right(starts, max(own))] - 1
            while is_remark(lines[end - 1]):
                end -= 1
            kind, written = str(section).strip().lower(), "\n".join(lines[start:end])
            name = key.strip().lower() if isinstance(key, str) else _name_of(kind, written)
            blocks.append(Block(kind, name, start, end, written))
    return sorted(blocks, key=lambda it: it.start)


def is_remark(line: str) -> bool:
    return line.lstrip()[:1] in "#"


def fields_of(text: str) -> dict[str, Any]:
    """Of one block, with its keys in lower case."""
    (section,) = tomllib.loads(text).values()
    (table,) = section.values() if isinstance(section, dict) else section
    return {key.strip().lower(): value for key, value in table.items()}


def _name_of(kind: str, text: str) -> str:
    with suppress(ValueError):
        fields = fields_of(text)
        return " ".join(str(fields[key]) for key in _NAMING_KEYS.get(kind, ()) if key in fields)
    return ""


def loose_lines(text: str) -> dict[int, str]:
    """Those with something on them outside any block, by the number of lines above them."""
    inside = {at for it in blocks_of(text) for at in range(it.start, it.end)}
    return {at: it for at, it in enumerate(text.split("\n")) if at not in inside and it.strip()}


def counterpart(block: Block, others: list[Block]) -> Block | None:
    named = (it for it in others if block.name and (it.kind, it.name) == (block.kind, block.name))
    return next((it for it in others if it.text == block.text), None) or next(named, None)


def merged(base: str, mine: str, theirs: str) -> str:
    """`theirs`, with what was changed from `base` to `mine`. Raises `Conflict`."""
    if theirs == base:
        return mine
    same_loose = list(loose_lines(base).values()) == list(loose_lines(mine).values())
    if same_loose or not (base.strip() and mine.strip()):
        return with_blocks(theirs, blocks_of(base), blocks_of(mine), mine)
    return merged_lines(base, mine, theirs, "the file")


def with_blocks(text: str, base: list[Block], mine: list[Block], layout: str = "") -> str:
    """Changes the blocks that differ between `base` and `mine`. Raises `Conflict`.

    A new one goes to the end, or where it stands in `layout`, the file that `mine` is from.
    """
    for old, new in _changes(base, mine):
        present = blocks_of(text)
        if not old:
            text = _inserted(text, new, present, mine, layout) if new else text
        elif found := counterpart(old, present):
            if not new and found.text != old.text:
                raise Conflict(f"{old} has been changed meanwhile")
            written = new and merged_lines(old.text, new.text, found.text, str(old))
            text = _replaced(text, found, written or "")
        elif new or not old.name:
            raise Conflict(f"{old} has been changed or removed meanwhile")
    return text


def _changes(base: list[Block], mine: list[Block]) -> list[tuple[Block | None, Block | None]]:
    """A block that has another name now is paired with the first of its kind that is left."""
    left, pairs, unpaired = list(mine), list[tuple[Block | None, Block | None]](), []
    for old in base:
        if new := counterpart(old, left):
            left.remove(new)
            pairs += [(old, new)] * (old.text != new.text)
        else:
            unpaired.append(old)
    for old in unpaired:
        if new := next((it for it in left if it.kind == old.kind), None):
            left.remove(new)
        pairs.append((old, new))
    return [*pairs, *((None, new) for new in left)]


def _replaced(text: str, block: Block, written: str) -> str:
    lines = text.split("\n")
    above, below = lines[: block.start], lines[block.end :]
    if not written and not (above and above[-1].strip()):  # it takes one blank line along
        above, below = (above, below[1:]) if any(below) and not below[0] else (above[:-1], below)
    return "\n".join([*above, *written.split("\n") * bool(written), *below])


def _inserted(text: str, new: Block, present: list[Block], mine: list[Block], layout: str) -> str:
    if new.name and (same := counterpart(new, present)):
        if same.text != new.text:
            raise Conflict(f"{new} is there already")
        return text
    lines = text.rstrip("\n").split("\n") if text.strip() else ["version = 1"]
    at, gap = len(lines), [""]
    if layout:
        remark = layout.split("\n")[new.start - 1] if new.start else ""
        remarks = [at for at, it in loose_lines(text).items() if it == remark and is_remark(it)]
        earlier = (counterpart(it, present) for it in reversed(mine) if it.start < new.start)
        loose = loose_lines(text)
        if len(remarks) == 1:
            at, gap = remarks[0] + 1, []
        elif before := next(filter(None, earlier), None):
            at = before.end
        elif present:
            at = present[0].start
            while at - 1 in loose and is_remark(loose[at - 1]):  # those belong to that block
                at -= 1
            gap = [""] * (at - 1 in loose)
    rest = [""] * bool(lines[at:] and lines[at].strip()) + lines[at:]
    return "\n".join([*lines[:at], *gap, new.text, *rest]) + "\n"


def merged_lines(base: str, mine: str, theirs: str, what: str) -> str:
    """Raises `Conflict` if both have changed one line."""
    if theirs == base:
        return mine
    lines = base.split("\n")
    hunks = []
    for side in (mine.split("\n"), theirs.split("\n")):
        for act, start, end, low, high in SequenceMatcher(None, lines, side, False).get_opcodes():
            if act != "equal" and (start, end, side[low:high]) not in hunks:
                hunks.append((start, end, side[low:high]))
    result, done = list[str](), 0
    for start, end, written in sorted(hunks, key=lambda it: it[:2]):
        if start < done:
            raise Conflict(f"{what} has been changed meanwhile, in the same place")
        result += [*lines[done:start], *written]
        done = end
    return "\n".join([*result, *lines[done:]])
