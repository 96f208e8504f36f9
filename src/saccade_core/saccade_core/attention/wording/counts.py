"""Reads "two or more people are in the room" as a class of the detector's, with bounds."""

import re
from collections.abc import Callable
from dataclasses import replace

from saccade_core.attention.plan import NO_LIMIT, Plan
from saccade_core.attention.wording.phrases import (
    CAR_PARK,
    IN_VIEW,
    NUMBER,
    PREPOSITION,
    ROAD,
    ROLE,
    ROOM,
    SOMEONE,
    THE,
    match,
    one_of,
    value_of,
)
from saccade_core.objects import class_named

UNPLACED = "the whole picture is counted"
_N = f"({NUMBER})"
_BOUNDS: dict[str, Callable[..., tuple[int, int]]] = {
    rf"between {_N} and {_N}": lambda low, high: (low, high),
    rf"{_N}(?: to | or |-){_N}": lambda low, high: (low, high),
    rf"(?:at least|not? (?:fewer|less) than|a minimum of|>=|≥) ?{_N}": lambda n: (n, NO_LIMIT),
    rf"(?:at most|not? more than|up to|a maximum of|<=|≤) ?{_N}": lambda n: (0, n),
    rf"(?:(?:more|greater) than|over|above|>) ?{_N}": lambda n: (n + 1, NO_LIMIT),
    rf"(?:(?:fewer|less) than|under|below|<) ?(?!0|zero){_N}": lambda n: (0, n - 1),
    rf"{_N}(?: or more|\+)": lambda n: (n, NO_LIMIT),
    rf"{_N} or (?:fewer|less)": lambda n: (0, n),
    rf"(?:exactly|only|just|precisely) {_N}": lambda n: (n, n),
    r"(?:only |just )?a (?:single|lone)|lone": lambda: (1, 1),
    r"multiple|a (?:couple|pair) of|a second(?= person)": lambda: (2, NO_LIMIT),
    r"several": lambda: (3, NO_LIMIT),
    _N: lambda n: (n, NO_LIMIT if n else 0),
}
# Whoever is in a place is doing one of these, so they narrow nothing down.
_BEING = r"standing|walking|waiting|working|gathered|parked|passing|driving|left|stands?|enters?"
_AT_ONCE = r"at once|together|at the same time|at a time|now"
_PLACE = rf"{PREPOSITION} (?:{THE}(?: (?!(?:with|and|or|is|are|who|that)\b)[\w'-]+){{1,6}}|\w+ \d+)"
_WHOLE_VIEW = rf"{IN_VIEW}|inside|(?:in|inside|on) {THE} (?:{ROOM}|{CAR_PARK}|{ROAD})"
_NAMES_A_PLACE = r"(?:park|build|load|charg|cross|land|wait|meet|liv|ceil|din)ing"
_DOING = rf".* (?!{_NAMES_A_PLACE})\w+ing(?: .+)?"


def read(words: str, *, timed: bool) -> Plan | None:
    """None if the words count nothing."""
    words = _with_bound_first(words)
    if found := match(r"the same (.+)", words):
        return _counted(found[1], 1, NO_LIMIT) if timed else None
    for pattern, bounds in _BOUNDS.items():
        if found := match(rf"(?:{pattern}) (?!of )(?P<things>.+)", words):
            numbers = [value_of(it) for it in found.groups()[:-1]]
            return _bounded(found["things"], *bounds(*numbers), timed=timed, bare=pattern == _N)
    return None


def of_presence(statement: str) -> Plan | None:
    """At least one, if the detector can tell all that the statement says."""
    things = re.sub(r"^(?:there (?:is|are) )?(?:(?:an?|any|some) )?", "", statement, flags=re.I)
    plan = _counted(re.sub(f"^{SOMEONE}", "person", things, flags=re.I), 1, NO_LIMIT)
    return plan if plan.count else None


