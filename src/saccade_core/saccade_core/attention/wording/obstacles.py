"""What is left in a statement that a model which only scores one picture cannot judge."""

import re

from saccade_core.attention.wording.durations import TIME_UNIT
from saccade_core.attention.wording.phrases import NUMBER, ROOM

_IS = r"(is|are|was|were|be|been|looks?|seems?|stands?|stays?|becomes?|goes|gets?|left)"
_TEACH = "or teach the watch with `saccade watch teach`"
_CHANGE = "write a rule on a `change` gauge, or name what is not in view"
_NEGATION = (
    r"no(?!-(?!one)|\. ?\d)|not|nobody|nothing|none|nowhere|never|neither|nor|without|\w+n't"
    r"|hardly"
)
_ABSENCE = (
    r"absent|absence|missing|gone(?! (red|green|amber|yellow|blue|dark|black|out|off|bad))"
    r"|(r[au]ns?|is|are) out of (?!order|focus|place|range|position|alignment)\w+"
    rf"|empty {ROOM}|({ROOM}|path|exit|door|bench|desk) (is )?clear"
    r"|lacks?|lacking|vacant|deserted|(dis|un)(appear|occupi)\w*"
    r"|vanish\w*|un(attended|manned|staffed|supervised)|(free|clear|devoid) of"
    r"|out of (view|sight|(the )?(frame|picture))|(has|have) left|(every(one|body)) left"
    rf"|{_IS} (now |completely |all )?(empty|away)|^empty"
)
_LIMIT = (
    rf"((more|fewer|less) than|at most|at least|only|exactly) {NUMBER}"
    r"(?![\d.]* ?(%|°|(percent|degrees|[cm]?m|met(er|re)s?|feet|ft|bar|psi|ml|kg|v|rpm)\b))"
    rf"|too (many|few)|{NUMBER} or (more|fewer|less)|alone"
)

# What it is called, how it is recognised, and how else to say it.
_KINDS = (
    (
        "this negation",
        _NEGATION,
        'deny the whole statement, as in "nobody is at the bench" or "the door is not shut", '
        + _TEACH,
    ),
    (
        "this absence",
        _ABSENCE,
        f'name what is not there, as in "there is no bottle on the bench", {_TEACH}',
    ),
    (
        "this duration",
        r"(?<!shows )(?<!reads )(?<!set for )(?<!set to )"
        rf"({NUMBER}[+-]? ?|(an?(?! second \w)|few|several|couple of) )({TIME_UNIT}|ms|months?)"
        r"(?! hand)|for \d+:\d+|too long|all (day|night)"
        r"|for (a while|a long time|some time|ages|hours|minutes|days)",
        'give the least time that it must last, as in "the door is open for 5 minutes"',
    ),
    (
        "this limit on a count",
        _LIMIT,
        f'start with the count, as in "more than two people are in view", {_TEACH}',
    ),
    (
        "a sound",
        r"heard|hears?|audible|sound of|noises?(?! meter)|beep(s|ing)?",
        "write a rule with an `audio_event` or `voice_keyword` trigger",
    ),
    ("that nothing happens", r"stationary|motionless|stop(s|ped) moving|stands still", _CHANGE),
)
# The negation of these would nearly always be met.
_WHEN_DENIED = (
    (
        "that nothing happens",
        r"mov(e[sd]?|ing|ement)|motion|chang(e[sd]?|ing)|happen\w*|arrive[sd]|enter(s|ed)|c[ao]mes?"
        r"|activity|(blink|flash|spinn|rotat)ing",
        _CHANGE,
    ),
    (
        "what a person does not wear",
        r"(ppe|gloves?|goggles|helmets?|hard hats?|masks?|lab coats?)(?= (is|are) (in view|worn))",
        f'name its place, as in "there are no goggles on the hook", {_TEACH}',
    ),
    (
        "this exception",
        r"except|but|else|other than|apart from|besides",
        f'count them, as in "at most one person is in view", {_TEACH}',
    ),
)
_PROHIBITION = (
    r"^(make sure|ensure|do not|never)|should(n't)?|must(n't)?|ought"
    r"|(?<=nobody )may|(?<=may )not|(allowed|permitted|forbidden)(?! sign)"
)
_VERB = r"\b(is|are|has|have|does|do)\b"
_CLAUSES = rf"{_VERB}.*?(\b(and|or|but|while|when|unless|if|because)\b|[,;]).*{_VERB}"


def find(statement: str, *, negated: bool) -> str:
    """With what to do instead; empty if there is none."""
    for kind, pattern, way in (*_KINDS, *_WHEN_DENIED * negated):
        if found := _search(pattern, statement):
            return f'{kind} ("{found[0]}"): {way}'
    return ""


def of_a_prohibition(words: str) -> str:
    """It says what ought to be, and the alert is wanted for the opposite."""
    if not (found := _search(_PROHIBITION, words)):
        return ""
    return f'what ought to be ("{found[0]}"): say what to alert on, as in "someone is in the cell"'


def tells_of_an_absence(words: str) -> bool:
    """For a model that reads, which must not judge these words on a blind camera either."""
    return bool(_search(f"nobody|nothing|neither|fewer|too few|without people|{_ABSENCE}", words))


def of_clauses(words: str) -> str:
    """A plan inverts or counts the whole of a watch, never one clause of it."""
    found = _search(f"{_NEGATION}|{_ABSENCE}|{_LIMIT}", words)
    if not (found and re.search(_CLAUSES, words, re.IGNORECASE)):
        return ""
    return (
        f'"{found[0]}" in one of several statements: make each a watch, and join them in a rule '
        "on their `watch` gauges"
    )


def _search(pattern: str, words: str) -> re.Match[str] | None:
    return re.search(rf"\b({pattern})\b", words, re.IGNORECASE)
