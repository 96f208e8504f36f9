"""Watches that differ only in how their words are typed are one watch."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from saccade_core.attention.events import Watch
from saccade_core.attention.plan import Plan
from saccade_core.incidents import Severity


def wording_key(text: str) -> str:
    """The same for words that differ only in case, spacing, apostrophes or a final stop."""
    words = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return " ".join(words.encode(errors="replace").decode().split()).rstrip(".?! ")


def identity(watch: Watch) -> str:
    return wording_key(replace(watch, text=wording_key(watch.text)).name)


def without_duplicates(watches: Iterable[Watch]) -> tuple[Watch, ...]:
    """The first of each keeps its words. It loses no alert that one of the others would give."""
    kept: dict[str, Watch] = {}
    for watch in watches:
        first = kept.get(identity(watch))
        kept[identity(watch)] = _joined(first, watch) if first else watch
    return tuple(kept.values())


def _joined(first: Watch, duplicate: Watch) -> Watch:
    quiet = {(it.quiet_from_min, it.quiet_to_min) for it in (first, duplicate)}
    start, end = quiet.pop() if len(quiet) == 1 else (0, 0)
    severities = [it.value for it in Severity]
    is_plain = first.plan == Plan(polygon=first.plan.polygon)
    return replace(
        first,
        quiet_from_min=start,
        quiet_to_min=end,
        snoozed_until_unix_s=min(first.snoozed_until_unix_s, duplicate.snoozed_until_unix_s),
        severity=max(
            first.severity,
            duplicate.severity,
            key=lambda it: severities.index(it or Severity.WARNING),
        ),
        plan=replace(
            duplicate.plan if is_plain else first.plan,
            lasting_s=min(first.plan.lasting_s, duplicate.plan.lasting_s),
        ),
    )