def _with_bound_first(words: str) -> str:
    words = re.sub(r"^there (?:is|are) ", "", words, flags=re.I)
    words = re.sub(r"^(?:the )?(?:occupancy|head ?count)\b", "person count", words, flags=re.I)
    if found := match(rf"(\w+)(?: count)? ?([<>]=?|[≤≥]) ?({NUMBER})", words):
        return f"{found[2]} {found[3]} {found[1]}" if class_named(found[1]) else words
    if found := match(rf"({NUMBER} \w+) (?:is |are )?left\b(.*)", words):
        return f"exactly {found[1]}{found[2]}"
    number_of = r"(?:the )?(?:(?:number|count) of (.+?)|(\w+) count)"
    if found := match(
        rf"{number_of} (?:is|(?:goes|drops|falls|rises)(?! to)|(exceeds)) (.+)", words
    ):
        things, _, where = (found[1] or found[2]).partition(" ")
        bound = f"exactly {found[4]}" if match(NUMBER, found[4]) else found[4]
        return f"{f'over {found[4]}' if found[3] else bound} {things} {where}".strip()
    place = rf"{THE} (?:\w+ )*(?:{ROOM}|{CAR_PARK})"
    if found := match(rf"({place}) (?:has|holds|contains) (.*\b{NUMBER}\b.*?)(?: in it)?", words):
        return f"{found[2]} in {found[1]}"
    alone = rf"(?:{SOMEONE}|(?:an?|one|the) (\w+)) (?:is |works )?(.*?) ?\b(?:all )?alone\b(.*)"
    if found := match(alone, words):
        return " ".join(f"exactly one {found[1] or 'person'} {found[2]} {found[3]}".split())
    if found := match(rf"({NUMBER}) (\w+) (or (?:more|fewer|less))\b(.*)", words):
        return f"{found[1]} {found[3]} {found[2]}{found[4]}"
    return words


def _bounded(things: str, least: int, most: int, *, timed: bool, bare: bool) -> Plan | None:
    if most != NO_LIMIT and most < least:
        least, most = most, least
    plan = _counted(things, least, most)
    if most == 0:
        return Plan(one_of(things), negated=True)
    if (least, most) == (1, NO_LIMIT) and not (timed and plan.count):
        return None if bare else Plan(one_of(things))  # presence is the model's strength
    # In "404 is on the screen" and "50 percent is shown", the number counts nothing.
    plural = match(r"(?:\w+ ){0,2}(?:people|\w*men|children|\w{2,}[^su ]s|are)\b.*", things)
    return None if bare and not (plan.count or plural) else plan


def _counted(things: str, least: int, most: int) -> Plan:
    words = things.split()
    plan = Plan(at_least=least, at_most=most)
    for length in (2, 1):
        noun, rest = " ".join(words[:length]), " ".join(words[length:])
        if match(ROLE, noun):
            caveat = f'the detector counts any person as one of the "{noun}"'
            return _placed(replace(plan, count="person", caveat=caveat), noun, rest)
        if (name := class_named(noun)) and name != "mouse":  # the detector's is a computer's
            return _placed(replace(plan, count=name), noun, rest)
    return replace(
        plan,
        obstacle=f'a count of what the detector has no class for ("{things}"): count people, '
        "cars, bottles or another of its classes, or teach the watch with `saccade watch teach`",
    )


def _placed(plan: Plan, noun: str, rest: str) -> Plan:
    shape = rf"(?:(?:is|are) )?(?:(?:{_BEING}|{_AT_ONCE}) )*(?:({_WHOLE_VIEW})|({_PLACE}))? ?"
    found = match(rf"{shape}(?:(?:{_AT_ONCE}) )?", f"{rest} ".lstrip())
    if not found or match(_DOING, found[2] or ""):
        detail = re.sub(r"^(?:is|are) ", "", rest)
        return Plan(
            at_least=plan.at_least,
            at_most=plan.at_most,
            obstacle=f'a count with a detail that the detector does not see ("{detail}"): count '
            f'all {noun} "in view", or teach the watch with `saccade watch teach`',
        )
    if not found[2]:
        return plan
    unplaced = f'{UNPLACED}: for "{found[2]}" alone, give a region or a polygon'
    return replace(plan, caveat="; ".join(filter(None, (plan.caveat, unplaced))))
