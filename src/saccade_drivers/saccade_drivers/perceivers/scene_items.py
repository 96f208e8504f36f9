"""Text and objects as the items of a line, and which of them are news."""

from dataclasses import replace

from saccade_core.observations import Region
from saccade_core.senses.events import ItemKind, Listing, SceneItem, quoted

JITTER_PX = 2  # a camera's noise moves a box this far,
JITTER_SHARE = 0.1  # or by this much of its shorter side
LEAST_ITEMS_FOR_CHANGES = 10
CHANGES_IN_A_ROW = 9  # then everything again, for a reader that came late or lost a line


class ToldItems:
    """A clock in the corner of a full page must not cost the whole page each minute."""

    def __init__(self) -> None:
        self._told: list[SceneItem] | None = None
        self._changes_in_a_row = 0

    def news(self, items: list[SceneItem]) -> Listing | None:
        told = self._told or []
        new = [item for item in items if not any(_is_like(item, it) for it in told)]
        gone = [item for item in told if not any(_is_like(it, item) for it in items)]
        if self._told is not None and not new and not gone:
            return None
        few = len(items) >= max(LEAST_ITEMS_FOR_CHANGES, 2 * len(new + gone))
        if few and self._changes_in_a_row < CHANGES_IN_A_ROW:
            self._changes_in_a_row += 1
            self._told = [item for item in told if item not in gone] + new
            return Listing((*(replace(item, gone=True) for item in gone), *new), only_changes=True)
        self._changes_in_a_row, self._told = 0, items
        return Listing(tuple(items))


def _is_like(item: SceneItem, other: SceneItem) -> bool:
    if item.label != other.label:
        return False
    slack_px = max(JITTER_PX, JITTER_SHARE * min(item.box.width, item.box.height))
    return all(abs(a - b) <= slack_px for a, b in zip(item.box, other.box, strict=True))


def written(item: SceneItem) -> str:
    """As models read it. An object's label is one word."""
    label = quoted(item.label) if item.kind is ItemKind.TEXT else item.label
    return f"{'gone' if item.gone else item.kind} {label} {placed(item.box)}"


def placed(box: Region) -> str:
    return f"{box.x},{box.y} {box.width}x{box.height}"
