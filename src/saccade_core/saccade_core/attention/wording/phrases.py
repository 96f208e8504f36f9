"""The small words that the wordings share, as regular expressions."""

import re

from saccade_core.objects import class_named

_NUMBERS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"
_DIGIT = rf"(?:{'|'.join(_NUMBERS[1:10])})\b"
_VALUES = {
    **{word: at for at, word in enumerate(_NUMBERS)},
    **{word: 10 * at for at, word in enumerate(_TENS, 2)},
    "a": 0,
    "dozen": 12,
    "hundred": 100,
}

# "Twenty-one" is one number, and never a range from twenty to one.
NUMBER = (
    rf"(?:\d{{1,6}}|(?:{'|'.join(_TENS)})(?:[- ]{_DIGIT}|(?![- ]{_DIGIT}))"
    rf"|a dozen|a hundred|{'|'.join(reversed(_NUMBERS))})"
)
THE = r"(?:the|my|our|your|his|her|their|its|this|that)"
SOMEONE = r"(?:someone|somebody|anyone|anybody)"
PREPOSITION = (
    r"(?:in front of|next to|close to|on top of|in|inside|within|at|on|by|near|beside|behind|under"
    r"|around|outside|across|along|through|past|into|onto|down|up|over|above|below)"
)
IN_VIEW = (
    r"(?:visible|present|here|in here|there|around|seen|detected|in (?:view|sight|frame|shot)"
    r"|on (?:camera|screen)|(?:can|to) be seen"
    r"|(?:in|on) (?:the|this) (?:camera(?:'s)? )?(?:view|picture|frame|image|scene|shot|video))"
)
ROOM = (
    r"(?:room|lab|laboratory|office|corridor|hall|hallway|kitchen|workshop|lobby|classroom|store"
    r"|shop|aisle|warehouse|building|house|cleanroom|library|gym|entrance|doorway|stairwell|area"
    r"|zone|cell|space|scene|yard|garden|courtyard|square|plaza|lift|elevator)"
)
CAR_PARK = r"(?:car ?park|parking (?:lot|area|space|spot|bay)|lot|garage)"
ROAD = r"(?:road|street|highway|motorway|driveway|lane)"
# A detector takes each of these for a person, whatever their business.
ROLE = (
    r"(?:worker|operator|visitor|student|customer|pedestrian|occupant|individual|employee"
    r"|technician|researcher|engineer|user|guest|shopper|intruder)s?|staff"
)
PERSON = rf"(?:{ROLE}|persons?|people|humans?|m[ae]n|wom[ae]n|child|children|baby|patient|driver)"
_MASS = (
    r"filament|smoke|fire|water|steam|paper|liquid|food|traffic|text|light|ice|snow|oil|fog|\w+ing"
)
_PREDICATE = rf"(?:{PREPOSITION}|{IN_VIEW}|\w{{2,}}ing|parked|left|shown|displayed|open)\b"


def match(pattern: str, words: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, words, re.IGNORECASE)


def value_of(number: str) -> int:
    words = re.split("[- ]", number.casefold())
    return int(number) if number.isdecimal() else sum(_VALUES[word] for word in words)


def sentence(subject: str, rest: str, verb: str = "is") -> str:
    """Supplies the verb that "nobody in the room" leaves out."""
    rest = re.sub(r"^((?:is|are) )?left\b(?= (?:in|on|at)\b|$)", r"\1", rest.strip()).strip()
    if match(rf"(?:is|are)? ?{IN_VIEW}?", rest):
        return f"{subject} {verb} in view"
    if found := match(r"(is|are|has|have) (.*)", rest):
        has = "has" if verb == "is" else "have"
        return f"{subject} {has if match('has|have', found[1]) else verb} {found[2].strip()}"
    return f"{subject} {verb} {rest}" if match(f"{_PREDICATE}.*", rest) else f"{subject} {rest}"


def one_of(phrase: str) -> str:
    """From "cars in the lot" to "a car is in the lot"."""
    verb = rf"(?:is|are|has|have|can)\b|{_PREDICATE}|\w+s (?:a|an|{THE})\b"
    found = match(rf"(.+?)(?: (?={verb})(.*))?", phrase)
    things, rest = (found[1], found[2] or "") if found else (phrase, "")
    *kind, noun = things.split() or [""]
    if match(rf"{SOMEONE}|something|anything", things):
        return sentence("something" if match(r"\w+thing", things) else "someone", rest)
    if match(_MASS, noun) and not class_named(things):
        return sentence(things, rest)
    thing = " ".join((*kind, _singular(noun)))
    if thing == things and match(r".*[^su]s|men|women|children", noun):
        return sentence(things, rest, "are")
    return sentence(f"{'an' if match('[aeiou].*', thing) else 'a'} {thing}", rest)


def _singular(noun: str) -> str:
    """Of the words whose singular is sure; any other as it is."""
    if match("people|persons", noun):
        return "person"
    stems = (noun.removesuffix(it) for it in ("s", "es"))
    return next((it for it in stems if class_named(it) == it.casefold() or match(ROLE, it)), noun)
