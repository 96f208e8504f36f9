"""Lengths of time as people write them: "5m", "1h30m", "an hour and a half"."""

import re

from saccade_core.attention.wording.phrases import NUMBER, match, value_of

TIME_UNIT = r"(?:seconds?|secs?|s|minutes?|mins?|hours?|hrs?|h|days?|weeks?)(?![a-z])"
_UNIT = rf"(?:{TIME_UNIT}|[md](?![a-z]))"
_UNIT_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AMOUNT = rf"\d{{1,9}}(?:\.\d+)?|(?:{NUMBER}|half an?|a half|(?:a )?quarter of an|an?)(?= )"
_HALF = " and a half"
_PART = rf"({_AMOUNT})({_HALF})?\+? ?({_UNIT})({_HALF})?"
_LENGTH = rf"{_PART}(?:,? ?(?:and )?{_PART}){{0,3}}"  # more would take exponential time
_ROUGHLY = r"(?:more than|longer than|at least|over|about|around|the (?:last|past)|[>≥]=?) ?"
_NO_METRES = r"(?![\d.]+ ?m\b)"
_LEAD = (
    rf"\b(?:continuously )?(?<!set )for (?:{_ROUGHLY})?|\bin the (?:last|past) "
    rf"|(?:\b(?<!no )longer than |\b(?:since|after) |[>≥]=? ?){_NO_METRES}"
    rf"|\b(?<!for )(?={_LENGTH} or (?:more|longer)){_NO_METRES}"
)
_PHRASE = re.compile(
    rf",? ?(?:{_LEAD})(?P<length>{_LENGTH})(?! or less| of )"
    r"(?: or (?:more|longer)| straight| in a row)?,?",
    re.IGNORECASE,
)
_TIME_OF_DAY = r"(?:\d{1,2}(?::\d\d)? ?[ap]m|\d{1,2}:\d\d|midnight|noon)"
HOURS = re.compile(
    rf",? ?\b(?:(?:between|from) {_TIME_OF_DAY} (?:and|to) {_TIME_OF_DAY}"
    rf"|(?:after|before|until) {_TIME_OF_DAY}|(?:after|outside|during) (?:work\w* |office )?hours"
    r"|overnight|at night|(?:at|on) (?:the )?weekends?)\b,?",
    re.IGNORECASE,
)


def seconds_in(length: str) -> float | None:
    """None if it is no length of time."""
    if not match(_LENGTH, length := " ".join(length.casefold().split())):
        return None
    parts = re.findall(_PART, length)
    return sum((_amount(n) + bool(a or b) / 2) * _UNIT_S[unit[0]] for n, a, unit, b in parts)


def _amount(words: str) -> float:
    if words[0].isdecimal():
        return float(words)
    if "half" in words or "quarter" in words:
        return 0.5 if "half" in words else 0.25
    return 1 if words in ("a", "an") else value_of(words)


def split_off(words: str) -> tuple[str, float]:
    """The words without their "for 5 minutes", and its seconds."""
    found = _PHRASE.search(words)
    # "Someone was here in the last hour" asks for a moment, and "nobody was" for all of it.
    if not found or (match(r"\W*in .*", found[0]) and not match(r"no.*", words)):
        return words, 0.0
    rest = f"{words[: found.start()]} {words[found.end() :]}"
    seconds = seconds_in(found["length"]) or 0.0
    return (rest, seconds) if seconds and rest.strip(" .?!") else (words, 0.0)
