"""What a replay found, in words."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from saccade.replay.comparison import Comparison

DIFFERENCES_LISTED = 40
KINDS = ("changed", "gone", "new")


def verdict(comparisons: Sequence[Comparison], lacks: Sequence[str]) -> Iterator[str]:
    yield from (f"Incomplete: {lack}." for lack in lacks)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for comparison in comparisons:
        counts[comparison.topic.replace("_", " ")] += comparison.counts
    differences = sorted((d for it in comparisons for d in it.differences), key=lambda d: d.t)
    if not differences:
        same = ", ".join(f"{it['same']} {what}" for what, it in counts.items())
        if not lacks:
            yield f"Identical: {same}."
        elif any(counts.values()):
            yield f"No difference in what could be checked: {same}."
        return

    total, first = sum(it[kind] for it in counts.values() for kind in KINDS), differences[0]
    yield f"First difference, of {total}, at {first.t:.3f} s, in {first.topic}:"
    yield from (f"  recorded: {first.sides[0]}", f"  replayed: {first.sides[1]}")
    if total > 1:
        yield "What changed:"
        for it in differences[:DIFFERENCES_LISTED]:
            before, after = it.sides
            text = {"gone": before, "new": after}.get(it.kind, f"{before}  ->  {after}")
            yield f"{it.t:10.3f} s  {it.kind:<7}  {it.topic}: {text}"
    if total > DIFFERENCES_LISTED:
        yield f"  and {total - DIFFERENCES_LISTED} more; --events FILE gets the whole replay"
    for what, count in counts.items():
        if changes := [f"{count[kind]} {kind}" for kind in KINDS if count[kind]]:
            yield f"In {what}: {', '.join(changes)}, {count['same']} as recorded."
