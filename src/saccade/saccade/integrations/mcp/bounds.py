"""Keeps a result small enough for an assistant's context, and says what that has left out."""

import json
import math
from typing import Any

MOST_CHARACTERS = 24_000
LONGEST_TEXT = 2_000
MOST_KEYS = 100


def bounded(result: dict[str, Any]) -> dict[str, Any]:
    """Lists lose their ends, the largest list first. `left_out` counts that, by key."""
    result = dict(_cleaned(result))
    sizes = {key: [*map(_size, it)] for key, it in result.items() if isinstance(it, list) and it}
    totals = {key: sum(it) for key, it in sizes.items()}
    excess = _size(result) + _size(dict.fromkeys([*sizes, "left_out"], 10**9)) - MOST_CHARACTERS
    while excess > 0 and any(totals.values()):
        key = max(totals, key=totals.__getitem__)
        result[key].pop()
        totals[key] -= (size := sizes[key].pop())
        excess -= size
        left_out = result.setdefault("left_out", {})
        left_out[key] = left_out.get(key, 0) + 1
    return result


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False)) + len(", ")


def _cleaned(value: Any) -> Any:
    """As strict JSON in UTF-8, which a file's name need not be."""
    match value:
        case str():
            text = value.encode(errors="backslashreplace").decode()
            return text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}... (cut)"
        case float() if not math.isfinite(value):
            return None
        case dict():
            return {_cleaned(key): _cleaned(it) for key, it in [*value.items()][:MOST_KEYS]}
        case list() | tuple():
            return [*map(_cleaned, value)]
    return value
