"""Finds the positive statement behind a negation or an absence."""

import re

from saccade_core.attention.wording.phrases import (
    CAR_PARK,
    IN_VIEW,
    NUMBER,
    PERSON,
    PREPOSITION,
    ROAD,
    ROOM,
    SOMEONE,
    THE,
    match,
    one_of,
    sentence,
)

_IS = r"(?:is|are|looks?|seems?|stands?|becomes?)(?: now| completely| totally| all| left)?"
_UNATTENDED = r"un(?:attended|manned|staffed|supervised)"
_EMPTY = r"empty|vacant|deserted|unoccupied|free"
_GONE = (
    r"(?:(?:is|are)(?: now| all)? )?(?:missing|gone|absent|away|out of (?:the )?"
    r"(?:view|sight|frame|picture))|(?:is|are|was) (?:removed|taken(?: away)?)"
    r"|(?:has |have )?(?:disappear(?:s|ed)?|vanish(?:es|ed)?|gone(?: missing)?)|(?:has|have) left"
    r"|(?:has )?(?:walk(?:s|ed)|went|goes) away"
)
_INDEFINITE = rf"(?:a|an|some\w*|any\w*|every\w*|all|both|most|each|people|{NUMBER})\b.*"
_SURFACE = r"table|shelf|tray|conveyor|belt|floor|counter|pallet|rack|plate|cart|trolley|worktop"
# What a place lacks when it is empty, and how one is there.
_OCCUPANTS = {
    rf"{CAR_PARK}": "a car is in",
    rf"{ROAD}": "a car is on",
    rf"{ROOM}(?: (?:\w?\d+\w?|\w))?|bed": "someone is in",
    r"bench|workbench|desk|workstation|station|reception|checkout|door": "someone is at",
    r"chair|seat|sofa|couch|stairs|path|platform|pavement|sidewalk|crossing": "someone is on",
    _SURFACE: "something is on",
}
# A flow cell, a print bed or a charging station holds no people, though a robot cell may.
_EQUIPMENT = (
    r".*\b(?!(?:the|my|our|your|this|that|work|robot'?s?|safety|waiting|hospital|common|train) )"
    r"\w+ (?:bed|cell|space|station|area|zone|platform)"
)
_VERB = r".*\b(?:is|are|has|have|does|do|says?|shows?|reads?|runs?|and|or|while|if|when)\b.*"

Reading = tuple[str, bool]  # a statement, and whether the words deny it


def read(words: str) -> Reading | None:
    """None if they deny nothing, or nothing that can be told from its opposite."""
    if positive := _denied(words):
        positive, negated = _of_occupancy(positive) or (positive, False)
        return positive, not negated  # "the room is not empty" denies twice
    return _of_occupancy(words)


def _of_occupancy(words: str) -> Reading | None:
    if positive := _lacked(words):
        return positive, True
    if found := match(rf"(.+) {_IS} occupied", words):
        return (positive, False) if (positive := _occupied(found[1])) else None
    return None


def _denied(words: str) -> str:
    if found := match(r"not ?\((.+)\)|(?:not: ?|it is not (?:true|the case) that )(.+)", words):
        return found[1] or found[2]
    words = re.sub(r"^(?:i|we|you) (?:(?:can|do) not see|see no)\b", "no", words, flags=re.I)
    words = re.sub(r"^there (?:is|are) (?=no|zero)", "", words, flags=re.I)
    if found := match(r"(nobody|nothing)\b(.*)", words):
        return sentence("someone" if match("nobody", found[1]) else "something", found[2])
    if found := match(r"(?:no|not) (?:a single |an? |any |one )(.+)|no (?!\d)(.+)", words):
        positive = one_of(re.sub(r"^signs? of ", "", found[1] or found[2]))
        is_run_on = match(r"an?(?: \S+){5,} is in view", positive)  # as in another language
        return "" if is_run_on else positive
    if found := match(r"not (any\w+.*)", words):
        return one_of(found[1])
    if found := match(rf"not ({NUMBER} .+)", words):
        return f"there are {found[1]}"
    if found := match(rf"({THE} .+) (?:has no|does not have any) ?(.+) (in|on) it", words):
        return one_of(f"{re.sub('^(one|body)$', 'someone', found[2])} {found[3]} {_the(found[1])}")
    if found := match(r"none of the (.+)", words):
        return f"one of the {re.sub(r' are ', ' is ', found[1], count=1)}"
    return _denied_of_subject(words)


