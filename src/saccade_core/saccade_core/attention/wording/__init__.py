"""Reads a watch's everyday English into a plan, or says what in it a plan cannot carry."""

import re
from dataclasses import replace

from saccade_core.attention.plan import Plan
from saccade_core.attention.wording import counts, durations, negations, obstacles
from saccade_core.attention.wording.phrases import PREPOSITION, ROOM, SOMEONE, THE, match

# Words in quotes are to be read in the picture, as in: the screen shows "No signal".
# So are those of a message or a sign that lack their quotes.
_QUOTED = re.compile(
    r"""["“„«`][^"“”»`]*["“”»`]|(?<!\w)['‘].*?['’](?!\w)"""
    r"|(?:(?<=says )|(?<=reads )(?=not? )"
    r"|(?:(?<=shows )|(?<=displays ))(?=NOT? |no (?:signal|such)))"
    r"\w[\w ]*?(?= for | and |\W*$)"
    r"|(?:(?<=\ba )|(?<=the ))no \w+(?= sign\b)|\b[Nn]o (?:smoking|entry)(?= sign\b)"
)
_HIDDEN = '""'
_LEAD_IN = (
    r"^(please )?(((tell|alert|warn|notify|ping) (me|us) |let (me|us) know |alert |check |detect )?"
    r"(when(ever)?|if|whether|once|as soon as)|watch for|detect) "
)
_UNTIMED = "the time of day is not judged: give the watch `quiet` hours"
_IN_THE_DARK = 'it is unknown in the dark: to be told of that, write "the room is dark"'
_LIT = rf"(?:{THE} )?(?:lights (?:are|is) on|{ROOM} is lit)|light is in .*"
_SPELLED_OUT = {
    r"\bno[- ]?one\b(?!-)|\bno body\b": "nobody",
    r"\bcan'?t\b|\bcannot\b": "can not",
    r"\b(is|are|was|were|does|do|has|have)n'?t\b": r"\1 not",
    r"'s been\b": " has been",
    r"\b(there|it|\w+(body|one|thing))'s\b|'s(?= (not|gone|missing|empty)\b)": r"\1 is",
    r"\bthere're\b": "there are",
    r"^(is|are) there ": r"there \1 ",
    rf"^(is|are) (nobody|nothing|{THE} .+?(?= (?:not|empty|missing|gone|un\w+)\b)) ": r"\2 \1 ",
    r"\bno longer\b(?! than)": "not",
    r"\b(is|are) still\b(?= \w)": r"\1",
    r"\bno more (?!than\b)": "no ",
    r"\b(less|fewer) than or equal to\b": "at most",
    r"\b(more|greater) than or equal to\b": "at least",
    r"^(i|we|you|the camera) (can see|sees?) (?=no|\w+ (than|least|most|people))": "there is ",
    r" any ?more$| (right now|at all|at the moment)$| currently\b": "",
    r"\bhas (not )?been( left)?\b": r"is \1",
    r"\bhave (not )?been( left)?\b": r"are \1",
    r"\b(stays|remains)\b(?! of\b)": "is",
    r"\b(stay|remain)\b(?= )": "are",
}


def read_plan(text: str, *, in_polygon: bool = False) -> Plan:
    """With a polygon, the detector tells whether a thing is in it. A model sees no boundary."""
    quotes = _QUOTED.findall(text)
    words, lasting_s = durations.split_off(_QUOTED.sub(_HIDDEN, text).replace("’", "'"))
    words, has_hours = durations.HOURS.subn("", words)
    words = _spelled_out(words)
    if obstacle := obstacles.of_a_prohibition(words):
        return Plan(text, lasting_s=lasting_s, obstacle=obstacle)
    plan = _read(words, timed=bool(lasting_s), in_polygon=in_polygon)
    if obstacle := plan.obstacle or obstacles.find(plan.ask, negated=plan.negated):
        is_absence = plan.is_absence or obstacles.tells_of_an_absence(words)
        return Plan(text, negated=is_absence, lasting_s=lasting_s, obstacle=obstacle)
    unlit = plan.negated and match(_LIT, plan.ask)
    caveats = _UNTIMED * bool(has_hours), _IN_THE_DARK * bool(unlit), plan.caveat
    ask = text if plan == Plan(words) and not lasting_s else _with(quotes, plan.ask)
    return replace(plan, ask=ask, lasting_s=lasting_s, caveat="; ".join(filter(None, caveats)))


def without_duration(text: str) -> str:
    words, lasting_s = durations.split_off(_QUOTED.sub(_HIDDEN, text))
    return _with(_QUOTED.findall(text), words) if lasting_s else text


def _with(quotes: list[str], words: str) -> str:
    return re.sub(_HIDDEN, lambda _: quotes.pop(0), words, count=len(quotes))


def for_scoring(plan: Plan) -> str:
    """Its statement in the form that a small model tells best from its opposite.

    "A car is on the road" takes a car for granted, and so scores high on an empty road.
    """
    thing = rf"(?:{SOMEONE}|(an?(?: [\w-]+){{1,3}}))"
    found = match(rf"{thing} is (in view|{PREPOSITION} {THE}(?: [\w'-]+){{1,3}})\W*", plan.ask)
    if plan.stated or not found:
        return plan.ask
    subject, place = found[1] or "a person", found[2]
    if match("in view", place):
        return plan.ask if found[1] else f"{subject} is in view"
    return f"there is {subject[0].lower()}{subject[1:]} {place}"


def _spelled_out(words: str) -> str:
    words = re.sub(_LEAD_IN, "", " ".join(words.split()).strip(" ,.?!"), flags=re.IGNORECASE)
    for short, full in _SPELLED_OUT.items():
        words = re.sub(short, full, words, flags=re.IGNORECASE)
    return " ".join(words.split())


def _read(words: str, *, timed: bool, in_polygon: bool) -> Plan:
    if obstacle := obstacles.of_clauses(words):
        return Plan(obstacle=obstacle)
    negated = False
    plan = counts.read(words, timed=timed)  # first, as "no more than two" is no negation
    if not plan and (reading := negations.read(words)):
        words, negated = reading
        plan = counts.read(words, timed=timed)
    plan = plan or Plan(words)
    if in_polygon and match(r"(a|an|some\w*|any\w*|people|there) .*", plan.ask):
        plan = replace(counts.of_presence(plan.ask) or plan, negated=plan.negated)
    return replace(plan, negated=plan.negated != negated)
