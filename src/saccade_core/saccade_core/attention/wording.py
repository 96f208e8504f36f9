"""The wordings that a model which only scores one picture cannot judge."""

import re

# Words in quotes are to be read in the picture, as in: the screen shows "No signal".
_QUOTED = re.compile(r"""["“„«`][^"“”»`]*["“”»`]|(?<!\w)['‘].*?['’](?!\w)""")
_MANY = r"(\d+|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|a dozen)"
_NUMBER = rf"(one|{_MANY})"
_UNIT = r"(s|secs?|seconds?|mins?|minutes?|h|hours?|days?)"
_IS = r"(is|are|was|were|be|been|looks?|seems?|stands?|stays?|becomes?|goes|gets?|left)"
_THING_IN_VIEW = 'name something that can be seen, as in "a person is at the bench"'

# What it is called, how it is recognised, and how else to say it.
_KINDS = (
    (
        "a negation",
        r"no(?!-(?!one)|\. ?\d)|not|noone|nobody|nothing|none|nowhere|never|neither|nor|without"
        r"|cannot|\w+n['’]t|(is|are|was|does|do|has|have|ca)nt",
        _THING_IN_VIEW,
    ),
    (
        "an absence",
        r"absent|absence|missing|gone|lacks?|lacking|vacant|deserted|(dis|un)(appear|occupi)\w*"
        r"|vanish\w*|un(attended|manned|staffed|supervised)|(free|clear|devoid) of"
        r"|out of (view|sight|(the )?(frame|picture))|(has|have) left|(every(one|body)) left"
        rf"|{_IS} (now |completely |all )?(empty|away)|zero (people|persons)"
        r"|empty (room|lab|bench|desk|corridor|hall|office)|^empty",
        _THING_IN_VIEW,
    ),
    (
        "a duration",
        rf"(for|than|over|least) (about )?({_NUMBER}|an?|a few|several|half an) ?{_UNIT}|too long",
        "leave the time out, and put it in the `hold` of a rule on that watch's gauge",
    ),
    (
        "a limit on a count",
        rf"(more|fewer|less) than {_NUMBER}|at most {_NUMBER}|at least {_MANY}|too (many|few)"
        rf"|{_MANY} or more|{_NUMBER} or (fewer|less)|only {_NUMBER}|alone",
        'ask whether the thing is there, as in "a person is in view"',
    ),
    (
        "a sound",
        r"heard|hears?|audible|sound of|noises?|beep(s|ing)?",
        "write a rule with an `audio_event` or `voice_keyword` trigger",
    ),
)
_PATTERNS = [(kind, re.compile(rf"\b({it})\b", re.IGNORECASE), way) for kind, it, way in _KINDS]


def beyond_scoring(text: str) -> tuple[str, str] | None:
    """What in a watch's words such a model cannot judge, and what to do instead."""
    words = _QUOTED.sub('""', text)
    for kind, pattern, way in _PATTERNS:
        if found := pattern.search(words):
            return f'{kind} ("{found[0]}")', way
    return None