def _denied_of_subject(words: str) -> str:
    """Only of one known thing: "a person is not wearing goggles" needs a person, and to invert
    "a person is wearing goggles" would alert on an empty room."""
    found = match(
        r"(.+?) (?:(is|are|does|do|can) not|(has|have|shows|contains) no|not) (.+)", words
    )
    if not found:
        return ""
    subject, verb, rest = found[1], (found[2] or found[3] or "is").casefold(), found[4]
    if match(_VERB, subject):
        return ""
    whereabouts = rf"(?:be )?{IN_VIEW}|{PREPOSITION} {THE} [\w ]+"
    if match(_INDEFINITE, subject):
        is_able = match(rf"(?:a|an) [\w ]+|{SOMEONE}", subject) and match(f"(be )?{IN_VIEW}", rest)
        return sentence(subject, "") if is_able else ""
    if match(rf"(?:.* )?{PERSON}|he|she|they", subject) and not match(whereabouts, rest):
        return ""
    if match(r"(?:wear|hold|carry)(?:ing)? .*", rest):
        return ""
    if match(f"(be )?{IN_VIEW}", rest):
        return _seen(subject, "")
    return f"{subject} {verb} {re.sub(r'^any ', '', rest)}"


def _lacked(words: str) -> str:
    if found := match(rf"(?:an? |the )?(?:{_EMPTY}) (\w+(?: \w+)?)", words):
        return _occupied(found[1])
    if found := match(rf"every(?:one|body) (?:{_GONE}|left)(?: from)?(?: ({THE} .+))?", words):
        return _occupied(found[1]) if found[1] else "someone is in view"
    if match(rf"people (?:{_GONE})", words):
        return "someone is in view"
    if match(_INDEFINITE, words):
        return ""  # "a screw is missing" is no claim that there is no screw
    if found := match(rf"({THE} (?:{PERSON}|robot)) (?:left|leaves)(?: ({THE} {ROOM}))?", words):
        return _seen(found[1], found[2] or "")
    if found := match(rf"(.+?) (?:{_IS} )?{_UNATTENDED}", words):
        if match(rf"{_VERB}|.*(?:bags?|backpack|suitcase|luggage|package|\b{PERSON})", found[1]):
            return ""  # it must be there, or be running, as well
        place = _the(found[1])
        return f"someone is {'in' if match(f'.* {ROOM}', place) else 'at'} {place}"
    if found := match(rf"(.+) {_IS} (?:{_EMPTY}|clear|devoid) of (.+)", words):
        return _seen(found[2], found[1])
    if found := match(rf"(.+?) (?:{_IS} )?(?:{_EMPTY})", words):
        return _occupied(found[1])
    if found := match(rf"(.+?) (?:{_IS} )?clear", words):  # of anything, and not of people alone
        positive = _occupied(found[1])
        return "" if positive.startswith("someone") else positive
    if found := match(rf"(.+?) (?:{_GONE})(?: (?:from )?({THE} .+)| from (?:view|sight))?", words):
        owned = match(_VERB, found[1]) or match(r".*missing (?!from).*", words)
        return "" if owned else _seen(found[1], found[2] or "")
    return ""


def _seen(thing: str, place: str) -> str:
    where = place and _where(place)
    if match(rf".*\b{PERSON}", thing):
        where = re.sub("^on ", "at ", where)
    return one_of(f"{re.sub(f'^{THE} ', '', thing, flags=re.I)} {where}".strip())


def _occupied(place: str) -> str:
    """Empty for a bottle or a tank, which lacks who knows what."""
    if match(_VERB, place) or (match(_EQUIPMENT, place) and not match(f".*{CAR_PARK}", place)):
        return ""
    for kinds, occupant in _OCCUPANTS.items():
        if match(rf"(?:[\w'-]+ ){{0,3}}(?:{kinds})", place):
            return f"{occupant} {_the(place)}"
    return ""


def _where(place: str) -> str:
    flat = match(rf".*\b(?:{_SURFACE}|{ROAD}|bench|workbench|desk|hook|wall|screen|path)", place)
    hollow = match(rf".*\b(?:{ROOM}|{CAR_PARK}|bay|box|cage|drawer|cabinet|fridge|hood).*", place)
    return f"{'on' if flat else 'in' if hollow else 'at'} {_the(place)}"


def _the(place: str) -> str:
    named = match(rf"{THE} .*|.* \w?\d+|.* \w", place)
    return place[0].lower() + place[1:] if named else f"the {place}"
